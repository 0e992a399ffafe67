#include "sdk/formula/graph/simplify.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/rewriter.hpp"

namespace uelu::formula {
namespace {

// Copies the nodes that `id` needs, operands first, so that equal graphs are numbered alike.
NodeId CopyInOrder(const Graph& graph, NodeId id, std::vector<std::optional<NodeId>>& copies,
                   std::vector<UeluNode>& nodes) {
  if (copies[id]) return *copies[id];
  UeluNode node = graph[id];
  for (std::size_t i = 0; i < OperandsOf(node).size(); ++i)
    node.operands[i] = CopyInOrder(graph, node.operands[i], copies, nodes);
  nodes.push_back(node);
  return *(copies[id] = nodes.size() - 1);
}

void DropUnusedParameters(Formula& formula) {
  std::vector<Parameter> used;
  for (std::uint32_t i = 0; i < formula.parameters.size(); ++i) {
    const auto reader = std::ranges::find_if(formula.nodes, [i](const UeluNode& node) {
      return node.op == UELU_OP_PARAMETER && node.operands[0] == i;
    });
    if (reader == formula.nodes.end()) continue;
    reader->operands[0] = used.size();
    used.push_back(std::move(formula.parameters[i]));
  }
  formula.parameters = std::move(used);
}

// One pass. Without `shorten` it changes only the parameters and the regions.
Formula Rebuilt(const Formula& formula, bool shorten) {
  Rewriter rewriter;
  std::vector<NodeId> ids;
  for (UeluNode node : formula.nodes) {
    for (std::size_t i = 0; i < OperandsOf(node).size(); ++i)
      node.operands[i] = ids[node.operands[i]];
    const auto [a, b, c] = node.operands;
    if (node.op == UELU_OP_PARAMETER && formula.parameters[a].kind == UELU_PARAMETER_FIXED)
      node = {UELU_OP_CONSTANT, {}, formula.parameters[a].value};
    if (node.op == UELU_OP_CONSTANT) node.constant += 0.0;
    ids.push_back(shorten && !OperandsOf(node).empty() ? rewriter.Apply(node.op, a, b, c)
                                                       : rewriter.Keep(node));
  }
  const NodeId output = shorten ? rewriter.Unscaled(ids[formula.output]) : ids[formula.output];
  Formula result{{}, formula.parameters};
  std::vector<std::optional<NodeId>> copies(output + 1);
  result.output = CopyInOrder(rewriter.graph(), output, copies, result.nodes);
  DropUnusedParameters(result);
  return result;
}

bool HaveSameNodes(const Formula& a, const Formula& b) {
  return std::ranges::equal(a.nodes, b.nodes, [](const UeluNode& x, const UeluNode& y) {
    return x.op == y.op && std::ranges::equal(x.operands, y.operands) && x.constant == y.constant;
  });
}

// Combining constants can give a number that float32 cannot hold, and flattening sums can undo the
// sharing of a long one.
bool IsWithinLimits(const Formula& formula) {
  return formula.nodes.size() <= kMaxNodes &&
         std::ranges::all_of(formula.nodes, [](const UeluNode& node) {
           return node.constant == 0 ||
                  (std::abs(node.constant) > 1e-37 && std::abs(node.constant) < 1e38);
         });
}

}  // namespace

Formula Simplify(const Formula& formula) {
  constexpr int kMostPasses = 16;
  Formula simple = Rebuilt(formula, /*shorten=*/false);
  for (int pass = 0; pass < kMostPasses; ++pass) {
    Formula next = Rebuilt(simple, /*shorten=*/true);
    if (!IsWithinLimits(next) || HaveSameNodes(next, simple)) break;
    simple = std::move(next);
  }
  return simple;
}

}  // namespace uelu::formula
