#include "sdk/formula/inspect/cost.hpp"

#include <algorithm>
#include <cmath>
#include <uelu/definition.hpp>
#include <uelu/scalar.hpp>
#include <vector>

#include "sdk/formula/graph/derivative.hpp"
#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

// The kernel multiplies out a small whole power.
double WorkOfPower(const UeluNode& exponent) {
  const double n = exponent.constant;
  return n >= 2 && n <= 8 && n == std::floor(n) ? n - 1 : 30;
}

// The CPU kernel's time for a node, in additions.
double WorkOfNode(const UeluNode& node, std::span<const UeluNode> nodes) {
  // clang-format off
  switch (node.op) {
    case UELU_OP_INPUT: case UELU_OP_PARAMETER: case UELU_OP_CONSTANT: return 0;
    case UELU_OP_DIVIDE: case UELU_OP_SQRT: return 2;
    case UELU_OP_MEAN: case UELU_OP_AMAX: case UELU_OP_SUM: return 3;
    case UELU_OP_EXP: return 5;
    case UELU_OP_EXPM1: case UELU_OP_SIGMOID: case UELU_OP_TANH: return 7;
    case UELU_OP_LOG: case UELU_OP_SIN: case UELU_OP_COS: case UELU_OP_ATAN: return 8;
    case UELU_OP_LOG1P: case UELU_OP_ERF: case UELU_OP_NORMAL_CDF: return 10;
    case UELU_OP_SOFTPLUS: return 12;
    case UELU_OP_POW: return WorkOfPower(nodes[node.operands[1]]);
    default: return IsComparison(node) ? 0 : 1;  // a comparison joins the `where` that reads it
  }
  // clang-format on
}

// The work of one pass over the inputs. A value that is the same for all channels is computed once,
// so it counts as free.
double WorkOfPass(std::span<const UeluNode> nodes, std::span<const std::uint32_t> roots) {
  constexpr double kForEachResult = 2;
  const std::vector<bool> needed = NeededBy(nodes, roots);
  const std::vector<bool> varies = VariesByChannel(nodes);
  double work = kForEachResult * roots.size();
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (needed[i] && (varies[i] || IsReduction(nodes[i].op))) work += WorkOfNode(nodes[i], nodes);
  }
  return work;
}

// The backward pass keeps nothing from the forward one.
double WorkOfBothPasses(const Formula& formula) {
  const Derivatives graph = Differentiate(formula);
  double work =
      WorkOfPass(graph.nodes, {&graph.value, 1}) + WorkOfPass(graph.nodes, graph.Slopes());
  // A channel's own parameter is read from memory, and its gradient is summed in double.
  for (const Parameter& p : formula.parameters) {
    if (p.kind == UELU_PARAMETER_TRAINABLE && p.scope == UELU_SCOPE_CHANNEL) work += 11;
  }
  return work;
}

}  // namespace

double CostOf(const Formula& formula) {
  static const double kGeluWork =
      WorkOfBothPasses(Definition().Finish(Definition::Input() * normal_cdf(Definition::Input())));
  return WorkOfBothPasses(formula) / kGeluWork;
}

std::size_t LengthOf(const Formula& formula) {
  std::vector<std::size_t> lengths;
  for (const UeluNode& node : formula.nodes) {
    std::size_t length = OperandsOf(node).empty() ? 0 : 1;
    for (const std::uint32_t operand : OperandsOf(node)) length += lengths[operand];
    lengths.push_back(std::min(length, kMaxCountedLength));
  }
  return lengths[formula.output];
}

}  // namespace uelu::formula
