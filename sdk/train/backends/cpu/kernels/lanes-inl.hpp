// Vector building blocks for the kernels. Highway includes this once for each instruction set.
#if defined(UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LANES_INL_HPP_) == defined(HWY_TARGET_TOGGLE)
#ifdef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LANES_INL_HPP_
#undef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LANES_INL_HPP_
#else
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LANES_INL_HPP_
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <limits>

#include "sdk/train/backends/cpu/kernels/dropout.hpp"
#include "sdk/train/backends/cpu/kernels/matrix.hpp"
#include "sdk/train/backends/cpu/kernels/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats kFloats;
inline constexpr hn::Repartition<hwy::bfloat16_t, Floats> kBf16s;  // a whole vector of them
inline constexpr hn::Rebind<hwy::bfloat16_t, Floats> kHalves;      // one for each lane
inline constexpr std::int64_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Vector Splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE float Sum(Vector v) { return hn::ReduceSum(kFloats, v); }

// Calls `visit` with the matrix as a MatrixOf<float> or a MatrixOf<Bf16>, whichever it holds.
template <typename Visit>
HWY_INLINE void WithItsType(const AnyMatrix& matrix, const Visit& visit) {
  matrix.is_bf16() ? visit(matrix.As<Bf16>()) : visit(matrix.As<float>());
}

HWY_INLINE const hwy::bfloat16_t* Halves(const Bf16* values) {
  return reinterpret_cast<const hwy::bfloat16_t*>(values);
}
HWY_INLINE hwy::bfloat16_t* Halves(Bf16* values) {
  return reinterpret_cast<hwy::bfloat16_t*>(values);
}

// A loop takes an array in pieces: full vectors, and then a partial one with the values left over.
// Loads widen bf16, and stores round to it. Only(v, other) is v in the lanes that the piece uses,
// and `other` in the rest.
struct FullVector {
  static HWY_INLINE Vector Load(const float* from) { return hn::LoadU(kFloats, from); }
  static HWY_INLINE Vector Load(const Bf16* from) {
    return hn::PromoteTo(kFloats, hn::LoadU(kHalves, Halves(from)));
  }
  static HWY_INLINE void Store(Vector v, float* to) { hn::StoreU(v, kFloats, to); }
  static HWY_INLINE void Store(Vector v, Bf16* to) {
    hn::StoreU(hn::DemoteTo(kHalves, v), kHalves, Halves(to));
  }
  static HWY_INLINE Vector Only(Vector v, float /*other*/ = 0) { return v; }
};
struct PartialVector {
  std::size_t count;
  HWY_INLINE Vector Load(const float* from) const { return hn::LoadN(kFloats, from, count); }
  HWY_INLINE Vector Load(const Bf16* from) const {
    return hn::PromoteTo(kFloats, hn::LoadN(kHalves, Halves(from), count));
  }
  HWY_INLINE void Store(Vector v, float* to) const { hn::StoreN(v, kFloats, to, count); }
  HWY_INLINE void Store(Vector v, Bf16* to) const {
    hn::StoreN(hn::DemoteTo(kHalves, v), kHalves, Halves(to), count);
  }
  HWY_INLINE Vector Only(Vector v, float other = 0) const {
    return hn::IfThenElse(hn::FirstN(kFloats, count), v, Splat(other));
  }
};

// Calls visit(offset, piece) over `count` values.
template <typename Visit>
HWY_INLINE void ForEachPiece(std::int64_t count, const Visit& visit) {
  std::int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) visit(i, FullVector{});
  if (i < count) visit(i, PartialVector{static_cast<std::size_t>(count - i)});
}

// Starts loading values into the cache. It helps only if the caller has other work meanwhile.
template <typename T>
HWY_INLINE void Prefetch(const T* values, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += kCacheLineBytes / std::int64_t{sizeof(T)})
    __builtin_prefetch(values + i, 0, 2);
}

HWY_INLINE float Largest(const float* values, std::int64_t count) {
  constexpr float kLowest = -std::numeric_limits<float>::infinity();
  Vector largest = Splat(kLowest);
  ForEachPiece(count, [&](std::int64_t i, auto piece) HWY_ATTR {
    largest = hn::Max(largest, piece.Only(piece.Load(values + i), kLowest));
  });
  return hn::ReduceMax(kFloats, largest);
}

// e^x for x up to about 0, as a softmax needs. Highway's Exp turns NaN into 0, which would hide a
// divergence. With x = n ln 2 + r and |r| <= ln 2 / 2, Taylor's series to r^7 is within 6e-9.
HWY_INLINE Vector ExpOfNegative(Vector x) {
  // Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits.
  const Vector rounder = Splat(12582912.0F + 127);
  const Vector shifted = hn::MulAdd(x, Splat(1.44269504089F), rounder);
  const Vector n = hn::Sub(shifted, rounder);
  Vector r = hn::NegMulAdd(n, Splat(0.693359375F), x);
  r = hn::MulAdd(n, Splat(2.12194440055e-4F), r);
  Vector series = hn::MulAdd(Splat(1.0F / 5040), r, Splat(1.0F / 720));
  series = hn::MulAdd(series, r, Splat(1.0F / 120));
  series = hn::MulAdd(series, r, Splat(1.0F / 24));
  series = hn::MulAdd(series, r, Splat(1.0F / 6));
  series = hn::MulAdd(series, r, Splat(0.5F));
  series = hn::MulAdd(series, r, Splat(1));
  series = hn::MulAdd(series, r, Splat(1));
  const hn::RebindToUnsigned<Floats> words;
  const Vector power = hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(words, shifted)));
  return hn::IfThenZeroElse(hn::Lt(x, Splat(-87)), hn::Mul(series, power));
}

// What dropout multiplies the elements from `index` on by: 0 or the mask's scale.
HWY_INLINE Vector DropoutFactors(const DropoutMask& mask, std::int64_t index) {
  const hn::RebindToUnsigned<Floats> words;
  const hn::RebindToSigned<Floats> integers;
  const auto counter = mask.counter + static_cast<std::uint32_t>(index);
  auto hash = hn::Add(hn::Mul(hn::Iota(words, 0), hn::Set(words, DropoutMask::kSpread)),
                      hn::Set(words, counter * DropoutMask::kSpread));
  hash = hn::Xor3(hash, hn::ShiftRight<16>(hash), hn::Set(words, mask.key));
  hash = hn::Mul(hash, hn::Set(words, DropoutMask::kFirstMix));
  hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<15>(hash)), hn::Set(words, DropoutMask::kSecondMix));
  const auto dropped = hn::Lt(hn::BitCast(integers, hash), hn::Set(integers, mask.threshold));
  return hn::IfThenZeroElse(hn::RebindMask(kFloats, dropped), Splat(mask.scale));
}

}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_LANES_INL_HPP_
