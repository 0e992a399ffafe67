// Tuning one arm: which runs to do, which candidate to choose, and what that choice may cost.
#ifndef UELU_SDK_STATISTICS_TUNER_HPP_
#define UELU_SDK_STATISTICS_TUNER_HPP_

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "sdk/statistics/survey.hpp"

namespace uelu::statistics {

// The most seeds that tuning adds to those that it is given.
inline constexpr std::size_t kMostFurtherTuningSeeds = 4;

struct TuningProblem {
  Lattice lattice{};
  std::size_t seeds =
      1;  // on which each new candidate is tried; any further seeds count on from it
  // Whether to run every listed candidate and nothing else, and to choose the one that scores best.
  bool is_listed_only = false;
  // Of other runs of the arm. They stand in if the listed candidates are too few to show the noise.
  Residuals other_residuals{};
  // A choice that runs have been made with. It stands unless the fit shows it to be clearly worse.
  std::optional<Point> earlier_choice{};
  // If not 0, tuning asks for no more runs than this, which is at least UsualTuningRuns. It then
  // adds fewer seeds, and its error is the larger for that.
  std::size_t most_runs = 0;
};

struct TuningRun {
  Point point;
  std::size_t seed = 0;
};

enum class TuningFault {
  kNone,
  kNoScore,   // every run diverged
  kAllAlike,  // the tuned settings seem to be unused
  kAtLimit,   // see Lattice::DimensionAtLimit
  kNoBottom,  // the loss was still falling when the candidates that it may try ran out
};

struct Tuning {
  std::vector<TuningRun> runs{};  // that are due, the finished ones too
  std::optional<Point> choice{};  // empty until they are all finished and no more are due
  double error = 0;               // the choice's Bowl::Regret, in the deciding metric's units
  TuningFault fault = TuningFault::kNone;
};

// Empty for a run that is not finished.
using TuningResults = std::function<std::optional<Observation>(const TuningRun&)>;

// Replays the tuning from its start, up to the first round that has an unfinished run. It reads
// only the runs that it asks for, so the order in which they were done cannot matter.
//
// 1. It starts from the listed values of a single number, or from the middle of several numbers'.
//    It steps downhill, past the list's edges too, until no neighbour of the best point is untried.
// 2. It fits a Bowl there. While the regret of the bottom is not small beside the noise, it adds a
//    seed, at the points that say most about that regret.
// 3. It tries the bottom itself, and chooses the candidate that is lowest in the fit.
Tuning Tune(const TuningProblem& problem, const TuningResults& results);

// The most runs that Tune can ask for.
std::size_t MostTuningRuns(const TuningProblem& problem);
// The most that it asks for if the bottom is within three steps of the start along each dimension.
std::size_t UsualTuningRuns(const TuningProblem& problem);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_TUNER_HPP_
