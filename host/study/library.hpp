// What a plugin library declares, as data that outlives the process that loaded it.
#ifndef UELU_HOST_STUDY_LIBRARY_HPP_
#define UELU_HOST_STUDY_LIBRARY_HPP_

#include <cstdint>
#include <string>
#include <uelu/formula.hpp>
#include <uelu/schema.hpp>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::host {

struct ExperimentPlugin {
  std::string name;
  std::string help;
  std::uint32_t version = 0;
  std::vector<Setting> settings;
  Schema schema;
  bool can_evaluate = false;
  std::uint64_t takes = 0;  // UELU_TAKES_*
};

struct ReporterPlugin {
  std::string name;
  std::string help;
  std::vector<Setting> settings;
  bool live = false;
};

struct Library {
  std::uint32_t abi_version = 0;
  std::vector<Activation> activations;
  std::vector<ExperimentPlugin> experiments;
  std::vector<ReporterPlugin> reporters;
};

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_LIBRARY_HPP_
