// The fingerprint is a weighted sum of the formula's normalised values, at several multiples of its
// Units. It is combined so that the signs of the gains make no difference.
#include "sdk/formula/scale/fingerprint.hpp"

#include <cmath>
#include <numbers>
#include <vector>

#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/scale/curve.hpp"
#include "sdk/formula/scale/points.hpp"
#include "sdk/formula/scale/units.hpp"

namespace uelu::formula {
namespace {

// Values of the parameters as if training had moved them a little. With these, a trainable
// parameter that changes the shape gives another fingerprint than a constant does. They depend on
// neither the parameters' names nor their order.
std::vector<double> MovedValues(const Formula& formula) {
  std::vector<double> values;
  for (const Parameter& p : formula.parameters) {
    const double room = p.lower_bound ? p.value - *p.lower_bound : p.value == 0 ? 1 : p.value;
    values.push_back(p.value + (p.kind == UELU_PARAMETER_TRAINABLE ? 0.2718 * room : 0));
  }
  return values;
}

// The result is the same for any order of the mirrored rows, and for either sign of the values.
double DigestAt(const Formula& formula, std::span<const double> parameters, Units units) {
  static const Points kPlain = MirroredPoints(5, /*gated=*/false);
  static const Points kGated = MirroredPoints(2, /*gated=*/true);
  const Points points = (IsGated(formula) ? kGated : kPlain).Scaled(units.z, units.u);
  const Curve curve = CurveOf(formula, parameters, points);
  std::vector<double> sums(points.size() / points.channels);
  double turns = 0;
  for (const double gain : {0.43, 1.0, 2.3, 5.3, 12.0, 28.0, 64.0}) {
    const Direction values = curve.At(gain);
    // Far out, cos(exp(z)) changes so fast that an error in the units would show.
    if (gain > 1 && Chord(values, curve.At(gain * (1 + 1e-9))) > 1e-7) break;
    for (std::size_t channel = 0; channel < points.channels; ++channel) {
      turns += std::numbers::phi;
      // Far out, too, the rounding of a frequency changes the values most.
      const double weight = (4 * (turns - std::floor(turns)) - 2) / (1 + gain / 8);
      for (std::size_t i = channel; i < values.size(); i += points.channels)
        sums[i / points.channels] += weight * values[i];
    }
  }
  double cubes = 0;
  for (const double sum : sums) cubes += std::abs(sum) * sum * sum;
  return std::cbrt(cubes);
}

}  // namespace

double FingerprintOf(const Formula& formula) {
  const std::vector<double> parameters = MovedValues(formula);
  const auto digest_at = [&](const std::vector<Units>& all) {
    double sum = 0;
    for (const Units units : all) sum += DigestAt(formula, parameters, units);
    return sum;
  };
  const std::vector<Units> units = UnitsOf(formula, parameters);
  double digest = digest_at(units);
  // With two answers from UnitsOf, one gain was chosen arbitrarily. If that choice changes the
  // digest, then rescalings share only the formula's leading terms, so the digest uses those.
  if (units.size() > 1 && std::abs(digest_at(UnitsOf(formula, parameters, 0.37)) - digest) > 1e-8)
    digest = digest_at({{1, kVanishingGain}, {kVanishingGain, 1}});
  return IsGated(formula) ? -1 - digest : digest;
}

}  // namespace uelu::formula
