// Entering a plan in an output folder, beside the runs that are already there.
#ifndef UELU_HOST_PLAN_REGISTRATION_HPP_
#define UELU_HOST_PLAN_REGISTRATION_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "host/plan/plan.hpp"
#include "host/store/record.hpp"

namespace uelu::host {

// A run of the plan, as the folder had it when the plan was entered. It points into the plan.
struct PlannedRun {
  const PlannedExperiment* experiment = nullptr;
  const ArmSpec* arm = nullptr;
  std::int64_t seed = 0;
  std::uint32_t status = UELU_RUN_PENDING;
  std::string message{};
  std::int64_t attempts = 0;
  double seconds = 0;

  // Such as "mixer gelu seed 1".
  std::string Title() const;
};

// Refuses a folder that cannot be written, or that is the Python study's.
absl::Status CheckOutputRoot(const std::filesystem::path& root, const Plan& plan);

// The plan's runs in the order to do them. Writes nothing, and ignores conflicts.
absl::StatusOr<std::vector<PlannedRun>> ListRuns(const std::filesystem::path& root,
                                                 const Plan& plan);

// Records the prepared plan, and gives its runs. If runs in the folder are not comparable with the
// plan's, it changes nothing and is InvalidArgument; with `force` it archives them.
absl::StatusOr<std::vector<PlannedRun>> RegisterPlan(const std::filesystem::path& root,
                                                     const Plan& plan,
                                                     const ReportPreferences& preferences,
                                                     bool force);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_REGISTRATION_HPP_
