// Bounds on the values that a node can take, by interval arithmetic.
#ifndef UELU_SDK_FORMULA_GRAPH_RANGE_HPP_
#define UELU_SDK_FORMULA_GRAPH_RANGE_HPP_

#include <uelu/abi.h>

#include <limits>
#include <span>

namespace uelu::formula {

// A closed interval. A value that is positive but can be arbitrarily small, such as exp(z), has the
// least normal double as its `low`.
struct Interval {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool Contains(double x) const { return low <= x && x <= high; }
};

// An interval that contains all the node's values except NaN. `earlier` has the interval of each
// earlier node. An input or a parameter may have any value.
Interval RangeOf(const UeluNode& node, std::span<const Interval> earlier);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_GRAPH_RANGE_HPP_
