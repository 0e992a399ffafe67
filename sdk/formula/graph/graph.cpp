#include "sdk/formula/graph/graph.hpp"

#include <algorithm>
#include <bit>
#include <uelu/scalar.hpp>
#include <utility>

#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {

NodeId Graph::Constant(double value) { return Intern({UELU_OP_CONSTANT, {}, value}); }

NodeId Graph::Apply(std::uint32_t op, NodeId a, NodeId b, NodeId c) {
  if ((op == UELU_OP_ADD || op == UELU_OP_MULTIPLY) && a > b) std::swap(a, b);
  const UeluNode node{op, {a, b, c}, 0};
  const auto is_constant = [this](NodeId id) { return nodes_[id].op == UELU_OP_CONSTANT; };
  if (op != UELU_OP_SUM && std::ranges::all_of(OperandsOf(node), is_constant)) {
    return Constant(formula::Apply(op, nodes_[a].constant, nodes_[b].constant, nodes_[c].constant));
  }
  if (op == UELU_OP_STOP_GRADIENT) return a;
  if (op == UELU_OP_MULTIPLY && Is(a, 1)) return b;
  if ((op == UELU_OP_MULTIPLY || op == UELU_OP_DIVIDE || op == UELU_OP_POW) && Is(b, 1)) return a;
  if (op == UELU_OP_POW && Is(b, 0)) return Constant(1);
  if (op == UELU_OP_WHERE && is_constant(a)) return Is(a, 0) ? c : b;
  if (op == UELU_OP_WHERE && b == c) return b;
  return Intern(node);
}

NodeId Graph::Import(const UeluNode& node, std::span<const NodeId> ids) {
  if (OperandsOf(node).empty()) return Intern(node);
  std::array<NodeId, 3> operands{};
  std::ranges::transform(OperandsOf(node), operands.begin(), [&](NodeId id) { return ids[id]; });
  return Apply(node.op, operands[0], operands[1], operands[2]);
}

bool Graph::Is(NodeId id, double constant) const {
  return nodes_[id].op == UELU_OP_CONSTANT && nodes_[id].constant == constant;
}

std::vector<UeluNode> Graph::Extract(std::span<NodeId> roots) const {
  const std::vector<bool> needed = NeededBy(nodes_, roots);
  std::vector<NodeId> renumbered(nodes_.size());
  std::vector<UeluNode> kept;
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    if (!needed[id]) continue;
    renumbered[id] = kept.size();
    UeluNode& node = kept.emplace_back(nodes_[id]);
    std::ranges::transform(OperandsOf(node), node.operands,
                           [&](NodeId i) { return renumbered[i]; });
  }
  for (NodeId& root : roots) root = renumbered[root];
  return kept;
}

NodeId Graph::Intern(const UeluNode& node) {
  const auto [entry, is_new] =
      ids_.try_emplace({node.op, node.operands[0], node.operands[1], node.operands[2],
                        std::bit_cast<std::uint64_t>(node.constant)},
                       nodes_.size());
  if (is_new) {
    nodes_.push_back(node);
    const auto any_operand = [&node](const std::vector<bool>& has) {
      return std::ranges::any_of(OperandsOf(node), [&has](NodeId id) { return has[id]; });
    };
    const bool is_input = node.op == UELU_OP_INPUT;
    depends_on_row_.push_back(is_input || IsReduction(node.op) || any_operand(depends_on_row_));
    varies_.push_back(is_input || (!IsReduction(node.op) && any_operand(varies_)));
  }
  return entry->second;
}

}  // namespace uelu::formula
