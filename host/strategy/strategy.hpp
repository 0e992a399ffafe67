// The strategies: fixed seeds, tuning and sequential tests.
#ifndef UELU_HOST_STRATEGY_STRATEGY_HPP_
#define UELU_HOST_STRATEGY_STRATEGY_HPP_

#include "host/study/study.hpp"

namespace uelu::host {

// The Strategy that follows the experiment's design. Its tuning trials come first. The others go
// seed by seed, so that an unfinished study already has pairs to compare.
Proposal DueTrials(const PlannedExperiment& experiment, const ExperimentResults& results);

// How many of a sequential test's seeds an arm needs.
struct SeedCount {
  std::size_t due = 0;   // by what is known now
  std::size_t most = 0;  // whatever the runs to come may show
};

// For each of the arms, by name. The baseline runs for as long as any of them needs it.
std::map<std::string, SeedCount> CountSequentialSeeds(const std::vector<ArmSpec>& arms,
                                                      const ExperimentResults& results);

// The tuning trials of each arm at each candidate.
std::vector<Trial> TuningTrials(const PlannedExperiment& experiment);

// The arm with the settings of its best candidate. Empty until all its tuning runs are finished.
std::optional<ArmSpec> TunedArm(const PlannedExperiment& experiment,
                                const ExperimentResults& results, ArmSpec arm);

// Tells the user what tuning chose for a TunedArm, and whether that allows a verdict.
std::string DescribeChoice(const ExperimentResults& results, const ArmSpec& arm);

}  // namespace uelu::host

#endif  // UELU_HOST_STRATEGY_STRATEGY_HPP_
