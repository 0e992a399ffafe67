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

// The length of a curve from some gain up to each of its doublings.
struct Path {
  double first_gain = 1;
  std::vector<double> lengths = {0};

  // The gain at which it has that length, which is above 0 and at most the whole.
  double GainAt(double length) const;
};

struct Curve {
  std::span<const UeluNode> nodes;
  std::vector<std::uint32_t> roots;  // whose values, one after another, make the vector
  std::span<const double> parameters;
  const Points& points;
  // An input that has a gain here keeps it, and the others have the curve's.
  std::optional<double> z_gain{};
  std::optional<double> u_gain{};

  Direction At(double gain) const;

  // Whether the direction at that gain is mostly what rounding left of terms that cancel.
  bool IsRoundingAt(double gain) const;

  // The least gain at which the curve starts to move. That of f(a * z) is that of f over |a|, to
  // about 1e-10. Empty if it stands still, as that of a positively homogeneous formula does.
  std::optional<double> Onset() const;

  // The path from that gain until it has that length, comes to rest, or is not finite.
  Path PathFrom(double gain, double enough) const;
};

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_CURVE_HPP_
