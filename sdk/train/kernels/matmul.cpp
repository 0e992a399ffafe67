#include "sdk/train/kernels/matmul.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "sdk/train/kernels/arrange.hpp"
#include "sdk/train/kernels/fetcher.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sdk/train/kernels/matmul.cpp"
#include <hwy/foreach_target.h>

#include "sdk/train/kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

// A tile of c stays in registers: 24 of AVX-512's 32, or 12 of AVX2's 16.
constexpr std::int64_t kTileRows = 6;
constexpr std::int64_t kTileVectors = kLanes == 16 ? 4 : 2;

// A block of b, at most this deep and this many floats, stays in the L2 cache while a passes by.
constexpr std::int64_t kBlockDepth = 384;
constexpr std::int64_t kBlockFloats = kLanes == 16 ? 100'000 : 50'000;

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

template <int Rows, int Vectors>
HWY_NOINLINE void MultiplyTile(const Product& tile, const float* HWY_RESTRICT b,
                               std::int64_t b_stride) {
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
    Vector right[Vectors];
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) right[j] = hn::Load(kFloats, b + j * kLanes);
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
HWY_INLINE void MultiplyAnyTile(const Product& tile, const float* b, std::int64_t b_stride) {
  if constexpr (Rows > 1 && Vectors == kTileVectors) {
    if (tile.c.rows < Rows) return MultiplyAnyTile<Rows - 1, Vectors>(tile, b, b_stride);
  }
  if constexpr (Vectors > 1) {
    if (tile.c.columns <= (Vectors - 1) * kLanes) {
      return MultiplyAnyTile<Rows, Vectors - 1>(tile, b, b_stride);
    }
  }
  MultiplyTile<Rows, Vectors>(tile, b, b_stride);
}

// The size of the fewest equal parts of `total`, in whole units, that do not exceed `most`.
std::int64_t EvenPart(std::int64_t total, std::int64_t most, std::int64_t unit) {
  const std::int64_t parts = hwy::DivCeil(total, std::max(most / unit, std::int64_t{1}) * unit);
  return hwy::DivCeil(hwy::DivCeil(total, parts), unit) * unit;
}

std::int64_t CountTiles(Matrix c, const Panels& b) {
  return hwy::DivCeil(c.rows, kTileRows) * hwy::DivCeil(c.columns, b.width());
}

// `block` takes its b from `first_row` and `first_column` on.
template <typename... Fetchers>
HWY_INLINE void MultiplyBlock(const Product& block, const Panels& b, std::int64_t first_row,
                              std::int64_t first_column, Fetchers&... fetchers) {
  const Matrix& c = block.c;
  for (std::int64_t row = 0; row < c.rows;) {
    // Two tiles of 4 rows keep the multipliers busy, where one of 6 and one of 2 would not.
    const std::int64_t left = c.rows - row;
    const std::int64_t rows = left > kTileRows && left <= 8 ? 4 : std::min(kTileRows, left);
    for (std::int64_t column = 0; column < c.columns; column += b.width()) {
      (fetchers.FetchPart(), ...);
      MultiplyAnyTile(block.Within(row, rows, column, std::min(b.width(), c.columns - column)),
                      b.At(first_row, first_column + column), b.width());
    }
    row += rows;
  }
}

void MultiplyOn(Matrix a, const Panels& b, Matrix c, const float* bias) {
  const std::int64_t block_depth = EvenPart(a.columns, kBlockDepth, 1);
  const std::int64_t block_width = EvenPart(c.columns, kBlockFloats / block_depth, b.width());
  for (std::int64_t column = 0; column < c.columns; column += block_width) {
    const std::int64_t columns = std::min(block_width, c.columns - column);
    for (std::int64_t k = 0; k < a.columns; k += block_depth) {
      const std::int64_t depth = std::min(block_depth, a.columns - k);
      const Product whole{
          a.data + k, a.stride, 1, depth, k == 0 ? bias : c.data, k == 0 ? 0 : c.stride, c};
      MultiplyBlock(whole.Within(0, c.rows, column, columns), b, k, column);
    }
  }
}

Product Transposed(Matrix a, Matrix c) {
  return {a.data, 1, a.stride, a.rows, c.data, c.stride, c};
}

// Both factors are activations, which have mostly left the cache. So b is packed a band of rows at
// a time, and the next pieces of both are fetched while the present ones are multiplied.
void AddProductOfBands(Matrix a, Matrix b, Matrix c, Panels& panels) {
  // Walking down a's columns would use only a few of the cache's sets, so strips are copied first.
  constexpr std::int64_t kStrip = 48;
  HWY_ALIGN float copy[kBlockDepth * kStrip];
  const std::int64_t depth = EvenPart(a.rows, std::min(kBlockDepth, kBlockFloats / c.columns), 1);
  const auto band = [depth](Matrix matrix, std::int64_t k) {
    return k < matrix.rows ? matrix.Rows(k, std::min(depth, matrix.rows - k)) : Matrix{};
  };
  const auto strip = [&](Matrix matrix, std::int64_t column) {
    return matrix.Columns(column, std::min(kStrip, matrix.columns - column));
  };
  for (std::int64_t k = 0; k < a.rows; k += depth) {
    panels.Pack(band(b, k));
    Fetcher next_band(band(b, k + depth), CountTiles(c, panels));
    for (std::int64_t row = 0; row < c.rows; row += kStrip) {
      const Matrix source = strip(band(a, k), row);
      const Matrix copied{copy, source.rows, source.columns, kStrip};
      Copy(source, copied);
      const Matrix part = c.Rows(row, source.columns);
      const bool last = row + kStrip >= c.rows;
      Fetcher next_strip(last ? strip(band(a, k + depth), 0) : strip(band(a, k), row + kStrip),
                         CountTiles(part, panels));
      MultiplyBlock(Transposed(copied, part), panels, 0, 0, next_band, next_strip);
    }
  }
}

void AddTransposedProductOn(Matrix a, Matrix b, Matrix c) {
  // As few rows as attention has stay in the cache where they lie.
  constexpr std::int64_t kFewRows = 96;
  constexpr std::int64_t kWidestBand = 384;
  thread_local Panels panels;
  const std::int64_t width = EvenPart(c.columns, kWidestBand, kTileVectors * kLanes);
  for (std::int64_t column = 0; column < c.columns; column += width) {
    const std::int64_t columns = std::min(width, c.columns - column);
    if (a.rows > kFewRows) {
      AddProductOfBands(a, b.Columns(column, columns), c.Columns(column, columns), panels);
    } else {
      panels.Pack(b.Columns(column, columns));
      MultiplyBlock(Transposed(a, c.Columns(column, columns)), panels, 0, 0);
    }
  }
}

std::int64_t PanelWidthOn(std::int64_t columns) {
  return EvenPart(columns, kTileVectors * kLanes, kLanes);
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(MultiplyOn);
HWY_EXPORT(AddTransposedProductOn);
HWY_EXPORT(PanelWidthOn);

void Panels::Shape(std::int64_t rows, std::int64_t columns) {
  rows_ = rows;
  width_ = HWY_DYNAMIC_DISPATCH(PanelWidthOn)(columns);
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

void Multiply(Matrix a, const Panels& b, Matrix c, const float* bias) {
  HWY_DYNAMIC_DISPATCH(MultiplyOn)(a, b, c, bias);
}

void AddTransposedProduct(Matrix a, Matrix b, Matrix c) {
  HWY_DYNAMIC_DISPATCH(AddTransposedProductOn)(a, b, c);
}

}  // namespace uelu::kernels
#endif
