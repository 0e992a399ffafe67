// A view of floats as a matrix.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_MATRIX_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_MATRIX_HPP_

#include <cstdint>

namespace uelu::kernels {

// Row after row, `stride` floats apart. It owns nothing, and a kernel writes only to its outputs.
struct Matrix {
  float* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t stride = columns;

  float* Row(std::int64_t row) const { return data + row * stride; }
  Matrix Rows(std::int64_t first, std::int64_t count) const {
    return {Row(first), count, columns, stride};
  }
  Matrix Columns(std::int64_t first, std::int64_t count) const {
    return {data + first, rows, count, stride};
  }
};

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_MATRIX_HPP_
