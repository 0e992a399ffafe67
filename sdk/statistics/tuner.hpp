// Tuning one arm's hyperparameters: which runs to do, which candidate to choose, and how far that
// choice may be from the best.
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
  // Each new candidate is tried on this many seeds, numbered from 0. Further seeds follow them.
  std::size_t seeds = 1;
  // Whether to run every listed candidate and nothing else, and to choose the one that scores best.
  bool is_listed_only = false;
  // Residuals from the arm's other runs. With `is_listed_only`, they help to estimate the noise if
  // the listed candidates are too few.
  Residuals other_residuals{};
  // An earlier choice, with which comparison runs have already been done. It is kept unless the fit
  // shows that it is clearly worse.
  std::optional<Point> earlier_choice{};
  // A limit on the number of runs, or 0 for none. It must be at least UsualTuningRuns. To stay
  // within it, tuning adds fewer seeds, and so ends with a larger error.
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
  std::vector<TuningRun> runs{};  // all that it has asked for so far, finished or not
  std::optional<Point> choice{};  // empty until they are all finished and no more are due
  double error = 0;               // the choice's Bowl::Regret, in the deciding metric's units
  TuningFault fault = TuningFault::kNone;
};

// Empty for a run that is not finished.
using TuningResults = std::function<std::optional<Observation>(const TuningRun&)>;

// Replays the tuning from its start, up to the first round that has an unfinished run. It reads
// only the runs that it asks for, so the order in which they were done cannot matter.
//
// 1. With one tuned number, it starts from all the listed values. With several, it starts from the
//    middle of the grid and its neighbours. It steps downhill, beyond the listed values if need be,
//    until every neighbour of the best point has been tried.
// 2. It fits a Bowl there. While the regret of the bowl's minimum is not small compared with the
//    noise, it adds a seed, at the points that say most about that regret.
// 3. It tries the minimum itself, and chooses the candidate with the lowest fitted loss.
Tuning Tune(const TuningProblem& problem, const TuningResults& results);

// The most runs that Tune can ask for.
std::size_t MostTuningRuns(const TuningProblem& problem);
// The most that it asks for if the bottom is within three steps of the start along each dimension.
std::size_t UsualTuningRuns(const TuningProblem& problem);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_TUNER_HPP_
