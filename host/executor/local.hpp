// Doing a study's runs on this machine.
#ifndef UELU_HOST_EXECUTOR_LOCAL_HPP_
#define UELU_HOST_EXECUTOR_LOCAL_HPP_

#include <absl/status/status.h>

#include <vector>

#include "host/executor/attempt.hpp"

namespace uelu::host {

// Does the tasks that are not finished, waits for those that another host is doing, and leaves
// each with its outcome. A stop signal, or a failure under `fail_fast`, leaves some pending.
void ExecuteLocally(std::vector<Task>& tasks, const Execution& execution);

// Prints the closing summary. Ok only if every task is done; Cancelled after a stop signal.
absl::Status Summarise(const std::vector<Task>& tasks);

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_LOCAL_HPP_
