// The cross-entropy of rows of logits, and its gradient, in place.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_CROSS_ENTROPY_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_CROSS_ENTROPY_HPP_

#include <cstdint>

#include "sdk/train/backends/cpu/kernels/matrix.hpp"
#include "sdk/train/learners/score.hpp"

namespace uelu::kernels {

// A row with this target adds no loss and has no gradient. Any other must be one of the classes.
inline constexpr std::int64_t kIgnoredTarget = -1;

using train::Score;

// Replaces the logits by `gradient_scale` times the summed loss's gradient. If that scale is 0 they
// are left with meaningless values. Of equal logits, the first is the prediction.
Score CrossEntropy(AnyMatrix logits, const std::int64_t* targets, double smoothing,
                   double gradient_scale);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_CROSS_ENTROPY_HPP_
