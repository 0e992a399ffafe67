#include "sdk/formula/inspect/blame.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <uelu/scalar.hpp>
#include <utility>
#include <vector>

#include "sdk/formula/graph/derivative.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

// Evaluates one row, rounding each result to float32 as training does.
struct FaultyRow {
  std::size_t channels;
  std::span<const Binding> parameters;
  Inputs<const float> inputs;

  float Leaf(const UeluNode& leaf, std::size_t channel) const {
    const std::uint32_t index = leaf.operands[0];
    if (leaf.op == UELU_OP_PARAMETER)
      return parameters[index].values[parameters[index].varies == Varies::kNever ? 0 : channel];
    return index == kUpstream ? 1 : (index == UELU_INPUT_Z ? inputs.z : inputs.u)[channel];
  }

  std::vector<float> Evaluate(std::span<const UeluNode> nodes) const {
    return EvaluateRow<float>(nodes, channels, std::bind_front(&FaultyRow::Leaf, this));
  }
};

// A node in one channel.
struct Spot {
  std::uint64_t node;
  std::size_t channel;
};

Formula EndingAt(Formula formula, std::uint64_t node) {
  formula.output = node;
  return formula;
}

// Finds where a fault begins. It walks down from the output through faulty operands, ignoring the
// untaken branch of a `where`, and stops at a node with no faulty operand.
std::optional<Spot> FindFirstFault(const Formula& formula, const std::vector<float>& values,
                                   std::size_t channels,
                                   const std::function<bool(Spot)>& is_faulty) {
  const auto in_any_channel = [&](std::uint64_t node) -> std::optional<Spot> {
    for (std::size_t channel = 0; channel < channels; ++channel) {
      if (is_faulty({node, channel})) return Spot{node, channel};
    }
    return std::nullopt;
  };
  std::optional<Spot> at;
  for (std::optional<Spot> next = in_any_channel(formula.output); next;) {
    at = std::exchange(next, std::nullopt);
    const UeluNode& node = formula.nodes[at->node];
    std::span<const std::uint32_t> used = OperandsOf(node);
    if (node.op == UELU_OP_WHERE)
      used = used.subspan(values[node.operands[0] * channels + at->channel] != 0 ? 1 : 2, 1);
    for (const std::uint32_t operand : used) {
      if (!next && is_faulty({operand, at->channel})) next = Spot{operand, at->channel};
    }
    if (!next && IsReduction(node.op)) next = in_any_channel(used[0]);
  }
  return at;
}

std::string Remedy(const Formula& formula, std::uint64_t node) {
  const auto is_log = [](const UeluNode& other) {
    return other.op == UELU_OP_LOG || other.op == UELU_OP_LOG1P;
  };
  if (formula.nodes[node].op != UELU_OP_EXP) return "";
  return std::ranges::any_of(formula.nodes, is_log)
             ? ", an overflow of float32; write log(1 + exp(a)) as softplus(a)"
             : ", an overflow of float32; sigmoid, tanh and softplus do not overflow";
}

}  // namespace

std::string Blame(const Formula& formula, std::int64_t channels,
                  std::span<const Binding> parameters, Inputs<const float> inputs) {
  const FaultyRow row{static_cast<std::size_t>(channels), parameters, inputs};
  const std::vector<float> values = row.Evaluate(formula.nodes);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (OperandsOf(formula.nodes[i / channels]).empty() && !std::isfinite(values[i])) return "";
  }
  const auto place = [&](Spot spot) {
    std::string text = absl::StrCat(" at z = ", inputs.z[spot.channel]);
    if (IsGated(formula)) absl::StrAppend(&text, ", u = ", inputs.u[spot.channel]);
    for (std::uint32_t i = 0; i < parameters.size(); ++i) {
      absl::StrAppend(&text, ", ", formula.parameters[i].name, " = ",
                      row.Leaf({UELU_OP_PARAMETER, {i}, 0}, spot.channel));
    }
    return text + Remedy(formula, spot.node);
  };

  const auto value_at = [&](Spot spot) { return values[spot.node * channels + spot.channel]; };
  const auto has_bad_value = [&](Spot spot) { return !std::isfinite(value_at(spot)); };
  if (const std::optional<Spot> spot = FindFirstFault(formula, values, channels, has_bad_value))
    return absl::StrCat(ToText(EndingAt(formula, spot->node)), " is ", value_at(*spot),
                        place(*spot));

  std::map<std::uint64_t, std::pair<Derivatives, std::vector<float>>> differentiated;
  const auto has_bad_gradient = [&](Spot spot) {
    auto& [graph, slopes] = differentiated[spot.node];
    if (slopes.empty()) {
      graph = Differentiate(EndingAt(formula, spot.node));
      slopes = row.Evaluate(graph.nodes);
    }
    return std::ranges::any_of(graph.Slopes(), [&, &slopes = slopes](std::uint32_t slope) {
      return !std::isfinite(slopes[slope * channels + spot.channel]);
    });
  };
  const std::optional<Spot> spot = FindFirstFault(formula, values, channels, has_bad_gradient);
  if (!spot) return "";
  return absl::StrCat("the gradient of ", ToText(EndingAt(formula, spot->node)), " is not finite",
                      place(*spot));
}

}  // namespace uelu::formula
