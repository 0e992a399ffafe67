// What a pass and a training step measure.
#ifndef UELU_SDK_TRAIN_LEARNERS_SCORE_HPP_
#define UELU_SDK_TRAIN_LEARNERS_SCORE_HPP_

#include <cstdint>

namespace uelu::train {

// How well a model predicted some targets. Each field is a sum over the predictions.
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

// The norm of all the gradients together, before clipping.
struct GradientNorm {
  double norm = 0;
  bool clipped = false;
};

struct StepResult {
  std::int64_t step;  // counted from 1
  Score score;        // from before the update
  GradientNorm gradient{};
  double seconds = 0;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LEARNERS_SCORE_HPP_
