// A graph under construction, in which each operation takes its shortest known form. A product's
// constant factor is kept outermost, and a sum is kept as a sorted chain of unlike terms.
#ifndef UELU_SDK_FORMULA_GRAPH_REWRITER_HPP_
#define UELU_SDK_FORMULA_GRAPH_REWRITER_HPP_

#include <compare>
#include <cstdint>
#include <utility>
#include <vector>

#include "sdk/formula/graph/graph.hpp"
#include "sdk/formula/graph/range.hpp"

namespace uelu::formula {

class Rewriter {
 public:
  Rewriter() : one_(Number(1)) {}

  NodeId Number(double value) { return Keep({UELU_OP_CONSTANT, {}, value + 0.0}); }

  // Adds the node without simplifying it.
  NodeId Keep(const UeluNode& node);

  // Adds the operation in its shortest known form. The operands must already be simplified.
  NodeId Apply(std::uint32_t op, NodeId a, NodeId b = 0, NodeId c = 0);

  // The node without its constant factor. If all the terms of a sum, except any constant term, have
  // factors of the same magnitude, that common factor is removed too.
  NodeId Unscaled(NodeId id);

  const Graph& graph() const { return graph_; }

 private:
  struct Scaled {
    double factor;
    NodeId rest;  // `one_` for a number
  };

  // The order of terms and factors, which does not depend on how the nodes are numbered.
  struct Rank {
    std::uint32_t input = 0;  // 0 if it reads none, 1 if it reads z alone, and 2 if it reads u
    double length = 1;
    std::uint32_t op = 0;
    std::uint32_t parameter = 0;  // the last that it reads, counted from 1
    std::uint64_t digest = 0;

    auto operator<=>(const Rank&) const = default;
  };

  NodeId Keep(std::uint32_t op, NodeId a, NodeId b = 0, NodeId c = 0);
  bool IsNumber(NodeId id) const { return graph_[id].op == UELU_OP_CONSTANT; }
  double NumberAt(NodeId id) const { return graph_[id].constant; }
  bool IsAtMost(NodeId a, NodeId b) const { return a == b || ranges_[a].high <= ranges_[b].low; }

  Scaled Split(NodeId id) const;
  NodeId Times(double factor, NodeId id);
  std::vector<Scaled> TermsOf(NodeId id, double sign) const;
  NodeId Sum(NodeId a, double sign, NodeId b);

  // The terms' sum. Those that are added come before those that are subtracted.
  NodeId Chain(std::vector<Scaled> terms);

  // A node as a power of another, with a whole exponent above 0.
  std::pair<NodeId, double> AsPower(NodeId id) const;

  NodeId Product(NodeId a, NodeId b);
  NodeId Quotient(NodeId a, NodeId b);
  NodeId Power(NodeId base, NodeId exponent);
  NodeId Extreme(std::uint32_t op, NodeId a, NodeId b);
  NodeId Clamp(NodeId a, NodeId low, NodeId high);
  NodeId Where(NodeId condition, NodeId then, NodeId otherwise);
  NodeId Compare(std::uint32_t op, NodeId a, NodeId b);
  NodeId Abs(NodeId a);

  // A function of one operand.
  NodeId Call(std::uint32_t op, NodeId a);

  Graph graph_;
  std::vector<Rank> ranks_;
  std::vector<Interval> ranges_;
  // Whether each node contains a stop_gradient. Such a node can equal the other operand of a min,
  // max or clamp at every input, and still have a gradient. So which operand gets the gradient on a
  // tie matters, and those operations must not be reordered.
  std::vector<bool> stops_;
  NodeId one_;
};

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_GRAPH_REWRITER_HPP_
