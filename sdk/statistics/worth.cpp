#include "sdk/statistics/worth.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace uelu::statistics {
namespace {

// What a power law of slope 1 gains between a length of 1 and that length.
double RiseAt(double log_length, double exponent) {
  return exponent == 0 ? log_length : -std::expm1(-exponent * log_length) / exponent;
}

// The inverse of RiseAt. It is infinite for a rise that the power law never reaches.
double LogLengthFor(double rise, double exponent) {
  if (exponent == 0) return rise;
  return exponent * rise >= 1 ? INFINITY : -std::log1p(-exponent * rise) / exponent;
}

// The least-squares slope for one exponent, with a level for each seed.
struct SlopeFit {
  double exponent = 0;
  double slope = 0;
  double spread = 0;     // the sum of the squared rises, about each seed's mean
  double residuals = 0;  // the sum of their squares
};

SlopeFit FitSlope(std::span<const std::vector<LengthScore>> seeds, double exponent) {
  SlopeFit fit{exponent};
  double products = 0;
  double squares = 0;
  for (const std::vector<LengthScore>& runs : seeds) {
    const auto count = static_cast<double>(runs.size());
    double mean_rise = 0;
    double mean_score = 0;
    for (const LengthScore& run : runs) {
      mean_rise += RiseAt(std::log(run.length), exponent) / count;
      mean_score += run.score / count;
    }
    for (const LengthScore& run : runs) {
      const double rise = RiseAt(std::log(run.length), exponent) - mean_rise;
      const double score = run.score - mean_score;
      fit.spread += rise * rise;
      products += rise * score;
      squares += score * score;
    }
  }
  fit.slope = products / fit.spread;
  fit.residuals = std::max(0.0, squares - fit.slope * products);
  return fit;
}

}  // namespace

std::optional<LengthCurve> LengthCurve::Fit(std::span<const std::vector<LengthScore>> seeds) {
  constexpr int kExponentSteps = 100;
  LengthCurve curve;
  std::size_t slopes = 0;
  double contrasts = 0;
  bool shows_curvature = false;
  for (const std::vector<LengthScore>& runs : seeds) {
    if (runs.size() < 2) continue;
    const auto [shortest, longest] = std::ranges::minmax(runs, {}, &LengthScore::length);
    if (shortest.length < longest.length) ++slopes;
    contrasts += static_cast<double>(runs.size() - 1);
    shows_curvature = shows_curvature || runs.size() > 2;
    curve.log_lengths_ = {std::min(curve.log_lengths_.low, std::log(shortest.length)),
                          std::max(curve.log_lengths_.high, std::log(longest.length))};
  }
  if (slopes < 2) return std::nullopt;

  std::vector<SlopeFit> fits;
  for (int step = 0; step <= kExponentSteps; ++step)
    fits.push_back(FitSlope(seeds, static_cast<double>(step) / kExponentSteps));
  // A curve is rejected if its residuals exceed the best curve's by t² times their variance.
  const double least = std::ranges::min(fits, {}, &SlopeFit::residuals).residuals;
  const double freedom = contrasts - (shows_curvature ? 2 : 1);
  const double t = CriticalValue(freedom + 1, kSignificance);
  const double most = least * (1 + t * t / freedom);
  for (const SlopeFit& fit : fits) {
    // With no noise at all, rounding alone must not reject a curve.
    const double rounding = 1e-12 * fit.slope * fit.slope * fit.spread;
    if (!(fit.residuals <= most + rounding)) continue;
    const double half = std::sqrt(std::max(0.0, most - fit.residuals) / fit.spread);
    curve.laws_.push_back({fit.exponent, {fit.slope, {fit.slope - half, fit.slope + half}}});
  }
  return curve;
}

bool LengthCurve::Improves() const {
  return !laws_.empty() &&
         std::ranges::all_of(laws_, [](const PowerLaw& law) { return law.slope.interval.low > 0; });
}

std::optional<Estimate> LengthCurve::ComputeRatio(const Estimate& lead) const {
  if (!Improves()) return std::nullopt;
  // The log of the length at which the baseline would have the arm's score.
  Interval matching{INFINITY, -INFINITY};
  for (const PowerLaw& law : laws_) {
    for (const double slope : {law.slope.interval.low, law.slope.interval.high}) {
      matching.low = std::min(matching.low, LogLengthFor(lead.interval.low / slope, law.exponent));
      matching.high =
          std::max(matching.high, LogLengthFor(lead.interval.high / slope, law.exponent));
    }
  }
  if (matching.low < log_lengths_.low - std::numbers::ln2 ||
      matching.high > log_lengths_.high + std::numbers::ln2)
    return std::nullopt;
  const PowerLaw& middle = laws_[laws_.size() / 2];
  return Estimate{std::exp(-LogLengthFor(lead.value / middle.slope.value, middle.exponent)),
                  {std::exp(-matching.high), std::exp(-matching.low)}};
}

Estimate Product(const Estimate& a, const Estimate& b) {
  const auto reach = [&](double Interval::* end) {
    return std::exp(
        std::hypot(std::log(a.interval.*end / a.value), std::log(b.interval.*end / b.value)));
  };
  const double value = a.value * b.value;
  return {value, {value / reach(&Interval::low), value * reach(&Interval::high)}};
}

}  // namespace uelu::statistics
