// Dropout masks on the device, which are identical to the CPU's.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_KERNELS_MASK_CUH_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_KERNELS_MASK_CUH_

#include "sdk/train/backends/cuda/arguments.hpp"

namespace uelu::cuda {

// Gives the factor of each element: 0 if it is dropped. DropoutMask defines the hash.
__device__ inline auto factors_of(const Mask& mask) {
  const unsigned counter = mask.counter_and_key[0], key = mask.counter_and_key[1];
  return [=](Int64 index) {
    unsigned hash = (counter + (unsigned)index) * mask.spread;
    hash = (hash ^ hash >> 16 ^ key) * mask.first_mix;
    hash = (hash ^ hash >> 15) * mask.second_mix;
    return (int)hash < mask.threshold ? 0.0f : mask.scale;
  };
}

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_KERNELS_MASK_CUH_
