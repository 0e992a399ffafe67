// QK norm and rotary positions, which a head's queries and keys go through before its products.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_QUERY_KEY_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_QUERY_KEY_HPP_

#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

// For one head's queries, or for its keys.
struct QkTransform {
  // One for each row: the forward pass writes 1 / RMS for the backward. Null for no QK norm.
  float* scales = nullptr;
  float epsilon = 0;
  const float* rotary_table = nullptr;  // from Rotary::Table; null for no rotary positions
};

// Divides each row by its RMS, and then rotates it, in place.
void QkTransformForward(const QkTransform& transform, AnyMatrix rows);

// The backward pass, in place: `gradient` comes in as that of the transformed rows, and leaves as
// that of the original ones.
void QkTransformBackward(const QkTransform& transform, AnyMatrix transformed, AnyMatrix gradient);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_QUERY_KEY_HPP_
