#include "sdk/formula/blame.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <uelu/scalar.hpp>
#include <vector>

#include "sdk/formula/derivative.hpp"
#include "sdk/formula/identity.hpp"
#include "sdk/formula/operations.hpp"

namespace uelu::formula {
namespace {

// EvaluateNodes, with each result rounded as training rounds it.
std::vector<double> InFloat32(std::span<const UeluNode> nodes, float z,
                              std::span<const double> parameters) {
  std::vector<double> values = EvaluateNodes(nodes, z, parameters);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto& [op, operands, constant] = nodes[i];
    if (!OperandsOf(nodes[i]).empty())
      values[i] = Apply(op, values[operands[0]], values[operands[1]], values[operands[2]]);
    values[i] = static_cast<float>(values[i]);
  }
  return values;
}

Formula EndingAt(Formula formula, std::uint64_t node) {
  formula.output = node;
  return formula;
}

// From the output down, along faulty operands that are really used, to a node that has none.
std::uint64_t Origin(const Formula& formula, const std::vector<double>& values,
                     const std::function<bool(std::uint64_t)>& is_faulty) {
  for (std::uint64_t at = formula.output;;) {
    const UeluNode& node = formula.nodes[at];
    std::span<const std::uint32_t> used = OperandsOf(node);
    if (node.op == UELU_OP_WHERE) used = used.subspan(values[node.operands[0]] != 0 ? 1 : 2, 1);
    const auto next = std::ranges::find_if(used, is_faulty);
    if (next == used.end()) return at;
    at = *next;
  }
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

std::string Blame(const Formula& formula, float z, std::span<const double> parameters) {
  const std::vector<double> values = InFloat32(formula.nodes, z, parameters);
  std::string place = absl::StrCat(" at z = ", z);
  for (std::size_t i = 0; i < parameters.size(); ++i)
    absl::StrAppend(&place, ", ", formula.parameters[i].name, " = ", parameters[i]);

  const auto has_bad_value = [&](std::uint64_t node) { return !std::isfinite(values[node]); };
  if (has_bad_value(formula.output)) {
    const std::uint64_t node = Origin(formula, values, has_bad_value);
    return absl::StrCat(ToText(EndingAt(formula, node)), " is ", values[node], place,
                        Remedy(formula, node));
  }
  const auto has_bad_gradient = [&](std::uint64_t node) {
    const Derivatives graph = Differentiate(EndingAt(formula, node));
    const std::vector<double> slopes = InFloat32(graph.nodes, z, parameters);
    const auto is_bad = [&](const auto& slope) { return slope && !std::isfinite(slopes[*slope]); };
    return !std::isfinite(slopes[graph.by_input]) ||
           std::ranges::any_of(graph.by_parameter, is_bad);
  };
  if (!has_bad_gradient(formula.output)) return "";
  const std::uint64_t node = Origin(formula, values, has_bad_gradient);
  return absl::StrCat("the gradient of ", ToText(EndingAt(formula, node)), " is not finite", place,
                      Remedy(formula, node));
}

}  // namespace uelu::formula
