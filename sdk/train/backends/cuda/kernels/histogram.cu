// The histogram of an activation's inputs.
#include "sdk/formula/emit/cuda/prelude.cuh"
#include "sdk/train/backends/cuda/arguments.hpp"

namespace uelu::cuda {

// Each thread of a block looks after one count, so there may be at most kThreads of them.
KERNEL histogram(const Shape shape, const HistogramArguments a) {
  __shared__ unsigned counts[kThreads];
  counts[threadIdx.x] = 0;
  __syncthreads();
  const int bin_of_zero = a.bins / 2;
  for (Int64 row : team_rows(block_rows(shape))) {
    for (Int64 column : pack_columns(shape.columns)) {
      const float z = a.z(row, column), bin = floorf(z * a.bins_per_unit) + bin_of_zero;
      atomicAdd(&counts[bin > 0.0f ? (int)lesser(bin, a.bins - 1) : 0], 1u);
      const bool closed = z < a.closed_below[column];
      if (closed || z > a.open_above[column]) atomicAdd(&counts[a.bins + (closed ? 0 : 1)], 1u);
    }
  }
  __syncthreads();
  if ((int)threadIdx.x >= a.bins + 2) return;
  atomicAdd((unsigned long long*)&a.counts[threadIdx.x], (unsigned long long)counts[threadIdx.x]);
}

}  // namespace uelu::cuda
