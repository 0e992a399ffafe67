// Adds up the blocks' partial sums, and zeroes them. The first columns are the score.
#include "sdk/formula/emit/cuda/prelude.cuh"
#include "sdk/train/backends/cuda/arguments.hpp"

namespace uelu::cuda {

// A block has a column for each lane, and its warps share the rows.
KERNEL gather(const Shape shape, const GatherArguments a) {
  constexpr int kRows = kMostSummingBlocks / kWarps;
  const Int64 column = Int64{blockIdx.x} * kLanes + lane();
  float parts[kRows], total = 0.0f;
  if (column < shape.columns) {
    EACH(i, kRows) parts[i] = a.sums(warp() * kRows + i, column);
    EACH(i, kRows) total += parts[i], a.sums(warp() * kRows + i, column) = 0.0f;
  }
  scratch()[threadIdx.x] = total;
  __syncthreads();
  if (warp() > 0 || column >= shape.columns) return;
  for (int other = 1; other < kWarps; ++other) total += scratch()[other * kLanes + lane()];
  if (column <= kCorrect) a.readings[column] = total;
  if (column > kCorrect) a.gradient[a.places[column]] += total;
}

}  // namespace uelu::cuda
