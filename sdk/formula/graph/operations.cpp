#include "sdk/formula/graph/operations.hpp"

#include <array>
#include <uelu/scalar.hpp>

namespace uelu::formula {
namespace {

// In the order of their numbers, from 1.
constexpr auto kOperations = std::to_array<Operation>({
    {UELU_OP_INPUT, "input", 0, Precedence::kLeaf},
    {UELU_OP_PARAMETER, "parameter", 0, Precedence::kLeaf},
    {UELU_OP_CONSTANT, "constant", 0, Precedence::kLeaf},
    {UELU_OP_ADD, "+", 2, Precedence::kSum},
    {UELU_OP_SUBTRACT, "-", 2, Precedence::kSum},
    {UELU_OP_MULTIPLY, "*", 2, Precedence::kProduct},
    {UELU_OP_DIVIDE, "/", 2, Precedence::kProduct},
    {UELU_OP_NEGATE, "-", 1, Precedence::kSign},
    {UELU_OP_LESS, "<", 2, Precedence::kComparison},
    {UELU_OP_LESS_EQUAL, "<=", 2, Precedence::kComparison},
    {UELU_OP_EQUAL, "==", 2, Precedence::kComparison},
    {UELU_OP_NOT_EQUAL, "!=", 2, Precedence::kComparison},
    {UELU_OP_WHERE, "where", 3},
    {UELU_OP_MIN, "min", 2},
    {UELU_OP_MAX, "max", 2},
    {UELU_OP_CLAMP, "clamp", 3},
    {UELU_OP_ABS, "abs", 1},
    {UELU_OP_POW, "pow", 2},
    {UELU_OP_SQRT, "sqrt", 1},
    {UELU_OP_EXP, "exp", 1},
    {UELU_OP_EXPM1, "expm1", 1},
    {UELU_OP_LOG, "log", 1},
    {UELU_OP_LOG1P, "log1p", 1},
    {UELU_OP_ERF, "erf", 1},
    {UELU_OP_NORMAL_CDF, "normal_cdf", 1},
    {UELU_OP_TANH, "tanh", 1},
    {UELU_OP_SIGMOID, "sigmoid", 1},
    {UELU_OP_SOFTPLUS, "softplus", 1},
    {UELU_OP_SIN, "sin", 1},
    {UELU_OP_COS, "cos", 1},
    {UELU_OP_ATAN, "atan", 1},
    {UELU_OP_STOP_GRADIENT, "stop_gradient", 1},
    {UELU_OP_MEAN, "mean", 1},
    {UELU_OP_AMAX, "amax", 1},
    {UELU_OP_SUM, "sum", 1},
});
static_assert(kOperations.back().op == kOperations.size());

std::vector<bool> ReachedByInput(std::span<const UeluNode> nodes, bool through_reductions) {
  std::vector<bool> reached;
  for (const UeluNode& node : nodes) {
    bool any = node.op == UELU_OP_INPUT;
    for (const std::uint32_t operand : OperandsOf(node)) any = any || reached[operand];
    reached.push_back(any && (through_reductions || !IsReduction(node.op)));
  }
  return reached;
}

}  // namespace

std::span<const Operation> Operations() { return kOperations; }

const Operation* FindOperation(std::uint32_t op) {
  return op >= 1 && op <= kOperations.size() ? &kOperations[op - 1] : nullptr;
}

std::span<const std::uint32_t> OperandsOf(const UeluNode& node) {
  return {node.operands, kOperations.at(node.op - 1).arity};
}

std::vector<bool> DependsOnInput(std::span<const UeluNode> nodes) {
  return ReachedByInput(nodes, /*through_reductions=*/true);
}

std::vector<bool> VariesByChannel(std::span<const UeluNode> nodes) {
  return ReachedByInput(nodes, /*through_reductions=*/false);
}

std::uint64_t NeedsOf(const Formula& formula) {
  std::uint64_t needs = 0;
  for (const UeluNode& node : formula.nodes) {
    if (node.op == UELU_OP_INPUT && node.operands[0] == UELU_INPUT_U) needs |= UELU_TAKES_GATES;
    if (IsReduction(node.op)) needs |= UELU_TAKES_REDUCTIONS;
  }
  for (const Parameter& parameter : formula.parameters) {
    if (parameter.spread != 0) needs |= UELU_TAKES_RANDOM_STARTS;
  }
  return needs;
}

Formula TimesU(Formula formula) {
  const auto u = static_cast<std::uint32_t>(formula.nodes.size());
  formula.nodes.push_back({UELU_OP_INPUT, {UELU_INPUT_U}, 0});
  formula.nodes.push_back({UELU_OP_MULTIPLY, {static_cast<std::uint32_t>(formula.output), u}, 0});
  formula.output = u + 1;
  return formula;
}

std::vector<int> CountUses(std::span<const UeluNode> nodes, std::span<const std::uint32_t> roots) {
  std::vector<int> uses(nodes.size());
  for (const std::uint32_t root : roots) ++uses[root];
  for (std::size_t i = nodes.size(); i-- > 0;) {
    if (uses[i] == 0) continue;
    for (const std::uint32_t operand : OperandsOf(nodes[i])) ++uses[operand];
  }
  return uses;
}

std::vector<bool> NeededBy(std::span<const UeluNode> nodes, std::span<const std::uint32_t> roots) {
  const std::vector<int> uses = CountUses(nodes, roots);
  return {uses.begin(), uses.end()};
}

}  // namespace uelu::formula
