// An estimate of a run's time per step that other work on the machine hardly affects.
#ifndef UELU_SDK_TRAIN_LOOP_STEP_TIMES_HPP_
#define UELU_SDK_TRAIN_LOOP_STEP_TIMES_HPP_

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>

namespace uelu::train {

// A histogram, so that it fits in a checkpoint however long the run is.
struct StepTimes {
  static constexpr double kBinsPerDoubling = 256;

  std::map<int, std::int64_t> counts;

  void Add(double seconds) {
    if (seconds > 0) ++counts[static_cast<int>(std::lround(std::log2(seconds) * kBinsPerDoubling))];
  }

  // The lower quartile, or empty if there are no steps. Other work only ever slows a step, so the
  // fast steps are the most accurate, but the very fastest may be an epoch's short last batch.
  std::optional<double> Typical() const {
    std::int64_t total = 0;
    for (const auto& [bin, count] : counts) total += count;
    std::int64_t faster = 0;
    for (const auto& [bin, count] : counts) {
      faster += count;
      if (4 * faster >= total) return std::exp2(bin / kBinsPerDoubling);
    }
    return std::nullopt;
  }
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LOOP_STEP_TIMES_HPP_
