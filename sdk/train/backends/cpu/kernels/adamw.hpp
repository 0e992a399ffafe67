// The two passes of an update over flat arrays: summing the replicas' gradients, and then AdamW.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ADAMW_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ADAMW_HPP_

#include <cstdint>
#include <span>

namespace uelu::kernels {

// Adds the other arrays into the first and zeroes them. Returns the result's sum of squares.
double GatherGradients(std::span<float* const> gradients, std::int64_t count);

// optim/adamw.hpp gives the formula. The gradient is first multiplied by `clip`.
struct AdamWStep {
  double beta1, beta2, epsilon, clip, step_size, correction;
  double keep = 1;
};

// Also zeroes the gradient.
void AdamW(const AdamWStep& step, float* weight, float* gradient, float* m, float* v,
           std::int64_t count);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ADAMW_HPP_
