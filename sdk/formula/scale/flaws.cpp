#include "sdk/formula/scale/flaws.hpp"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <uelu/scalar.hpp>
#include <vector>

#include "sdk/base/status.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/range.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "sdk/formula/scale/curve.hpp"
#include "sdk/formula/scale/points.hpp"

namespace uelu::formula {
namespace {

// Ordinary inputs are within this many standard deviations.
constexpr double kOrdinaryReach = 8;

// The inputs (z + t * dz, u + t * du).
struct Line {
  double z, u, dz, du;

  Points Between(double first, double last, std::size_t count) const {
    Points points;
    for (std::size_t i = 0; i < count; ++i) {
      const double t = first + (last - first) * i / (count - 1);
      points.z.push_back(z + t * dz);
      points.u.push_back(u + t * du);
    }
    return points;
  }
};

// Lines along which t, within the ordinary reach, gives ordinary inputs.
std::vector<Line> OrdinaryLines(bool gated, double gain) {
  if (!gated) return {{0, 0, gain, 0}};
  return {{0, 0, gain, 0.9 * gain},
          {0, 0, 0.9 * gain, -gain},
          {0, 0.7 * gain, gain, 0},
          {-0.6 * gain, 0, 0, gain}};
}

class FlawFinder {
 public:
  FlawFinder(const Trained& f, double gain)
      : f_(f),
        graph_(f.derivatives),
        gain_(gain),
        gated_(IsGated(f.formula)),
        start_(TypicalValues(f.formula)) {}

  absl::Status CheckFinite() const {
    for (const Line& line : OrdinaryLines(gated_, gain_)) {
      // An odd count puts a point at 0, and the reach keeps the others off round numbers.
      UELU_RETURN_IF_ERROR(CheckFiniteAt(
          graph_.nodes,
          line.Between(-0.997 * kOrdinaryReach, 0.997 * kOrdinaryReach, gated_ ? 17 : 33)));
    }
    return absl::OkStatus();
  }

  // A pole mostly lies between the points that are tried. So each divisor is followed to where it
  // is nearest to 0, and if it gets there the formula is tried with a divisor of exactly 0.
  absl::Status CheckPoles() const {
    const std::vector<bool> in_value = NeededBy(graph_.nodes, {&graph_.value, 1});
    std::vector<Interval> ranges;
    std::vector<bool> reduces;
    for (const UeluNode& node : graph_.nodes) {
      const auto [a, b, c] = node.operands;
      ranges.push_back(node.op == UELU_OP_PARAMETER ? Interval{start_[a], start_[a]}
                                                    : RangeOf(node, ranges));
      reduces.push_back(IsReduction(node.op) ||
                        std::ranges::any_of(OperandsOf(node), [&](auto i) { return reduces[i]; }));
      const bool has_pole = node.op == UELU_OP_DIVIDE || node.op == UELU_OP_LOG ||
                            node.op == UELU_OP_LOG1P ||
                            (node.op == UELU_OP_POW && ranges[b].low < 0);
      const std::uint32_t divisor = node.op == UELU_OP_DIVIDE ? b : a;
      const double pole = node.op == UELU_OP_LOG1P ? -1 : 0;
      if (!has_pole || !in_value[ranges.size() - 1] || reduces[divisor] ||
          !ranges[divisor].Contains(pole))
        continue;
      for (const Line& line : OrdinaryLines(gated_, gain_))
        UELU_RETURN_IF_ERROR(CheckPolesAlong(line, divisor, pole));
    }
    return absl::OkStatus();
  }

  absl::Status CheckUseful() const {
    static const Points kPlain = MirroredPoints(12, /*gated=*/false);
    static const Points kGated = MirroredPoints(4, /*gated=*/true);
    // A top-k keeps no channel of a short row.
    static const std::array kLongRows = {MirroredPoints(64, /*gated=*/false),
                                         MirroredPoints(64, /*gated=*/true)};
    const Points& points = Reduces(f_.formula) ? kLongRows.at(gated_ ? 1 : 0)
                           : gated_            ? kGated
                                               : kPlain;
    std::vector<std::vector<double>> stages = {start_};
    if (f_.FirstStage() == 0) stages.push_back(f_.ValuesAt(0));
    const auto throughout = [&](std::uint32_t root, const auto& holds) {
      return std::ranges::all_of(stages, [&](const std::vector<double>& values) {
        return holds(Curve{graph_.nodes, {root}, values, points});
      });
    };
    const auto is_zero = [&](const Curve& curve) {
      const Direction values = curve.At(gain_);
      return std::ranges::count(values, 0.0) == std::ssize(points.z) || curve.IsRoundingAt(gain_);
    };
    const auto is_constant = [&](const Curve& curve) {
      const Direction values = curve.At(gain_);
      return !values.empty() && (std::ranges::max(values) - std::ranges::min(values) < 1e-9 ||
                                 curve.IsRoundingAt(gain_));
    };
    if (throughout(graph_.value, is_constant)) return Invalid("it is constant");
    if (throughout(graph_.value, [&](const Curve& curve) { return IsAffine(curve); }))
      return Invalid("it is linear");
    const bool ignores_z = throughout(graph_.by_input, is_zero);
    const bool ignores_u = !gated_ || throughout(*graph_.by_second_input, is_zero);
    if (ignores_z && ignores_u) return Invalid("it has no gradient");
    if (ignores_z || (gated_ && ignores_u))
      return Invalid("it is gated, but has no gradient by ", ignores_z ? "z" : "u");
    return absl::OkStatus();
  }

