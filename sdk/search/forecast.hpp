// Guessing how a formula would do, from how those of similar shapes have done.
#ifndef UELU_SDK_SEARCH_FORECAST_HPP_
#define UELU_SDK_SEARCH_FORECAST_HPP_

#include <span>
#include <vector>

#include "sdk/formula/scale/shape.hpp"

namespace uelu::search {

// A ridge regression of rank on the likeness to each ranked shape. Ranks need no knowledge of the
// metric's units.
class Forecast {
 public:
  Forecast() = default;
  // `ranked` has the best first, and may be empty.
  explicit Forecast(std::span<const formula::Shape> ranked);

  // The rank of a shape whose first distances are those from the ranked ones: about 0 for one as
  // good as the best, and 1 for one as bad as the worst or like none of them.
  double Rank(std::span<const double> distances) const;

  // The distance within which shapes are taken to do alike. It shrinks as the leaders converge.
  double reach() const { return reach_; }

 private:
  double Likeness(double distance) const;

  double reach_ = 1;
  std::vector<double> weights_;
};

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_FORECAST_HPP_
