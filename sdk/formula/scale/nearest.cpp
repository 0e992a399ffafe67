#include "sdk/formula/scale/nearest.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <tuple>
#include <uelu/scalar.hpp>
#include <utility>
#include <vector>

#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/scale/agreement.hpp"
#include "sdk/formula/scale/points.hpp"
#include "sdk/formula/scale/units.hpp"

namespace uelu::formula {
namespace {

constexpr int kOctaves = 10;  // of input gain, on each side of 1
constexpr double kExact = 1e-13;

// A formula, with a value for each parameter.
struct Instance {
  const Formula& formula;
  std::span<const double> values;
};

// 1, and each k for which the formula computes k * input, as gelu(3 * z) does.
std::vector<double> FactorsOf(const Instance& f, std::uint32_t input) {
  constexpr std::size_t kMostFactors = 5;
  const std::vector<UeluNode>& nodes = f.formula.nodes;
  const std::vector<double> at_one = EvaluateNodes(nodes, 1, f.values);
  const std::vector<bool> depends = DependsOnInput(nodes);
  std::vector<bool> is_multiple;
  std::vector<double> factors = {1};
  for (const UeluNode& node : nodes) {
    const auto [a, b, c] = node.operands;
    const auto scales = [&](std::uint32_t x, std::uint32_t k) {
      return is_multiple[x] && !depends[k];
    };
    is_multiple.push_back((node.op == UELU_OP_INPUT && a == input) ||
                          (node.op == UELU_OP_NEGATE && is_multiple[a]) ||
                          (node.op == UELU_OP_DIVIDE && scales(a, b)) ||
                          (node.op == UELU_OP_MULTIPLY && (scales(a, b) || scales(b, a))));
    const double factor = at_one[is_multiple.size() - 1];
    if (is_multiple.back() && std::isnormal(factor) && factors.size() < kMostFactors &&
        std::ranges::count(factors, factor) == 0)
      factors.push_back(factor);
  }
  return factors;
}

// Whether `a` is nearer than `b` by more than rounding, so that a gain which makes no difference
// stays as it is.
bool IsNearer(const Rescaling& a, const Rescaling& b) {
  return a.distance < b.distance * (1 - 1e-11) - 1e-15;
}

// Weighted least squares of a rescaled g against f. The output gain has a closed form, and the
// input gains are searched for without derivatives, since g may have steps.
class Fit {
 public:
  Fit(Points points, const Instance& f, const Instance& g)
      : points_(std::move(points)), f_(f), g_(g), target_(ValuesAt(points_, f.formula, f.values)) {
    for (std::size_t i = 0; i < target_.size(); ++i) norm_ += Term(i, target_[i], target_[i]);
  }

  bool HasTarget() const { return std::isnormal(norm_); }

  // The rescaling with the best output gain for its input gains, and its distance. That is infinite
  // if g is zero or not finite.
  Rescaling Complete(Rescaling r) const {
    const std::vector<double> values =
        ValuesAt(points_.Scaled(r.input, r.second_input, r.swapped), g_.formula, g_.values);
    double product = 0;
    double square = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      product += Term(i, values[i], target_[i]);
      square += Term(i, values[i], values[i]);
    }
    r.output = product / square;
    double residual = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double difference = target_[i] - r.output * values[i];
      residual += Term(i, difference, difference);
    }
    r.distance = std::isnormal(square) && std::isfinite(residual)
                     ? std::sqrt(residual / norm_)
                     : std::numeric_limits<double>::infinity();
    return r;
  }

  Rescaling Search() const {
    std::vector<Rescaling> starts = {{}, {.input = -1}};
    if (IsGated(g_.formula)) {
      starts.insert(starts.end(), {{.second_input = -1}, {-1, -1}});
      for (int i = 0; i < 4; ++i) starts.emplace_back(Rescaling(starts[i])).swapped = true;
    }
    Rescaling best = Complete({});
    for (const Rescaling& start : starts) {
      if (best.distance < kExact) break;
      Rescaling r = Complete(start);
      for (const Gain gain : InputGains()) r = Scan(r, gain);
      r = Refine(r, 0.5, 1.0 / 16);
      if (IsNearer(r, best)) best = r;
    }
    return best;
  }

