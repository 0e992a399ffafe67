// The grid of hyperparameters that tuning may try. Each point is a candidate.
#ifndef UELU_SDK_STATISTICS_LATTICE_HPP_
#define UELU_SDK_STATISTICS_LATTICE_HPP_

#include <compare>
#include <cstddef>
#include <optional>
#include <vector>

namespace uelu::statistics {

// A tuned setting that is a number.
struct Dimension {
  // Two or more values, in ascending order. Those from `first_listed` to `last_listed` are the
  // user's. The others extend that list, in case the best value lies beyond it.
  std::vector<double> values;
  std::size_t first_listed = 0;
  std::size_t last_listed = 0;
  bool is_continuous = false;  // whether a value between two others may be tried too

  // The scale on which losses are fitted. It is logarithmic if all the values are positive, and
  // else counts the steps between them. Either way a step is about 1.
  double PositionOf(double value) const;
  // The inverse, rounded to a short decimal that is within a hundredth of a step.
  double ValueAt(double position) const;
};

struct Point {
  // Which combination it has of the tuned settings that are not numbers, such as an optimiser.
  std::size_t kind = 0;
  std::vector<double> values{};  // one for each dimension

  std::partial_ordering operator<=>(const Point&) const = default;
  bool operator==(const Point&) const = default;
};

struct Lattice {
  std::vector<Dimension> dimensions{};
  std::size_t kinds = 1;

  // Every combination of the listed values.
  std::vector<Point> Listed() const;
  // The point of that kind in the middle of the listed values.
  Point Middle(std::size_t kind) const;
  // The point that many steps along one dimension. Empty if that is past the last value.
  std::optional<Point> Step(Point point, std::size_t dimension, int steps) const;
  // The point, and those that are one step from it along any one dimension.
  std::vector<Point> Star(const Point& point) const;
  // The point of the lattice that is nearest to one that may lie between its values.
  Point Nearest(Point point) const;
  // The dimension, if any, in which the point has the lowest or the highest possible value. A
  // lowest value of 0, as for dropout, is a natural limit, and does not count.
  std::optional<std::size_t> DimensionAtLimit(const Point& point) const;
};

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_LATTICE_HPP_
