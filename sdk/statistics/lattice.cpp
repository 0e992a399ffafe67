#include "sdk/statistics/lattice.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace uelu::statistics {
namespace {

// The logarithm of a typical step's ratio.
double LogStep(const std::vector<double>& values) {
  return std::log(values.back() / values.front()) / static_cast<double>(values.size() - 1);
}

}  // namespace

double Dimension::PositionOf(double value) const {
  if (values.front() > 0) return std::log(value / values.front()) / LogStep(values);
  const auto above = std::upper_bound(values.begin() + 1, values.end() - 1, value);
  return static_cast<double>(above - values.begin()) - (*above - value) / (*above - above[-1]);
}

double Dimension::ValueAt(double position) const {
  constexpr int kMostDigits = 17;
  const auto below =
      static_cast<std::size_t>(std::clamp(position, 0.0, static_cast<double>(values.size() - 2)));
  const double exact = values.front() > 0 ? values.front() * std::exp(position * LogStep(values))
                                          : std::lerp(values[below], values[below + 1],
                                                      position - static_cast<double>(below));
  const auto is_near = [&](double value) { return std::abs(PositionOf(value) - position) < 0.01; };
  if (const auto own = std::ranges::find_if(values, is_near); own != values.end()) return *own;
  for (int digits = 1; digits < kMostDigits; ++digits) {
    double rounded = 0;
    if (absl::SimpleAtod(absl::StrFormat("%.*g", digits, exact), &rounded) && is_near(rounded))
      return rounded;
  }
  return exact;
}

std::vector<Point> Lattice::Listed() const {
  std::vector<Point> points;
  for (std::size_t kind = 0; kind < kinds; ++kind) points.push_back({kind});
  for (const Dimension& dimension : dimensions) {
    const std::vector<Point> shorter = std::exchange(points, {});
    for (std::size_t i = dimension.first_listed; i <= dimension.last_listed; ++i) {
      for (const Point& point : shorter)
        points.emplace_back(point).values.push_back(dimension.values[i]);
    }
  }
  return points;
}

Point Lattice::Middle(std::size_t kind) const {
  Point point{kind};
  for (const Dimension& dimension : dimensions)
    point.values.push_back(dimension.values[(dimension.first_listed + dimension.last_listed) / 2]);
  return point;
}

std::optional<Point> Lattice::Step(Point point, std::size_t dimension, int steps) const {
  const std::vector<double>& values = dimensions[dimension].values;
  const auto index =
      std::ranges::lower_bound(values, point.values[dimension]) - values.begin() + steps;
  if (index < 0 || index >= std::ssize(values)) return std::nullopt;
  point.values[dimension] = values[index];
  return point;
}

std::vector<Point> Lattice::Star(const Point& point) const {
  std::vector<Point> star = {point};
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    for (const int side : {-1, 1}) {
      if (std::optional<Point> neighbour = Step(point, i, side))
        star.push_back(*std::move(neighbour));
    }
  }
  return star;
}

Point Lattice::Nearest(Point point) const {
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    const Dimension& dimension = dimensions[i];
    const double position = dimension.PositionOf(point.values[i]);
    point.values[i] = std::ranges::min(dimension.values, {}, [&](double value) {
      return std::abs(dimension.PositionOf(value) - position);
    });
  }
  return point;
}

std::optional<std::size_t> Lattice::DimensionAtLimit(const Point& point) const {
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    const double value = point.values[i];
    const std::vector<double>& values = dimensions[i].values;
    if (value == values.back() || (value == values.front() && value != 0)) return i;
  }
  return std::nullopt;
}

}  // namespace uelu::statistics
