// The two passes of an update over flat arrays: gathering the gradients, then AdamW.
#ifndef UELU_SDK_TRAIN_KERNELS_ADAMW_HPP_
#define UELU_SDK_TRAIN_KERNELS_ADAMW_HPP_

#include <cstdint>
#include <span>

namespace uelu::kernels {

// Adds the other arrays into the first and zeroes them. Returns the result's sum of squares.
double GatherGradients(std::span<float* const> gradients, std::int64_t count);

//   g = gradient * clip;  m += (1 - beta1)(g - m);  v += (1 - beta2)(g^2 - v)
//   weight = weight * keep - step_size * m / (sqrt(v) * correction + epsilon)
struct AdamWStep {
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;
  static constexpr double kEpsilon = 1e-8;

  double clip = 1;
  double keep = 1;
  double step_size = 0;
  double correction = 1;
};

// Also zeroes the gradient.
void AdamW(const AdamWStep& step, float* weight, float* gradient, float* m, float* v,
           std::int64_t count);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_KERNELS_ADAMW_HPP_
