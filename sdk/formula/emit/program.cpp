#include "sdk/formula/emit/program.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "sdk/formula/graph/graph.hpp"
#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

constexpr int kMaxUnrolledPower = 8;

// For each node, whether a comparison or the condition of a `where` depends on it.
std::vector<bool> DecidesBranch(std::span<const UeluNode> nodes) {
  std::vector<NodeId> conditions;
  for (NodeId id = 0; id < nodes.size(); ++id) {
    if (IsComparison(nodes[id])) conditions.push_back(id);
    if (nodes[id].op == UELU_OP_WHERE) conditions.push_back(nodes[id].operands[0]);
  }
  return NeededBy(nodes, conditions);
}

// The node itself, or a cheaper form of it. Multiplying by a reciprocal adds a rounding, which
// could move an input that lies exactly on a kink to the wrong side. So a quotient that decides a
// branch stays a division.
NodeId CheaperForm(NodeId id, bool decisive, Graph& graph) {
  const UeluNode node = graph[id];
  const auto [a, b, c] = node.operands;
  if (node.op == UELU_OP_DIVIDE && !decisive && graph.Varies(a) && !graph.Varies(b)) {
    return graph.Apply(UELU_OP_MULTIPLY, a, graph.Apply(UELU_OP_DIVIDE, graph.Constant(1), b));
  }
  for (int exponent = 2; node.op == UELU_OP_POW && exponent <= kMaxUnrolledPower; ++exponent) {
    if (!graph.Is(b, exponent)) continue;
    NodeId power = a;
    for (int i = 1; i < exponent; ++i) power = graph.Apply(UELU_OP_MULTIPLY, power, a);
    return power;
  }
  return id;
}

// An instruction whose operands are still nodes.
struct Step {
  std::uint32_t op;
  std::vector<NodeId> operands;
};

class Compiler {
 public:
  Compiler(std::span<const UeluNode> nodes, std::vector<NodeId> roots)
      : zero_(graph_.Constant(0)), one_(graph_.Constant(1)), roots_(std::move(roots)) {
    const std::vector<bool> decisive = DecidesBranch(nodes);
    std::vector<NodeId> ids;
    ids.reserve(nodes.size());
    for (const UeluNode& node : nodes) {
      ids.push_back(CheaperForm(graph_.Import(node, ids), decisive[ids.size()], graph_));
    }
    for (NodeId& root : roots_) root = ids[root];
  }

  Program Compile() && {
    Schedule();
    for (const auto& [id, step] : steps_) Emit(id, step);
    for (const NodeId root : roots_) program_.results.push_back(ResultSlot(root));
    return std::move(program_);
  }

 private:
  // Makes a step for each node that is needed once its users have been fused.
  void Schedule() {
    std::vector<NodeId> wanted = roots_;
    while (!wanted.empty()) {
      const NodeId id = wanted.back();
      wanted.pop_back();
      if (steps_.contains(id)) continue;
      for (const NodeId operand : steps_.emplace(id, Fuse(id)).first->second.operands) {
        last_use_[operand] = std::max(last_use_[operand], id);
        wanted.push_back(operand);
      }
    }
  }

  Step Fuse(NodeId id) const {
    const UeluNode node = graph_[id];
    const auto [a, b, c] = node.operands;
    if (IsComparison(node)) return Select(node, one_, zero_);
    if (node.op == UELU_OP_WHERE) {
      return Select(
          IsComparison(graph_[a]) ? graph_[a] : UeluNode{UELU_OP_NOT_EQUAL, {a, zero_}, 0}, b, c);
    }
    if (node.op == UELU_OP_CLAMP && IsNumber(b) && IsNumber(c)) return {kClampToNumbers, {a, b, c}};
    if (node.op == UELU_OP_ADD || node.op == UELU_OP_SUBTRACT) {
      const bool adds = node.op == UELU_OP_ADD;
      if (IsProduct(b)) return WithProduct(adds ? kMultiplyAdd : kSubtractProduct, b, a);
      if (IsProduct(a)) return WithProduct(adds ? kMultiplyAdd : kMultiplySubtract, a, b);
    }
    if (node.op == UELU_OP_MULTIPLY && (IsProduct(a) || IsProduct(b))) {
      const std::vector<NodeId> inner = Commuted(graph_[IsProduct(b) ? b : a]);
      return {kMultiplyThree, {IsProduct(b) ? a : b, inner[0], inner[1]}};
    }
    if (node.op == UELU_OP_ADD || node.op == UELU_OP_MULTIPLY) return {node.op, Commuted(node)};
    return {node.op, {OperandsOf(node).begin(), OperandsOf(node).end()}};
  }

