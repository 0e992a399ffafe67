// The formula's kernel as an operation of autograd.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_ACTIVATION_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_ACTIVATION_HPP_

#include "sdk/formula/emit/kernel.hpp"
#include "sdk/train/layers/activation.hpp"

namespace uelu::train {

// The backward pass adds directly to the gradients of the formula's weights, outside autograd.
Tensor ApplyKernel(const formula::Kernel& kernel, int threads, const Pass& pass,
                   const ActivationLayer& layer, const Tensor& z, const Tensor& u);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_ACTIVATION_HPP_
