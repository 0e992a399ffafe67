// Student's paired t-test over a handful of seeds, with its intervals, power and correction.
#ifndef UELU_SDK_STATISTICS_STUDENT_HPP_
#define UELU_SDK_STATISTICS_STUDENT_HPP_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace uelu::statistics {

inline constexpr double kSignificance = 0.05;
inline constexpr double kPower = 0.8;

// A population's deviation divides by n, as the paper does. A sample's divides by n - 1.
enum class Deviation { kPopulation, kSample };

struct Summary {
  std::size_t n = 0;
  double mean = 0;
  double sd = 0;
  Deviation deviation = Deviation::kPopulation;
  // The root mean square of an error that all the values share, and that more of them therefore do
  // not average away. Intervals and tests add its square to the squared standard error.
  double shared_error = 0;
};

// The values' mean and standard deviation. Every field is 0 if there are no values.
Summary Summarize(std::span<const double> values, Deviation deviation = Deviation::kPopulation);

// The t that a two-sided test of n values exceeds by chance with probability `level`.
double CriticalValue(double n, double level);

// Half the width of the mean's Student interval, which misses with probability `level`. It is 0 for
// fewer than two values.
double HalfWidth(const Summary& summary, double level = kSignificance);

struct Interval {
  double low = 0;
  double high = 0;
};

Interval IntervalOf(const Summary& summary, double level = kSignificance);

struct TTest {
  double p = 1;  // two-sided
  // t / sqrt(n). With no shared error, that is the absolute mean in sample standard deviations.
  double effect = 0;
};

// Tests whether the mean of paired differences is 0. Empty for fewer than two, and if they are all
// the same: with no spread to measure, a p of 0 would claim a certainty that the seeds do not give.
std::optional<TTest> TestDifferences(const Summary& differences);

// Holm's step-down adjustment, in the order given. If the `family` has more tests than these, the
// others count as having a p of 1.
std::vector<double> AdjustByHolm(std::span<const double> p_values, std::size_t family = 0);

// The level at which Holm's method tests each p value, so that a test is significant exactly where
// its p is under its level. Those after the first that fails share that one's level.
std::vector<double> HolmLevels(std::span<const double> p_values, std::size_t family = 0);

// The significance level for an anytime-valid t-test of n values. The test may be repeated after
// each new value, and its chance of ever giving a false positive is still at most `alpha`. The
// level is 0 while n is too small for any t to suffice.
double AnytimeLevel(std::size_t n, double alpha);

// The two-sided p of an exact sign test.
double TestSigns(std::size_t wins, std::size_t losses);

// The fewest pairs with which a two-sided t-test at level `alpha` finds that effect with
// probability kPower. Empty if that is over a million.
std::optional<std::int64_t> SeedsNeeded(double effect, double alpha);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_STUDENT_HPP_
