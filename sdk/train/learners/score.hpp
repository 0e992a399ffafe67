// How well a model predicted some targets.
#ifndef UELU_SDK_TRAIN_LEARNERS_SCORE_HPP_
#define UELU_SDK_TRAIN_LEARNERS_SCORE_HPP_

#include <cstdint>

namespace uelu::train {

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

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LEARNERS_SCORE_HPP_
