// Moving and summing the elements of a matrix.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_

#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

void Copy(Matrix from, Matrix to);
void Transpose(Matrix from, Matrix to);

// These round to the nearest bf16, and store two values in the place of each float of `to`: those
// of neighbouring columns, or of neighbouring rows. An odd one out is paired with zero.
void RoundAndPairColumns(Matrix from, Matrix to);
void RoundAndPairRows(Matrix from, Matrix to);
// The same values, as floats.
void CopyRoundedToBf16(Matrix from, Matrix to);

// Adds each column's sum to `sums`.
void AddColumnSums(Matrix matrix, float* sums);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_
