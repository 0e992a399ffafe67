// Doing a study's runs on this machine.
#ifndef UELU_HOST_EXECUTOR_LOCAL_HPP_
#define UELU_HOST_EXECUTOR_LOCAL_HPP_

#include <absl/status/status.h>

#include <functional>
#include <vector>

#include "host/executor/attempt.hpp"

namespace uelu::host {

// Gives the runs that are due now, such as StudyFolder::EnterDue does.
using NextRound = std::function<absl::StatusOr<std::vector<PlannedRun>>()>;

// Does the runs that are not finished, waits for those that another host is doing, and asks for
// more until there are none. Returns every run with its outcome: only a race tries a failed one
// twice, and a stop signal, or a failure under `fail_fast`, leaves some pending.
absl::StatusOr<std::vector<PlannedRun>> ExecuteInRounds(const NextRound& next_round,
                                                        const Execution& execution);

// Prints the closing summary. Ok only if every run is done, or diverged in tuning or a search;
// Cancelled after a stop signal.
absl::Status Summarise(const std::vector<PlannedRun>& runs);

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_LOCAL_HPP_
