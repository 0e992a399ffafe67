// Helpers for kernels that read a row once and keep it in registers. Each thread of a team holds a
// share of the row, which it loads as one pack in each of kTurns turns.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_KERNELS_ROWS_CUH_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_KERNELS_ROWS_CUH_

#include "sdk/formula/emit/cuda/prelude.cuh"
#include "sdk/train/backends/cuda/arguments.hpp"

// The host defines the row's length. The value here serves the linter.
#ifndef COLUMNS
#define COLUMNS 96
#endif

namespace uelu::cuda {

inline constexpr int kTurns = (COLUMNS + kSpan - 1) / kSpan;
inline constexpr int kShare = kTurns * PACK;  // the values that a thread holds

// A tile is a row for each team. These are the first rows of this block's tiles. All threads take
// every turn, so a team's row may be past the last.
__device__ inline Range tiles(Shape shape) {
  return {Int64{blockIdx.x} * kTeams, shape.rows, Int64{gridDim.x} * kTeams};
}

// column_of(i) is the column of this thread's value i, and may be past the row's end. past_first(i)
// is its distance from the thread's first column, which is the same for every thread.
__device__ inline int past_first(int i) { return i / PACK * kSpan + i % PACK; }
__device__ inline int column_of(int i) { return member() * PACK + past_first(i); }
__device__ inline bool is_in_row(int i) { return column_of(i / PACK * PACK) < COLUMNS; }

template <int kValueBytes>
struct Share {
  __device__ float operator[](int i) const { return packs[i / PACK][i % PACK]; }
  Pack<kValueBytes> packs[kTurns];
};

// load_share and store_share skip the packs that begin at column `count` or later, which load as
// zeros. So with a count of 0, the row need not exist.
template <typename T>
__device__ inline Share<sizeof(T)> load_share(T* row, int count) {
  Share<sizeof(T)> share{};
  EACH(turn, kTurns) {
    const int column = column_of(turn * PACK);
    if (column < count) share.packs[turn] = load(row + column);
  }
  return share;
}

template <typename T>
__device__ inline void store_share(T* row, const float* values, int count) {
  EACH(turn, kTurns) {
    const int column = column_of(turn * PACK);
    if (column < count) store(row + column, values + turn * PACK);
  }
}

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_KERNELS_ROWS_CUH_
