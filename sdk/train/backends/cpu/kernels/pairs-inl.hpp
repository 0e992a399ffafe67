// Rounding to pairs of bf16, as arrange.hpp describes, for loops that cannot afford a call.
// Highway includes this once for each instruction set.
#if defined(UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_PAIRS_INL_HPP_) == defined(HWY_TARGET_TOGGLE)
#ifdef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_PAIRS_INL_HPP_
#undef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_PAIRS_INL_HPP_
#else
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_PAIRS_INL_HPP_
#endif

#include <type_traits>

#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"
#include "sdk/train/backends/cpu/kernels/matrix.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {

HWY_INLINE Vector RoundedPairs(Vector first, Vector second) {
  return hn::BitCast(kFloats, hn::OrderedDemote2To(kBf16s, first, second));
}

HWY_INLINE void PairColumns(Matrix from, Matrix to) {
  const std::int64_t whole = from.columns / (2 * kLanes) * (2 * kLanes);
  const auto left = static_cast<std::size_t>(from.columns - whole);
  for (std::int64_t row = 0; row < from.rows; ++row) {
    const float* source = from.Row(row);
    float* target = to.Row(row);
    for (std::int64_t i = 0; i < whole; i += 2 * kLanes) {
      FullVector::Store(
          RoundedPairs(FullVector::Load(source + i), FullVector::Load(source + i + kLanes)),
          target + i / 2);
    }
    if (left == 0) continue;
    const Vector second =
        left > kLanes ? PartialVector{left - kLanes}.Load(source + whole + kLanes) : Splat(0);
    PartialVector{(left + 1) / 2}.Store(
        RoundedPairs(PartialVector{left}.Load(source + whole), second), target + whole / 2);
  }
}

HWY_INLINE void PairRows(Matrix from, Matrix to) {
  const auto pair = [&](std::int64_t row, auto has_lower) HWY_ATTR {
    const float* source = from.Row(row);
    float* target = to.Row(row / 2);
    ForEachPiece(from.columns, [&](std::int64_t i, auto piece) HWY_ATTR {
      const Vector upper = piece.Load(source + i);
      const Vector lower = has_lower ? piece.Load(source + from.stride + i) : Splat(0);
      piece.Store(RoundedPairs(hn::InterleaveWholeLower(kFloats, upper, lower),
                               hn::InterleaveWholeUpper(kFloats, upper, lower)),
                  target + i);
    });
  };
  for (std::int64_t row = 0; row + 1 < from.rows; row += 2) pair(row, std::true_type{});
  if (from.rows % 2 != 0) pair(from.rows - 1, std::false_type{});
}

}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_PAIRS_INL_HPP_
