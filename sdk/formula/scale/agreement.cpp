#include "sdk/formula/scale/agreement.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/parameters.hpp"

namespace uelu::formula {
namespace {

// The value of output * f(rescaled inputs), then its gradients by z and u, and by the parameters.
std::vector<std::vector<double>> ValueAndGradients(const Points& points, const Trained& f,
                                                   std::span<const double> values,
                                                   const Rescaling& rescaling, bool by_parameters) {
  const Derivatives& graph = f.derivatives;
  std::vector<std::uint32_t> roots = {graph.value, graph.by_input};
  std::vector<double> factors = {1, rescaling.input};
  if (graph.by_second_input) {
    roots.push_back(*graph.by_second_input);
    factors.push_back(rescaling.second_input);
  }
  for (std::size_t i = 0; by_parameters && i < f.order.size(); ++i)
    roots.push_back(*graph.by_parameter[f.order[i]]);
  factors.resize(roots.size(), 1);

  const std::vector<double> upstream = UnevenUpstream(points.size());
  auto results = NodesAt(points.Scaled(rescaling.input, rescaling.second_input, rescaling.swapped),
                         graph.nodes, roots, values, upstream);
  for (std::size_t root = 0; root < roots.size(); ++root) {
    const bool needs_upstream = root > 0 && !graph.reads_upstream;
    for (std::size_t i = 0; i < points.size(); ++i)
      results[root][i] *= rescaling.output * factors[root] * (needs_upstream ? upstream[i] : 1);
  }
  if (rescaling.swapped) std::swap(results[1], results[2]);
  return results;
}

}  // namespace

Trained::Trained(const Formula& formula, std::vector<std::size_t> order)
    : formula(formula), order(std::move(order)), derivatives(Differentiate(formula)) {}

std::vector<double> Trained::ValuesAt(int stage) const {
  constexpr std::array<double, kStages> kMoves = {0.6, -0.7, 5.3, -4.1, 0};
  std::vector<double> values;
  for (const Parameter& parameter : formula.parameters)
    values.push_back(ScheduledValue(parameter, kStages - stage, kStages));
  for (std::size_t place = 0; place < order.size(); ++place) {
    const Parameter& parameter = formula.parameters[order[place]];
    // No two move alike, and every other one changes sides in the later stages.
    const double share = 0.5 + std::fmod((place + 1) * std::numbers::phi, 1) / 2;
    const double move = kMoves.at(stage) * share * (stage > 1 && place % 2 == 1 ? -1 : 1);
    const double start = parameter.value;
    values[order[place]] = parameter.lower_bound
                               ? start + (start - *parameter.lower_bound) * std::expm1(move / 2)
                               : start + move * std::max({std::abs(start), parameter.spread, 1.0});
  }
  return values;
}

int Trained::FirstStage() const {
  const auto fixed = std::ranges::count(formula.parameters, UELU_PARAMETER_FIXED, &Parameter::kind);
  return fixed == std::ssize(formula.parameters) ? kStages - 1 : 0;
}

std::vector<std::size_t> TrainableParameters(const Formula& formula) {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < formula.parameters.size(); ++i) {
    if (formula.parameters[i].kind == UELU_PARAMETER_TRAINABLE) indices.push_back(i);
  }
  return indices;
}

double TypicalSize(const Points& points, std::span<const double> values, bool gated) {
  double size = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (points.Magnitude(i, gated) <= 2 && std::isfinite(values[i]))
      size = std::max(size, std::abs(values[i]));
  }
  return size;
}

bool Agree(const Trained& f, std::span<const double> f_values, const Trained& g,
           std::span<const double> g_values, const Rescaling& rescaling, bool by_parameters) {
  constexpr double kRounding = 1e-6;
  // A result far below the typical size may be what is left of larger terms, as in 1 + erf(-5).
  constexpr double kLeastShare = 1e-2;
  // Beyond this, one way to write a function may overflow where another does not.
  constexpr double kEverydayInput = 8;

  const Points& points = WidePoints(std::max(DomainOf(f.formula), DomainOf(g.formula)));
  const bool gated = IsGated(f.formula);
  const auto wanted = ValueAndGradients(points, f, f_values, {}, by_parameters);
  const auto found = ValueAndGradients(points, g, g_values, rescaling, by_parameters);
  // The results at slightly moved inputs. They show how much error rounding the inputs could cause,
  // which is large where the function is steep.
  const auto nudged = ValueAndGradients(points.Scaled(1 + kRounding / 8, 1 - kRounding / 16), g,
                                        g_values, rescaling, by_parameters);
  for (std::size_t root = 0; root < wanted.size(); ++root) {
    const double least = kLeastShare * TypicalSize(points, wanted[root], gated);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double a = wanted[root][i];
      const double b = found[root][i];
      if (std::isfinite(a) && std::isfinite(b)) {
        if (std::abs(a - b) > kRounding * (std::abs(a) + least) + std::abs(nudged[root][i] - b))
          return false;
      } else if (std::isfinite(a) != std::isfinite(b) &&
                 points.Magnitude(i, gated) <= kEverydayInput) {
        return false;
      }
    }
  }
  return true;
}

bool IsSameFunction(const Formula& f, const Formula& g) {
  const auto is_fixed = [](const Parameter& p) { return p.kind == UELU_PARAMETER_FIXED; };
  return IsGated(f) == IsGated(g) && std::ranges::all_of(f.parameters, is_fixed) &&
         std::ranges::all_of(g.parameters, is_fixed) &&
         Agree({f, {}}, InitialValues(f), {g, {}}, InitialValues(g), {}, /*by_parameters=*/false);
}

}  // namespace uelu::formula
