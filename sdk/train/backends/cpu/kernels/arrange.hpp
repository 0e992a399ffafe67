// Moving and summing the elements of a matrix.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_

#include <hwy/base.h>

#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

void Copy(Matrix from, Matrix to);
void Transpose(Matrix from, Matrix to);

// Rounds to the nearest, into contiguous rows.
void RoundToBf16(Matrix from, hwy::bfloat16_t* to);
// The same values, as floats.
void CopyRoundedToBf16(Matrix from, Matrix to);

// Adds each column's sum to `sums`.
void AddColumnSums(Matrix matrix, float* sums);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ARRANGE_HPP_
