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

struct Summary {
  std::size_t n = 0;
  double mean = 0;
  double sd = 0;  // of the population, as in the paper
};

// All zeros for no values.
Summary Summarize(std::span<const double> values);

// Half the width of the mean's 95% Student interval; 0 for fewer than two values.
double Margin(const Summary& summary);

struct TTest {
  double low = 0;  // of the 95% interval
  double high = 0;
  double p = 1;       // two-sided
  double effect = 0;  // the mean's size, in sample standard deviations
};

// Tests whether the mean of paired differences is 0. Empty for fewer than two, and if they are all
// the same: with no spread to measure, a p of 0 would claim a certainty that the seeds do not give.
std::optional<TTest> TestDifferences(const Summary& differences);

// Holm's step-down adjustment, in the order given.
std::vector<double> AdjustByHolm(std::span<const double> p_values);

// The fewest pairs with which a two-sided t-test at level `alpha` finds that effect with
// probability kPower. Empty if that is over a million.
std::optional<std::int64_t> SeedsNeeded(double effect, double alpha);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_STUDENT_HPP_
