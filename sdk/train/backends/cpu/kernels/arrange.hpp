// Moving and summing the elements of a matrix.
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

// The matrix with one step of a product in each float. Pairs of bf16 are used in place if every row
// holds whole, aligned ones. Otherwise they are copied to `room`. An odd last value is paired with
// zero.
Matrix ColumnsAsSteps(AnyMatrix a, Buffer<float>& room);
// Copies so that each row of `to` is one step: a row of floats, or the pairs from two rows of bf16.
void CopyRowsAsSteps(AnyMatrix from, Matrix to);

// Adds each column's sum to `sums`.
void AddColumnSums(AnyMatrix matrix, float* sums);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_
