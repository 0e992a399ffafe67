// The exported module is made of plain tensor operations, because no torch.autograd.Function works
// under all of torch.func, torch.compile and TorchScript. Autograd differs from uelu in two ways:
//
// - It splits the gradient at a tie. So min, max and clamp become `where`.
// - It multiplies a zero gradient by an infinite slope, as on the branch not taken of
//   where(z > 0, log(z), 0), and gets NaN. So an operation that may be singular is guarded: at the
//   points where it is, its operands and its result are detached. `where` selects a gradient and
//   does not multiply it, so the NaN goes no further.
#include "sdk/formula/emit/pytorch_graph.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <uelu/scalar.hpp>

#include "sdk/formula/graph/graph.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/range.hpp"

namespace uelu::formula {
namespace {

// The operands that a node passes its gradient on to.
std::span<const std::uint32_t> DifferentiableOperands(const UeluNode& node) {
  if (IsComparison(node) || node.op == UELU_OP_STOP_GRADIENT) return {};
  return OperandsOf(node).subspan(node.op == UELU_OP_WHERE ? 1 : 0);
}

Interval ValuesOf(const Parameter& p) {
  if (p.kind == UELU_PARAMETER_FIXED) return {p.value, p.value};
  if (p.kind == UELU_PARAMETER_SCHEDULED)
    return {std::min(p.value, p.end_value), std::max(p.value, p.end_value)};
  return p.lower_bound ? Interval{*p.lower_bound + std::numeric_limits<double>::min()} : Interval();
}

class AutogradRewriter {
 public:
  explicit AutogradRewriter(const Formula& formula)
      : formula_(formula), depends_on_input_(DependsOnInput(formula.nodes)) {
    for (const UeluNode& node : formula.nodes) {
      ranges_.push_back(node.op == UELU_OP_PARAMETER
                            ? ValuesOf(formula.parameters[node.operands[0]])
                            : RangeOf(node, ranges_));
      has_gradient_.push_back(IsVariable(node) || Any(DifferentiableOperands(node), has_gradient_));
      const bool is_singular = MayBeSingular(node);
      // The square root of 0 has an infinite slope, but a finite value.
      const bool stays_finite = node.op == UELU_OP_SQRT && ranges_[node.operands[0]].low >= 0;
      may_be_nonfinite_.push_back(
          (is_singular && !stays_finite) ||
          (!IsComparison(node) && Any(OperandsOf(node), may_be_nonfinite_)));
      ids_.push_back(Rewrite(node, is_singular));
    }
  }

  Formula Result() {
    NodeId output = ids_[formula_.output];
    std::vector<UeluNode> leaves = {{UELU_OP_INPUT, {UELU_INPUT_Z}, 0}};
    if (IsGated(formula_)) leaves.push_back({UELU_OP_INPUT, {UELU_INPUT_U}, 0});
    for (std::uint32_t i = 0; i < formula_.parameters.size(); ++i)
      leaves.push_back({UELU_OP_PARAMETER, {i}, 0});
    // DistributedDataParallel stops if a parameter gets no gradient. A branch that is never taken
    // gives it a gradient of zero.
    for (const UeluNode& leaf : leaves) {
      if (!IsVariable(leaf)) continue;
      const NodeId id = g_.Intern(leaf);
      if (!GradientReaches(output, id))
        output = Where(Less(id, g_.Constant(-kInfinity)), id, output);
    }
    std::vector<UeluNode> nodes = g_.Extract({&output, 1});
    return {std::move(nodes), formula_.parameters, output};
  }

 private:
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();
  // Float32 holds the square of a number up to this, and of its inverse.
  static constexpr double kLargestSafe = 1e15;

  static bool Any(std::span<const std::uint32_t> ids, const std::vector<bool>& has) {
    return std::ranges::any_of(ids, [&has](std::uint32_t id) { return has[id]; });
  }

  bool IsVariable(const UeluNode& node) const {
    return node.op == UELU_OP_INPUT ||
           (node.op == UELU_OP_PARAMETER &&
            formula_.parameters[node.operands[0]].kind == UELU_PARAMETER_TRAINABLE);
  }

  // Whether the value or the slope of the newest node may be infinite or NaN at finite operands.
  bool MayBeSingular(const UeluNode& node) const {
    if (OperandsOf(node).empty()) return false;
    const auto [a, b, c] = node.operands;
    // A function of the input, such as sigmoid(z), may underflow to 0.
    const auto margin = [&](std::uint32_t i) {
      return depends_on_input_[i] ? 1 / kLargestSafe : 0;
    };
    const bool may_overflow = !(ranges_.back().high < kLargestSafe);
    switch (node.op) {
      case UELU_OP_SQRT:
      case UELU_OP_LOG:
        return !(ranges_[a].low > margin(a));
      case UELU_OP_LOG1P:
        return !(ranges_[a].low > -1);
      case UELU_OP_DIVIDE:
        return !(ranges_[b].low > margin(b) || ranges_[b].high < -margin(b));
      case UELU_OP_EXP:
      case UELU_OP_EXPM1:
        return may_overflow;
      case UELU_OP_POW: {
        const auto [low, high] = ranges_[b];
        const bool is_polynomial = low == high && low >= 0 && low == std::floor(low);
        return !is_polynomial && (may_overflow || !(ranges_[a].low > margin(a)));
      }
      default:
        return false;
    }
  }

