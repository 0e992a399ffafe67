// A study's seeds: those that compare, those that a sequential test may add, and those that tune.
#ifndef UELU_HOST_PLAN_SEEDS_HPP_
#define UELU_HOST_PLAN_SEEDS_HPP_

#include "host/plan/plan.hpp"

namespace uelu::host {

// Gives each experiment's design its seeds, its baseline and its margin.
absl::Status CompleteDesigns(const Protocol& protocol, const PlanOptions& options,
                             const std::vector<std::int64_t>& first_seeds, Study& study);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_SEEDS_HPP_
