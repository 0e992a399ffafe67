// The innermost loop of a matrix product. Highway includes this once for each instruction set.
#if defined(UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_TILE_INL_HPP_) == defined(HWY_TARGET_TOGGLE)
#ifdef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_TILE_INL_HPP_
#undef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_TILE_INL_HPP_
#else
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_TILE_INL_HPP_
#endif

#include <hwy/cache_control.h>

#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"
#include "sdk/train/backends/cpu/kernels/matmul.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {

// A tile of c stays in registers: 24 of AVX-512's 32, or 12 of AVX2's 16.
inline constexpr std::int64_t kTileRows = 6;
inline constexpr std::int64_t kTileVectors = kLanes == 16 ? 4 : 2;

// c = a b + start, where start is the sums so far, a row of biases (stride 0), or null.
struct Product {
  const float* a;
  std::int64_t a_row_stride;
  std::int64_t a_step_stride;
  std::int64_t steps;
  const float* start;
  std::int64_t start_stride;
  AnyMatrix c;

  Product Within(std::int64_t row, std::int64_t rows, std::int64_t column,
                 std::int64_t columns) const {
    Product part = *this;
    part.a += row * a_row_stride;
    if (start != nullptr) part.start += row * start_stride + column;
    part.c = c.Rows(row, rows).Columns(column, columns);
    return part;
  }
};

template <Precision Factors>
HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) {
  if constexpr (Factors == Precision::kFloat32) return hn::MulAdd(a, b, sum);
  const auto left = hn::BitCast(kBf16s, a);
  const auto right = hn::BitCast(kBf16s, b);
#if HWY_TARGET == HWY_AVX3_ZEN4
  Vector unused = Splat(0);
  return hn::ReorderWidenMulAccumulate(kFloats, left, right, sum, unused);
#else
  sum = hn::MulAdd(hn::PromoteOddTo(kFloats, left), hn::PromoteOddTo(kFloats, right), sum);
  return hn::MulAdd(hn::PromoteEvenTo(kFloats, left), hn::PromoteEvenTo(kFloats, right), sum);
#endif
}

template <Precision Factors, int Rows, int Vectors>
HWY_NOINLINE void MultiplyTile(const Product& tile, const float* HWY_RESTRICT b,
                               std::int64_t b_stride, PrefetchLines ahead) {
  Vector sums[Rows][Vectors];
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) {
      sums[i][j] = Splat(0);
      hwy::Prefetch(tile.c.Row(i) + j * kLanes * tile.c.value_bytes());
    }
  }

  const float* a = tile.a;
  const auto* line = static_cast<const std::byte*>(ahead.first);
  const std::int64_t row_stride = tile.a_row_stride;
  const std::int64_t step_stride = tile.a_step_stride;
#pragma GCC unroll 2
  for (std::int64_t k = tile.steps; k > 0; --k, a += step_stride, b += b_stride) {
    for (int i = 0; i < ValuesPerStep(Factors); ++i, line += ahead.stride_bytes) {
      __builtin_prefetch(line, 0, 2);
    }
    Vector right[Vectors];
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) right[j] = FullVector::Load(b + j * kLanes);
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
      float step;  // in bf16 this is a pair, which was not stored as a float
      hwy::CopyBytes<sizeof step>(a + i * row_stride, &step);
      const Vector left = Splat(step);
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) sums[i][j] = MulAdd<Factors>(left, right[j], sums[i][j]);
    }
  }

  const float* start = tile.start;
  const std::int64_t start_stride = tile.start_stride;
  const auto last = static_cast<std::size_t>(tile.c.columns - (Vectors - 1) * kLanes);
  const auto store = [&](auto c) HWY_ATTR __attribute__((always_inline)) {
    const auto finish = [&](int i, int j, auto piece) HWY_ATTR __attribute__((always_inline)) {
      Vector sum = sums[i][j];
      if (start != nullptr) sum = hn::Add(sum, piece.Load(start + i * start_stride + j * kLanes));
      piece.Store(sum, c.Row(i) + j * kLanes);
    };
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) {
        if (j + 1 < Vectors || last == kLanes) {
          finish(i, j, FullVector{});
        } else {
          finish(i, j, PartialVector{last});
        }
      }
    }
  };
  if constexpr (Factors == Precision::kBf16) {
    WithItsType(tile.c, store);
  } else {
    store(tile.c.As<float>());
  }
}

// Calls the MultiplyTile of the tile's size.
template <Precision Factors, int Rows = kTileRows, int Vectors = kTileVectors>
HWY_INLINE void MultiplyAnyTile(const Product& tile, const float* b, std::int64_t b_stride,
                                PrefetchLines ahead) {
  if constexpr (Rows > 1 && Vectors == kTileVectors) {
    if (tile.c.rows < Rows)
      return MultiplyAnyTile<Factors, Rows - 1, Vectors>(tile, b, b_stride, ahead);
  }
  if constexpr (Vectors > 1) {
    if (tile.c.columns <= (Vectors - 1) * kLanes) {
      return MultiplyAnyTile<Factors, Rows, Vectors - 1>(tile, b, b_stride, ahead);
    }
  }
  MultiplyTile<Factors, Rows, Vectors>(tile, b, b_stride, ahead);
}

}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_TILE_INL_HPP_
