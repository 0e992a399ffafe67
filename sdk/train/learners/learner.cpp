#include "sdk/train/learners/learner.hpp"

#include <chrono>
#include <cmath>

namespace uelu::train {

std::vector<StepResult> Learner::Train(const Batch& batch, double learning_rate) {
  const auto began = std::chrono::steady_clock::now();
  StepResult result{steps() + 1, Differentiate(batch)};
  if (std::isfinite(result.score.loss)) result.gradient = Step(learning_rate);
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return {result};
}

}  // namespace uelu::train
