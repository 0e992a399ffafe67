#include "sdk/formula/scale/units.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/scale/curve.hpp"
#include "sdk/formula/scale/points.hpp"

namespace uelu::formula {
namespace {

// Each z with each u, so that in g(z) * h(u) neither factor moves the other's unit.
const Points& CrossedPoints() {
  static const Points kPoints = [] {
    Points points{.z = {}, .u = {}, .weights = std::vector(16, 1.0), .channels = 16};
    for (const double z : {-1.3, -0.45, 0.45, 1.3}) {
      points.z.insert(points.z.end(), 4, z);
      points.u.insert(points.u.end(), {-1.3, -0.45, 0.45, 1.3});
    }
    return points;
  }();
  return kPoints;
}

// A gain at which the curve has moved a good part of its way. It is the onset times 0.5871 times a
// power of two. Rounding error seldom changes that power, and the odd factor keeps the points off
// any discontinuity at the onset.
std::optional<double> UnitOf(const Curve& curve) {
  constexpr double kEnough = 0.3;
  const std::optional<double> onset = curve.Onset();
  if (!onset) return std::nullopt;
  const Progress progress = curve.ProgressFrom(*onset * 0.5871, kEnough);
  const double half = std::min(progress.distances.back(), kEnough) / 2;
  return std::ldexp(progress.first_gain, std::ranges::lower_bound(progress.distances, half) -
                                             progress.distances.begin());
}

}  // namespace

std::vector<Units> UnitsOf(const Formula& formula, std::span<const double> parameters,
                           double chosen) {
  static const Points kPlain = MirroredPoints(5, /*gated=*/false);
  if (!IsGated(formula)) return {{UnitOf(CurveOf(formula, parameters, kPlain)).value_or(1)}};

  const auto unit_given = [&](std::optional<double> Curve::* other, double gain) {
    Curve curve = CurveOf(formula, parameters, CrossedPoints());
    curve.*other = gain;
    return UnitOf(curve);
  };
  // As one input vanishes, its gain has no effect on the other's unit.
  std::optional<double> z = unit_given(&Curve::u_gain, kVanishingGain);
  std::optional<double> u = unit_given(&Curve::z_gain, kVanishingGain);
  // A huge gain on one input usually has no effect on the other's unit either. That reveals the
  // bend of gelu(z) * u + z, of which a vanishing u leaves only the linear term.
  const auto unit_given_huge = [&](std::optional<double> Curve::* other) {
    const std::optional<double> unit = unit_given(other, 1 / kVanishingGain);
    const bool is_settled =
        unit && std::abs(unit_given(other, 0.37 / kVanishingGain).value_or(0) / *unit - 1) < 1e-8;
    return is_settled ? unit : std::nullopt;
  };
  if (!z && !u) {
    z = unit_given_huge(&Curve::u_gain);
    u = unit_given_huge(&Curve::z_gain);
  }
  if (z && !u) u = unit_given(&Curve::z_gain, *z).value_or(1);
  if (u && !z) z = unit_given(&Curve::u_gain, *u).value_or(1);
  if (z) return {{*z, *u}};
  return {{unit_given(&Curve::u_gain, chosen).value_or(1), chosen},
          {chosen, unit_given(&Curve::z_gain, chosen).value_or(1)}};
}

}  // namespace uelu::formula
