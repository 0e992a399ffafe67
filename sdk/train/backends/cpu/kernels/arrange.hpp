// Copying, converting, transposing and summing matrices.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_

#include "sdk/train/backends/cpu/kernels/buffer.hpp"
#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

// Copying a matrix onto itself does nothing.
void Copy(AnyMatrix from, AnyMatrix to);
void Transpose(AnyMatrix from, AnyMatrix to);

// A contiguous matrix in `room`, with the shape of `like` and no values yet.
template <typename T>
MatrixOf<T> RoomFor(AnyMatrix like, Buffer<T>& room) {
  return {room.Reserve(like.rows * like.columns), like.rows, like.columns};
}

// The matrix itself if it holds T, or else a copy in `room`.
template <typename T>
MatrixOf<T> Converted(AnyMatrix matrix, Buffer<T>& room) {
  if (matrix.precision == kPrecisionOf<T>) return matrix.As<T>();
  const MatrixOf<T> copy = RoomFor(matrix, room);
  Copy(matrix, copy);
  return copy;
}

// Gives `a` with one step, as matmul.hpp defines it, in each 32-bit element: a float, or two
// adjacent bf16 values. The pairs are used in place if every row holds whole, aligned ones.
// Otherwise they are copied to `room`, and an odd last value is paired with zero.
Matrix ColumnsAsSteps(AnyMatrix a, Buffer<float>& room);
// Copies so that each row of `to` is one step. In float32 that is a plain copy, and in bf16 it
// interleaves each two rows of `from`.
void CopyRowsAsSteps(AnyMatrix from, Matrix to);

// Adds each column's sum to `sums`.
void AddColumnSums(AnyMatrix matrix, float* sums);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_
