// Doing a study's runs on this machine.
#ifndef UELU_HOST_EXECUTOR_LOCAL_HPP_
#define UELU_HOST_EXECUTOR_LOCAL_HPP_

#include <absl/status/status.h>

#include <vector>

#include "host/executor/attempt.hpp"

namespace uelu::host {

// Does the runs that are not finished, waits for those that another host is doing, and leaves
// each with its outcome. A stop signal, or a failure under `fail_fast`, leaves some pending.
void ExecuteLocally(std::vector<PlannedRun>& runs, const Execution& execution);

// Prints the closing summary. Ok only if every run is done; Cancelled after a stop signal.
absl::Status Summarise(const std::vector<PlannedRun>& runs);

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_LOCAL_HPP_
