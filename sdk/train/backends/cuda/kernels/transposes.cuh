// Loads and stores a tile of an array whose samples may be stored transposed. If they are,
// neighbouring threads take packs down one column, so that their accesses coalesce, and the tile is
// transposed through shared memory.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_KERNELS_TRANSPOSES_CUH_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_KERNELS_TRANSPOSES_CUH_

#include "sdk/train/backends/cuda/kernels/rows.cuh"

namespace uelu::cuda {

// Shared memory for one turn's columns of a tile. The padding spreads a column over the banks.
__device__ inline float& turned(int row, int column) {
  __shared__ float values[kTeams][kSpan + 1];
  return values[row][column];
}

// This thread's packs down the columns of a tile. PACK must divide kPositions and kTeams.
template <int kPositions>
struct Downward {
  __device__ Downward(Int64 tile, Int64 rows)
      : row(threadIdx.x * PACK % kTeams),
        column(threadIdx.x * PACK / kTeams),
        start(((tile + row) / kPositions * COLUMNS + column) * kPositions +
              (tile + row) % kPositions),
        exists(tile + row < rows) {}

  __device__ bool has(int turn) const { return exists && turn * kSpan + column < COLUMNS; }
  __device__ Int64 place(int turn) const { return start + Int64{turn} * kSpan * kPositions; }

  int row, column;  // within the tile and the turn
  Int64 start;
  bool exists;
};

// Returns the thread's share of its team's row, from an array of `rows` rows. kPositions is the
// rows in a sample if the array is transposed, and otherwise 0. This and store_tile contain
// barriers, so all the block's threads must call them.
template <int kPositions, typename T>
__device__ inline auto load_tile(Array<T> array, Int64 tile, Int64 rows) {
  if constexpr (kPositions == 0) {
    return load_share(array.row(tile + team()), tile + team() < rows ? COLUMNS : 0);
  } else {
    const Downward<kPositions> down(tile, rows);
    Share<sizeof(T)> loaded{};
    EACH(turn, kTurns) {
      if (down.has(turn)) loaded.packs[turn] = load(array.values + down.place(turn));
    }
    Share<sizeof(float)> share;
    EACH(turn, kTurns) {
      EACH(i, PACK) turned(down.row + i, down.column) = loaded.packs[turn][i];
      __syncthreads();
      EACH(i, PACK) share.packs[turn].words[i] = __float_as_uint(turned(team(), column_of(i)));
      __syncthreads();
    }
    return share;
  }
}

template <int kPositions, typename T>
__device__ inline void store_tile(Array<T> array, const float* values, Int64 tile, Int64 rows) {
  if constexpr (kPositions == 0) {
    store_share(array.row(tile + team()), values, tile + team() < rows ? COLUMNS : 0);
  } else {
    const Downward<kPositions> down(tile, rows);
    EACH(turn, kTurns) {
      float pack[PACK];
      EACH(i, PACK) turned(team(), column_of(i)) = values[turn * PACK + i];
      __syncthreads();
      EACH(i, PACK) pack[i] = turned(down.row + i, down.column);
      __syncthreads();
      if (down.has(turn)) store(array.values + down.place(turn), pack);
    }
  }
}

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_KERNELS_TRANSPOSES_CUH_
