#include "sdk/train/backends/cpu/kernels/matmul.hpp"

#include <hwy/cache_control.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

// A tile of c stays in registers: 24 of AVX-512's 32, or 12 of AVX2's 16.
constexpr std::int64_t kTileRows = 6;
constexpr std::int64_t kTileVectors = kLanes == 16 ? 4 : 2;

// A block of b stays in the L2 cache while a passes by. Its depth orders the sums, and so is fixed
// by these two. Only its width follows the cache.
constexpr std::int64_t kBlockDepth = 384;
constexpr std::int64_t kBandFloats = kLanes == 16 ? 100'000 : 50'000;

// c = a b + start, where start is c itself, a row of biases (stride 0), or null.
struct Product {
  const float* a;
  std::int64_t a_row_stride;
  std::int64_t a_depth_stride;
  std::int64_t depth;
  const float* start;
  std::int64_t start_stride;
  Matrix c;

  Product Within(std::int64_t row, std::int64_t rows, std::int64_t column,
                 std::int64_t columns) const {
    Product part = *this;
    part.a += row * a_row_stride;
    if (start != nullptr) part.start += row * start_stride + column;
    part.c = c.Rows(row, rows).Columns(column, columns);
    return part;
  }
};

// Cache lines that a tile asks for, one at each step of its depth. Asked for all at once, they
// would stall the processor, which keeps only a few requests open.
struct Ahead {
  const float* first = nullptr;
  std::int64_t stride = 0;
};

// Removes the first column of cache lines from `wanted`, and returns it for prefetching.
Ahead TakeLines(Matrix& wanted) {
  const Ahead lines{wanted.data, wanted.stride};
  const std::int64_t taken = std::min(kCacheLine, wanted.columns);
  wanted = wanted.Columns(taken, wanted.columns - taken);
  return lines;
}

template <int Rows, int Vectors>
HWY_NOINLINE void MultiplyTile(const Product& tile, const float* HWY_RESTRICT b,
                               std::int64_t b_stride, Ahead ahead) {
  Vector sums[Rows][Vectors];
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) {
      sums[i][j] = Splat(0);
      hwy::Prefetch(tile.c.Row(i) + j * kLanes);
    }
  }

  const float* a = tile.a;
  const std::int64_t row_stride = tile.a_row_stride;
  const std::int64_t depth_stride = tile.a_depth_stride;
#pragma GCC unroll 2
  for (std::int64_t k = tile.depth; k > 0; --k, a += depth_stride, b += b_stride) {
    __builtin_prefetch(ahead.first, 0, 2);
    ahead.first += ahead.stride;
    Vector right[Vectors];
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) right[j] = Whole::Load(b + j * kLanes);
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
      const Vector left = Splat(a[i * row_stride]);
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) sums[i][j] = hn::MulAdd(left, right[j], sums[i][j]);
    }
  }

  const Matrix c = tile.c;
  const float* start = tile.start;
  const std::int64_t start_stride = tile.start_stride;
  const auto finish = [&](int i, int j, auto piece) HWY_ATTR {
    Vector sum = sums[i][j];
    if (start != nullptr) sum = hn::Add(sum, piece.Load(start + i * start_stride + j * kLanes));
    piece.Store(sum, c.Row(i) + j * kLanes);
  };
  const auto last = static_cast<std::size_t>(c.columns - (Vectors - 1) * kLanes);
#pragma GCC unroll 6
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) {
      if (j + 1 < Vectors || last == kLanes) {
        finish(i, j, Whole{});
      } else {
        finish(i, j, Part{last});
      }
    }
  }
}

// Calls the MultiplyTile of the tile's size.
template <int Rows = kTileRows, int Vectors = kTileVectors>
HWY_INLINE void MultiplyAnyTile(const Product& tile, const float* b, std::int64_t b_stride,
                                Ahead ahead) {
  if constexpr (Rows > 1 && Vectors == kTileVectors) {
    if (tile.c.rows < Rows) return MultiplyAnyTile<Rows - 1, Vectors>(tile, b, b_stride, ahead);
  }
  if constexpr (Vectors > 1) {
    if (tile.c.columns <= (Vectors - 1) * kLanes) {
      return MultiplyAnyTile<Rows, Vectors - 1>(tile, b, b_stride, ahead);
    }
  }
  MultiplyTile<Rows, Vectors>(tile, b, b_stride, ahead);
}

