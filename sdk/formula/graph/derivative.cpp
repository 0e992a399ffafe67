// Forward mode: each node gets a tangent, its derivative by one variable. Unlike reverse mode, that
// selects a branch's derivative after computing it, so a NaN on the other branch goes no further.
//
// A reduction mixes the channels, so it is differentiated in reverse mode. The gradient that
// reaches it from all the channels is sent back into its operand, as the upstream gradient is into
// the output.
#include "sdk/formula/graph/derivative.hpp"

#include <array>
#include <functional>
#include <numbers>
#include <uelu/scalar.hpp>
#include <utility>

#include "sdk/formula/graph/graph.hpp"
#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

// The most nested `where` nodes that a factor or a sum is moved into. The limit keeps the graph's
// growth linear.
constexpr int kSelectionDepth = 4;

class Rules {
 public:
  explicit Rules(Graph& graph) : g_(graph), zero_(graph.Constant(0)), one_(graph.Constant(1)) {}

  // The tangent of y = op(x...), given those of its operands.
  NodeId Tangent(std::uint32_t op, NodeId y, std::array<NodeId, 3> x, std::array<NodeId, 3> dx) {
    const auto [a, b, c] = x;
    const auto [da, db, dc] = dx;
    if (da == zero_ && db == zero_ && dc == zero_) return zero_;
    switch (op) {
      case UELU_OP_ADD:
        return Sum(da, db);
      case UELU_OP_SUBTRACT:
        return Sum(da, Chain(g_.Constant(-1), db));
      case UELU_OP_NEGATE:
        return Chain(g_.Constant(-1), da);
      case UELU_OP_MULTIPLY:
        return Sum(Chain(b, da), Chain(a, db));
      case UELU_OP_DIVIDE:
        return Sum(Chain(Inverse(b), da), ByDivisor(y, b, db));
      case UELU_OP_WHERE:
        return Where(a, db, dc);
      case UELU_OP_MIN:
        return Where(Less(a, b), da, db);
      case UELU_OP_MAX:
        return Where(Less(b, a), da, db);
      case UELU_OP_CLAMP:
        return Where(Equal(y, a), da, Where(Equal(y, c), dc, db));
      case UELU_OP_ABS:
        return Where(Less(zero_, a), da, Where(Less(a, zero_), Chain(g_.Constant(-1), da), zero_));
      case UELU_OP_POW:
        return Sum(Chain(ByBase(a, b), da), Chain(ByExponent(y, a), db));
      default:
        return Damped(Slope(op, y, a), da);
    }
  }

  // `total` + `gradient` * `slope`
  NodeId Accumulate(NodeId total, NodeId gradient, NodeId slope) {
    return Sum(total, Chain(gradient, slope));
  }

 private:
  // dy/da for a smooth y = op(a); zero for a comparison, a reduction or stop_gradient.
  NodeId Slope(std::uint32_t op, NodeId y, NodeId a) {
    using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
    // clang-format off
    switch (op) {
      case UELU_OP_SQRT: return g_.Apply(UELU_OP_DIVIDE, g_.Constant(0.5), y);
      case UELU_OP_EXP: return y;
      case UELU_OP_EXPM1: return g_.Apply(UELU_OP_EXP, a);
      case UELU_OP_LOG: return Inverse(a);
      case UELU_OP_LOG1P: return Inverse(Sum(one_, a));
      case UELU_OP_ERF: return Bell(2 * inv_sqrtpi, -1, a);
      case UELU_OP_NORMAL_CDF: return Bell(inv_sqrtpi / sqrt2, -0.5, a);
      case UELU_OP_TANH: return g_.Apply(UELU_OP_SUBTRACT, one_, Product(y, y));
      case UELU_OP_SIGMOID: return g_.Apply(UELU_OP_SUBTRACT, y, Product(y, y));
      case UELU_OP_SOFTPLUS: return g_.Apply(UELU_OP_SIGMOID, a);
      case UELU_OP_SIN: return g_.Apply(UELU_OP_COS, a);
      case UELU_OP_COS: return Product(g_.Constant(-1), g_.Apply(UELU_OP_SIN, a));
      case UELU_OP_ATAN: return Inverse(Sum(one_, Product(a, a)));
      default: return zero_;
    }
    // clang-format on
  }

  // height * exp(rate * a^2)
  NodeId Bell(double height, double rate, NodeId a) {
    const NodeId exponent = Product(Product(g_.Constant(rate), a), a);
    return Product(g_.Constant(height), g_.Apply(UELU_OP_EXP, exponent));
  }

