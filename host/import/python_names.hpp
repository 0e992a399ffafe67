// What the Python study's folders leave unsaid: its labels, their order, and what its columns mean.
#ifndef UELU_HOST_IMPORT_PYTHON_NAMES_HPP_
#define UELU_HOST_IMPORT_PYTHON_NAMES_HPP_

#include <span>
#include <string_view>
#include <uelu/schema.hpp>
#include <vector>

namespace uelu::host {

struct PythonExperiment {
  std::string_view name;
  std::string_view label;
  std::vector<std::string_view> aliases{};
};

struct PythonActivation {
  std::string_view name;
  std::string_view label;
  std::string_view plugin;  // the shipped one with the same formula
  double beta = 0;          // if the name fixes it
};

// The paper's activations and experiments, each in its order.
std::span<const PythonExperiment> PythonExperiments();
std::span<const PythonActivation> PythonActivations();

// The schemas of the image and language experiments.
std::span<const Schema> PythonSchemas();

}  // namespace uelu::host

#endif  // UELU_HOST_IMPORT_PYTHON_NAMES_HPP_
