// A formula's graph, rewritten so that PyTorch's autograd gives it uelu's gradients.
#ifndef UELU_SDK_FORMULA_EMIT_PYTORCH_GRAPH_HPP_
#define UELU_SDK_FORMULA_EMIT_PYTORCH_GRAPH_HPP_

#include <uelu/formula.hpp>

namespace uelu::formula {

// The result has the same values. In forward and in reverse mode, autograd finds the derivatives of
// Differentiate wherever those are finite. The result has no min or clamp, and its only max is
// max(x, 0). Every input and trainable parameter gets a gradient, even if that is always zero.
Formula ForAutograd(const Formula& formula);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_EMIT_PYTORCH_GRAPH_HPP_
