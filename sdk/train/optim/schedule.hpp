// How the learning rate changes over a run.
#ifndef UELU_SDK_TRAIN_OPTIM_SCHEDULE_HPP_
#define UELU_SDK_TRAIN_OPTIM_SCHEDULE_HPP_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace uelu::train {

// Rises linearly from 0 to `peak` at step `warmup`, and falls on a half cosine to `last` at
// `steps`.
struct CosineSchedule {
  double peak;
  double last = 0;
  std::int64_t warmup = 0;
  std::int64_t steps;

  double RateAt(std::int64_t step) const {
    if (step < warmup) return peak * (static_cast<double>(step) / static_cast<double>(warmup));
    const double progress = static_cast<double>(step - warmup) /
                            static_cast<double>(std::max<std::int64_t>(1, steps - warmup));
    return last + (peak - last) * (1 + std::cos(std::numbers::pi * progress)) / 2;
  }
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_OPTIM_SCHEDULE_HPP_