  static Step Select(const UeluNode& comparison, NodeId then, NodeId otherwise) {
    const auto [a, b, unused] = comparison.operands;
    if (comparison.op == UELU_OP_NOT_EQUAL) return {UELU_OP_EQUAL, {a, b, otherwise, then}};
    return {comparison.op, {a, b, then, otherwise}};
  }

  Step WithProduct(std::uint32_t op, NodeId product, NodeId term) const {
    Step step{op, Commuted(graph_[product])};
    step.operands.push_back(term);
    return step;
  }

  // The interpreter keeps trailing operands in registers if they ignore the input.
  std::vector<NodeId> Commuted(const UeluNode& node) const {
    const auto [a, b, unused] = node.operands;
    return graph_.Varies(a) ? std::vector{a, b} : std::vector{b, a};
  }

  bool IsNumber(NodeId id) const {
    return graph_[id].op == UELU_OP_CONSTANT && !std::isnan(graph_[id].constant);
  }
  bool IsProduct(NodeId id) const { return graph_[id].op == UELU_OP_MULTIPLY && graph_.Varies(id); }

  void Emit(NodeId id, const Step& step) {
    if (step.op == UELU_OP_INPUT) {
      slots_[id] = graph_[id].operands[0];
      return;
    }
    Instruction instruction{step.op};
    if (!step.operands.empty()) instruction.operands.fill(slots_.at(step.operands[0]));
    std::ranges::transform(step.operands, instruction.operands.begin(),
                           [this](NodeId operand) { return slots_.at(operand); });
    for (const NodeId operand : step.operands) Release(operand, id);
    const std::uint32_t slot = instruction.result = slots_[id] = Acquire(id);
    if (step.op == UELU_OP_CONSTANT) {
      program_.constants.emplace_back(slot, static_cast<float>(graph_[id].constant));
    } else if (step.op == UELU_OP_PARAMETER) {
      program_.parameters.emplace_back(slot, graph_[id].operands[0]);
    } else {
      (InBody(id) ? program_.body : program_.prologue).push_back(instruction);
    }
  }

  bool InBody(NodeId id) const { return graph_.DependsOnRow(id) && graph_[id].op != UELU_OP_INPUT; }
  // A value that is the same for a whole row fills only the start of its slot, so that slot is not
  // reused.
  bool IsTemporary(NodeId id) const {
    return InBody(id) && graph_.Varies(id) && std::ranges::count(roots_, id) == 0;
  }

  // Temporaries share as few slots as they can, so that a block's work stays in the L1 cache.
  std::uint32_t Acquire(NodeId id) {
    if (!IsTemporary(id) || free_.empty()) return program_.slot_count++;
    const std::uint32_t slot = free_.back();
    free_.pop_back();
    return slot;
  }
  void Release(NodeId id, NodeId user) {
    if (!IsTemporary(id) || last_use_[id] != user) return;
    last_use_.erase(id);
    free_.push_back(slots_.at(id));
  }

  std::uint32_t ResultSlot(NodeId root) {
    const std::uint32_t slot = slots_.at(root);
    if (InBody(root) && graph_.Varies(root)) return slot;
    program_.body.push_back({kCopy, program_.slot_count, {slot, slot, slot, slot}});
    return program_.slot_count++;
  }

  Graph graph_;
  NodeId zero_;
  NodeId one_;
  std::vector<NodeId> roots_;
  std::map<NodeId, Step> steps_;
  std::map<NodeId, NodeId> last_use_;
  std::map<NodeId, std::uint32_t> slots_;
  std::vector<std::uint32_t> free_;
  Program program_;
};

}  // namespace

Program Compile(std::span<const UeluNode> nodes, std::vector<std::uint32_t> roots) {
  // Unneeded nodes are removed first. Otherwise a comparison in a derivative would stop a division
  // in the forward pass from becoming a multiplication by the reciprocal.
  Graph graph;
  std::vector<NodeId> ids;
  ids.reserve(nodes.size());
  for (const UeluNode& node : nodes) ids.push_back(graph.Import(node, ids));
  for (NodeId& root : roots) root = ids[root];
  const std::vector<UeluNode> needed = graph.Extract(roots);
  return Compiler(needed, std::move(roots)).Compile();
}

}  // namespace uelu::formula
