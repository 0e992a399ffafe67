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

  std::vector<Run> runs{};                     // those that are due, the finished ones too
  std::optional<std::vector<Value>> choice{};  // empty until no more are due
  std::size_t entered = 0;                     // how many of `runs` the output folder has already
  double error = 0;                            // `error` and `fault` are as in abi/ext/tuning.h
  std::string fault{};
};

// The state of one arm's tuning. If the arm has runs in the comparison, `arm.tuned` is the choice
// that they were made with. The result depends on no other arm, so adding an arm later changes no
// other arm's choice.
ArmTuning TuneArm(const ExperimentSpec& spec, const ExperimentResults& results, const Arm& arm);

// The most runs that the tuning of an arm with that formula and its `own` settings can take. 0 if
// nothing is tuned.
std::size_t MostTuningRuns(const ExperimentSpec& spec, const Formula& formula, const Settings& own);

// statistics::UsualTuningRuns for the experiment's whole grid, and so for any arm. 0 if nothing is
// tuned.
std::size_t UsualTuningRuns(const ExperimentSpec& spec);

// The tuned settings' values in the middle of the grid, and then at its listed neighbours.
std::vector<std::vector<Value>> ValuesAroundTheMiddle(const ExperimentSpec& spec);

// Sets each arm's `tuning_error` and `tuning_fault`.
void AssessTuning(const ExperimentSpec& spec, ExperimentResults& results);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_TUNING_HPP_
