// What a study is made of: experiments, their arms, and reporters.
#ifndef UELU_HOST_STUDY_SPECS_HPP_
#define UELU_HOST_STUDY_SPECS_HPP_

#include <cstdint>
#include <string>
#include <uelu/design.hpp>
#include <uelu/results.hpp>
#include <vector>

namespace uelu::host {

// What all the runs of one experiment share.
struct ExperimentSpec {
  std::string name;
  std::string label{};
  std::vector<std::string> aliases{};
  std::int64_t order = 0;
  std::string plugin{};
  std::uint32_t version = 0;
  bool dry_run = false;
  Settings settings{};
  std::vector<std::string> not_identity{};  // names of settings
  Dataset dataset{};
  Schema schema{};
  Design design{};
  std::vector<std::string> candidates{};  // of tuning, by the names of their folders
};

// One activation within one experiment.
struct ArmSpec {
  std::string name;
  std::string label{};
  std::vector<std::string> aliases{};
  std::int64_t order = 0;
  Formula formula{};  // with this experiment's parameter values
  std::string formula_hash{};
  std::string sweep{};
  std::string sweep_parameter{};
  Settings tuned{};  // in place of the experiment's; empty until tuning has chosen
};

struct ReporterChoice {
  std::string name;     // of the plugin
  Settings settings{};  // only those that the user set
};

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_SPECS_HPP_
