#include "sdk/statistics/student.hpp"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/non_central_t.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace uelu::statistics {
namespace {

using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using Student = boost::math::students_t_distribution<double, Policy>;

double Power(double n, double effect, double alpha) {
  constexpr double kLargestShift = 1000;  // the series takes time in proportion to it
  const boost::math::non_central_t_distribution<double, Policy> t(
      n - 1, std::min(effect * std::sqrt(n), kLargestShift));
  return cdf(complement(t, CriticalValue(n, alpha)));
}

double StandardError(const Summary& summary) {
  const std::size_t divisor = summary.deviation == Deviation::kSample ? summary.n : summary.n - 1;
  return std::hypot(summary.sd / std::sqrt(static_cast<double>(divisor)), summary.shared_error);
}

}  // namespace

double CriticalValue(double n, double level) { return quantile(Student(n - 1), 1 - level / 2); }

Summary Summarize(std::span<const double> values, Deviation deviation) {
  if (values.empty()) return {};
  const auto n = static_cast<long double>(values.size());
  const long double mean = std::accumulate(values.begin(), values.end(), 0.0L) / n;
  long double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const long double divisor = deviation == Deviation::kSample && n > 1 ? n - 1 : n;
  return {values.size(), static_cast<double>(mean),
          static_cast<double>(std::sqrt(squares / divisor)), deviation};
}

double HalfWidth(const Summary& summary, double level) {
  if (summary.n < 2) return 0;
  return CriticalValue(static_cast<double>(summary.n), level) * StandardError(summary);
}

Interval IntervalOf(const Summary& summary, double level) {
  const double half = HalfWidth(summary, level);
  return {summary.mean - half, summary.mean + half};
}

std::optional<TTest> TestDifferences(const Summary& differences) {
  constexpr double kRounding = 1e-10;  // 0.52 - 0.51 and 0.51 - 0.50 are the same difference
  const double size = std::abs(differences.mean);
  if (differences.n < 2 || !std::isfinite(differences.sd) || differences.sd <= kRounding * size) {
    return std::nullopt;
  }
  const auto n = static_cast<double>(differences.n);
  const double t = size / StandardError(differences);
  return TTest{.p = 2 * cdf(complement(Student(n - 1), t)), .effect = t / std::sqrt(n)};
}

std::vector<double> AdjustByHolm(std::span<const double> p_values, std::size_t family) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return p_values[i]; });

  std::vector<double> adjusted(p_values.size());
  double floor = 0;
  auto left = static_cast<double>(std::max(family, p_values.size()));
  for (const std::size_t i : order) {
    floor = std::max(floor, left-- * p_values[i]);
    adjusted[i] = std::min(floor, 1.0);
  }
  return adjusted;
}

std::vector<double> HolmLevels(std::span<const double> p_values, std::size_t family) {
  const std::vector<double> adjusted = AdjustByHolm(p_values, family);
  std::vector<double> levels;
  for (const double p : p_values) {
    // A significant test with a smaller p has passed its share of the error rate to the rest.
    std::size_t sharing = std::max(family, p_values.size());
    for (std::size_t i = 0; i < p_values.size(); ++i) {
      if (adjusted[i] < kSignificance && p_values[i] < p) --sharing;
    }
    levels.push_back(kSignificance / static_cast<double>(sharing));
  }
  return levels;
}

// Wang and Ramdas (arXiv:2310.03722) mix the likelihood ratio over normal effects of precision c.
// With r = t^2 / (n - 1 + t^2) that gives
//
//   sqrt(c / (n + c)) * (1 - r * n / (n + c))^(-n / 2),
//
// a martingale that ever reaches 1 / alpha with probability alpha at most. This solves for r.
double AnytimeLevel(std::size_t count, double alpha) {
  constexpr double kPrecision = 0.25;
  constexpr double kSmallestLevel = 1e-14;  // CriticalValue needs 1 - level / 2 to be below 1
  if (count < 2) return 0;
  const auto n = static_cast<double>(count);
  const double total = n + kPrecision;
  const double r = total / n * (1 - std::pow(alpha * alpha * kPrecision / total, 1 / n));
  if (r >= 1) return 0;
  const double level = 2 * cdf(complement(Student(n - 1), std::sqrt((n - 1) * r / (1 - r))));
  return level < kSmallestLevel ? 0 : level;
}

double TestSigns(std::size_t wins, std::size_t losses) {
  if (wins == losses) return 1;
  const boost::math::binomial_distribution<double, Policy> coin(static_cast<double>(wins + losses));
  return 2 * cdf(coin, static_cast<double>(std::min(wins, losses)));
}

std::optional<std::int64_t> SeedsNeeded(double effect, double alpha) {
  constexpr double kMostSeeds = 1e6;
  // A test that knew the variance would need this many, and the t-test needs a few more.
  const boost::math::normal_distribution<double, Policy> normal;
  const double root = (quantile(normal, 1 - alpha / 2) + quantile(normal, kPower)) / effect;
  if (!(root * root <= kMostSeeds)) return std::nullopt;
  auto n = std::max<std::int64_t>(2, static_cast<std::int64_t>(root * root));
  while (Power(static_cast<double>(n), effect, alpha) < kPower) ++n;
  return n;
}

}  // namespace uelu::statistics
