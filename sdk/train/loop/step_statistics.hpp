// What the loop keeps of each step's time and gradient norm.
#ifndef UELU_SDK_TRAIN_LOOP_STEP_STATISTICS_HPP_
#define UELU_SDK_TRAIN_LOOP_STEP_STATISTICS_HPP_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <uelu/host.hpp>

#include "sdk/train/learners/score.hpp"

namespace uelu::train {

// An estimate of a run's time per step that other work on the machine hardly affects. It is a
// histogram, so that it fits in a checkpoint however long the run is.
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

// The gradient norms of the steps between two evaluations.
struct NormTally {
  std::int64_t steps = 0;
  std::int64_t clipped = 0;
  double sum = 0;
  double largest = 0;

  void Add(GradientNorm gradient) {
    ++steps;
    clipped += gradient.clipped ? 1 : 0;
    sum += gradient.norm;
    largest = std::max(largest, gradient.norm);
  }

  // The row of UELU_TABLE_GRADIENTS, without its step.
  Row ToRow() const {
    const auto count = static_cast<double>(steps);
    return {{"gradient_norm", sum / count},
            {"gradient_norm_max", largest},
            {"clipped_fraction", static_cast<double>(clipped) / count}};
  }
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LOOP_STEP_STATISTICS_HPP_
