// A dropout mask that is never stored: whether an element is kept is a hash of its index.
#ifndef UELU_SDK_TRAIN_LAYERS_DROPOUT_MASK_HPP_
#define UELU_SDK_TRAIN_LAYERS_DROPOUT_MASK_HPP_

#include <cstdint>
#include <limits>
#include <string_view>

namespace uelu::train {

// Element i is dropped if h, read as signed, is below the threshold, where in 32 bits
//   h = (counter + i) * kSpread
//   h = (h ^ h >> 16 ^ key) * kFirstMix
//   h = (h ^ h >> 15) * kSecondMix
struct DropoutMask {
  static constexpr std::uint32_t kSpread = 0x9E3779B1;
  static constexpr std::uint32_t kFirstMix = 0x7FEB352D;
  static constexpr std::uint32_t kSecondMix = 0x846CA68B;
  static constexpr std::int32_t kKeepAll = std::numeric_limits<std::int32_t>::min();

  static DropoutMask Of(double rate, std::uint64_t random_bits) {
    return {static_cast<std::uint32_t>(random_bits), static_cast<std::uint32_t>(random_bits >> 32),
            static_cast<std::int32_t>(kKeepAll + static_cast<std::int64_t>(rate * 0x1p32)),
            static_cast<float>(1 / (1 - rate))};
  }

  bool drops() const { return threshold != kKeepAll; }

  // The same mask, for the elements from `index` on.
  DropoutMask From(std::int64_t index) const {
    return {counter + static_cast<std::uint32_t>(index), key, threshold, scale, layer};
  }

  std::uint32_t counter = 0;
  std::uint32_t key = 0;
  std::int32_t threshold = kKeepAll;
  float scale = 1;
  std::string_view layer{};  // the name of the layer, from which `counter` and `key` come
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_DROPOUT_MASK_HPP_
