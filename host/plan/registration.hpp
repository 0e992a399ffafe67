// Entering a plan in an output folder, beside the runs that are already there.
#ifndef UELU_HOST_PLAN_REGISTRATION_HPP_
#define UELU_HOST_PLAN_REGISTRATION_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "host/plan/experiment_folder.hpp"
#include "host/plan/plan.hpp"
#include "host/store/record.hpp"

namespace uelu::host {

// Refuses a folder that cannot be written, or that is the Python study's.
absl::Status CheckOutputRoot(const std::filesystem::path& root, const Plan& plan);

// The plan's runs that are due, in the order to do them. Writes nothing, and ignores conflicts.
absl::StatusOr<std::vector<PlannedRun>> ListRuns(const std::filesystem::path& root, Plan& plan);

// Whether entering the plan would add seeds to results that a report has shown.
absl::StatusOr<bool> AddsSeedsAfterReport(const std::filesystem::path& root, Plan& plan);

// Records the prepared plan, and gives its runs that are due, finished ones too. Once those are
// finished, a second call may give more: the next round of a tuned or sequential experiment.
//
// If runs in the folder are not comparable with the plan's, it changes nothing and is
// InvalidArgument; with `force` it archives them. What tuning chose is written into the plan.
absl::StatusOr<std::vector<PlannedRun>> RegisterPlan(const std::filesystem::path& root, Plan& plan,
                                                     const ReportPreferences& preferences,
                                                     bool force);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_REGISTRATION_HPP_
