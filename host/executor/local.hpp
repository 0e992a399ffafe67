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

// Does the unfinished runs, waits for those that another host is doing, and calls `next_round`
// again until it gives no new runs. Returns every run with its outcome. A run that fails here is
// retried only if it is part of a race. A stop signal, or a failure under `fail_fast`, leaves some
// runs pending.
absl::StatusOr<std::vector<PlannedRun>> ExecuteInRounds(const NextRound& next_round,
                                                        const Execution& execution);

// Prints the closing summary. Ok only if every run is done, or diverged in tuning or a search;
// Cancelled after a stop signal.
absl::Status Summarise(const std::vector<PlannedRun>& runs);

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_LOCAL_HPP_
