// Bringing a matrix into the cache while other work goes on.
#ifndef UELU_SDK_TRAIN_KERNELS_FETCHER_HPP_
#define UELU_SDK_TRAIN_KERNELS_FETCHER_HPP_

#include <hwy/base.h>

#include <cstdint>

#include "sdk/train/kernels/matrix.hpp"

namespace uelu::kernels {

// Asks for the matrix in `parts` calls: the processor keeps only a few requests open at once.
class Fetcher {
 public:
  Fetcher(Matrix matrix, std::int64_t parts)
      : matrix_(matrix),
        lines_in_part_(hwy::DivCeil(matrix.rows * hwy::DivCeil(matrix.columns, kLine), parts)) {}

  HWY_INLINE void FetchPart() {
    for (std::int64_t line = 0; line < lines_in_part_ && row_ < matrix_.rows; ++line) {
      __builtin_prefetch(matrix_.Row(row_) + column_, 0, 2);
      column_ += kLine;
      if (column_ < matrix_.columns) continue;
      column_ = 0;
      ++row_;
    }
  }

 private:
  static constexpr std::int64_t kLine = 64 / sizeof(float);

  Matrix matrix_;
  std::int64_t lines_in_part_;
  std::int64_t row_ = 0;
  std::int64_t column_ = 0;
};

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_KERNELS_FETCHER_HPP_
