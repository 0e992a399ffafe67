// Applying statistics::Tune to an experiment's grid and to the runs of its candidates.
#ifndef UELU_HOST_STUDY_TUNING_HPP_
#define UELU_HOST_STUDY_TUNING_HPP_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/study/specs.hpp"

namespace uelu::host {

struct ArmTuning {
  struct Run {
    std::vector<Value> values;  // of the tuned settings
    std::int64_t seed = 0;
  };

  std::vector<Run> runs{};                     // that are due, the finished ones too
  std::optional<std::vector<Value>> choice{};  // empty until no more are due
  std::size_t entered = 0;                     // how many of `runs` the output folder has already
  double error = 0;                            // these two are as in abi/ext/tuning.h
  std::string fault{};
};

// Where the tuning of one arm stands. `arm.tuned` is the choice that its runs were made with, if it
// has any. It depends on no other arm, so an arm that joins later changes nobody else's choice.
ArmTuning TuneArm(const ExperimentSpec& spec, const ExperimentResults& results, const Arm& arm);

// The most runs that the tuning of an arm with that formula and its `own` settings can take. 0 if
// nothing is tuned.
std::size_t MostTuningRuns(const ExperimentSpec& spec, const Formula& formula, const Settings& own);

// As statistics::UsualTuningRuns, for any arm.
std::size_t UsualTuningRuns(const ExperimentSpec& spec);

// The tuned settings' values in the middle of the grid, and then at its listed neighbours.
std::vector<std::vector<Value>> ValuesAroundTheMiddle(const ExperimentSpec& spec);

// Sets each arm's `tuning_error` and `tuning_fault`.
void AssessTuning(const ExperimentSpec& spec, ExperimentResults& results);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_TUNING_HPP_
