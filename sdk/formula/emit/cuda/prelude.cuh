// What all our CUDA kernels share: how threads divide a matrix, and sums that have a fixed order,
// so that results repeat.
#ifndef UELU_SDK_FORMULA_EMIT_CUDA_PRELUDE_CUH_
#define UELU_SDK_FORMULA_EMIT_CUDA_PRELUDE_CUH_

#include "sdk/formula/emit/cuda/packs.cuh"

// A team is a group of threads that work on one row, in which they take consecutive packs. The host
// defines TEAM, the size of a team, as a power of two that suits the rows' length.
#ifndef TEAM
#define TEAM 32
#endif

// A file may ask for few enough registers to fit this many blocks on a multiprocessor, so that one
// works while another waits at a barrier.
#ifdef RESIDENT_BLOCKS
#define KERNEL extern "C" __global__ __launch_bounds__(kThreads, RESIDENT_BLOCKS) void
#else
#define KERNEL extern "C" __global__ __launch_bounds__(kThreads) void
#endif

namespace uelu::cuda {

inline constexpr int kTeams = kThreads / TEAM;  // in a block
inline constexpr int kSpan = TEAM * PACK;       // the columns that a team takes in one turn

__device__ inline int warp() { return threadIdx.x / kLanes; }
__device__ inline int lane() { return threadIdx.x % kLanes; }
__device__ inline int team() { return threadIdx.x / TEAM; }
__device__ inline int member() { return threadIdx.x % TEAM; }

// For a range-based loop over first, first + step and so on, below `limit`. It is its own iterator.
struct Range {
  __device__ Range begin() const { return *this; }
  __device__ Int64 end() const { return limit; }
  __device__ bool operator!=(Int64 end) const { return first < end; }
  __device__ Int64 operator*() const { return first; }
  __device__ void operator++() { first += step; }
  Int64 first, limit, step = 1;
};

// A block has consecutive rows, which its teams take in turn.
__device__ inline Range block_rows(Shape shape) {
  return {shape.rows * blockIdx.x / gridDim.x, shape.rows * (blockIdx.x + 1) / gridDim.x};
}
__device__ inline Range team_rows(Range rows) { return {rows.first + team(), rows.limit, kTeams}; }
// The first column of each of this thread's packs.
__device__ inline Range pack_columns(Int64 columns) { return {member() * PACK, columns, kSpan}; }
// These two are for a loop that contains a shuffle or a barrier. All threads do every iteration, so
// the row or column may be out of range, and the loop's body must check it.
__device__ inline Range padded_rows(Range rows) {
  return {rows.first + team(), rows.limit + team(), kTeams};
}
__device__ inline Range padded_columns(Int64 columns) {
  return {member() * PACK, columns + member() * PACK, kSpan};
}
// The first element of each of this thread's packs, in a kernel that ignores rows and columns.
__device__ inline Range pack_elements(Shape shape) {
  return {(Int64{blockIdx.x} * kThreads + threadIdx.x) * PACK, shape.rows * shape.columns,
          Int64{gridDim.x} * kThreads * PACK};
}

// Calls work(i, read(i)) for each i of the range. It starts the read for the next i first, so that
// the loads overlap the work. With READS_SHARED_MEMORY it does not, since that would only waste
// registers.
template <typename Read, typename Work>
__device__ inline void pipelined(Range range, Read read, Work work) {
#ifdef READS_SHARED_MEMORY
#pragma unroll 1
  for (Int64 i : range) work(i, read(i));
#else
  if (range.first >= range.limit) return;
  auto next = read(range.first);
#pragma unroll 1
  for (Int64 i : range) {
    const auto now = next;
    if (i + range.step < range.limit) next = read(i + range.step);
    work(i, now);
  }
#endif
}

__device__ inline float lowest() { return __uint_as_float(0xff800000); }
// Unlike fminf and fmaxf, these two return NaN if either operand is NaN.
__device__ inline float lesser(float a, float b) { return a < b || a != a ? a : b; }
__device__ inline float greater(float a, float b) { return a > b || a != a ? a : b; }
__device__ inline float sigmoid(float a) { return 1.0f / (1.0f + expf(-a)); }
__device__ inline float softplus(float a) { return greater(a, 0.0f) + log1pf(expf(-fabsf(a))); }

// Shared memory with a pack for each thread. Whatever uses it ends with a barrier.
__device__ inline float* scratch() {
  __shared__ float values[kThreads * PACK];
  return values;
}

// Combines the values of each kCount neighbouring threads, and gives the result to them all. All
// the block's threads must call this function. The same holds for the four functions after it.
template <int kCount, typename Combine>
__device__ inline float reduce(float a, Combine combine) {
#pragma unroll
  for (int mask = (kCount < kLanes ? kCount : kLanes) / 2; mask > 0; mask /= 2)
    a = combine(a, __shfl_xor_sync(0xffffffff, a, mask));
  if constexpr (kCount > kLanes) {
    constexpr int kParts = kCount / kLanes;
    if (lane() == 0) scratch()[warp()] = a;
    __syncthreads();
    a = scratch()[warp() / kParts * kParts + lane() % kParts];
    __syncthreads();
    a = reduce<kParts>(a, combine);
  }
  return a;
}

__device__ inline float team_sum(float part) {
  return reduce<TEAM>(part, [](float a, float b) { return a + b; });
}

__device__ inline float team_max(float part) {
  return reduce<TEAM>(part, [](float a, float b) { return greater(a, b); });
}

// Adds every team's `parts`, a pack from `column` on, to this block's row of `sums`, unless that is
// null or the column is past the last.
__device__ inline void add_to(Sums sums, const float* parts, Int64 column, Int64 columns) {
  if (!sums) return;
  EACH(i, PACK) scratch()[threadIdx.x * PACK + i] = parts[i];
  __syncthreads();
  const Int64 start = column - member() * PACK;
  for (int i = threadIdx.x; i < kSpan && start + i < columns; i += kThreads) {
    float total = 0.0f;
#pragma unroll 4
    for (int each = 0; each < kTeams; ++each) total += scratch()[each * kSpan + i];
    // No other thread adds to this element. Unlike +=, atomicAdd does not wait for the old value.
    atomicAdd(&sums(blockIdx.x, start + i), total);
  }
  __syncthreads();
}

// Adds every thread's `part` to one column of this block's row of `sums`.
__device__ inline void add_all_to(Sums sums, float part, int column) {
  const float total = reduce<kThreads>(part, [](float a, float b) { return a + b; });
  if (threadIdx.x == 0) atomicAdd(&sums(blockIdx.x, column), total);
}

}  // namespace uelu::cuda

#endif  // UELU_SDK_FORMULA_EMIT_CUDA_PRELUDE_CUH_
