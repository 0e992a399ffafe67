// Judging an arm against the baseline, at one look or in sequence.
#ifndef UELU_SDK_STATISTICS_VERDICT_HPP_
#define UELU_SDK_STATISTICS_VERDICT_HPP_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <uelu/results.hpp>
#include <vector>

#include "sdk/statistics/boundaries.hpp"
#include "sdk/statistics/pairs.hpp"
#include "sdk/statistics/student.hpp"

namespace uelu::statistics {

// The error rate for tests after the seeds have changed (UELU_ARM_SEEDS_CHANGED). It is lower than
// kSignificance, since the first report has already spent that.
inline constexpr double kSignificanceAfterReport = 0.01;

enum class Verdict { kInconclusive, kHigher, kLower, kEquivalent };

struct Judgement {
  Verdict verdict = Verdict::kInconclusive;
  double level = 0;
  std::optional<Interval> interval{};  // the verdict is read from it; a sign test has none
};

// Reads the verdict from the Student interval at `level`: equivalent if it lies within the margin,
// and else higher or lower if it excludes 0. So no verdict is false unless the interval misses.
//
// If the two runs of any seed differ in health, or both diverged, a mean would leave out the worst
// results. A sign test then decides: the less healthy run loses its pair, and the side that was
// more often the less healthy cannot win. A sign test also decides if the differences are all
// equal. Pairs that are copies of each other are inconclusive.
Judgement Judge(std::span<const Pair> pairs, int direction, double level, double margin);

// The p of the test by which Judge decides. Empty if no level would make the arm higher or lower.
std::optional<double> PValue(std::span<const Pair> pairs, int direction);

// The t-test of the pairs' differences. Empty where Judge uses a sign test, or has no test.
std::optional<TTest> TestByMean(std::span<const Pair> pairs);

// Where a sequential test stands.
struct Standing {
  Judgement judgement{};   // at the last look that it has taken
  std::size_t looks = 0;   // taken so far
  std::size_t pairs = 0;   // at the last of them
  std::size_t wanted = 0;  // pairs at the next look; the same as `pairs` once it has stopped

  bool HasStopped() const { return wanted == pairs; }
};

// Takes each look for which there are enough pairs. It stops at a verdict, or once the pairs are
// seen to be copies of each other, when more seeds would add nothing.
Standing TestInSequence(std::span<const Pair> pairs, std::span<const Look> looks, int direction,
                        double margin);

// The functions below apply those tests to an experiment's runs.

// Whether a comparison has a UELU_ARM_* flag. The arm's flags always count. The baseline's count
// only if it is not the design's baseline, since the arm's flags already cover that one.
bool ComparisonHas(std::uint32_t flag, const Design& design, const Arm& arm, const Arm& baseline);

// How many tests share the error rate. A baseline other than the planned one could have been any
// arm, so every pair of arms then counts.
std::size_t FamilySize(const Design& design, const Arm& baseline);

// The looks of one sequential comparison, which has an equal share of the family's error rate.
std::vector<Look> LooksOf(const Design& design, const Arm& arm, const Arm& baseline);

// Tests the design's seeds in order, up to the first that is unfinished, so that a slow or failed
// run is never passed over for a luckier one.
Standing TestInSequence(const ExperimentResults& experiment, const Arm& arm, const Arm& baseline);

// The index of the arm with that name or, in any letter case, with that name or label.
std::optional<std::size_t> FindBaseline(std::span<const Arm> arms, std::string_view wanted);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_VERDICT_HPP_
