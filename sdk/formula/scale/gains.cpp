#include "sdk/formula/scale/gains.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <cmath>
#include <numbers>
#include <optional>
#include <uelu/definition.hpp>
#include <vector>

#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/scale/agreement.hpp"
#include "sdk/formula/scale/points.hpp"

namespace uelu::formula {
namespace {

// A node as a number times another node.
struct Multiple {
  double factor;
  std::uint32_t of;
};

bool IsPowerOfTwo(double x) {
  int exponent = 0;
  return std::frexp(x, &exponent) == 0.5;
}

bool FitsFloat(double x) { return std::isnormal(static_cast<float>(x)); }

// `gain` times the node, if that node is a multiple of another and the two factors can be joined
// with no change in rounding.
std::optional<Multiple> Joined(const Formula& formula, std::uint32_t id, double gain) {
  const UeluNode& node = formula.nodes[id];
  if (node.op != UELU_OP_MULTIPLY && node.op != UELU_OP_DIVIDE) return std::nullopt;
  const bool divides = node.op == UELU_OP_DIVIDE;
  const int side = !divides && formula.nodes[node.operands[0]].op == UELU_OP_CONSTANT ? 0 : 1;
  const UeluNode& number = formula.nodes[node.operands[side]];
  const double factor = divides ? gain / number.constant : gain * number.constant;
  const bool exact = IsPowerOfTwo(number.constant) || (!divides && IsPowerOfTwo(gain));
  if (number.op != UELU_OP_CONSTANT || !exact || !FitsFloat(factor)) return std::nullopt;
  return Multiple{factor, node.operands[1 - side]};
}

Expr Times(double factor, const Expr& x) { return factor == 1 ? x : factor * x; }

absl::StatusOr<double> RmsOnNormalInputs(const Formula& formula) {
  // Fewer than one input in a million is beyond this. An overflow there is passed over, as in
  // z * exp(z) / (1 + exp(z)) with a large gain, unless the formula is large on the way to it.
  constexpr double kTail = 5;
  const Points& points = FineNormalPoints(DomainOf(formula));
  const std::vector<double> values = StartingValuesAt(points, formula);
  const bool gated = IsGated(formula);
  double bulk = 0;
  double tails = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const bool in_tail = points.Magnitude(i, gated) > kTail;
    if (std::isfinite(values[i])) {
      (in_tail ? tails : bulk) += points.weights[i] * values[i] * values[i];
    } else if (!in_tail) {
      return Invalid("it is ", FormatNumber(values[i]),
                     absl::StrFormat(" at z = %.3g", points.z[i]),
                     gated ? absl::StrFormat(", u = %.3g", points.u[i]) : "");
    }
  }
  if (bulk + tails == 0) return Invalid("it is zero on standard normal inputs");
  if (tails > bulk || std::isinf(bulk)) {
    return Invalid("it grows so fast that its RMS on standard normal inputs comes from those past ",
                   kTail, " standard deviations");
  }
  return std::sqrt(bulk + tails);
}

absl::StatusOr<double> MatchingOutputGain(const Formula& formula) {
  // The mean of (z * normal_cdf(z))^2.
  constexpr double kGeluMeanSquare = (1 + std::numbers::sqrt3 / (2 * std::numbers::pi)) / 3;
  UELU_ASSIGN_OR_RETURN(const double rms, RmsOnNormalInputs(formula));
  const double gain = std::sqrt(kGeluMeanSquare) / rms;
  if (FitsFloat(gain)) return static_cast<float>(gain);
  return Invalid(absl::StrFormat("its RMS on standard normal inputs is %.3g", rms),
                 ", which no gain in float32 makes up for");
}

}  // namespace

