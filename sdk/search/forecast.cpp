#include "sdk/search/forecast.hpp"

#include <algorithm>
#include <cstddef>

namespace uelu::search {
namespace {

// The variance of a rank's noise, over that of the part that shape explains.
constexpr double kRankNoise = 0.1;
constexpr double kLeastReach = 0.05;

}  // namespace

Forecast::Forecast(std::span<const formula::Shape> ranked) {
  const std::size_t count = ranked.size();
  if (count == 0) return;
  std::vector<double> spread;
  for (const formula::Shape& shape : ranked) spread.push_back(Distance(ranked.front(), shape));
  std::ranges::sort(spread);
  reach_ = std::max(kLeastReach, spread[count / 2]);

  // The likenesses with the noise are L D L^T. Distance is not quite Euclidean, so a pivot can fall
  // below the noise, which would otherwise bound it. Such a shape is left out.
  std::vector<std::vector<double>> lower(count);
  std::vector<double> inverse_pivots(count);
  weights_.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<double> row(i);  // of L D
    double pivot = 1 + kRankNoise;
    weights_[i] = static_cast<double>(i) / static_cast<double>(count) - 1;
    for (std::size_t j = 0; j < i; ++j) {
      row[j] = Likeness(Distance(ranked[i], ranked[j]));
      for (std::size_t k = 0; k < j; ++k) row[j] -= row[k] * lower[j][k];
      lower[i].push_back(row[j] * inverse_pivots[j]);
      pivot -= row[j] * lower[i][j];
      weights_[i] -= lower[i][j] * weights_[j];
    }
    inverse_pivots[i] = pivot > kRankNoise / 2 ? 1 / pivot : 0;
  }
  for (std::size_t i = count; i-- > 0;) {
    weights_[i] *= inverse_pivots[i];
    for (std::size_t j = i + 1; j < count; ++j) weights_[i] -= lower[j][i] * weights_[j];
  }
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
