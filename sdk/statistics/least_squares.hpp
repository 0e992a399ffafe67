// Ordinary least squares, for a few dozen observations of a few features.
#ifndef UELU_SDK_STATISTICS_LEAST_SQUARES_HPP_
#define UELU_SDK_STATISTICS_LEAST_SQUARES_HPP_

#include <cstddef>
#include <span>
#include <vector>

namespace uelu::statistics {

using Vector = std::vector<double>;

double Dot(std::span<const double> a, std::span<const double> b);

// A feature that the earlier ones already determine is left out, and has a coefficient of 0. So put
// the simplest features first.
class LeastSquares {
 public:
  // Each row has one observation's features.
  LeastSquares(const std::vector<Vector>& rows, const Vector& observed);

  const Vector& coefficients() const { return coefficients_; }
  double residual_squares() const { return residual_squares_; }
  std::size_t degrees_of_freedom() const { return degrees_of_freedom_; }

  // With noise of sd 1, the covariance of the fitted values at any two rows of features is the dot
  // product of those rows once whitened.
  Vector Whiten(Vector features) const;

  // Turns independent standard normal values into one draw of the coefficients' error, for noise of
  // sd 1.
  Vector Colour(Vector normal) const;

 private:
  // The Cholesky factor of the features' Gram matrix, with 0 on the diagonal for those left out.
  std::vector<Vector> factor_;
  Vector coefficients_;
  double residual_squares_ = 0;
  std::size_t degrees_of_freedom_ = 0;
};

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_LEAST_SQUARES_HPP_
