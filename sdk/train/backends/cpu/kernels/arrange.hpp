// Moving and summing the elements of a matrix.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_

#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

void Copy(Matrix from, Matrix to);
void Transpose(Matrix from, Matrix to);

// These round to the nearest bf16, and pack two values into each float of `to`: those of two
// neighbouring columns, or of two neighbouring rows. An odd last one is paired with zero.
void RoundAndPairColumns(Matrix from, Matrix to);
void RoundAndPairRows(Matrix from, Matrix to);
// Rounds to the nearest bf16, but stores each value as a float.
void CopyRoundedToBf16(Matrix from, Matrix to);

// Adds each column's sum to `sums`.
void AddColumnSums(Matrix matrix, float* sums);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_
