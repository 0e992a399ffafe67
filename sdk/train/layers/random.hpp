// Random numbers that are a function of a seed and a name, so there is no generator state to save.
#ifndef UELU_SDK_TRAIN_LAYERS_RANDOM_HPP_
#define UELU_SDK_TRAIN_LAYERS_RANDOM_HPP_

#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace uelu::train {

// Random(seed)["batches"][step].Below(n) is the same number whenever and wherever it is asked for.
// Resumed runs depend on these values, so they never change.
class Random {
 public:
  explicit Random(std::int64_t seed) : bits_(Mix(static_cast<std::uint64_t>(seed))) {}

  // An independent stream for each index or name.
  Random operator[](std::int64_t index) const {
    Random child = *this;
    child.bits_ = Mix(bits_ ^ Mix(static_cast<std::uint64_t>(index)) * 3);
    return child;
  }
  Random operator[](std::string_view name) const {
    Random child = *this;
    for (const char letter : name) child = child[-1 - static_cast<unsigned char>(letter)];
    return child;
  }

  std::uint64_t bits() const { return bits_; }

  // In [0, count). The bias, count / 2^64, is far below anything measurable.
  std::int64_t Below(std::int64_t count) const {
    return static_cast<std::int64_t>(bits_ % static_cast<std::uint64_t>(count));
  }

  // The numbers of [0, count), in the order of a Fisher-Yates shuffle.
  std::vector<std::int64_t> Permutation(std::int64_t count) const {
    std::vector<std::int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (std::int64_t i = 0; i < count; ++i)
      std::swap(order[i], order[i + (*this)[i].Below(count - i)]);
    return order;
  }

  // In (0, 1).
  double Uniform() const { return (static_cast<double>(bits_ >> 12) + 0.5) * 0x1p-52; }

  // Box and Muller's transform.
  double Normal() const {
    return std::sqrt(-2 * std::log(Uniform())) *
           std::cos(2 * std::numbers::pi * (*this)[0].Uniform());
  }

 private:
  // One step of SplitMix64.
  static std::uint64_t Mix(std::uint64_t x) {
    x += 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
  }

  std::uint64_t bits_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_RANDOM_HPP_
