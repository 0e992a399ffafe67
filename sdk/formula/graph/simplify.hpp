// Shortening a formula.
#ifndef UELU_SDK_FORMULA_GRAPH_SIMPLIFY_HPP_
#define UELU_SDK_FORMULA_GRAPH_SIMPLIFY_HPP_

#include <uelu/formula.hpp>

namespace uelu::formula {

// A formula that has the same values and gradients but for a constant factor on its output, and no
// more operations. Its fixed parameters become constants, unused ones go, and it has no regions.
Formula Simplify(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_GRAPH_SIMPLIFY_HPP_