// The size of the fewest equal parts of `total`, in whole units, that do not exceed `most`.
std::int64_t EvenPart(std::int64_t total, std::int64_t most, std::int64_t unit) {
  const std::int64_t parts = hwy::DivCeil(total, std::max(most / unit, std::int64_t{1}) * unit);
  return hwy::DivCeil(hwy::DivCeil(total, parts), unit) * unit;
}

std::int64_t StripWidthOn(std::int64_t columns) {
  return EvenPart(columns, kTileVectors * kLanes, kLanes);
}

// A matrix as it lies, unless its last vector would be read past the end of its rows, or a strip is
// a single cache line wide, and so would crowd into a few of the cache's sets.
Strips StripsOn(Matrix b, Panels& room) {
  if (b.columns % kLanes == 0 && kTileVectors * kLanes > kCacheLine)
    return {b.data, b.stride, 1, StripWidthOn(b.columns)};
  room.Pack(b);
  return room.strips();
}

// `lines` gives each tile the cache lines to prefetch.
template <typename Lines>
HWY_INLINE void MultiplyBlock(const Product& block, const Strips& b, const Lines& lines) {
  const Matrix& c = block.c;
  for (std::int64_t row = 0; row < c.rows;) {
    // Two tiles of 4 rows keep the multipliers busy, where one of 6 and one of 2 would not.
    const std::int64_t left = c.rows - row;
    const std::int64_t rows = left > kTileRows && left <= 8 ? 4 : std::min(kTileRows, left);
    for (std::int64_t column = 0; column < c.columns; column += b.width) {
      const float* strip = b.From(0, column).data;
      MultiplyAnyTile(block.Within(row, rows, column, std::min(b.width, c.columns - column)), strip,
                      b.row_stride, lines().value_or(Ahead{strip}));
    }
    row += rows;
  }
}

void MultiplyOn(Matrix a, const Strips& b, Matrix c, const float* bias) {
  const std::int64_t block_depth = EvenPart(a.columns, kBlockDepth, 1);
  const std::int64_t block_width =
      EvenPart(c.columns, ChosenCacheFit().block_floats / block_depth, b.width);
  for (std::int64_t column = 0; column < c.columns; column += block_width) {
    const std::int64_t columns = std::min(block_width, c.columns - column);
    for (std::int64_t k = 0; k < a.columns; k += block_depth) {
      const std::int64_t depth = std::min(block_depth, a.columns - k);
      const Product whole{
          a.data + k, a.stride, 1, depth, k == 0 ? bias : c.data, k == 0 ? 0 : c.stride, c};
      MultiplyBlock(whole.Within(0, c.rows, column, columns), b.From(k, column),
                    [] { return std::optional<Ahead>(); });
    }
  }
}

// Attention's factors are too short to repay a copy, and AVX2 too slow to be held up.
bool IsWorthCopying(Matrix factor) {
  return kLanes == 16 && ChosenCacheFit().copies_wide_factors && factor.stride >= 128 &&
         factor.rows >= 128;
}

