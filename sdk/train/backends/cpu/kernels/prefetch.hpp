// Which cache lines a product's tiles prefetch while they multiply.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_PREFETCH_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_PREFETCH_HPP_

#include <hwy/base.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

inline constexpr std::int64_t kCacheLineBytes = 64;

// The cache lines that a tile prefetches, one for each value of its depth. Prefetching them all at
// once would stall the processor, which keeps only a few requests open.
struct PrefetchLines {
  const void* first = nullptr;
  std::int64_t stride_bytes = 0;
};

// Removes the first column of cache lines from `wanted`, and returns it for prefetching.
inline PrefetchLines TakeLines(AnyMatrix& wanted) {
  const PrefetchLines lines{wanted.data, wanted.stride * wanted.value_bytes()};
  const std::int64_t taken = std::min(kCacheLineBytes / wanted.value_bytes(), wanted.columns);
  wanted = wanted.Columns(taken, wanted.columns - taken);
  return lines;
}

// Hands out the cache lines of a matrix that will soon be read, for tiles to prefetch. Main memory
// is far faster when it is read sequentially, so a contiguous matrix is handed out in address
// order, spread evenly over about `tiles` tiles of `depth` values. Any other goes a column of lines
// at a time.
class Upcoming {
 public:
  Upcoming(AnyMatrix matrix, std::int64_t tiles, std::int64_t depth) : left_(matrix) {
    if (matrix.stride != matrix.columns || matrix.rows == 0) return;
    left_ = matrix.Rows(0, 1).Columns(0, matrix.rows * matrix.columns);
    stride_bytes_ =
        std::min(hwy::DivCeil(left_.columns * left_.value_bytes(), tiles * depth), kCacheLineBytes);
    per_tile_ = depth * stride_bytes_ / left_.value_bytes();
  }

  std::optional<PrefetchLines> Take() {
    if (left_.columns <= 0) return std::nullopt;
    if (per_tile_ == 0) return TakeLines(left_);
    const PrefetchLines lines{left_.data, stride_bytes_};
    const std::int64_t taken = std::min(per_tile_, left_.columns);
    left_ = left_.Columns(taken, left_.columns - taken);
    return lines;
  }

 private:
  AnyMatrix left_;
  std::int64_t stride_bytes_ = 0;
  std::int64_t per_tile_ = 0;  // values; 0 unless the matrix is contiguous
};

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_PREFETCH_HPP_