Formula WithGains(const Formula& formula, Gains gains) {
  if (gains.input == 1 && gains.output == 1) return formula;
  std::vector<Expr> nodes;
  for (std::uint32_t id = 0; id < formula.nodes.size(); ++id) {
    const UeluNode& node = formula.nodes[id];
    const std::optional<Multiple> multiple = Joined(formula, id, gains.input);
    if (multiple && formula.nodes[multiple->of].op == UELU_OP_INPUT) {
      const std::uint32_t input = formula.nodes[multiple->of].operands[0];
      nodes.push_back(Times(multiple->factor, Expr::Leaf(UELU_OP_INPUT, input)));
    } else if (node.op == UELU_OP_CONSTANT) {
      nodes.emplace_back(node.constant);
    } else if (OperandsOf(node).empty()) {
      nodes.push_back(
          Times(node.op == UELU_OP_INPUT ? gains.input : 1, Expr::Leaf(node.op, node.operands[0])));
    } else {
      std::vector<Expr> operands;
      for (const std::uint32_t operand : OperandsOf(node)) operands.push_back(nodes[operand]);
      nodes.push_back(Expr::Apply(node.op, std::move(operands)));
    }
  }

  Definition definition;
  if (formula.regions) {
    const auto bound = [&](std::uint64_t id) {
      return gains.input == 1 ? nodes[id] : nodes[id] / gains.input;
    };
    definition.Regions(bound(formula.regions->closed_below), bound(formula.regions->open_above));
  }
  const auto whole = static_cast<std::uint32_t>(formula.output);
  const Multiple output =
      Joined(formula, whole, gains.output).value_or(Multiple{gains.output, whole});
  Formula result = definition.Finish(Times(output.factor, nodes[output.of]));
  result.parameters = formula.parameters;
  // A plugin in C may list u and not use it. Its model is a gated one all the same.
  if (IsGated(formula) && !IsGated(result))
    result.nodes.push_back({UELU_OP_INPUT, {UELU_INPUT_U}, 0});
  return result;
}

absl::StatusOr<Gains> GainsOf(const Formula& formula, const Settings& settings) {
  Gains gains;
  if (const Value* gain = settings.Find(kInputGain)) {
    gains.input = gain->type == UELU_TYPE_INTEGER ? gain->integer : gain->number;
    if (gains.input <= 0 || !FitsFloat(gains.input)) {
      return Invalid(kInputGain, " is ", FormatNumber(gains.input),
                     ", but must be above 0 and within float32's range");
    }
  }
  if (const Value* match = settings.Find(kMatchOutput); match != nullptr && match->integer != 0) {
    const absl::StatusOr<double> output = MatchingOutputGain(WithGains(formula, gains));
    if (!output.ok()) {
      return Invalid(kMatchOutput, " cannot give the formula GELU's RMS",
                     gains.input == 1 ? "" : " at an input gain of " + FormatNumber(gains.input),
                     ": ", output.status().message(), "; change the formula, or set ", kMatchOutput,
                     " = false");
    }
    gains.output = *output;
  }
  if (gains.input != 1 || gains.output != 1)
    UELU_RETURN_IF_ERROR(At("with its gains", Check(WithGains(formula, gains))));
  return gains;
}

absl::Status CheckOutputCanBeMatched(const Formula& formula, double input_gain) {
  UELU_ASSIGN_OR_RETURN(const double output, MatchingOutputGain(WithGains(formula, {input_gain})));
  return At("with its gains", Check(WithGains(formula, {input_gain, output})));
}

bool InputGainMatters(const Formula& formula, bool match_output) {
  const Trained f(formula, TrainableParameters(formula));
  const Points& points = CoarseNormalPoints(DomainOf(formula));
  const auto size_at = [&](double gain) {
    return TypicalSize(points, ValuesAt(points.Scaled(gain, gain), formula, f.ValuesAt(0)),
                       IsGated(formula));
  };
  // A formula that is periodic in log(z) could be blind to one gain, but not to both.
  for (const double gain : {0.3, 7.0}) {
    // One output gain must serve all through training.
    const Rescaling undone{gain, gain, match_output ? size_at(1) / size_at(gain) : 1};
    if (!std::isnormal(undone.output)) return true;
    for (int stage = f.FirstStage(); stage < Trained::kStages; ++stage) {
      const std::vector<double> values = f.ValuesAt(stage);
      if (!Agree(f, values, f, values, undone, /*by_parameters=*/true)) return true;
    }
  }
  return false;
}

}  // namespace uelu::formula
