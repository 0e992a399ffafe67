// Each input gets a unit: a gain that a rescaling changes just enough to undo itself. The
// fingerprint is a weighted sum of the formula's values in those units, made blind to signs.
#include "sdk/formula/scale/fingerprint.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/scale/curve.hpp"
#include "sdk/formula/scale/points.hpp"

namespace uelu::formula {
namespace {

// A gain so small that only the formula's leading term in that input is left.
constexpr double kVanishing = 1e-90;

// The parameters' values a little way into training, which tell a parameter that changes the shape
// from a constant. They depend on neither the parameters' names nor their order.
std::vector<double> MovedValues(const Formula& formula) {
  std::vector<double> values;
  for (const Parameter& p : formula.parameters) {
    const double room = p.lower_bound ? p.value - *p.lower_bound : p.value == 0 ? 1 : p.value;
    values.push_back(p.value + (p.kind == UELU_PARAMETER_TRAINABLE ? 0.2718 * room : 0));
  }
  return values;
}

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

// A gain at which the curve is well on its way. It is the onset times a number that rounding does
// not change, and that keeps the points off a step at which the onset lies.
std::optional<double> UnitOf(const Curve& curve) {
  constexpr double kEnough = 0.3;
  const std::optional<double> onset = curve.Onset();
  if (!onset) return std::nullopt;
  const Path path = curve.PathFrom(*onset * 0.5871, kEnough);
  const double half = std::min(path.lengths.back(), kEnough) / 2;
  return std::ldexp(path.first_gain,
                    std::ranges::lower_bound(path.lengths, half) - path.lengths.begin());
}

class Fingerprinter {
 public:
  explicit Fingerprinter(const Formula& formula)
      : formula_(formula), values_(MovedValues(formula)) {}

  double OfPlain() const {
    static const Points kPoints = MirroredPoints(5, /*gated=*/false);
    return Digest(kPoints, UnitOf(CurveOn(kPoints)).value_or(1), 1);
  }

  double OfGated() const {
    std::optional<double> z = UnitOfZ(kVanishing);
    std::optional<double> u = UnitOfU(kVanishing);
    if (z && !u) u = UnitOfU(*z).value_or(1);
    if (u && !z) z = UnitOfZ(*u).value_or(1);
    if (z) return GatedDigest(*z, *u);

    // Neither input bends alone, as in max(z, u) or tanh(z * u). Mostly any gain then serves as one
    // input's unit, and fixes the other's. If it does not, only the leading terms are sure.
    const auto given = [&](double gain) {
      return GatedDigest(UnitOfZ(gain).value_or(1), gain) +
             GatedDigest(gain, UnitOfU(gain).value_or(1));
    };
    const double digest = given(1);
    if (std::abs(given(0.37) - digest) < 1e-8) return digest;
    return GatedDigest(1, kVanishing) + GatedDigest(kVanishing, 1);
  }

 private:
  Curve CurveOn(const Points& points, std::optional<double> z_gain = {},
                std::optional<double> u_gain = {}) const {
    return {formula_.nodes, {static_cast<std::uint32_t>(formula_.output)}, values_, points, z_gain,
            u_gain};
  }

  std::optional<double> UnitOfZ(double u_gain) const {
    return UnitOf(CurveOn(CrossedPoints(), {}, u_gain));
  }
  std::optional<double> UnitOfU(double z_gain) const {
    return UnitOf(CurveOn(CrossedPoints(), z_gain, {}));
  }

  double GatedDigest(double z_unit, double u_unit) const {
    static const Points kPoints = MirroredPoints(2, /*gated=*/true);
    return Digest(kPoints, z_unit, u_unit);
  }

  // The same for any order of the mirrored rows, and either sign of the values.
  double Digest(const Points& mirrored, double z_unit, double u_unit) const {
    std::vector<double> sums(mirrored.size() / mirrored.channels);
    double turns = 0;
    for (const double gain : {0.43, 1.0, 2.3, 5.3, 12.0, 28.0, 64.0}) {
      const Direction values = CurveOn(mirrored, gain * z_unit, gain * u_unit).At(1);
      for (std::size_t channel = 0; channel < mirrored.channels; ++channel) {
        turns += std::numbers::phi;
        // Far out, a small change in a frequency is a large one in the values.
        const double weight = (4 * (turns - std::floor(turns)) - 2) / (1 + gain / 8);
        for (std::size_t i = channel; i < values.size(); i += mirrored.channels)
          sums[i / mirrored.channels] += weight * values[i];
      }
    }
    double cubes = 0;
    for (const double sum : sums) cubes += std::abs(sum) * sum * sum;
    return std::cbrt(cubes);
  }

  const Formula& formula_;
  std::vector<double> values_;
};

}  // namespace

double FingerprintOf(const Formula& formula) {
  // Plain and gated formulas are kept apart by the sign.
  return IsGated(formula) ? -1 - Fingerprinter(formula).OfGated()
                          : Fingerprinter(formula).OfPlain();
}

}  // namespace uelu::formula
