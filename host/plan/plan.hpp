// A protocol, the plugins and the command line, resolved into runs.
#ifndef UELU_HOST_PLAN_PLAN_HPP_
#define UELU_HOST_PLAN_PLAN_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/protocol/protocol.hpp"
#include "host/study/selection.hpp"
#include "host/study/specs.hpp"

namespace uelu::host {

inline constexpr std::size_t kMostRuns = 100'000;

struct PlannedExperiment {
  ExperimentSpec spec;  // without its dataset until it has been prepared
  std::vector<ArmSpec> arms{};
  std::filesystem::path library{};
  std::vector<Setting> declared{};
  bool can_evaluate = false;
  // The values of --set that reach it, in a form that needs no other experiment to be selected.
  std::vector<std::string> overrides{};
};

// Each experiment runs each of its arms with each seed.
struct Plan {
  std::vector<PlannedExperiment> experiments;
  std::vector<std::int64_t> seeds;
  std::vector<ReporterChoice> reporters;
  Settings slurm;
  std::vector<std::string> overrides;  // the values of --set for reporters and Slurm

  std::size_t CountRuns() const;
};

// Checks all that can be checked without calling a plugin, in entries that are not selected too.
// An entry whose plugin is missing is an error only if it is selected.
absl::StatusOr<Plan> MakePlan(const Protocol& protocol, const Catalog& catalog,
                              const Selection& selection,
                              const std::vector<std::string>& overrides);

// The same with no arms, for commands that train nothing.
absl::StatusOr<Plan> MakePlanWithoutArms(const Protocol& protocol, const Catalog& catalog,
                                         const Selection& selection,
                                         const std::vector<std::string>& overrides);

// Finds a baseline that neither the protocol nor a plugin has.
using OtherBaselines = std::function<absl::StatusOr<std::string>(const std::string& typed)>;

// Only the reporters, which needs no experiment's plugin.
absl::StatusOr<std::vector<ReporterChoice>> PlanReporters(const Protocol& protocol,
                                                          const Catalog& catalog,
                                                          const std::vector<std::string>& overrides,
                                                          const OtherBaselines& others);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_PLAN_HPP_
