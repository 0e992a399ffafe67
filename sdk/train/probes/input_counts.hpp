// How many of an activation's inputs fall in each bin and region.
#ifndef UELU_SDK_TRAIN_PROBES_INPUT_COUNTS_HPP_
#define UELU_SDK_TRAIN_PROBES_INPUT_COUNTS_HPP_

#include <array>
#include <cstdint>
#include <vector>

namespace uelu::train {

// For each channel, the inputs at which the transition region begins and ends.
struct RegionEdges {
  std::vector<float> closed_below;
  std::vector<float> open_above;
};

struct InputCounts {
  // Equal bins over [-kReach, kReach), and one on each side for the rest. A NaN is in the first.
  static constexpr int kReach = 5;
  static constexpr int kBinsPerUnit = 8;
  static constexpr int kBins = 2 * kReach * kBinsPerUnit + 2;

  std::int64_t all = 0;
  std::int64_t closed = 0;
  std::int64_t open = 0;
  std::array<std::int64_t, kBins> bins{};

  void operator+=(const InputCounts& other) {
    all += other.all;
    closed += other.closed;
    open += other.open;
    for (int bin = 0; bin < kBins; ++bin) bins[bin] += other.bins[bin];
  }
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_PROBES_INPUT_COUNTS_HPP_
