// The evidence for a comparison: an arm's runs beside the baseline's, seed by seed.
#ifndef UELU_SDK_STATISTICS_PAIRS_HPP_
#define UELU_SDK_STATISTICS_PAIRS_HPP_

#include <cstdint>
#include <optional>
#include <span>
#include <uelu/results.hpp>

namespace uelu::statistics {

// The two runs of one seed. A run that diverged has no value.
struct Pair {
  std::optional<double> value{};
  std::optional<double> baseline{};
  int health = 0;  // 1 if the arm's run ended in better Health than the baseline's, -1 if in worse
  double tuning_error = 0;  // the comparison's TuningError, which is the same for all its pairs

  std::optional<double> Difference() const;
  // 1 if the arm counts as higher, -1 if as lower, and 0 for a tie. The less healthy run counts as
  // the worse one, whatever its value. `direction` is the metric's Direction.
  int Side(int direction) const;
};

// The two arms' tuning errors, added in quadrature.
double TuningError(const Arm& arm, const Arm& baseline);

// Empty unless both runs of that seed are finished.
std::optional<Pair> PairOf(const Arm& arm, const Arm& baseline, std::int64_t seed,
                           const Schema& schema);

// Whether two values agree to six figures. Adding in another order moves a float32's last digits.
bool AgreeButForRounding(std::optional<double> a, std::optional<double> b);

// Whether there are several pairs, all equal but for rounding, as when a model ignores its seed.
bool AreCopies(std::span<const Pair> pairs);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_PAIRS_HPP_
