#include "sdk/train/backends/cuda/mlp_kernels.hpp"

#include <absl/strings/substitute.h>

#include "sdk/formula/emit/cuda_source.hpp"

namespace uelu::cuda {
namespace {

// After each row in shared memory, so that neighbouring rows begin in different banks.
constexpr std::int64_t kRowPadding = 4;

constexpr std::string_view kMlpKernels = R"cuda(
#define WIDTH $0
#define HIDDEN $1
#define INPUTS $2  // z's columns, and then u's
#define ROWS $3
#define SHARED(name, columns)                                       \
  alignas(16) __shared__ float name##_values[ROWS * (columns + $4)]; \
  const Matrix name = {name##_values, columns + $4}
#define EACH_OF_FOUR(i) _Pragma("unroll") for (int i = 0; i < 4; ++i)
// Few enough registers for two blocks on a multiprocessor, so that one works while the other waits.
#define MLP_KERNEL extern "C" __global__ __launch_bounds__(WARPS * 32, 2) void

struct alignas(16) Four { float at[4]; };

template <int COLUMNS>
__device__ inline void copy(Matrix from, Matrix to, int rows) {
  for (int at = threadIdx.x; at < rows * COLUMNS; at += WARPS * 32)
    to(at / COLUMNS, at % COLUMNS) = from(at / COLUMNS, at % COLUMNS);
  __syncthreads();
}

// out = in right + bias. A thread keeps four columns of four rows in its registers, and a warp's
// lanes stand four down by eight across, so that they share most of what they load.
template <int INNER, int COLUMNS>
__device__ inline void multiply(Matrix in, const float* right, const float* bias, Matrix out,
                                int rows) {
  for (int tile = threadIdx.x; tile < ROWS / 16 * COLUMNS; tile += WARPS * 32) {
    const int row = tile / COLUMNS * 16 + tile % 4, column = tile % COLUMNS / 4 * 4;
    if (row >= rows) continue;
    Four sums[4], left[4];
    EACH_OF_FOUR(i) EACH_OF_FOUR(j) sums[i].at[j] = bias ? bias[column + j] : 0.0f;
    for (int inner = 0; inner < INNER; inner += 4) {
      EACH_OF_FOUR(i) left[i] = (const Four&)in(row + 4 * i, inner);
      EACH_OF_FOUR(k) {
        const Four factors = (const Four&)right[(inner + k) * COLUMNS + column];
        EACH_OF_FOUR(i) EACH_OF_FOUR(j)
          sums[i].at[j] = fmaf(left[i].at[k], factors.at[j], sums[i].at[j]);
      }
    }
    EACH_OF_FOUR(i) if (row + 4 * i < rows) (Four&)out(row + 4 * i, column) = sums[i];
  }
  __syncthreads();
}

// An array's rows from `first` on.
#define GLOBAL(index, columns) Matrix{a.array[index] + first * columns, columns}

// The formula's functions take the number of channels from `a`.
#define BEGIN_MLP          \
  SHARED(outer, WIDTH);    \
  SHARED(inputs, INPUTS);  \
  SHARED(hidden, HIDDEN);  \
  Arguments a = given;     \
  a.columns = HIDDEN

// Gives z and u for the next rows. array: x, the first layers' transposed weights, and their biases
__device__ inline Inputs widen(const Arguments& a, long long first, long long end, Matrix outer,
                               Matrix inputs) {
  const int rows = end - first < ROWS ? (int)(end - first) : ROWS;
  copy<WIDTH>(GLOBAL(0, WIDTH), outer, rows);
  multiply<WIDTH, INPUTS>(outer, a.array[1], a.array[2], inputs, rows);
  return {0, rows, inputs, {inputs.values + HIDDEN, inputs.stride}};
}

// array, from [4]: the last layer's transposed weights, its bias, and y
MLP_KERNEL mlp(const Arguments given) {
  BEGIN_MLP;
  for (long long first = FIRST_ROW, end = END_ROW; first < end; first += ROWS) {
    const Inputs in = widen(a, first, end, outer, inputs);
    activate(a, in, hidden);
    __syncthreads();
    multiply<HIDDEN, WIDTH>(hidden, a.array[4], a.array[5], GLOBAL(6, WIDTH), in.end);
  }
}

// It computes z and u again, since the forward pass did not keep them.
// array, from [4]: the last layer's weights, the gradient by y, room for the reductions, the sums for
// the biases of z, u and y, the first layers' weights, and then three results: the activation's
// values, the gradient by z and u, and that by x
MLP_KERNEL mlp_backward(const Arguments given) {
  BEGIN_MLP;
  for (long long first = FIRST_ROW, end = END_ROW; first < end; first += ROWS) {
    const Inputs in = widen(a, first, end, outer, inputs);
    activate(a, in, GLOBAL(11, HIDDEN));
    copy<WIDTH>(GLOBAL(5, WIDTH), outer, in.end);
    for (int column = LANE; column < WIDTH; column += 32) {
      float sum = 0.0f;
      EACH_ROW_IN(0, in.end) sum += outer(row, column);
      add_up(a, sum, a.array[9], column, WIDTH);
    }
    multiply<WIDTH, HIDDEN>(outer, a.array[4], nullptr, hidden, in.end);
    differentiate(a, in, hidden, in, a.array[6] + first * REDUCTIONS);
    __syncthreads();
    copy<INPUTS>(inputs, GLOBAL(12, INPUTS), in.end);
    multiply<INPUTS, WIDTH>(inputs, a.array[10], nullptr, GLOBAL(13, WIDTH), in.end);
  }
}
)cuda";

std::int64_t InputColumns(const MlpShape& shape) { return shape.hidden * (shape.gated ? 2 : 1); }

}  // namespace

bool MlpShape::IsNarrow() const {
  // What a kernel may declare on any GPU, less what add_up takes.
  constexpr std::int64_t kSharedFloats = 48 * 1024 / 4 - formula::kCudaWarps * formula::kCudaLanes;
  const std::int64_t row = width + InputColumns(*this) + hidden + 3 * kRowPadding;
  return width % formula::kCudaLanes == 0 && hidden % 4 == 0 && kMlpRows * row <= kSharedFloats;
}

std::string MlpKernels(const MlpShape& shape) {
  return absl::Substitute(kMlpKernels, shape.width, shape.hidden, InputColumns(shape), kMlpRows,
                          kRowPadding);
}

}  // namespace uelu::cuda
