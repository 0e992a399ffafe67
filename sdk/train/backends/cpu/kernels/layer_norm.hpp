// LayerNorm over each row. With a null bias it is RMSNorm, which takes the mean to be 0.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LAYER_NORM_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LAYER_NORM_HPP_

#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

// `statistics` gets two floats for each row, which the backward pass needs.
void LayerNormForward(Matrix x, const float* weight, const float* bias, float epsilon, Matrix y,
                      float* statistics);

// Writes dx, and adds to the two gradients.
void LayerNormBackward(Matrix x, const float* weight, const float* statistics, Matrix dy, Matrix dx,
                       float* weight_gradient, float* bias_gradient);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LAYER_NORM_HPP_
