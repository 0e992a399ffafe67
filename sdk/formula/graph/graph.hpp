// A graph under construction, which holds each distinct expression once.
#ifndef UELU_SDK_FORMULA_GRAPH_GRAPH_HPP_
#define UELU_SDK_FORMULA_GRAPH_GRAPH_HPP_

#include <uelu/abi.h>

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace uelu::formula {

using NodeId = std::uint32_t;

class Graph {
 public:
  NodeId Constant(double value);

  // The node for an operation on earlier nodes. It folds constants, and skips an operation that can
  // never change its operand, even when that is infinite or NaN.
  NodeId Apply(std::uint32_t op, NodeId a, NodeId b = 0, NodeId c = 0);

  // The node exactly as it is given, even a stop_gradient, which Apply skips.
  NodeId Intern(const UeluNode& node);

  // Adds a node of another graph, through Apply. `ids` maps the indices of that graph's earlier
  // nodes to their ids in this one.
  NodeId Import(const UeluNode& node, std::span<const NodeId> ids);

  // By value, since the graph may grow while the caller holds it.
  UeluNode operator[](NodeId id) const { return nodes_[id]; }
  bool Is(NodeId id, double constant) const;
  // Whether the node can differ between rows, because it depends on an input or a reduction.
  bool DependsOnRow(NodeId id) const { return depends_on_row_[id]; }
  // Whether the node can differ within a row, because it depends on an input by a path that has no
  // reduction.
  bool Varies(NodeId id) const { return varies_[id]; }

  // The nodes that `roots` need. The roots are renumbered to match.
  std::vector<UeluNode> Extract(std::span<NodeId> roots) const;

 private:
  std::vector<UeluNode> nodes_;
  std::vector<bool> depends_on_row_;
  std::vector<bool> varies_;
  std::map<std::array<std::uint64_t, 5>, NodeId> ids_;
};

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_GRAPH_GRAPH_HPP_
