#include "sdk/statistics/bowl.hpp"

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/taus88.hpp>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

namespace uelu::statistics {
namespace {

// The size that a cubic term is expected to have beside the quadratic one, at the ends of a region.
// A loss with that skew rises three times as much towards one end as towards the other.
constexpr double kTypicalSkew = 0.5;

// In d coordinates the terms are 1, then each x[i], then each x[i]^2, then x[i] * x[j] for each i
// and each j below it, and last each x[i]^3.
std::size_t SquareTerm(std::size_t d, std::size_t i) { return 1 + d + i; }
std::size_t CrossTerm(std::size_t d, std::size_t i, std::size_t j) {
  if (i < j) std::swap(i, j);
  return 1 + 2 * d + i * (i - 1) / 2 + j;
}
std::size_t CubeTerm(std::size_t d, std::size_t i) { return (d + 1) * (d + 2) / 2 + i; }

// The bowl along one coordinate.
struct Cubic {
  double slope;
  double curvature;
  double skew;

  double At(double t) const { return (slope + (curvature + skew * t) * t) * t; }

  // The position of the minimum within the extent. It returns `now`, unless another position is
  // lower by more than `tiny`.
  double Lowest(const Extent& extent, double now, double tiny) const {
    const auto consider = [&](double t) {
      if (At(t) < At(now) - tiny) now = t;
    };
    // The root of the derivative at which the curve is convex; this form allows a skew of 0.
    const double divisor = curvature + std::sqrt(curvature * curvature - 3 * slope * skew);
    if (extent.is_continuous && std::abs(divisor) > 0)
      consider(std::clamp(-slope / divisor, extent.positions.front(), extent.positions.back()));
    for (const double position : extent.positions) consider(position);
    return now;
  }
};

// Descends from the origin, one coordinate at a time. Returns the position, and the height there.
std::pair<Vector, double> Descend(std::span<const double> terms, const Region& region) {
  constexpr int kMostSweeps = 50;
  const std::size_t d = region.size();
  Vector x(d);
  double height = terms[0];
  bool has_moved = true;
  for (int sweep = 0; has_moved && sweep < kMostSweeps; ++sweep) {
    has_moved = false;
    for (std::size_t i = 0; i < d; ++i) {
      Cubic along{terms[1 + i], terms[SquareTerm(d, i)], terms[CubeTerm(d, i)]};
      for (std::size_t j = 0; j < d; ++j)
        along.slope += j == i ? 0 : terms[CrossTerm(d, i, j)] * x[j];
      const double lowest = along.Lowest(region[i], x[i], 1e-12 * std::abs(terms[0]));
      height += along.At(lowest) - along.At(x[i]);
      has_moved = has_moved || (d > 1 && std::abs(lowest - x[i]) > 1e-3);
      x[i] = lowest;
    }
  }
  return {x, height};
}

// Given n degrees of freedom, the variance is expected to be squares / (n - 2). That is infinite
// for n up to 2, where this takes three times the plain estimate, as for n = 3.
double NoiseOf(const LeastSquares& fit, Residuals more) {
  if (fit.degrees_of_freedom() >= Bowl::kEnoughFreedom) more = {};
  const auto n = static_cast<double>(fit.degrees_of_freedom() + more.degrees_of_freedom);
  return n == 0 ? 0 : std::sqrt((fit.residual_squares() + more.squares) / std::max(n - 2, n / 3));
}

}  // namespace

// A plain quadratic gives the noise and the curvatures, and those say how much skew to allow.
Bowl::Bowl(std::vector<Region> regions, const std::vector<Measurement>& measurements,
           const Residuals& more)
    : regions_(std::move(regions)),
      seeds_(std::ranges::max(measurements, {}, &Measurement::seed).seed + 1),
      fit_(Fit(measurements, Priors(/*is_first_fit=*/true))),
      noise_(NoiseOf(fit_, more)) {
  if (noise_ == 0) return;
  fit_ = Fit(measurements, Priors(/*is_first_fit=*/false));
  noise_ = NoiseOf(fit_, more);
}

// The first fit allows no skew. The second expects the cubic and cross terms to be in proportion to
// the curvatures, so that few runs cannot make a region's far corners look deep.
std::vector<Bowl::Prior> Bowl::Priors(bool is_first_fit) const {
  constexpr double kNone = 1e-6;
  constexpr double kAny = 1e3;
  std::vector<Prior> priors;
  for (std::size_t region = 0; region < regions_.size(); ++region) {
    const std::size_t d = regions_[region].size();
    const std::size_t first = region * TermsOfRegion();
    Vector curvatures;  // in units of the noise, and at least what the noise could hide
    for (std::size_t i = 0; i < d; ++i) {
      if (is_first_fit) {
        priors.push_back({first + CubeTerm(d, i), kNone});
        continue;
      }
      const Vector& positions = regions_[region][i].positions;
      const double reach = std::max(1.0, (positions.back() - positions.front()) / 2);
      const double fitted = std::abs(fit_.coefficients()[first + SquareTerm(d, i)]) / noise_;
      curvatures.push_back(std::clamp(fitted, 0.5 / (reach * reach), kAny));
      priors.push_back({first + CubeTerm(d, i), kTypicalSkew * curvatures[i] / reach});
      for (std::size_t j = 0; j < i; ++j)
        priors.push_back({first + CrossTerm(d, i, j), std::sqrt(curvatures[i] * curvatures[j])});
    }
  }
  return priors;
}

std::size_t Bowl::TermsOfRegion() const {
  const std::size_t d = regions_.front().size();
  return CubeTerm(d, d);
}

// The terms of each region in turn, and then a feature for each seed but the first.
Vector Bowl::Features(const Place& place, std::size_t seed) const {
  const Vector& x = place.position;
  Vector features(regions_.size() * TermsOfRegion() + seeds_ - 1);
  const std::span terms = std::span(features).subspan(place.region * TermsOfRegion());
  terms[0] = 1;
  for (std::size_t i = 0; i < x.size(); ++i) {
    terms[1 + i] = x[i];
    terms[SquareTerm(x.size(), i)] = x[i] * x[i];
    terms[CubeTerm(x.size(), i)] = x[i] * x[i] * x[i];
    for (std::size_t j = 0; j < i; ++j) terms[CrossTerm(x.size(), i, j)] = x[i] * x[j];
  }
  if (seed > 0) features[features.size() - seed] = 1;
  return features;
}

// Each prior enters the least squares as one more row, as in ridge regression.
LeastSquares Bowl::Fit(const std::vector<Measurement>& measurements,
                       const std::vector<Prior>& priors) const {
  std::vector<Vector> rows;
  Vector losses;
  for (const Measurement& measurement : measurements) {
    rows.push_back(Features(measurement.place, measurement.seed));
    losses.push_back(measurement.loss);
  }
  for (const auto& [term, sd] : priors) {
    rows.push_back(Vector(rows.front().size()));
    rows.back()[term] = 1 / sd;
    losses.push_back(0);
  }
  return {rows, losses};
}

double Bowl::LossAt(const Place& place) const { return Dot(Features(place), fit_.coefficients()); }

Place Bowl::BottomOf(const Vector& coefficients) const {
  Place bottom;
  double lowest = std::numeric_limits<double>::infinity();
  for (std::size_t region = 0; region < regions_.size(); ++region) {
    auto [position, height] =
        Descend(std::span(coefficients).subspan(region * TermsOfRegion()), regions_[region]);
    if (region > 0 && height >= lowest) continue;
    lowest = height;
    bottom = {region, std::move(position)};
  }
  return bottom;
}

// The generator has a fixed seed, so every host makes the same decisions.
const std::vector<Bowl::Draw>& Bowl::Draws() const {
  constexpr std::size_t kDraws = 200;
  boost::random::taus88 generator;
  boost::random::normal_distribution<double> normal;
  while (draws_.size() < kDraws) {
    Vector error(fit_.coefficients().size());
    for (double& value : error) value = noise_ * normal(generator);
    error = fit_.Colour(std::move(error));
    for (const double sign : {1, -1}) {
      Vector coefficients = fit_.coefficients();
      for (std::size_t i = 0; i < error.size(); ++i) coefficients[i] += sign * error[i];
      Place bottom = BottomOf(coefficients);
      draws_.push_back({std::move(coefficients), std::move(bottom)});
    }
  }
  return draws_;
}

double Bowl::Regret(const Place& choice) const {
  const Vector features = Features(choice);
  double squares = 0;
  for (const auto& [coefficients, bottom] : Draws()) {
    const double regret = Dot(features, coefficients) - Dot(Features(bottom), coefficients);
    squares += std::pow(std::max(regret, 0.0), 2);
  }
  return std::sqrt(squares / static_cast<double>(Draws().size()));
}

// Each draw's regret is a contrast between two places. This takes, one by one, the run that most
// reduces the summed variance of those contrasts.
//
// Each contrast and each option is a vector whose dot products are covariances. Measuring an option
// removes a part of the variance along its vector from all of them.
std::vector<std::size_t> Bowl::MostTelling(const Place& choice, const std::vector<Place>& options,
                                           std::size_t count) const {
  constexpr double kSdOfNewSeed = 2;  // of its offset, in units of the noise
  const auto vector_of = [&](Vector features, double new_seed) {
    features = fit_.Whiten(std::move(features));
    features.push_back(new_seed);
    return features;
  };
  std::vector<Vector> vectors;  // the options', and then the contrasts'
  for (const Place& option : options) vectors.push_back(vector_of(Features(option), kSdOfNewSeed));
  for (const Draw& draw : Draws()) {
    Vector contrast = Features(choice);
    std::ranges::transform(contrast, Features(draw.bottom), contrast.begin(), std::minus());
    vectors.push_back(vector_of(std::move(contrast), 0));
  }
  const auto reduction_by = [&](const Vector& option) {
    double sum = 0;
    for (const Vector& contrast : std::span(vectors).subspan(options.size()))
      sum += std::pow(Dot(option, contrast), 2);
    return sum / (1 + Dot(option, option));
  };
  std::vector<std::size_t> taken = {0};
  while (taken.size() < std::min(count, options.size())) {
    const Vector measured = vectors[taken.back()];
    const double variance = Dot(measured, measured);
    const double share = (1 - 1 / std::sqrt(1 + variance)) / variance;
    for (Vector& vector : vectors) {
      const double along = share * Dot(vector, measured);
      for (std::size_t i = 0; i < vector.size(); ++i) vector[i] -= along * measured[i];
    }
    std::size_t best = 0;
    double most = -1;
    for (std::size_t i = 1; i < options.size(); ++i) {
      const double reduction = std::ranges::count(taken, i) > 0 ? -1 : reduction_by(vectors[i]);
      if (reduction <= most + 1e-9) continue;
      most = reduction;
      best = i;
    }
    taken.push_back(best);
  }
  return taken;
}

}  // namespace uelu::statistics
