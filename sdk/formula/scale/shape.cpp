#include "sdk/formula/scale/shape.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <uelu/definition.hpp>

#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "sdk/formula/scale/agreement.hpp"
#include "sdk/formula/scale/curve.hpp"
#include "sdk/formula/scale/fingerprint.hpp"
#include "sdk/formula/scale/flaws.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "sdk/formula/scale/points.hpp"

namespace uelu::formula {
namespace {

// A bend beyond this factor from 1 is an epsilon or a guard against overflow, and not the shape.
constexpr double kFarthestBend = 1 << 15;

const Points& ProfilePoints(bool gated) {
  static const Points kPlain = MirroredPoints(16, /*gated=*/false);
  static const Points kGated = MirroredPoints(8, /*gated=*/true);
  return gated ? kGated : kPlain;
}

// The gain at which the formula has done most of its bending. This finds the gains at which the
// curve has gone a quarter and a half of its way, and extrapolates from them. So a gradual bend,
// such as GELU's, gets a gain well past its middle, and a sudden one, such as a kink, gets one just
// past it.
std::optional<double> BendFrom(const Curve& curve, double gain) {
  constexpr double kWholeWay = 0.7;  // a little less than that of GELU's slopes
  const Progress progress = curve.ProgressFrom(gain, kWholeWay);
  const double whole = std::min(progress.distances.back(), kWholeWay);
  if (whole < 1e-6) return std::nullopt;
  const double half = progress.GainAt(whole / 2);
  return half * std::pow(std::min(half / progress.GainAt(whole / 4), 2.5), 1.5);
}

// The bend is measured on the formula's slopes, since an offset does not change them. If they show
// none, as for relu(z) + 1, it is measured on the values. With `is_centred`, the slopes' mean is
// subtracted, so that a linear term does not change them either.
std::optional<double> BendOf(const Trained& f, std::span<const double> parameters,
                             bool is_centred) {
  static const Points kPlain = MirroredPoints(8, /*gated=*/false);
  static const Points kGated = MirroredPoints(3, /*gated=*/true);
  const Derivatives& graph = f.derivatives;
  const Points& points = graph.by_second_input ? kGated : kPlain;
  const Curve values = CurveOf(f.formula, parameters, points);
  Curve slopes{graph.nodes, {graph.by_input}, parameters, points};
  if (graph.by_second_input) slopes.roots.push_back(*graph.by_second_input);
  slopes.is_centred = is_centred;

  const std::optional<double> onset = is_centred ? slopes.Onset() : values.Onset();
  if (!onset) return std::nullopt;
  // The factor keeps the points off a kink at which the onset lies.
  for (double gain = *onset * 0.147; gain < kFarthestBend;) {
    std::optional<double> bend = BendFrom(slopes, gain);
    if (!bend && !is_centred) bend = BendFrom(values, gain);
    if (!bend || *bend > kFarthestBend) break;
    if (*bend > 1 / kFarthestBend) return bend;
    gain = std::max(*bend * 1024, gain * 2);
  }
  return std::nullopt;
}

// The result of BendOf, divided by that for GELU, or for GEGLU if the formula is gated.
std::optional<double> RelativeBend(const Trained& f, bool is_centred) {
  const auto bends_of = [](const Expr& expression) {
    const Formula formula = Definition().Finish(expression);
    return std::array{*BendOf(Trained(formula, {}), {}, false),
                      *BendOf(Trained(formula, {}), {}, true)};
  };
  const Expr z = Definition::Input();
  static const auto kGelu = bends_of(z * normal_cdf(z));
  static const auto kGeglu = bends_of(z * normal_cdf(z) * Definition::SecondInput());
  std::optional<double> bend = BendOf(f, TypicalValues(f.formula), is_centred);
  // It may bend only once it is trained, as relu(z) + a * sin(z) does from a = 0.
  if (!bend && f.FirstStage() == 0) bend = BendOf(f, f.ValuesAt(0), is_centred);
  if (!bend) return std::nullopt;
  return *bend / (IsGated(f.formula) ? kGeglu : kGelu).at(is_centred ? 1 : 0);
}

// z * tanh(z) + 0.01 * z first bends where its square overtakes its linear term, long before the
// tanh shows. So the gain is at least that at which the formula bends without any linear term.
double GainOf(const Trained& f) {
  const std::optional<double> whole = RelativeBend(f, /*is_centred=*/false);
  return whole ? std::max(*whole, RelativeBend(f, /*is_centred=*/true).value_or(0)) : 1;
}

}  // namespace

absl::StatusOr<Shape> ShapeOf(const Formula& formula) {
  const Trained f(formula, TrainableParameters(formula));
  const double exact_gain = GainOf(f);
  const double gain = RoundToDigits(exact_gain, 3);
  UELU_RETURN_IF_ERROR(CheckForFlaws(f, gain));
  UELU_RETURN_IF_ERROR(CheckOutputCanBeMatched(formula, gain));
  const std::vector<double> start = TypicalValues(formula);
  const Points& points = ProfilePoints(IsGated(formula));
  Direction profile = CurveOf(formula, start, points).At(exact_gain);
  profile.resize(points.size());
  return Shape{gain, FingerprintOf(formula), {profile.begin(), profile.end()}};
}

double Distance(const Shape& a, const Shape& b) {
  if (a.profile.size() != b.profile.size()) return 1;
  const std::size_t channels =
      ProfilePoints(a.profile.size() == ProfilePoints(true).size()).channels;
  const std::size_t rows = a.profile.size() / channels;
  double least = rows == 0 ? 0 : 2;
  for (std::size_t mirror = 0; mirror < rows; ++mirror) {
    double differences = 0;
    double sums = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      // Swapping z and u also swaps the bits that give their signs.
      const std::size_t swapped = (row & 4) | (row & 1) << 1 | (row & 2) >> 1;
      const std::size_t image = ((mirror & 4) != 0 ? swapped : row) ^ mirror;
      for (std::size_t i = 0; i < channels; ++i) {
        const double x = a.profile[row * channels + i];
        const double y = b.profile[image * channels + i];
        differences += (x - y) * (x - y);
        sums += (x + y) * (x + y);
      }
    }
    least = std::min({least, differences, sums});
  }
  return std::sqrt(least);
}

}  // namespace uelu::formula
