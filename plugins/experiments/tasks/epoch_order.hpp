// The order in which a task goes through its samples, which is new in each epoch.
#ifndef UELU_PLUGINS_EXPERIMENTS_TASKS_EPOCH_ORDER_HPP_
#define UELU_PLUGINS_EXPERIMENTS_TASKS_EPOCH_ORDER_HPP_

#include <bit>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "sdk/train/layers/random.hpp"

namespace uelu::experiments {

// Each epoch has its own shuffle, and the latest is cached. Any thread may ask.
class EpochOrder {
 public:
  explicit EpochOrder(train::Random random) : random_(random) {}

  // Elements `first` to `first + count - 1` of the epoch's permutation of 0 to `samples - 1`.
  // Epochs count from 1.
  std::vector<std::int64_t> Part(std::int64_t samples, std::int64_t epoch, std::int64_t first,
                                 std::int64_t count) const {
    if (samples > kMostListed) {
      std::vector<std::int64_t> part(count);
      for (std::int64_t i = 0; i < count; ++i)
        part[i] = Permuted(first + i, samples, random_[epoch]);
      return part;
    }
    const std::scoped_lock lock(mutex_);
    if (epoch_ != epoch || std::ssize(order_) != samples) {
      epoch_ = epoch;
      order_ = random_[epoch].Permutation(samples);
    }
    return {order_.begin() + first, order_.begin() + first + count};
  }

 private:
  // Beyond this, a list of the order would take too much memory.
  static constexpr std::int64_t kMostListed = 1 << 24;

  // One element of a random permutation. A Feistel network permutes the numbers of so many bits,
  // and is applied again until it gives one that is below `samples`.
  static std::int64_t Permuted(std::int64_t place, std::int64_t samples, train::Random random) {
    constexpr int kRounds = 6;
    const auto half_bits =
        static_cast<int>(std::bit_width(static_cast<std::uint64_t>(samples - 1)) + 1) / 2;
    const std::int64_t half = std::int64_t{1} << half_bits;
    do {
      std::int64_t left = place / half, right = place % half;
      for (int round = 0; round < kRounds; ++round)
        left = std::exchange(right, left ^ random[round][right].Below(half));
      place = left * half + right;
    } while (place >= samples);
    return place;
  }

  train::Random random_;
  mutable std::mutex mutex_;
  mutable std::int64_t epoch_ = 0;
  mutable std::vector<std::int64_t> order_;
};

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_TASKS_EPOCH_ORDER_HPP_