// Both factors are activations, which have mostly left the cache. A band of b's rows stays there
// while the same rows of a pass by, a slice of columns at a time, and the next of each is fetched.
void MultiplyTransposedOn(Matrix a, Matrix b, Matrix c, Into into) {
  constexpr std::int64_t kWidestBand = 384;
  constexpr std::int64_t kSlice = 48;
  // Fetched any sooner, the next band would only push the present one out.
  constexpr std::int64_t kLastSlices = 4;
  thread_local Panels room;
  thread_local Buffer<float> slice_room;
  const std::int64_t widest = EvenPart(c.columns, kWidestBand, kTileVectors * kLanes);
  const std::int64_t depth = EvenPart(a.rows, std::min(kBlockDepth, kBandFloats / widest), 1);
  const std::int64_t width = EvenPart(
      c.columns, std::min(widest, ChosenCacheFit().block_floats / depth), kTileVectors * kLanes);
  const auto part = [depth](Matrix of, std::int64_t k, std::int64_t column, std::int64_t most) {
    if (k >= of.rows || column >= of.columns) return Matrix{};
    return of.Rows(k, std::min(depth, of.rows - k))
        .Columns(column, std::min(most, of.columns - column));
  };
  for (std::int64_t column = 0; column < c.columns; column += width) {
    for (std::int64_t k = 0; k < a.rows; k += depth) {
      const Matrix band = part(b, k, column, width);
      const bool copied = IsWorthCopying(band);
      if (copied) room.Pack(band);
      const Strips strips = copied ? room.strips() : StripsOn(band, room);
      const bool last_band = k + depth >= a.rows;
      const std::int64_t next_k = last_band ? 0 : k + depth;
      Matrix next_band = part(b, next_k, last_band ? column + width : column, width);
      for (std::int64_t row = 0; row < c.rows; row += kSlice) {
        Matrix slice = part(a, k, row, kSlice);
        if (IsWorthCopying(slice)) {
          const Matrix copy{slice_room.Reserve(depth * kSlice), slice.rows, slice.columns, kSlice};
          Copy(std::exchange(slice, copy), copy);
        }
        Matrix next_slice =
            row + kSlice < c.rows ? part(a, k, row + kSlice, kSlice) : part(a, next_k, 0, kSlice);
        const bool ending = c.rows - row <= kLastSlices * kSlice;
        const Matrix target = c.Rows(row, slice.columns).Columns(column, band.columns);
        const float* start = k > 0 || into == Into::kAdd ? target.data : nullptr;
        MultiplyBlock({slice.data, 1, slice.stride, slice.rows, start, c.stride, target}, strips,
                      [&]() -> std::optional<Ahead> {
                        if (next_slice.columns > 0) return TakeLines(next_slice);
                        if (ending && next_band.columns > 0) return TakeLines(next_band);
                        return std::nullopt;
                      });
      }
    }
  }
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(MultiplyOn);
HWY_EXPORT(StripsOn);
HWY_EXPORT(MultiplyTransposedOn);
HWY_EXPORT(StripWidthOn);

CacheFit& ChosenCacheFit() {
  static CacheFit fit = [] {
    // Where Linux does not say, it gives 0.
    const std::int64_t first = sysconf(_SC_LEVEL1_DCACHE_SIZE);
    const std::int64_t second = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 512L << 10);
    return CacheFit{.block_floats = second * 2 / 5 / std::int64_t{sizeof(float)},
                    .copies_wide_factors = first == 32 << 10};
  }();
  return fit;
}

void Panels::Shape(std::int64_t rows, std::int64_t columns) {
  rows_ = rows;
  width_ = HWY_DYNAMIC_DISPATCH(StripWidthOn)(columns);
  buffer_.Reserve(rows * hwy::DivCeil(columns, width_) * width_);
  // The lanes past the last column are multiplied and thrown away; a denormal there would be slow.
  if (columns % width_ != 0) std::fill_n(At(0, columns / width_ * width_), rows * width_, 0.0F);
}

void Panels::Pack(Matrix b) {
  Shape(b.rows, b.columns);
  // A band of rows at a time, so that b is read nearly in order.
  constexpr std::int64_t kBand = 16;
  for (std::int64_t row = 0; row < b.rows; row += kBand) {
    const Matrix band = b.Rows(row, std::min(kBand, b.rows - row));
    for (std::int64_t column = 0; column < b.columns; column += width_) {
      const std::int64_t columns = std::min(width_, b.columns - column);
      Copy(band.Columns(column, columns), {At(row, column), band.rows, columns, width_});
    }
  }
}

void Panels::PackTransposed(Matrix b) {
  Shape(b.columns, b.rows);
  for (std::int64_t column = 0; column < b.rows; column += width_) {
    const std::int64_t columns = std::min(width_, b.rows - column);
    Transpose(b.Rows(column, columns), {At(0, column), rows_, columns, width_});
  }
}

Strips StripsOf(Matrix b, Panels& room) { return HWY_DYNAMIC_DISPATCH(StripsOn)(b, room); }

void Multiply(Matrix a, const Strips& b, Matrix c, const float* bias) {
  HWY_DYNAMIC_DISPATCH(MultiplyOn)(a, b, c, bias);
}

void MultiplyTransposed(Matrix a, Matrix b, Matrix c, Into into) {
  HWY_DYNAMIC_DISPATCH(MultiplyTransposedOn)(a, b, c, into);
}

}  // namespace uelu::kernels
#endif
