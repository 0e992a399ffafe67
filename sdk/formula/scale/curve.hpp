// Finding the input scale at which a formula is non-linear, whatever gains it was written with.
//
// Evaluate f(gain * z) at some fixed points, and normalise the vector of results. As the gain
// rises, that vector traces a curve on the unit sphere. It stands still where f looks positively
// homogeneous, and moves where f bends. An output gain does not change the curve, and an input gain
// only changes where along it each gain falls.
#ifndef UELU_SDK_FORMULA_SCALE_CURVE_HPP_
#define UELU_SDK_FORMULA_SCALE_CURVE_HPP_

#include <cstdint>
#include <optional>
#include <span>
#include <uelu/formula.hpp>
#include <vector>

#include "sdk/formula/scale/points.hpp"

namespace uelu::formula {

// A vector of unit length, or of zeros. It is empty if the values were not all finite.
using Direction = std::vector<double>;

// The distance between two directions, which is about their angle. 0 if either is empty.
double Chord(const Direction& a, const Direction& b);

// How far a curve gets from its position at `first_gain`. distances[i] is the greatest Chord from
// there, within i doublings of the gain.
struct Progress {
  double first_gain = 1;
  std::vector<double> distances = {0};

  // The gain at which the curve gets that far, by interpolation. `distance` must be above 0, and at
  // most the last of `distances`.
  double GainAt(double distance) const;
};

struct Curve {
  std::span<const UeluNode> nodes;
  std::vector<std::uint32_t> roots;  // the nodes whose values are concatenated into the vector
  std::span<const double> parameters;
  const Points& points;
  // If one of these is set, that input keeps this gain, and only the other input's gain varies.
  std::optional<double> z_gain{};
  std::optional<double> u_gain{};
  bool is_centred = false;  // whether each root's mean is taken off its values

  Direction At(double gain) const;

  // Whether the direction at that gain is mostly rounding error, left by terms that cancel.
  bool IsRoundingAt(double gain) const;

  // The least gain at which the curve starts to move. The onset of f(a * z) is the onset of f
  // divided by |a|, to about 1e-10. Empty if the curve never moves, as for a positively homogeneous
  // formula.
  std::optional<double> Onset() const;

  // Follows the curve from `gain`, doubling it until the distance reaches `enough`, or the curve
  // comes to rest or is not finite.
  Progress ProgressFrom(double gain, double enough) const;
};

// The curve of a formula's values. It refers to all three arguments.
inline Curve CurveOf(const Formula& formula, std::span<const double> parameters,
                     const Points& points) {
  return {formula.nodes, {static_cast<std::uint32_t>(formula.output)}, parameters, points};
}

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_CURVE_HPP_
