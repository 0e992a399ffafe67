// Shortening a formula.
#ifndef UELU_SDK_FORMULA_GRAPH_SIMPLIFY_HPP_
#define UELU_SDK_FORMULA_GRAPH_SIMPLIFY_HPP_

#include <uelu/formula.hpp>

namespace uelu::formula {

// A formula with the same values and gradients, except that a constant factor on the output may be
// dropped. Its text has no more operations than the original's. It may be finite where `formula` is
// not, as log(z) - log(z) becomes 0, and at a kink it may have the other side's gradient.
// Simplifying it again changes nothing.
//
// Fixed parameters become constants, and unused parameters and the regions go. Terms and factors
// are put in one order, so 1 + sin(z) * z and z * sin(z) + 1 get the same Hash. `formula` must have
// passed Check, and the result passes it.
Formula Simplify(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_GRAPH_SIMPLIFY_HPP_