  NodeId Rewrite(const UeluNode& node, bool is_singular) {
    if (OperandsOf(node).empty()) return g_.Intern(node);
    std::array<NodeId, 3> x{};
    std::ranges::transform(OperandsOf(node), x.begin(), [&](std::uint32_t i) { return ids_[i]; });
    const auto [a, b, c] = x;
    if (node.op == UELU_OP_STOP_GRADIENT) return Detach(a);
    if (node.op == UELU_OP_MIN || node.op == UELU_OP_MAX) return Extreme(node.op, a, b);
    if (node.op == UELU_OP_CLAMP)
      return Extreme(UELU_OP_MIN, c, Extreme(UELU_OP_MAX, Extreme(UELU_OP_MIN, b, c), a));

    const NodeId y = g_.Apply(node.op, a, b, c);
    if (!has_gradient_.back() || !(is_singular || Any(OperandsOf(node), may_be_nonfinite_)))
      return y;
    const std::optional<NodeId> regular = WhereRegular(node.op, y, a, b);
    if (!regular) return y;
    const auto guard = [&](NodeId condition, std::array<NodeId, 3> operands, NodeId otherwise) {
      for (std::size_t i = 0; i < OperandsOf(node).size(); ++i) {
        if (has_gradient_[node.operands[i]])
          operands[i] = Where(condition, operands[i], Detach(operands[i]));
      }
      return Where(condition, g_.Apply(node.op, operands[0], operands[1]), otherwise);
    };
    if (node.op != UELU_OP_POW || !has_gradient_[node.operands[1]] ||
        ranges_[node.operands[0]].low > 0)
      return guard(*regular, x, Detach(y));
    // The slope by an exponent has the logarithm of the base, even where the power is finite.
    const NodeId both = Where(Less(g_.Constant(0), a), *regular, g_.Constant(0));
    return guard(both, x, guard(*regular, {a, Detach(b)}, Detach(y)));
  }

  // The condition that y = op(a, b) and its slopes are finite. Empty if the slopes are constants.
  std::optional<NodeId> WhereRegular(std::uint32_t op, NodeId y, NodeId a, NodeId b) {
    switch (op) {
      case UELU_OP_ADD:
      case UELU_OP_SUBTRACT:
      case UELU_OP_NEGATE:
      case UELU_OP_WHERE:
      case UELU_OP_MEAN:
      case UELU_OP_SUM:
        return std::nullopt;
      case UELU_OP_SQRT:
      case UELU_OP_LOG:
        return Less(g_.Constant(0), a);
      case UELU_OP_LOG1P:
        return Less(g_.Constant(-1), a);
      case UELU_OP_MULTIPLY:
        return IsConstant(a) || IsConstant(b) ? std::nullopt : std::optional(IsFinite(y));
      case UELU_OP_DIVIDE:
        return IsFinite(g_.Apply(UELU_OP_DIVIDE, y, b));
      case UELU_OP_POW: {
        // The second derivative has a^(b - 2), unless b is 1.
        const NodeId lowered = Where(g_.Apply(UELU_OP_EQUAL, b, g_.Constant(1)), g_.Constant(0),
                                     g_.Apply(UELU_OP_SUBTRACT, b, g_.Constant(2)));
        return IsFinite(g_.Apply(UELU_OP_ADD, y, g_.Apply(op, a, lowered)));
      }
      case UELU_OP_EXP:
      case UELU_OP_EXPM1:
      case UELU_OP_AMAX:
        return IsFinite(y);
      default:
        return IsFinite(a);
    }
  }

  // min(a, b) or max(a, b). On a tie the gradient goes to b, and a NaN on either side is kept.
  NodeId Extreme(std::uint32_t op, NodeId a, NodeId b) {
    if (op == UELU_OP_MAX && g_.Is(b, 0)) return g_.Apply(op, a, b);  // torch.relu does the same
    const auto [x, y] = op == UELU_OP_MIN ? std::pair(a, b) : std::pair(b, a);
    const NodeId a_wins = Less(x, y), b_wins = g_.Apply(UELU_OP_LESS_EQUAL, y, x);
    if (!g_.DependsOnRow(a)) return Where(a_wins, a, b);
    if (!g_.DependsOnRow(b)) return Where(b_wins, b, a);
    return Where(a_wins, a, Where(b_wins, b, Detach(g_.Apply(UELU_OP_ADD, a, b))));
  }

  bool GradientReaches(NodeId output, NodeId leaf) const {
    std::vector<bool> reached(std::max(output, leaf) + 1);
    reached[output] = true;
    for (NodeId id = output; id > leaf; --id) {
      if (!reached[id]) continue;
      const UeluNode node = g_[id];
      for (const NodeId operand : DifferentiableOperands(node)) reached[operand] = true;
    }
    return reached[leaf];
  }

  bool IsConstant(NodeId a) const { return g_[a].op == UELU_OP_CONSTANT; }
  NodeId Detach(NodeId a) {
    if (IsConstant(a) || g_[a].op == UELU_OP_STOP_GRADIENT) return a;
    return g_.Intern({UELU_OP_STOP_GRADIENT, {a}, 0});
  }
  NodeId IsFinite(NodeId a) { return Less(g_.Apply(UELU_OP_ABS, a), g_.Constant(kInfinity)); }
  NodeId Less(NodeId a, NodeId b) { return g_.Apply(UELU_OP_LESS, a, b); }
  NodeId Where(NodeId a, NodeId b, NodeId c) { return g_.Apply(UELU_OP_WHERE, a, b, c); }

  const Formula& formula_;
  Graph g_;
  // One for each of the formula's nodes.
  std::vector<bool> depends_on_input_;
  std::vector<Interval> ranges_;
  std::vector<bool> has_gradient_;
  std::vector<bool> may_be_nonfinite_;
  std::vector<NodeId> ids_;  // where it is in `g_`
};

}  // namespace

Formula ForAutograd(const Formula& formula) { return AutogradRewriter(formula).Result(); }

}  // namespace uelu::formula
