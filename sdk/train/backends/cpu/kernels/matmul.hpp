// Matrix multiplication on the calling thread. A factor is one of the two operands, and a' is the
// transpose of a.
//
// We do not use a BLAS, because it packs both operands in every call, whereas a weight can be
// packed once and serve many products between updates. matmul_bench compares the two. Strassen's
// and Winograd's algorithms would multiply less, but they turn a gradient that is exactly zero into
// rounding noise, which AdamW magnifies.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_MATMUL_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_MATMUL_HPP_

#include <cstdint>

#include "sdk/train/backends/cpu/kernels/buffer.hpp"
#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

// Both factors of a product have the same precision, and its sums are float32. One step of the
// inner loop reads 32 bits of each factor: one float, or a pair of bf16.
constexpr std::int64_t ValuesPerStep(Precision precision) {
  return precision == Precision::kBf16 ? 2 : 1;
}

constexpr std::int64_t StepsFor(std::int64_t depth, Precision precision) {
  return precision == Precision::kBf16 ? (depth + 1) / 2 : depth;
}

// A right-hand factor, as strips of `width` columns. A product reads whole vectors of each row.
struct Strips {
  const float* data;
  std::int64_t step_stride;
  std::int64_t column_stride;  // valid only between the first columns of strips
  std::int64_t width;

  Strips From(std::int64_t step, std::int64_t column) const {
    Strips rest = *this;
    rest.data += step * step_stride + column * column_stride;
    return rest;
  }
};

// A copy of a factor, in which each strip is contiguous.
class Panels {
 public:
  void Pack(AnyMatrix b);
  void PackTransposed(AnyMatrix b);

  Strips strips() const { return {buffer_.data(), width_, steps_, width_}; }

 private:
  float* At(std::int64_t step, std::int64_t column) const {
    return buffer_.data() + column * steps_ + step * width_;
  }
  void Shape(std::int64_t steps, std::int64_t columns);

  Buffer<float> buffer_;
  std::int64_t steps_ = 0;
  std::int64_t width_ = 0;
};

// How products are blocked for the caches. It affects only speed, and not the results.
struct CacheFit {
  std::int64_t block_floats;  // the most of b that a product works on at a time
  bool copies_wide_factors;   // in a' b, since wide rows map to only a few of L1's sets
};

// The fit for this processor. Tests may change it.
CacheFit& ChosenCacheFit();

// For a b that is used in only a few products: b in place if its shape allows, or else a copy that
// is packed in `room`.
Strips StripsOf(AnyMatrix b, Panels& room);

// c = a b, plus `bias` on each row unless that is null. It uses as many of b's leading rows and
// columns as a and c call for, and rounds the whole sum if c is bf16, which needs bf16 factors.
void Multiply(AnyMatrix a, const Strips& b, AnyMatrix c, const float* bias = nullptr);

enum class Stored : std::uint8_t { kAsItIs, kTransposed };

// Bit-identical to Multiply in float32, for a b that is too large to be worth a packed copy. It
// packs one block at a time, just before its use.
void MultiplyUnpacked(Matrix a, Matrix b, Stored stored, Matrix c, const float* bias = nullptr);

enum class Into : std::uint8_t { kReplace, kAdd };

// c = a' b, or c += a' b.
void MultiplyTransposed(AnyMatrix a, AnyMatrix b, Matrix c, Into into);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_MATMUL_HPP_
