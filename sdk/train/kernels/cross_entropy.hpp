// The cross-entropy of rows of logits, and its gradient, in place.
#ifndef UELU_SDK_TRAIN_KERNELS_CROSS_ENTROPY_HPP_
#define UELU_SDK_TRAIN_KERNELS_CROSS_ENTROPY_HPP_

#include <cstdint>

#include "sdk/train/kernels/matrix.hpp"

namespace uelu::kernels {

// Sums over predictions.
struct Score {
  double loss = 0;
  std::int64_t correct = 0;
  std::int64_t count = 0;

  Score& operator+=(const Score& other) {
    loss += other.loss;
    correct += other.correct;
    count += other.count;
    return *this;
  }
  double MeanLoss() const { return loss / static_cast<double>(count); }
  double Accuracy() const { return static_cast<double>(correct) / static_cast<double>(count); }
};

// Replaces the logits by `gradient_scale` times the summed loss's gradient, or spoils them if that
// scale is 0. Of equal logits, the first is the prediction.
Score CrossEntropy(Matrix logits, const std::int64_t* targets, double smoothing,
                   double gradient_scale);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_KERNELS_CROSS_ENTROPY_HPP_