  // Compass search, with steps from `step` down to `last` octaves.
  Rescaling Refine(Rescaling best, double step, double last) const {
    constexpr int kMostRounds = 200;
    for (int round = 0; round < kMostRounds && step >= last && best.distance >= kExact; ++round) {
      bool moved = false;
      for (const Gain gain : InputGains()) {
        for (const double octaves : {step, -step}) {
          const double next = best.*gain * std::exp2(octaves);
          if (std::abs(std::log2(std::abs(next))) > kOctaves || !Try(best, gain, next)) continue;
          moved = true;
          break;
        }
      }
      if (!moved) step /= 2;
    }
    return best;
  }

 private:
  using Gain = double Rescaling::*;

  std::span<const Gain> InputGains() const {
    static constexpr std::array kGains = {&Rescaling::input, &Rescaling::second_input};
    return std::span(kGains).first(IsGated(g_.formula) ? 2 : 1);
  }

  double Term(std::size_t i, double a, double b) const {
    return points_.weights[i] == 0 ? 0 : points_.weights[i] * a * b;
  }

  // Gives `best` that value of one gain, if that brings it nearer.
  bool Try(Rescaling& best, Gain gain, double value) const {
    if (best.distance < kExact) return false;
    Rescaling next = best;
    next.*gain = value;
    next = Complete(next);
    const bool nearer = IsNearer(next, best);
    if (nearer) best = next;
    return nearer;
  }

  // Tries sizes of one gain, and keeps its sign. The ratios of the two formulas' own factors come
  // first: no search would find the gain of sin(100 * z).
  Rescaling Scan(Rescaling best, Gain gain) const {
    const double sign = best.*gain;
    const bool first = gain == &Rescaling::input;
    const std::vector<double> ours =
        FactorsOf(f_, first != best.swapped ? UELU_INPUT_Z : UELU_INPUT_U);
    for (const double theirs : FactorsOf(g_, first ? UELU_INPUT_Z : UELU_INPUT_U)) {
      for (const double own : ours) Try(best, gain, std::copysign(own / theirs, sign));
    }
    for (int octave = 1; octave <= kOctaves; ++octave) {
      for (const int power : {octave, -octave}) Try(best, gain, std::ldexp(sign, power));
    }
    return best;
  }

  Points points_;
  Instance f_;
  Instance g_;
  std::vector<double> target_;
  double norm_ = 0;
};

Domain SharedDomain(const Instance& f, const Instance& g) {
  return std::max(DomainOf(f.formula), DomainOf(g.formula));
}

// WidePoints, weighted so that each size of input counts alike.
Points RelativePoints(const Instance& f, const Instance& g) {
  Points points = WidePoints(SharedDomain(f, g));
  const bool gated = IsGated(f.formula);
  const std::vector<double> values = ValuesAt(points, f.formula, f.values);
  double typical = TypicalSize(points, values, gated);
  if (typical == 0) typical = 1;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double size = std::abs(values[i]) + typical * std::min(points.Magnitude(i, gated), 1.0);
    points.weights[i] = std::isnormal(size * size) ? 1 / (size * size) : 0;
  }
  return points;
}

// Tries the rescalings that take g's units to f's, with each choice of signs. That finds gains of
// any size at once, and pairs of gains that a search of one at a time would miss.
bool FindByUnits(const Instance& f, const Instance& g, Rescaling& found, const auto& holds) {
  const int mirrors = IsGated(f.formula) ? 8 : 2;
  const std::vector<Units> all_theirs = UnitsOf(g.formula, g.values);
  for (const Units ours : UnitsOf(f.formula, f.values)) {
    const Fit fit(CoarseNormalPoints(SharedDomain(f, g)).Scaled(ours.z, ours.u), f, g);
    for (const Units theirs : all_theirs) {
      for (int mirror = 0; mirror < mirrors && fit.HasTarget(); ++mirror) {
        const bool swapped = (mirror & 4) != 0;
        found = fit.Complete(
            {.input = ((mirror & 1) != 0 ? -1 : 1) * theirs.z / (swapped ? ours.u : ours.z),
             .second_input = ((mirror & 2) != 0 ? -1 : 1) * theirs.u / (swapped ? ours.z : ours.u),
             .swapped = swapped});
        if (found.distance < 1e-6 && holds(found)) return true;
      }
    }
  }
  return false;
}

