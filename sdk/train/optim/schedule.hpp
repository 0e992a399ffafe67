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

// Warm-up, stable, decay: it rises linearly from 0 to `peak` at step `warmup`, stays there, and
// falls linearly to `last` over the final `decay_fraction` of the steps. Where the rise and the
// fall overlap, the lower one counts.
struct WsdSchedule {
  double peak;
  double last = 0;
  std::int64_t warmup = 0;
  std::int64_t steps;
  double decay_fraction;

  double RateAt(std::int64_t step) const {
    const double risen =
        step < warmup ? static_cast<double>(step) / static_cast<double>(warmup) : 1;
    const double left =
        static_cast<double>(steps - step) / (decay_fraction * static_cast<double>(steps));
    return std::min(peak * risen, last + (peak - last) * left);
  }
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_OPTIM_SCHEDULE_HPP_
