// One head of attention on one sequence, with dropout on its weights.
//
// Queries go through in blocks, so that a block's weights stay in cache and a causal head skips the
// keys after it. No weights are stored: the backward pass computes them again.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ATTENTION_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ATTENTION_HPP_

#include "sdk/train/backends/cpu/kernels/dropout.hpp"
#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

// A row for each position. There may be fewer queries, and so outputs, than keys.
struct HeadMatrices {
  Matrix query;
  Matrix key;
  Matrix value;
  Matrix output;
};

struct Head {
  HeadMatrices matrices;
  bool causal = false;
  DropoutMask dropout;        // over the weights, as a matrix of queries by keys
  float* log_sums = nullptr;  // one for each query: the forward pass writes them for the backward
  HeadMatrices next{};        // the next head's, if there is one, for prefetching
};

enum class Turn : std::int8_t { kForward = 1, kBack = -1 };

// Applies rotary positions in place, from Rotary::Table. Turning back is the backward pass.
void Rotate(Matrix rows, const float* table, Turn turn);

// QK norm: divides each row by its RMS in place, and keeps each row's 1 / RMS in `scales`.
void QkNormForward(Matrix rows, float epsilon, float* scales);
// Turns the gradient by the normed rows into that by the rows, in place. Both matrices may have
// been rotated since, because a rotation keeps the dot products of rows.
void QkNormBackward(Matrix normed, const float* scales, Matrix gradient);

void AttentionForward(const Head& head);

// Reads the output's gradient. Writes the query's, and those of the keys and values that are seen.
void AttentionBackward(const Head& head, const HeadMatrices& gradients);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ATTENTION_HPP_
