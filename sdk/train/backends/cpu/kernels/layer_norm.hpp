// LayerNorm over each row. With a null bias it is RMSNorm, which takes the mean to be 0.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LAYER_NORM_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LAYER_NORM_HPP_

#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

// If `added` has data, the forward pass sets `sum` to x + added, and normalises that in place of x.
struct Addition {
  AnyMatrix added;
  Matrix sum;
};

// `statistics` gets two floats for each row, which the backward pass needs. y may be `added`.
void LayerNormForward(Matrix x, const float* weight, const float* bias, float epsilon, AnyMatrix y,
                      float* statistics, const Addition& addition = {});

// The backward pass of an Addition. The gradient of the sum, if it has data, is added to dx. The
// total is then copied to `by_added`, if that has data.
struct AdditionGradients {
  Matrix by_sum;
  AnyMatrix by_added{};
};

// Writes dx, and adds to `weight_gradient` and `bias_gradient`. The latter is null for RMSNorm.
void LayerNormBackward(Matrix x, const float* weight, const float* statistics, AnyMatrix dy,
                       Matrix dx, float* weight_gradient, float* bias_gradient,
                       const AdditionGradients& addition = {});

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LAYER_NORM_HPP_
