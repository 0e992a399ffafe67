// A kernel's passes over a whole array, shared between threads.
#ifndef UELU_SDK_FORMULA_EMIT_THREADED_HPP_
#define UELU_SDK_FORMULA_EMIT_THREADED_HPP_

#include <span>

#include "sdk/formula/emit/kernel.hpp"

namespace uelu::formula {

// As Kernel's calls of the same name. Each thread takes a run of whole rows, and gradients are
// added in the threads' order, so that one thread count always gives one result.
void Forward(const Kernel& kernel, int threads, Tile array, std::span<const Binding> parameters,
             Inputs<const float> inputs, float* y);
void Backward(const Kernel& kernel, int threads, Tile array, std::span<const Binding> parameters,
              Inputs<const float> inputs, const float* dy, Inputs<float> gradients);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_EMIT_THREADED_HPP_
