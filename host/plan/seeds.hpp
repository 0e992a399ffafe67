// The seeds of a plan: those that compare, those that a sequential test may add, and those that
// tune.
#ifndef UELU_HOST_PLAN_SEEDS_HPP_
#define UELU_HOST_PLAN_SEEDS_HPP_

#include <absl/status/status.h>

#include "host/plan/plan.hpp"

namespace uelu::host {

// Completes the design of each of the plan's experiments.
absl::Status AssignSeeds(const Protocol& protocol, const DesignOptions& options, Plan& plan);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_SEEDS_HPP_
