#include "sdk/search/forecast.hpp"

#include <algorithm>
#include <cstddef>

#include "sdk/statistics/least_squares.hpp"

namespace uelu::search {
namespace {

// It keeps the fit from following the noise of single runs.
constexpr double kRidge = 0.15;
constexpr double kLeastReach = 0.05;

}  // namespace

Forecast::Forecast(std::span<const formula::Shape> ranked) {
  const std::size_t count = ranked.size();
  if (count == 0) return;
  std::vector<double> spread;
  for (const formula::Shape& shape : ranked) spread.push_back(Distance(ranked.front(), shape));
  std::ranges::sort(spread);
  reach_ = std::max(kLeastReach, 0.8 * spread[count / 2]);

  // Each shape has a row for its rank, and a row that draws its weight towards 0.
  std::vector<statistics::Vector> rows(2 * count, statistics::Vector(count));
  statistics::Vector observed(2 * count);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j <= i; ++j)
      rows[i][j] = rows[j][i] = Likeness(Distance(ranked[i], ranked[j]));
    observed[i] = static_cast<double>(i) / static_cast<double>(count) - 1;
    rows[count + i][i] = kRidge;
  }
  weights_ = statistics::LeastSquares(rows, observed).coefficients();
}

double Forecast::Rank(std::span<const double> distances) const {
  double rank = 1;
  for (std::size_t i = 0; i < weights_.size(); ++i) rank += weights_[i] * Likeness(distances[i]);
  return rank;
}

double Forecast::Likeness(double distance) const {
  return 1 / (1 + distance * distance / (reach_ * reach_));
}

}  // namespace uelu::search
