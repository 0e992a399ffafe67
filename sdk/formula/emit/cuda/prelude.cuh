// What all our CUDA kernels share: how threads divide a matrix, and sums that have a fixed order,
// so that results repeat.
#ifndef UELU_SDK_FORMULA_EMIT_CUDA_PRELUDE_CUH_
#define UELU_SDK_FORMULA_EMIT_CUDA_PRELUDE_CUH_

#include "sdk/formula/emit/cuda/arguments.hpp"

#define KERNEL extern "C" __global__ __launch_bounds__(kThreads) void

namespace uelu::cuda {

__device__ inline int warp() { return threadIdx.x / kLanes; }
__device__ inline int lane() { return threadIdx.x % kLanes; }

// For a range-based loop over first, first + step and so on, below `limit`. It is its own iterator.
struct Range {
  __device__ Range begin() const { return *this; }
  __device__ Int64 end() const { return limit; }
  __device__ bool operator!=(Int64 end) const { return first < end; }
  __device__ Int64 operator*() const { return first; }
  __device__ void operator++() { first += step; }
  Int64 first, limit, step = 1;
};

// A block has consecutive rows, which its warps take in turn. A warp's lanes take the columns.
__device__ inline Range block_rows(Shape shape) {
  return {shape.rows * blockIdx.x / gridDim.x, shape.rows * (blockIdx.x + 1) / gridDim.x};
}
__device__ inline Range warp_rows(Range rows) { return {rows.first + warp(), rows.limit, kWarps}; }
__device__ inline Range lane_columns(Int64 columns) { return {lane(), columns, kLanes}; }
// For a loop that holds a barrier: all lanes take every turn, so a column may be past the last.
__device__ inline Range padded_columns(Int64 columns) { return {lane(), columns + lane(), kLanes}; }

__device__ inline float lowest() { return __int_as_float(0xff800000); }
// Unlike fminf and fmaxf, these two return NaN if either operand is NaN.
__device__ inline float lesser(float a, float b) { return a < b || a != a ? a : b; }
__device__ inline float greater(float a, float b) { return a > b || a != a ? a : b; }
__device__ inline float sigmoid(float a) { return 1.0f / (1.0f + expf(-a)); }
__device__ inline float softplus(float a) { return greater(a, 0.0f) + log1pf(expf(-fabsf(a))); }

__device__ inline float warp_sum(float a) {
  for (int mask = 16; mask > 0; mask /= 2) a += __shfl_xor_sync(0xffffffff, a, mask);
  return a;
}

__device__ inline float warp_max(float a) {
  for (int mask = 16; mask > 0; mask /= 2) a = greater(a, __shfl_xor_sync(0xffffffff, a, mask));
  return a;
}

// Adds every warp's `part` for a column to this block's row of `sums`, unless that is null or the
// column is past the last. All the block's threads must call it.
__device__ inline void add_to(Sums sums, float part, Int64 column, Int64 columns) {
  __shared__ float parts[kWarps][kLanes];
  if (!sums) return;
  parts[warp()][lane()] = part;
  __syncthreads();
  if (warp() == 0 && column < columns) {
    float total = 0.0f;
    for (int i = 0; i < kWarps; ++i) total += parts[i][lane()];
    // No other thread adds to this element. Unlike +=, atomicAdd does not wait for the old value.
    atomicAdd(&sums(blockIdx.x, column), total);
  }
  __syncthreads();
}

// A formula's inputs, or the gradients by them. Only a gated formula has u.
struct Inputs {
  Matrix z, u;
};

// These two are generated from a formula, and appended to the source. All the block's threads must
// call `differentiate`. Its results, `by`, may overwrite its inputs.
__device__ inline void activate(const FormulaArguments& formula, Range rows, Int64 columns,
                                Inputs in, Matrix y);
__device__ inline void differentiate(const FormulaArguments& formula, Range rows, Int64 columns,
                                     Inputs in, Matrix by_y, Inputs by, Matrix reductions);

}  // namespace uelu::cuda

#endif  // UELU_SDK_FORMULA_EMIT_CUDA_PRELUDE_CUH_
