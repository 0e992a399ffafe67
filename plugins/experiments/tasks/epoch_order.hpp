// The order in which a task goes through its samples, which is new in each epoch.
#ifndef UELU_PLUGINS_EXPERIMENTS_TASKS_EPOCH_ORDER_HPP_
#define UELU_PLUGINS_EXPERIMENTS_TASKS_EPOCH_ORDER_HPP_

#include <cstdint>
#include <mutex>
#include <vector>

#include "sdk/train/layers/random.hpp"

namespace uelu::experiments {

// Each epoch has its own shuffle, and the latest is cached. Any thread may ask.
class EpochOrder {
 public:
  explicit EpochOrder(train::Random random) : random_(random) {}

  // The samples, of `samples` in all, at `count` places from `first`. Epochs count from 1.
  std::vector<std::int64_t> Part(std::int64_t samples, std::int64_t epoch, std::int64_t first,
                                 std::int64_t count) const {
    const std::scoped_lock lock(mutex_);
    if (epoch_ != epoch || std::ssize(order_) != samples) {
      epoch_ = epoch;
      order_ = random_[epoch].Permutation(samples);
    }
    return {order_.begin() + first, order_.begin() + first + count};
  }

 private:
  train::Random random_;
  mutable std::mutex mutex_;
  mutable std::int64_t epoch_ = 0;
  mutable std::vector<std::int64_t> order_;
};

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_TASKS_EPOCH_ORDER_HPP_
