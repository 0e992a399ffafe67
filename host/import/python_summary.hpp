// What summary.json says about how one of the Python study's experiments was run.
#ifndef UELU_HOST_IMPORT_PYTHON_SUMMARY_HPP_
#define UELU_HOST_IMPORT_PYTHON_SUMMARY_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <uelu/host.hpp>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::host {

struct PythonSummary {
  std::vector<std::string> activations{};
  std::vector<std::int64_t> seeds{};
  Settings settings{};  // the rest of its `config`, but for nulls

  // Only a summary that one of our own reports wrote has these.
  struct ArmDetails {
    std::string label{};
    std::map<std::string, double> parameters{};
  };
  std::string label{};
  Dataset dataset{};
  std::map<std::string, ArmDetails> arms{};
};

absl::StatusOr<PythonSummary> ReadPythonSummary(const std::filesystem::path& path);

}  // namespace uelu::host

#endif  // UELU_HOST_IMPORT_PYTHON_SUMMARY_HPP_