  // The part of the tangent of y = a / b that comes from b.
  NodeId ByDivisor(NodeId y, NodeId b, NodeId db) {
    const NodeId falling = Chain(g_.Constant(-1), db);
    return g_.Varies(b) ? Damped(g_.Apply(UELU_OP_DIVIDE, y, b), falling)
                        : Chain(y, Chain(Inverse(b), falling));
  }

  NodeId ByBase(NodeId a, NodeId b) {
    const NodeId lowered = g_.Apply(UELU_OP_POW, a, g_.Apply(UELU_OP_SUBTRACT, b, one_));
    return Where(Equal(b, zero_), zero_, Product(b, lowered));
  }

  NodeId ByExponent(NodeId y, NodeId a) {
    return Where(Equal(a, zero_), zero_, Product(y, g_.Apply(UELU_OP_LOG, a)));
  }

  // factor * tangent. Where the tangent selects zero so does the product, even if the factor is
  // infinite there, as in sqrt(max(z, 0)).
  NodeId Chain(NodeId factor, NodeId tangent, int depth = kSelectionDepth) {
    if (factor == zero_ || tangent == zero_) return zero_;
    const UeluNode node = g_[tangent];
    const auto [condition, then, otherwise] = node.operands;
    if (depth == 0 || node.op != UELU_OP_WHERE || (then != zero_ && otherwise != zero_)) {
      return Product(factor, tangent);
    }
    const NodeId scaled_then = Chain(factor, then, depth - 1);
    return Where(condition, scaled_then, Chain(factor, otherwise, depth - 1));
  }

  // Like Chain, but zero where the factor is zero, even if the tangent has overflowed, as in
  // tanh(z^3).
  NodeId Damped(NodeId factor, NodeId tangent) {
    const NodeId product = Chain(factor, tangent);
    const bool finite = !g_.Varies(tangent) || g_[tangent].op == UELU_OP_INPUT;
    return finite ? product : Where(Equal(factor, zero_), zero_, product);
  }

  NodeId Product(NodeId a, NodeId b) {
    if (g_.Varies(a) && !g_.Varies(b)) std::swap(a, b);
    // x * (1 / d) is x / d, which rounds once. That makes UELU's slopes at its kinks exact.
    for (const auto& [inverse, other] : {std::pair(a, b), std::pair(b, a)}) {
      const UeluNode node = g_[inverse];
      if (node.op == UELU_OP_DIVIDE && node.operands[0] == one_) {
        return g_.Apply(UELU_OP_DIVIDE, other, node.operands[1]);
      }
    }
    // Factors that do not depend on the input are gathered, to be multiplied once.
    if (const UeluNode node = g_[b]; !g_.Varies(a) && node.op == UELU_OP_MULTIPLY) {
      auto [scale, rest] = std::pair(node.operands[0], node.operands[1]);
      if (g_.Varies(scale)) std::swap(scale, rest);
      if (!g_.Varies(scale) && g_.Varies(rest)) {
        return g_.Apply(UELU_OP_MULTIPLY, g_.Apply(UELU_OP_MULTIPLY, a, scale), rest);
      }
    }
    return g_.Apply(UELU_OP_MULTIPLY, a, b);
  }

  // Two `where` terms with the same condition become one `where` of sums, so that Chain can still
  // see a branch that is zero.
  NodeId Sum(NodeId a, NodeId b, int depth = kSelectionDepth) {
    if (a == zero_) return b;
    if (b == zero_) return a;
    const UeluNode x = g_[a], y = g_[b];
    if (depth > 0 && x.op == UELU_OP_WHERE && y.op == x.op && x.operands[0] == y.operands[0]) {
      const NodeId then = Sum(x.operands[1], y.operands[1], depth - 1);
      return Where(x.operands[0], then, Sum(x.operands[2], y.operands[2], depth - 1));
    }
    return a == b ? Chain(g_.Constant(2), a) : g_.Apply(UELU_OP_ADD, a, b);
  }

  NodeId Inverse(NodeId a) { return g_.Apply(UELU_OP_DIVIDE, one_, a); }
  NodeId Less(NodeId a, NodeId b) { return g_.Apply(UELU_OP_LESS, a, b); }
  NodeId Equal(NodeId a, NodeId b) { return g_.Apply(UELU_OP_EQUAL, a, b); }
  NodeId Where(NodeId a, NodeId b, NodeId c) { return g_.Apply(UELU_OP_WHERE, a, b, c); }

  Graph& g_;
  NodeId zero_;
  NodeId one_;
};

class Differentiator {
 public:
  explicit Differentiator(const Formula& formula) : formula_(formula) {
    for (const UeluNode& node : formula.nodes) ids_.push_back(graph_.Import(node, ids_));
    if (!Reduces(formula)) return;
    sources_.emplace_back(formula.output, graph_.Import({UELU_OP_INPUT, {kUpstream}, 0}, {}));
    for (std::size_t i = formula.nodes.size(); i-- > 0;) {
      if (IsReduction(formula.nodes[i].op)) PassThrough(i);
    }
  }

