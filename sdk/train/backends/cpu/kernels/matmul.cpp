#include "sdk/train/backends/cpu/kernels/matmul.hpp"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/lanes-inl.hpp"
#include "sdk/train/backends/cpu/kernels/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uelu::kernels::HWY_NAMESPACE {
namespace {

// A block of b stays in the L2 cache while all of a is multiplied by it. The block's depth decides
// the order of the sums, so these two constants fix it. Only its width depends on the cache's size.
constexpr std::int64_t kBlockSteps = 384;
constexpr std::int64_t kBandFloats = kLanes == 16 ? 100'000 : 50'000;

// Cuts `total` into as few nearly equal parts as keeps each within `most`, and returns their size,
// rounded up to a multiple of `unit`.
std::int64_t EvenPart(std::int64_t total, std::int64_t most, std::int64_t unit) {
  const std::int64_t parts = hwy::DivCeil(total, std::max(most / unit, std::int64_t{1}) * unit);
  return hwy::DivCeil(hwy::DivCeil(total, parts), unit) * unit;
}

std::int64_t StripWidthOn(std::int64_t columns) {
  return EvenPart(columns, kTileVectors * kLanes, kLanes);
}

// Uses b in place if possible. It packs a copy if a row's last vector would be read past its end,
// or if a strip is one cache line wide, and so would map to only a few of the cache's sets.
Strips StripsOn(AnyMatrix b, Panels& room) {
  constexpr std::int64_t kWidestStripBytes = kTileVectors * kLanes * sizeof(float);
  if (!b.is_bf16() && b.columns % kLanes == 0 && kWidestStripBytes > kCacheLineBytes)
    return {b.As<float>().data, b.stride, 1, StripWidthOn(b.columns)};
  room.Pack(b);
  return room.strips();
}

// Two tiles of 4 rows keep the multipliers busy, where one of 6 and one of 2 would not.
std::int64_t NextTileRows(std::int64_t left) {
  return left > kTileRows && left <= 8 ? 4 : std::min(kTileRows, left);
}

// `lines` gives each tile the cache lines to prefetch.
template <Precision Factors, typename Lines>
HWY_INLINE void MultiplyBlock(const Product& block, const Strips& b, const Lines& lines) {
  const AnyMatrix& c = block.c;
  for (std::int64_t row = 0; row < c.rows;) {
    const std::int64_t rows = NextTileRows(c.rows - row);
    for (std::int64_t column = 0; column < c.columns; column += b.width) {
      const float* strip = b.data + column * b.column_stride;
      MultiplyAnyTile<Factors>(
          block.Within(row, rows, column, std::min(b.width, c.columns - column)), strip,
          b.step_stride, lines().value_or(PrefetchLines{strip}));
    }
    row += rows;
  }
}

// A block of b, and the product that it is a factor of. `k` and `depth` count steps.
struct FactorBlock {
  std::int64_t k, depth, column, columns;

  // `sums` and `c` have only this block's columns. `sums` holds the partial sums from the blocks of
  // lower k.
  Product Of(Matrix a, Matrix sums, AnyMatrix c, const float* bias) const {
    const float* biases = bias == nullptr ? nullptr : bias + column;
    return {a.data + k, a.stride, 1, depth, k == 0 ? biases : sums.data, k == 0 ? 0 : sums.stride,
            c};
  }
};

// Cuts b into blocks, and gives them in the order of their use. The last is followed by an empty
// one.
class FactorBlocks {
 public:
  FactorBlocks(std::int64_t depth, std::int64_t columns, std::int64_t strip_width)
      : depth_(depth),
        columns_(columns),
        block_depth_(EvenPart(depth, kBlockSteps, 1)),
        block_width_(EvenPart(columns, ChosenCacheFit().block_floats / block_depth_, strip_width)) {
  }

  FactorBlock First() const { return At(0, 0); }
  FactorBlock After(const FactorBlock& block) const {
    return block.k + block_depth_ < depth_ ? At(block.k + block_depth_, block.column)
                                           : At(0, block.column + block.columns);
  }

 private:
  FactorBlock At(std::int64_t k, std::int64_t column) const {
    return {k, std::min(block_depth_, depth_ - k), column,
            std::min(block_width_, columns_ - column)};
  }

