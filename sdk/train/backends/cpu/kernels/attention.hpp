// One head of attention on one sequence, with dropout on its weights.
//
// Queries go through in blocks, so that a block's weights stay in cache and a causal head skips the
// keys after it. No weights are stored: the backward pass computes them again.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ATTENTION_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ATTENTION_HPP_

#include "sdk/train/backends/cpu/kernels/dropout.hpp"
#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

// A row for each position. There may be fewer queries, and so outputs, than keys. All four have one
// precision, which is also that of the products' factors.
struct HeadMatrices {
  AnyMatrix query;
  AnyMatrix key;
  AnyMatrix value;
  AnyMatrix output;
};

struct Head {
  HeadMatrices matrices;
  bool causal = false;
  DropoutMask dropout;        // over the weights, as a matrix of queries by keys
  float* log_sums = nullptr;  // one for each query: the forward pass writes them for the backward
  HeadMatrices next{};        // the next head's, if there is one, for prefetching
};

void AttentionForward(const Head& head);

// Reads the output's gradient. Writes the query's, and those of the keys and values that are seen.
void AttentionBackward(const Head& head, const HeadMatrices& gradients);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_ATTENTION_HPP_
