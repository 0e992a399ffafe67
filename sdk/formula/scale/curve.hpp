// The curve along which a formula's values move as its input gain rises. They are kept at unit
// length, so the output gain does not matter, and an input gain only shifts the curve along itself.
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

// The farthest that a curve has been from where it was at some gain, by each doubling of that gain.
struct Progress {
  double first_gain = 1;
  std::vector<double> distances = {0};

  // The gain at which it gets that far, which is above 0 and at most the last distance.
  double GainAt(double distance) const;
};

struct Curve {
  std::span<const UeluNode> nodes;
  std::vector<std::uint32_t> roots;  // whose values, one after another, make the vector
  std::span<const double> parameters;
  const Points& points;
  // An input that has a gain here keeps it, and the others have the curve's.
  std::optional<double> z_gain{};
  std::optional<double> u_gain{};
  bool is_centred = false;  // whether each root's mean is taken off its values

  Direction At(double gain) const;

  // Whether the direction at that gain is mostly what rounding left of terms that cancel.
  bool IsRoundingAt(double gain) const;

  // The least gain at which the curve starts to move. That of f(a * z) is that of f over |a|, to
  // about 1e-10. Empty if it stands still, as that of a positively homogeneous formula does.
  std::optional<double> Onset() const;

  // It is followed from that gain until it is far enough, comes to rest, or is not finite.
  Progress ProgressFrom(double gain, double enough) const;
};

// The curve of a formula's values. It refers to all three arguments.
inline Curve CurveOf(const Formula& formula, std::span<const double> parameters,
                     const Points& points) {
  return {formula.nodes, {static_cast<std::uint32_t>(formula.output)}, parameters, points};
}

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_CURVE_HPP_
