// The strategies: fixed seeds, tuning and sequential tests.
#ifndef UELU_HOST_STRATEGY_STRATEGY_HPP_
#define UELU_HOST_STRATEGY_STRATEGY_HPP_

#include "host/study/study.hpp"

namespace uelu::host {

// The Strategy that follows the experiment's design. Its tuning trials come first. The comparison's
// go seed by seed, so that an unfinished study already has pairs to compare. The baseline's trials
// at other lengths come last.
Proposal DueTrials(const PlannedExperiment& experiment, const ExperimentResults& results);

// How many of a sequential test's seeds an arm needs.
struct SeedCount {
  std::size_t due = 0;   // given the results so far
  std::size_t most = 0;  // whatever the remaining runs show
};

// The counts of each arm, by name. The baseline needs as many seeds as the arm that needs the most.
std::map<std::string, SeedCount> CountSequentialSeeds(const std::vector<ArmSpec>& arms,
                                                      const ExperimentResults& results);

// Adds the arm's tuning trials to the proposal. Once they are finished, it returns the arm with the
// settings that they chose.
std::optional<ArmSpec> ProposeTuning(const PlannedExperiment& experiment,
                                     const ExperimentResults& results, ArmSpec arm,
                                     Proposal& proposal);

}  // namespace uelu::host

#endif  // UELU_HOST_STRATEGY_STRATEGY_HPP_
