// The arithmetic of one update by AdamW, with clipping, which each back end carries out.
#ifndef UELU_SDK_TRAIN_OPTIM_ADAMW_HPP_
#define UELU_SDK_TRAIN_OPTIM_ADAMW_HPP_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "sdk/train/learners/score.hpp"

namespace uelu::train {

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

struct Update {
  double learning_rate = 0;
  double weight_decay = 0;
  double max_norm = 0;    // of all the gradients together; 0 for no clipping
  std::int64_t step = 1;  // counted from 1

  AdamWStep ForNorm(double norm) const {
    return {.clip = max_norm > 0 ? std::min(max_norm / (norm + 1e-6), 1.0) : 1.0,
            .keep = 1 - learning_rate * weight_decay,
            .step_size = learning_rate / (1 - std::pow(AdamWStep::kBeta1, step)),
            .correction = 1 / std::sqrt(1 - std::pow(AdamWStep::kBeta2, step))};
  }

  GradientNorm Measure(double norm) const { return {norm, ForNorm(norm).clip < 1}; }
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_OPTIM_ADAMW_HPP_
