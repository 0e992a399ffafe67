// Applying a dropout mask.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_DROPOUT_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_DROPOUT_HPP_

#include <cstdint>

#include "sdk/base/bf16.hpp"
#include "sdk/train/layers/dropout_mask.hpp"

namespace uelu::kernels {

using train::DropoutMask;

// y = x with the mask applied. The backward pass is the same call on the gradient.
void Dropout(const DropoutMask& mask, const float* x, float* y, std::int64_t count);
void Dropout(const DropoutMask& mask, const Bf16* x, Bf16* y, std::int64_t count);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_DROPOUT_HPP_