  std::int64_t depth_, columns_, block_depth_, block_width_;
};

template <Precision Factors>
void MultiplySteps(Matrix a, const Strips& b, AnyMatrix c, const float* bias) {
  thread_local Buffer<float> room;
  const FactorBlocks blocks(a.columns, c.columns, b.width);
  for (FactorBlock block = blocks.First(); block.columns > 0; block = blocks.After(block)) {
    const AnyMatrix result = c.Columns(block.column, block.columns);
    // Sums that a later block will add to must not be rounded yet.
    const bool needs_room = c.is_bf16() && block.depth < a.columns;
    const Matrix sums = needs_room ? RoomFor(result, room) : result.As<float>();
    const bool is_last = block.k + block.depth == a.columns;
    MultiplyBlock<Factors>(block.Of(a, sums, is_last ? result : sums, bias),
                           b.From(block.k, block.column),
                           [] { return std::optional<PrefetchLines>(); });
  }
}

void MultiplyOn(AnyMatrix a, const Strips& b, AnyMatrix c, const float* bias) {
  thread_local Buffer<float> room;
  if (a.is_bf16()) return MultiplySteps<Precision::kBf16>(ColumnsAsSteps(a, room), b, c, bias);
  MultiplySteps<Precision::kFloat32>(a.As<float>(), b, c, bias);
}

void MultiplyUnpackedOn(Matrix a, Matrix b, Stored stored, Matrix c, const float* bias) {
  // The next block comes from main memory. It is prefetched only during the present one's last
  // tiles, or it would evict that.
  constexpr std::int64_t kLastTiles = 40;
  thread_local Panels room;
  const bool transposed = stored == Stored::kTransposed;
  const auto source = [&](const FactorBlock& block) {
    return transposed ? b.Rows(block.column, block.columns).Columns(block.k, block.depth)
                      : b.Rows(block.k, block.depth).Columns(block.column, block.columns);
  };
  const FactorBlocks blocks(a.columns, c.columns, kTileVectors * kLanes);
  for (FactorBlock block = blocks.First(); block.columns > 0; block = blocks.After(block)) {
    transposed ? room.PackTransposed(source(block)) : room.Pack(source(block));
    const Strips strips = room.strips();
    const Matrix sums = c.Columns(block.column, block.columns);
    AnyMatrix next = source(blocks.After(block));
    std::int64_t tiles_left =
        hwy::DivCeil(c.rows, kTileRows) * hwy::DivCeil(block.columns, strips.width);
    MultiplyBlock<Precision::kFloat32>(
        block.Of(a, sums, sums, bias), strips, [&]() -> std::optional<PrefetchLines> {
          if (--tiles_left > kLastTiles || next.rows == 0 || next.columns == 0) return std::nullopt;
          return TakeLines(next);
        });
  }
}

// Copying an operand is not worth it for attention's short ones, nor with AVX2, where the limit is
// arithmetic and not the cache.
bool IsWorthCopying(AnyMatrix factor) {
  return kLanes == 16 && ChosenCacheFit().copies_wide_factors && factor.stride >= 128 &&
         factor.rows >= 128;
}

// c = a' b, where both factors are activations that have mostly left the cache. A band of b's rows
// stays in cache while the same rows of a are read, a slice of columns at a time. The next band and
// the next slice are prefetched.
template <Precision Factors>
void MultiplyBands(AnyMatrix a, AnyMatrix b, Matrix c, Into into) {
  constexpr std::int64_t kWidestBand = 384;
  constexpr std::int64_t kSlice = 48;
  // The next band is prefetched only during the last slices, or it would evict the present one.
  constexpr std::int64_t kLastSlices = 4;
  thread_local Panels room;
  thread_local Buffer<float> slice_room;
  const std::int64_t widest = EvenPart(c.columns, kWidestBand, kTileVectors * kLanes);
  const std::int64_t deepest = std::min(kBlockSteps, kBandFloats / widest);
  const std::int64_t steps = EvenPart(StepsFor(a.rows, Factors), StepsFor(deepest, Factors), 1);
  const std::int64_t depth = steps * ValuesPerStep(Factors);
  const std::int64_t width = EvenPart(
      c.columns, std::min(widest, ChosenCacheFit().block_floats / steps), kTileVectors * kLanes);
  const auto part = [depth](AnyMatrix of, std::int64_t k, std::int64_t column, std::int64_t most) {
    if (k >= of.rows || column >= of.columns) return AnyMatrix();
    return of.Rows(k, std::min(depth, of.rows - k))
        .Columns(column, std::min(most, of.columns - column));
  };
  for (std::int64_t column = 0; column < c.columns; column += width) {
    for (std::int64_t k = 0; k < a.rows; k += depth) {
      const AnyMatrix band = part(b, k, column, width);
      const bool copied = IsWorthCopying(band);
      if (copied) room.Pack(band);
      const Strips strips = copied ? room.strips() : StripsOn(band, room);
      const bool last_band = k + depth >= a.rows;
      const std::int64_t next_k = last_band ? 0 : k + depth;
      const std::int64_t last_tiles =
          hwy::DivCeil(std::min(c.rows, kLastSlices * kSlice), kTileRows) *
          hwy::DivCeil(band.columns, strips.width);
      Upcoming next_band(part(b, next_k, last_band ? column + width : column, width),
                         hwy::DivCeil(2 * last_tiles, 3), band.rows);
      for (std::int64_t row = 0; row < c.rows; row += kSlice) {
        const AnyMatrix given = part(a, k, row, kSlice);
        Matrix slice = given.As<float>();
        if (given.is_bf16() || IsWorthCopying(given)) {
          slice = {slice_room.Reserve(steps * kSlice), StepsFor(given.rows, Factors), given.columns,
                   kSlice};
          CopyRowsAsSteps(given, slice);
        }
        AnyMatrix next_slice =
            row + kSlice < c.rows ? part(a, k, row + kSlice, kSlice) : part(a, next_k, 0, kSlice);
        const bool ending = c.rows - row <= kLastSlices * kSlice;
        const Matrix target = c.Rows(row, slice.columns).Columns(column, band.columns);
        const float* start = k > 0 || into == Into::kAdd ? target.data : nullptr;
        MultiplyBlock<Factors>({slice.data, 1, slice.stride, slice.rows, start, c.stride, target},
                               strips, [&]() -> std::optional<PrefetchLines> {
                                 if (next_slice.columns > 0) return TakeLines(next_slice);
                                 return ending ? next_band.Take() : std::nullopt;
                               });
      }
    }
  }
}

void MultiplyTransposedOn(AnyMatrix a, AnyMatrix b, Matrix c, Into into) {
  if (a.is_bf16()) return MultiplyBands<Precision::kBf16>(a, b, c, into);
  MultiplyBands<Precision::kFloat32>(a, b, c, into);
}

}  // namespace
}  // namespace uelu::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uelu::kernels {

