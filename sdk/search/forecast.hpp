// Guessing how a formula would do, from how those of similar shapes have done.
#ifndef UELU_SDK_SEARCH_FORECAST_HPP_
#define UELU_SDK_SEARCH_FORECAST_HPP_

#include <span>
#include <vector>

#include "sdk/formula/scale/shape.hpp"

namespace uelu::search {

// A kernel ridge regression of rank on shape. It uses ranks, and not losses, so that the metric's
// units do not matter.
class Forecast {
 public:
  Forecast() = default;
  // `ranked` has the best first, and may be empty.
  explicit Forecast(std::span<const formula::Shape> ranked);

  // The predicted rank of a shape. `distances` starts with its Distance from each of the `ranked`
  // shapes. The result is about 0 for a shape as good as the best, and 1 for one that is as bad as
  // the worst, or is like none of them.
  double Rank(std::span<const double> distances) const;

  // The kernel's width: shapes within this distance are expected to do alike. It shrinks as the
  // leaders converge.
  double reach() const { return reach_; }

 private:
  double Likeness(double distance) const;

  double reach_ = 1;
  std::vector<double> weights_;
};

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_FORECAST_HPP_