// Looks for a rescaling that `holds`, and leaves it in `found`.
bool FindExact(const Instance& f, const Instance& g, Rescaling& found, const auto& holds) {
  if (FindByUnits(f, g, found, holds)) return true;
  const auto settles = [&](const Fit& fit) {
    found = fit.Refine(fit.Search(), 1.0 / 32, 1e-4);
    if (found.distance > 1e-3) return false;
    found = fit.Refine(found, 1e-4, 1e-11);
    return found.distance < 1e-6;
  };
  if (const Fit normal(CoarseNormalPoints(SharedDomain(f, g)), f, g); normal.HasTarget()) {
    if (!settles(normal)) return false;
    if (holds(found)) return true;
  }
  // Normal inputs do not always fix the gains: they never reach the cap of relu6(z / 100).
  return settles(Fit(RelativePoints(f, g), f, g)) && holds(found);
}

// Whether, at each stage of training, f is some rescaling of g. If they are `paired`, their
// trainable parameters move together. If not, g is at another stage than f.
bool RescalesThroughout(const Trained& f, const Trained& g, bool paired) {
  Rescaling rescaling;
  bool held = false;
  for (int stage = std::min(f.FirstStage(), g.FirstStage()); stage < Trained::kStages; ++stage) {
    const std::vector<double> f_values = f.ValuesAt(stage);
    const std::vector<double> g_values =
        g.ValuesAt(paired ? stage : (stage + 1) % Trained::kStages);
    const auto is_zero = [](const Trained& h, std::span<const double> values) {
      return std::ranges::all_of(ValuesAt(WidePoints(DomainOf(h.formula)), h.formula, values),
                                 [](double y) { return y == 0; });
    };
    // A gain may pass through 0, as alpha * gelu(z) does.
    if (is_zero(f, f_values) || is_zero(g, g_values)) continue;
    const auto holds = [&](const Rescaling& r) {
      return Agree(f, f_values, g, g_values, r, paired);
    };
    held = (held && holds(rescaling)) ||
           FindExact({f.formula, f_values}, {g.formula, g_values}, rescaling, holds);
    if (!held) return false;
  }
  return held;
}

// Whether the two lists' parameters, in their order, are trained in the same way.
bool TrainAlike(const Trained& f, const Trained& g) {
  const auto manner = [](const Formula& formula) {
    return [&formula](std::size_t i) {
      const Parameter& p = formula.parameters[i];
      return std::tuple(p.value, p.lower_bound, p.scope, p.weight_decay, p.spread, p.uniform);
    };
  };
  return std::ranges::equal(f.order, g.order, {}, manner(f.formula), manner(g.formula));
}

}  // namespace

std::optional<Rescaling> NearestRescaling(const Formula& formula, std::span<const double> values,
                                          const Formula& baseline,
                                          std::span<const double> baseline_values) {
  if (IsGated(formula) != IsGated(baseline)) return std::nullopt;
  const Instance f{formula, values};
  const Instance g{baseline, baseline_values};
  const Fit coarse(CoarseNormalPoints(SharedDomain(f, g)), f, g);
  if (!coarse.HasTarget()) return std::nullopt;
  Rescaling nearest = coarse.Refine(coarse.Search(), 1.0 / 32, 1e-3);
  if (nearest.distance < 1e-3) nearest = coarse.Refine(nearest, 1e-3, 1e-9);

  const Fit fine(FineNormalPoints(SharedDomain(f, g)), f, g);
  nearest = fine.Refine(fine.Complete(nearest), 1.0 / 32, 1.0 / 128);
  return std::isfinite(nearest.distance) ? std::optional(nearest) : std::nullopt;
}

bool IsRescaling(const Formula& formula, const Formula& baseline) {
  if (IsGated(formula) != IsGated(baseline)) return false;
  if (formula.parameters == baseline.parameters && Hash(formula) == Hash(baseline)) return true;
  Trained f(formula, TrainableParameters(formula));
  Trained g(baseline, TrainableParameters(baseline));
  if (TrainAlike(f, g) && RescalesThroughout(f, g, /*paired=*/true)) return true;

  // The same parameters may have been declared in another order.
  if (f.order.size() > 1) {
    for (Trained* h : {&f, &g}) {
      std::ranges::sort(h->order, {}, [h](std::size_t i) { return h->formula.parameters[i].name; });
    }
    if (TrainAlike(f, g) && RescalesThroughout(f, g, /*paired=*/true)) return true;
  }
  return f.order.size() + g.order.size() > 0 && RescalesThroughout(f, g, /*paired=*/false);
}

}  // namespace uelu::formula
