// Views of memory as matrices.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_MATRIX_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_MATRIX_HPP_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "sdk/base/bf16.hpp"

namespace uelu::kernels {

// A row-major view, whose rows start `stride` values apart. It owns nothing. It has no const form,
// but a kernel writes only to its outputs.
template <typename T>
struct MatrixOf {
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t stride = columns;

  T* Row(std::int64_t row) const { return data + row * stride; }
  MatrixOf Rows(std::int64_t first, std::int64_t count) const {
    return {Row(first), count, columns, stride};
  }
  MatrixOf Columns(std::int64_t first, std::int64_t count) const {
    return {data + first, rows, count, stride};
  }
};

using Matrix = MatrixOf<float>;
using Bf16Matrix = MatrixOf<Bf16>;

// How values are stored. The enumerator's value is the bytes of each.
enum class Precision : std::uint8_t { kBf16 = 2, kFloat32 = 4 };

template <typename T>
inline constexpr auto kPrecisionOf = static_cast<Precision>(sizeof(T));

// A matrix of either type. A kernel widens what it reads to float32, and rounds what it writes.
struct AnyMatrix {
  AnyMatrix() = default;
  template <typename T>
  AnyMatrix(MatrixOf<T> matrix)  // NOLINT(google-explicit-constructor): it only forgets the type
      : data(reinterpret_cast<std::byte*>(matrix.data)),
        rows(matrix.rows),
        columns(matrix.columns),
        stride(matrix.stride),
        precision(kPrecisionOf<T>) {}

  bool is_bf16() const { return precision == Precision::kBf16; }
  std::int64_t value_bytes() const { return static_cast<std::int64_t>(precision); }

  std::byte* Row(std::int64_t row) const { return data + row * stride * value_bytes(); }
  AnyMatrix Rows(std::int64_t first, std::int64_t count) const {
    AnyMatrix part = *this;
    part.data = Row(first);
    part.rows = count;
    return part;
  }
  AnyMatrix Columns(std::int64_t first, std::int64_t count) const {
    AnyMatrix part = *this;
    part.data += first * value_bytes();
    part.columns = count;
    return part;
  }

  // T must be the type that it holds.
  template <typename T>
  MatrixOf<T> As() const {
    return {reinterpret_cast<T*>(data), rows, columns, stride};
  }

  std::byte* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t stride = 0;
  Precision precision = Precision::kFloat32;
};

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_MATRIX_HPP_
