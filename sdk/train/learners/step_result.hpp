// What one step of training measured.
#ifndef UELU_SDK_TRAIN_LEARNERS_STEP_RESULT_HPP_
#define UELU_SDK_TRAIN_LEARNERS_STEP_RESULT_HPP_

#include <cstdint>

#include "sdk/train/learners/score.hpp"
#include "sdk/train/optim/adamw.hpp"

namespace uelu::train {

struct StepResult {
  std::int64_t step;  // counted from 1
  Score score;        // from before the update
  GradientNorm gradient{};
  double seconds = 0;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LEARNERS_STEP_RESULT_HPP_
