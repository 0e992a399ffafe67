// Which runs of a tuned or sequential experiment come next. It depends on the design and the
// finished runs alone, so a resumed study, a second host and a Slurm job all decide alike.
#ifndef UELU_HOST_PLAN_ROUNDS_HPP_
#define UELU_HOST_PLAN_ROUNDS_HPP_

#include <cstddef>
#include <string>
#include <uelu/results.hpp>
#include <vector>

namespace uelu::host {

// How many of the design's seeds an arm needs.
struct SeedCount {
  std::size_t due = 0;   // by what is known now; none while it is being tuned
  std::size_t most = 0;  // whatever the runs to come may show
};

// One for each arm of an adaptive experiment.
std::vector<SeedCount> CountSeeds(const ExperimentResults& experiment);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_ROUNDS_HPP_