 private:
  absl::Status CheckFiniteAt(std::span<const UeluNode> nodes, const Points& points) const {
    const std::size_t count = points.size();
    const std::vector<float> values =
        EvaluateRow<float>(nodes, count, [&](const UeluNode& leaf, std::size_t i) {
          const std::uint32_t index = leaf.operands[0];
          if (leaf.op == UELU_OP_PARAMETER) return start_[index];
          return index == kUpstream ? 1 : index == UELU_INPUT_Z ? points.z[i] : points.u[i];
        });
    std::vector<std::uint32_t> roots = graph_.Slopes();
    roots.insert(roots.begin(), graph_.value);
    for (const std::uint32_t root : roots) {
      // The message names the flaw that is nearest to the middle.
      for (std::size_t k = 0; k < count; ++k) {
        const std::size_t i = k % 2 == 0 ? count / 2 + k / 2 : count / 2 - (k + 1) / 2;
        if (std::isfinite(values[root * count + i])) continue;
        const auto rounded = [&](double x) { return std::abs(x) < 1e-5 * gain_ ? 0 : x; };
        return Invalid(root == graph_.value ? "it is" : "its gradient is",
                       absl::StrFormat(" not finite at z = %.3g", rounded(points.z[i])),
                       gated_ ? absl::StrFormat(", u = %.3g", rounded(points.u[i])) : "");
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckPolesAlong(const Line& line, std::uint32_t divisor, double pole) const {
    constexpr std::size_t kCount = 65;
    constexpr double kStep = 2 * kOrdinaryReach / (kCount - 1);
    const auto gaps_between = [&](double first, double last, std::size_t count) {
      std::vector<double> gaps = std::move(NodesAt(line.Between(first, last, count),
                                                   std::span(graph_.nodes).first(divisor + 1),
                                                   {&divisor, 1}, start_, std::vector(count, 1.0))
                                               .front());
      for (double& gap : gaps) gap = std::abs(gap - pole);
      return gaps;
    };
    const std::vector<double> gaps = gaps_between(-kOrdinaryReach, kOrdinaryReach, kCount);
    for (std::size_t i = 1; i + 1 < kCount; ++i) {
      if (!(gaps[i] < gaps[i - 1] && gaps[i] <= gaps[i + 1])) continue;
      // Each round looks four times closer. On the way to 0 the gap soon halves, and keeps halving.
      constexpr int kRounds = 16;
      double t = i * kStep - kOrdinaryReach;
      double step = kStep;
      bool closes = true;
      for (int round = 0; closes && round < kRounds; ++round, step /= 4) {
        const std::vector<double> near = gaps_between(t - step, t + step, 9);
        const auto least = std::ranges::min_element(near);
        t += (least - near.begin() - 4) * step / 4;
        if (*least < 1e-7 * gaps[i - 1]) break;
        closes = *least < 0.9 * std::ranges::max(near);
      }
      if (!closes) continue;
      std::vector<UeluNode> at_pole = graph_.nodes;
      at_pole[divisor] = {UELU_OP_CONSTANT, {}, pole};
      Points point = line.Between(t, t, 2);
      UELU_RETURN_IF_ERROR(CheckFiniteAt(at_pole, point));
    }
    return absl::OkStatus();
  }

  // Whether its value halfway between two rows of inputs is halfway between its values at them.
  bool IsAffine(const Curve& curve) const {
    const Points first = curve.points.Scaled(gain_, gain_);
    Points second = first.Scaled(2.5, 2.5);
    std::ranges::rotate(second.z, second.z.begin() + 5);
    std::ranges::rotate(second.u, second.u.begin() + 7);
    Points halfway = first;
    for (std::size_t i = 0; i < first.size(); ++i) {
      halfway.z[i] = (first.z[i] + second.z[i]) / 2;
      halfway.u[i] = (first.u[i] + second.u[i]) / 2;
    }
    const std::vector<double> a = ValuesAt(first, f_.formula, curve.parameters);
    const std::vector<double> b = ValuesAt(second, f_.formula, curve.parameters);
    const std::vector<double> middle = ValuesAt(halfway, f_.formula, curve.parameters);
    const double tolerance = 1e-7 * (std::ranges::max(a) - std::ranges::min(a));
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (!(std::abs((a[i] + b[i]) / 2 - middle[i]) <= tolerance)) return false;
    }
    return true;
  }

  const Trained& f_;
  const Derivatives& graph_;
  double gain_;
  bool gated_;
  std::vector<double> start_;
};

}  // namespace

absl::Status CheckForFlaws(const Trained& f, double gain) {
  const FlawFinder finder(f, gain);
  UELU_RETURN_IF_ERROR(finder.CheckFinite());
  UELU_RETURN_IF_ERROR(finder.CheckPoles());
  return finder.CheckUseful();
}

}  // namespace uelu::formula
