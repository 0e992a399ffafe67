// A narrow MLP, such as the Mixer's across patches, as one kernel forward and one backward. Its
// products are so short that moving their operands would cost as much as multiplying them.
#define READS_SHARED_MEMORY
#include "sdk/formula/emit/cuda/formula.cuh"
#include "sdk/train/backends/cuda/arguments.hpp"

// The host defines these for each MLP. The values here serve the linter.
#ifndef WIDTH
#define WIDTH 64
#define HIDDEN 96
#define INPUTS 192  // z's columns, and then u's
#endif

namespace uelu::cuda {

struct alignas(16) Four {
  float at[4];
};

// kMlpRows rows, to declare in shared memory.
template <int kColumns>
struct alignas(16) Tile {
  __device__ Matrix matrix() { return {values, kColumns + kMlpRowPadding}; }
  float values[kMlpRows * (kColumns + kMlpRowPadding)];
};

// An array's rows from `first` on, with a stride that the compiler can see.
__device__ inline Matrix rows_from(Matrix array, Int64 first, Int64 columns) {
  return {array.values + first * columns, columns};
}

template <int kColumns>
__device__ inline void copy(Matrix from, Matrix to, int rows) {
  for (int i = 4 * threadIdx.x; i < rows * kColumns; i += 4 * kThreads)
    (Four&)to(i / kColumns, i % kColumns) = (const Four&)from(i / kColumns, i % kColumns);
  __syncthreads();
}

// out = in * right + bias. A thread keeps four columns of four rows in its registers, and a warp's
// lanes are arranged four down by eight across, so that they share most of what they load.
template <int kInner, int kColumns>
__device__ inline void multiply(Matrix in, Input right, Input bias, Matrix out, int rows) {
  for (int tile = threadIdx.x; tile < kMlpRows / 16 * kColumns; tile += kThreads) {
    const int row = tile / kColumns * 16 + tile % 4, column = tile % kColumns / 4 * 4;
    if (row >= rows) continue;
    Four sums[4], left[4];
    EACH(i, 4) EACH(j, 4) sums[i].at[j] = bias ? bias[column + j] : 0.0f;
    for (int inner = 0; inner < kInner; inner += 4) {
      EACH(i, 4) left[i] = (const Four&)in(row + 4 * i, inner);
      EACH(k, 4) {
        const Four factors = (const Four&)right[(inner + k) * kColumns + column];
        EACH(i, 4) { EACH(j, 4) sums[i].at[j] = fmaf(left[i].at[k], factors.at[j], sums[i].at[j]); }
      }
    }
    EACH(i, 4) {
      if (row + 4 * i < rows) (Four&)out(row + 4 * i, column) = sums[i];
    }
  }
  __syncthreads();
}

// Takes the block's rows kMlpRows at a time. It computes their z and u in shared memory, and calls
// finish(first row, number of rows, z and u, a free tile of WIDTH columns, one of HIDDEN columns).
template <typename Finish>
__device__ inline void for_each_tile(Shape shape, const MlpArguments& a, Finish finish) {
  __shared__ Tile<WIDTH> outer;
  __shared__ Tile<INPUTS> inputs;
  __shared__ Tile<HIDDEN> hidden;
  const Range all = block_rows(shape);
  for (Int64 first = all.first; first < all.limit; first += kMlpRows) {
    const int rows = all.limit - first < kMlpRows ? (int)(all.limit - first) : kMlpRows;
    const Matrix z = inputs.matrix();
    copy<WIDTH>(rows_from(a.x, first, WIDTH), outer.matrix(), rows);
    multiply<WIDTH, INPUTS>(outer.matrix(), a.up_transposed, a.up_bias, z, rows);
    finish(first, rows, {z, {z.values + HIDDEN, z.stride}}, outer.matrix(), hidden.matrix());
  }
}

KERNEL mlp(const Shape shape, const MlpArguments a) {
  for_each_tile(shape, a,
                [&](Int64 first, int rows, Inputs<float> in, Matrix /*outer*/, Matrix hidden) {
                  activate(a.formula, {0, rows}, HIDDEN, in, hidden);
                  __syncthreads();
                  const Matrix y = rows_from(a.y, first, WIDTH);
                  multiply<HIDDEN, WIDTH>(hidden, a.down_transposed, a.down_bias, y, rows);
                });
}

// It computes z and u again, since the forward pass did not store them.
KERNEL mlp_backward(const Shape shape, const MlpArguments a) {
  for_each_tile(shape, a,
                [&](Int64 first, int rows, Inputs<float> in, Matrix by_y, Matrix by_hidden) {
                  activate(a.formula, {0, rows}, HIDDEN, in, rows_from(a.hidden, first, HIDDEN));
                  copy<WIDTH>(rows_from(a.by_y, first, WIDTH), by_y, rows);
                  for (int column = lane(); column < WIDTH; column += kLanes) {
                    float sum = 0.0f;
                    for (Int64 row : team_rows({0, rows})) sum += by_y(row, column);
                    add_to(a.by_down_bias, &sum, column, WIDTH);
                  }
                  multiply<WIDTH, HIDDEN>(by_y, a.down, {}, by_hidden, rows);
                  const Matrix reductions =
                      rows_from(a.formula.reductions, first, a.formula.reductions.stride);
                  differentiate(a.formula, {0, rows}, HIDDEN, in, by_hidden, /*by=*/in, reductions);
                  __syncthreads();
                  copy<INPUTS>(in.z, rows_from(a.by_inputs, first, INPUTS), rows);
                  multiply<INPUTS, WIDTH>(in.z, a.up, {}, rows_from(a.by_x, first, WIDTH), rows);
                });
}

}  // namespace uelu::cuda