HWY_EXPORT(MultiplyOn);
HWY_EXPORT(MultiplyUnpackedOn);
HWY_EXPORT(StripsOn);
HWY_EXPORT(MultiplyTransposedOn);
HWY_EXPORT(StripWidthOn);

CacheFit& ChosenCacheFit() {
  static CacheFit fit = [] {
    // sysconf gives 0 if Linux does not know a cache's size.
    const std::int64_t first = sysconf(_SC_LEVEL1_DCACHE_SIZE);
    const std::int64_t second = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 512L << 10);
    // Zen 4 has a 32 KB L1 cache too, but there the copies cost more than the conflict misses.
    const bool zen = (hwy::SupportedTargets() & HWY_AVX3_ZEN4) != 0;
    return CacheFit{.block_floats = second * 2 / 5 / std::int64_t{sizeof(float)},
                    .copies_wide_factors = first == 32 << 10 && !zen};
  }();
  return fit;
}

void Panels::Shape(std::int64_t steps, std::int64_t columns) {
  steps_ = steps;
  width_ = HWY_DYNAMIC_DISPATCH(StripWidthOn)(columns);
  buffer_.Reserve(steps_ * hwy::DivCeil(columns, width_) * width_);
  // The lanes past the last column are multiplied and thrown away; a denormal there would be slow.
  if (columns % width_ != 0) std::fill_n(At(0, columns / width_ * width_), steps_ * width_, 0.0F);
}

void Panels::Pack(AnyMatrix b) {
  Shape(StepsFor(b.rows, b.precision), b.columns);
  // A band of rows at a time, so that b is read nearly in order.
  constexpr std::int64_t kBand = 16;
  for (std::int64_t row = 0; row < b.rows; row += kBand) {
    const AnyMatrix band = b.Rows(row, std::min(kBand, b.rows - row));
    for (std::int64_t column = 0; column < b.columns; column += width_) {
      const std::int64_t columns = std::min(width_, b.columns - column);
      CopyRowsAsSteps(band.Columns(column, columns),
                      {At(StepsFor(row, b.precision), column), StepsFor(band.rows, b.precision),
                       columns, width_});
    }
  }
}

void Panels::PackTransposed(AnyMatrix b) {
  thread_local Buffer<float> room;
  Shape(StepsFor(b.columns, b.precision), b.rows);
  for (std::int64_t column = 0; column < b.rows; column += width_) {
    const std::int64_t columns = std::min(width_, b.rows - column);
    Transpose(ColumnsAsSteps(b.Rows(column, columns), room),
              Matrix{At(0, column), steps_, columns, width_});
  }
}

Strips StripsOf(AnyMatrix b, Panels& room) { return HWY_DYNAMIC_DISPATCH(StripsOn)(b, room); }

void Multiply(AnyMatrix a, const Strips& b, AnyMatrix c, const float* bias) {
  HWY_DYNAMIC_DISPATCH(MultiplyOn)(a, b, c, bias);
}

void MultiplyUnpacked(Matrix a, Matrix b, Stored stored, Matrix c, const float* bias) {
  HWY_DYNAMIC_DISPATCH(MultiplyUnpackedOn)(a, b, stored, c, bias);
}

void MultiplyTransposed(AnyMatrix a, AnyMatrix b, Matrix c, Into into) {
  HWY_DYNAMIC_DISPATCH(MultiplyTransposedOn)(a, b, c, into);
}

}  // namespace uelu::kernels
#endif
