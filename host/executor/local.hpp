// Doing a study's runs on this machine.
#ifndef UELU_HOST_EXECUTOR_LOCAL_HPP_
#define UELU_HOST_EXECUTOR_LOCAL_HPP_

#include <absl/status/status.h>

#include <functional>
#include <vector>

#include "host/executor/attempt.hpp"

namespace uelu::host {

// Does the runs that are not finished, waits for those that another host is doing, and leaves
// each with its outcome. A stop signal, or a failure under `fail_fast`, leaves some pending.
void ExecuteLocally(std::vector<PlannedRun>& runs, const Execution& execution);

// Does the runs that `register_round` gives, and asks again until it gives no others. A run that
// fails is not tried twice. Appends each run to `runs` with its outcome. Workers last from one
// round to the next.
absl::Status ExecuteInRounds(
    const std::function<absl::StatusOr<std::vector<PlannedRun>>()>& register_round,
    const Execution& execution, std::vector<PlannedRun>& runs);

// Prints the closing summary. Ok only if every run is done, or is a tuning run that diverged;
// Cancelled after a stop signal.
absl::Status Summarise(const std::vector<PlannedRun>& runs);

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_LOCAL_HPP_
