#include "sdk/statistics/least_squares.hpp"

#include <cmath>
#include <numeric>

namespace uelu::statistics {

double Dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

LeastSquares::LeastSquares(const std::vector<Vector>& rows, const Vector& observed)
    : factor_(rows.at(0).size(), Vector(rows[0].size())), degrees_of_freedom_(rows.size()) {
  constexpr double kLeastNewShare = 1e-9;  // of a feature's squared length
  Vector moments(factor_.size());
  for (std::size_t i = 0; i < factor_.size(); ++i) {
    for (std::size_t r = 0; r < rows.size(); ++r) moments[i] += rows[r][i] * observed[r];
    for (std::size_t j = 0; j <= i; ++j) {
      double product = 0;
      for (const Vector& row : rows) product += row[i] * row[j];
      const double rest = product - Dot(std::span(factor_[i]).first(j), factor_[j]);
      if (j < i) {
        factor_[i][j] = factor_[j][j] == 0 ? 0 : rest / factor_[j][j];
      } else if (rest > kLeastNewShare * product && degrees_of_freedom_ > 0) {
        factor_[i][i] = std::sqrt(rest);
        --degrees_of_freedom_;
      }
    }
  }
  coefficients_ = Colour(Whiten(moments));
  for (std::size_t r = 0; r < rows.size(); ++r)
    residual_squares_ += std::pow(observed[r] - Dot(rows[r], coefficients_), 2);
}

Vector LeastSquares::Whiten(Vector features) const {
  for (std::size_t i = 0; i < factor_.size(); ++i) {
    const double rest = features[i] - Dot(std::span(features).first(i), factor_[i]);
    features[i] = factor_[i][i] == 0 ? 0 : rest / factor_[i][i];
  }
  return features;
}

Vector LeastSquares::Colour(Vector normal) const {
  for (std::size_t i = factor_.size(); i-- > 0;) {
    normal[i] = factor_[i][i] == 0 ? 0 : normal[i] / factor_[i][i];
    for (std::size_t j = 0; j < i; ++j) normal[j] -= factor_[i][j] * normal[i];
  }
  return normal;
}

}  // namespace uelu::statistics