  NodeId Value() const { return ids_[formula_.output]; }

  NodeId By(std::uint32_t leaf_op, std::uint32_t index) {
    const std::vector<NodeId> tangents = Tangents([&](std::size_t i) {
      return formula_.nodes[i].op == leaf_op && formula_.nodes[i].operands[0] == index;
    });
    return sources_.empty() ? tangents[formula_.output] : Gradient(tangents);
  }

  const Graph& graph() const { return graph_; }

 private:
  // Every node's derivative by one variable, leaving out the paths through reductions.
  std::vector<NodeId> Tangents(const std::function<bool(std::size_t node)>& is_variable) {
    Rules rules(graph_);
    const NodeId zero = graph_.Constant(0);
    std::vector<NodeId> tangents;
    for (const UeluNode& node : formula_.nodes) {
      std::array<NodeId, 3> x{zero, zero, zero};
      std::array<NodeId, 3> dx = x;
      for (std::size_t i = 0; i < OperandsOf(node).size(); ++i) {
        x[i] = ids_[node.operands[i]];
        dx[i] = tangents[node.operands[i]];
      }
      const std::size_t i = tangents.size();
      tangents.push_back(is_variable(i) ? graph_.Constant(1)
                                        : rules.Tangent(node.op, ids_[i], x, dx));
    }
    return tangents;
  }

  NodeId Gradient(const std::vector<NodeId>& tangents) {
    Rules rules(graph_);
    NodeId total = graph_.Constant(0);
    for (const auto& [node, gradient] : sources_)
      total = rules.Accumulate(total, gradient, tangents[node]);
    return total;
  }

  // Adds the reduction's operand to `sources_`, with the gradient that the reduction passes back to
  // it. Call it first for every reduction that depends on this one.
  void PassThrough(std::size_t reduction) {
    const UeluNode& node = formula_.nodes[reduction];
    const NodeId arriving = Gradient(Tangents([&](std::size_t i) { return i == reduction; }));
    if (graph_.Is(arriving, 0)) return;
    NodeId leaving = graph_.Apply(node.op == UELU_OP_MEAN ? UELU_OP_MEAN : UELU_OP_SUM, arriving);
    if (node.op == UELU_OP_AMAX) {
      const NodeId largest = graph_.Apply(UELU_OP_EQUAL, ids_[node.operands[0]], ids_[reduction]);
      const NodeId share =
          graph_.Apply(UELU_OP_DIVIDE, leaving, graph_.Apply(UELU_OP_SUM, largest));
      leaving = graph_.Apply(UELU_OP_WHERE, largest, share, graph_.Constant(0));
    }
    sources_.emplace_back(node.operands[0], leaving);
  }

  const Formula& formula_;
  Graph graph_;
  std::vector<NodeId> ids_;  // where each of the formula's nodes is in `graph_`
  // Used only if the formula has reductions: its output and each reduction's operand, each with the
  // gradient that flows into it.
  std::vector<std::pair<std::size_t, NodeId>> sources_;
};

}  // namespace

std::vector<std::uint32_t> Derivatives::Slopes() const {
  std::vector<std::uint32_t> slopes = {by_input};
  if (by_second_input) slopes.push_back(*by_second_input);
  for (const std::optional<std::uint32_t>& slope : by_parameter) {
    if (slope) slopes.push_back(*slope);
  }
  return slopes;
}

Derivatives Differentiate(const Formula& formula) {
  Differentiator differentiator(formula);
  std::vector<NodeId> roots{differentiator.Value(), differentiator.By(UELU_OP_INPUT, UELU_INPUT_Z)};
  if (IsGated(formula)) roots.push_back(differentiator.By(UELU_OP_INPUT, UELU_INPUT_U));
  for (std::uint32_t i = 0; i < formula.parameters.size(); ++i) {
    if (formula.parameters[i].kind == UELU_PARAMETER_TRAINABLE)
      roots.push_back(differentiator.By(UELU_OP_PARAMETER, i));
  }

  Derivatives derivatives{differentiator.graph().Extract(roots), roots[0], roots[1]};
  derivatives.reads_upstream = Reduces(formula);
  auto next = roots.begin() + 2;
  if (IsGated(formula)) derivatives.by_second_input = *next++;
  for (const Parameter& parameter : formula.parameters) {
    derivatives.by_parameter.emplace_back();
    if (parameter.kind == UELU_PARAMETER_TRAINABLE) derivatives.by_parameter.back() = *next++;
  }
  return derivatives;
}

}  // namespace uelu::formula
