#include "sdk/train/backends/cuda/layer_kernels.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "sdk/formula/emit/cuda_source.hpp"
#include "sdk/train/layers/dropout_mask.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/optim/adamw.hpp"
#include "sdk/train/probes/input_counts.hpp"

namespace uelu::cuda {
namespace {

constexpr std::string_view kLayerKernels = R"cuda(
#define EACH_ELEMENT                                                       \
  for (long long at = (long long)blockIdx.x * WARPS * 32 + threadIdx.x;    \
       at < a.rows * a.columns; at += (long long)gridDim.x * WARPS * 32)

// A mask's counter and key are in array[1], its threshold is integer[0], and its scale number[0].
struct Mask {
  __device__ Mask(const Arguments& a)
      : counter(((const unsigned*)a.array[1])[0]), key(((const unsigned*)a.array[1])[1]),
        threshold((int)a.integer[0]), scale(a.number[0]) {}
  __device__ float operator[](long long at) const {
    unsigned hash = (counter + (unsigned)at) * SPREAD;
    hash = (hash ^ hash >> 16 ^ key) * FIRST_MIX;
    hash = (hash ^ hash >> 15) * SECOND_MIX;
    return (int)hash < threshold ? 0.0f : scale;
  }
  unsigned counter, key;
  int threshold;
  float scale;
};

// array: x, the mask, y
KERNEL dropout(const Arguments a) {
  const Mask mask(a);
  EACH_ELEMENT a.array[2][at] = a.array[0][at] * mask[at];
}

// Attention's scaling by number[1], mask, softmax and dropout. A row is one query of integer[1], and
// integer[2] says whether it sees only the keys up to its own.
// array: scores, the mask, each row's log sum, weights
#define LAST_SEEN (a.integer[2] ? row % a.integer[1] : a.columns)
#define SCORE (a.array[0][AT] * a.number[1])
KERNEL softmax(const Arguments a) {
  const Mask mask(a);
  EACH_ROW {
    const long long last = LAST_SEEN;
    float largest = LOWEST, sum = 0.0f;
    EACH_COLUMN if (column <= last) largest = greater(largest, SCORE);
    largest = warp_max(largest);
    EACH_COLUMN if (column <= last) sum += expf(SCORE - largest);
    const float log_sum = largest + logf(warp_sum(sum));
    if (LANE == 0) a.array[2][row] = log_sum;
    EACH_COLUMN a.array[3][AT] = column <= last ? expf(SCORE - log_sum) * mask[AT] : 0.0f;
  }
}

// array: as above, but with the weights' gradient, and then the scores'
KERNEL softmax_backward(const Arguments a) {
  const Mask mask(a);
  EACH_ROW {
    const long long last = LAST_SEEN;
    const float log_sum = a.array[2][row];
    float dot = 0.0f;
    EACH_COLUMN if (column <= last) dot += expf(SCORE - log_sum) * a.array[3][AT] * mask[AT];
    dot = warp_sum(dot);
    EACH_COLUMN {
      const float share = a.number[1] * expf(SCORE - log_sum);
      a.array[4][AT] = column <= last ? share * (a.array[3][AT] * mask[AT] - dot) : 0.0f;
    }
  }
}

// A row is the query, key and value of one of integer[0] positions, in heads of integer[1].
// number[0] is 1, or -1 to turn back. array: x, a RotaryTable, y
KERNEL rotate(const Arguments a) {
  const int size = (int)a.integer[1], half = size / 2;
  EACH_ROW {
    const float* x = a.array[0];
    const float* table = a.array[1] + row % a.integer[0] * size;
    EACH_COLUMN {
      const int pair = (int)column % half;
      const float other = (int)column % size < half ? -x[AT + half] : x[AT - half];
      const float turned = x[AT] * table[pair] + a.number[0] * other * table[half + pair];
      a.array[2][AT] = column < a.columns / 3 * 2 ? turned : x[AT];
    }
  }
}

// A row of an array that, unless `positions` is 0, has that many rows of a sample in its last
// dimension.
struct Row {
  __device__ Row(const Arguments& a, float* array, long long row, long long positions)
      : start(positions ? row / positions * positions * a.columns + row % positions
                        : row * a.columns),
        stride(positions ? positions : 1), values(array) {}
  __device__ float& operator[](long long column) const { return values[start + column * stride]; }
  long long start, stride;
  float* values;
};

// The norm of x + y. integer[0] and [1] say how y and the result are transposed. With no bias it is
// RMSNorm. array: x, y or null, the weight, the bias, the sum or null, the result, and each row's
// mean and inverse deviation
KERNEL add_and_norm(const Arguments a) {
  EACH_ROW {
    const Row y(a, a.array[1], row, a.integer[0]), result(a, a.array[5], row, a.integer[1]);
    if (a.array[1]) EACH_COLUMN a.array[4][AT] = a.array[0][AT] + y[column];
    const float* x = a.array[1] ? a.array[4] : a.array[0];
    float mean = 0.0f, squares = 0.0f;
    if (a.array[3]) {
      EACH_COLUMN mean += x[AT];
      mean = warp_sum(mean) / a.columns;
    }
    EACH_COLUMN squares += (x[AT] - mean) * (x[AT] - mean);
    const float inverse = 1.0f / sqrtf(warp_sum(squares) / a.columns + NORM_EPSILON);
    if (LANE == 0) a.array[6][2 * row] = mean, a.array[6][2 * row + 1] = inverse;
    EACH_COLUMN {
      const float bias = a.array[3] ? a.array[3][column] : 0.0f;
      result[column] = (x[AT] - mean) * inverse * a.array[2][column] + bias;
    }
  }
}

// array: the sum, its gradient or null, the weight, the result's gradient, the rows' statistics, the
// gradient by x, a transposed copy of that or null, and the sums of the weight and of the bias
#define NORMAL ((a.array[0][AT] - a.array[4][2 * row]) * a.array[4][2 * row + 1])
KERNEL add_and_norm_backward(const Arguments a) {
  EACH_ROW {
    const Row upstream(a, a.array[3], row, a.integer[1]), copy(a, a.array[6], row, a.integer[0]);
    float mean = 0.0f, dot = 0.0f;
    EACH_COLUMN {
      const float slope = upstream[column] * a.array[2][column];
      mean += slope;
      dot += slope * NORMAL;
    }
    mean = a.array[8] ? warp_sum(mean) / a.columns : 0.0f;
    dot = warp_sum(dot) / a.columns;
    EACH_COLUMN {
      const float slope = upstream[column] * a.array[2][column] - mean - NORMAL * dot;
      const float total = slope * a.array[4][2 * row + 1] + (a.array[1] ? a.array[1][AT] : 0.0f);
      a.array[5][AT] = total;
      if (a.array[6]) copy[column] = total;
    }
  }
  EACH_COLUMN_TOGETHER {
    float by_weight = 0.0f, by_bias = 0.0f;
    if (column < a.columns) EACH_ROW {
      const float upstream = Row(a, a.array[3], row, a.integer[1])[column];
      by_weight += upstream * NORMAL;
      by_bias += upstream;
    }
    add_up(a, by_weight, a.array[7], column, a.columns);
    add_up(a, by_bias, a.array[8], column, a.columns);
  }
}

// array: x, sums
KERNEL column_sums(const Arguments a) {
  EACH_COLUMN_TOGETHER {
    float sum = 0.0f;
    if (column < a.columns) EACH_ROW sum += a.array[0][AT];
    add_up(a, sum, a.array[1], column, a.columns);
  }
}

// number: the label smoothing, and the gradient's scale. A negative target does not count.
// array: logits, targets, their gradient or null, and the sums of the loss and of the right answers
KERNEL cross_entropy(const Arguments a) {
  const float* logits = a.array[0];
  const float spread = a.number[0] / a.columns, kept = 1.0f - a.number[0];
  float loss = 0.0f, correct = 0.0f;
  EACH_ROW {
    const long long target = ((const long long*)a.array[1])[row];
    float largest = LOWEST, first = LOWEST, sum = 0.0f, total = 0.0f;
    EACH_COLUMN largest = greater(largest, logits[AT]);
    largest = warp_max(largest);
    EACH_COLUMN {
      if (logits[AT] == largest) first = greater(first, (float)-column);
      sum += expf(logits[AT] - largest);
      if (spread != 0.0f) total += logits[AT] - largest;
    }
    first = -warp_max(first), sum = warp_sum(sum), total = warp_sum(total);
    if (target >= 0) {
      loss += logf(sum) - kept * (logits[row * a.columns + target] - largest) - spread * total;
      correct += first == (float)target;
    }
    if (a.array[2]) EACH_COLUMN {
      const float slope = expf(logits[AT] - largest) / sum - spread - (column == target) * kept;
      a.array[2][AT] = target >= 0 ? slope * a.number[1] : 0.0f;
    }
  }
  add_up(a, LANE == 0 ? loss : correct, a.array[3], LANE, 2);
}

// Adds up and zeroes the integer[0] rows of the partial sums. The first two go to the readings, and
// each other to its place in the gradient. array: those places, sums, readings, gradient
KERNEL gather(const Arguments a) {
  EACH_ELEMENT {
    float total = 0.0f;
    for (long long block = 0; block < a.integer[0]; ++block) total += a.array[1][block * a.columns + at];
    for (long long block = 0; block < a.integer[0]; ++block) a.array[1][block * a.columns + at] = 0.0f;
    if (at < 2) a.array[2][at] = total;
    if (at >= 2) a.array[3][((const long long*)a.array[0])[at]] += total;
  }
}

// number[0] is the most norm, or 0. If integer[0], a loss that is not finite halts this update and
// all later ones. array: weights, gradient (which it zeroes), the two moments, 1 where a weight decays,
// the gradient's norm, an AdamWStep's keep, step size and correction, and the readings
KERNEL adamw(const Arguments a) {
  float* readings = a.array[7];
  const float norm = a.array[5][0], *step = a.array[6];
  const bool halted = a.integer[0] && (readings[0] - readings[0] != 0.0f || readings[3] != 0.0f);
  const float clip = a.number[0] > 0.0f ? lesser(a.number[0] / (norm + 1e-6f), 1.0f) : 1.0f;
  EACH_ELEMENT {
    const float g = a.array[1][at] * clip;
    a.array[1][at] = 0.0f;
    if (at == 0) readings[2] = norm;
    if (at == 0 && halted) readings[3] = 1.0f;
    if (halted) continue;
    const float m = a.array[2][at] += FIRST_RATE * (g - a.array[2][at]);
    const float v = a.array[3][at] += SECOND_RATE * (g * g - a.array[3][at]);
    const float keep = ((const unsigned char*)a.array[4])[at] ? step[0] : 1.0f;
    a.array[0][at] = a.array[0][at] * keep - step[1] * m / (sqrtf(v) * step[2] + ADAM_EPSILON);
  }
}

// array: z, each channel's two edges, and counts: the bins, the closed and the open
KERNEL histogram(const Arguments a) {
  __shared__ unsigned counts[BINS + 2];
  if (threadIdx.x < BINS + 2) counts[threadIdx.x] = 0;
  __syncthreads();
  EACH_ROW EACH_COLUMN {
    const float z = a.array[0][AT], bin = floorf(z * BINS_PER_UNIT) + BINS / 2;
    atomicAdd(&counts[bin > 0.0f ? (int)lesser(bin, BINS - 1) : 0], 1u);
    const bool closed = z < a.array[1][column];
    if (closed || z > a.array[2][column]) atomicAdd(&counts[closed ? BINS : BINS + 1], 1u);
  }
  __syncthreads();
  if (threadIdx.x >= BINS + 2) return;
  atomicAdd((unsigned long long*)a.array[3] + threadIdx.x, (unsigned long long)counts[threadIdx.x]);
}
)cuda";

}  // namespace

std::string LayerKernels() {
  using namespace train;
  return absl::StrCat(
      formula::CudaPrelude(),
      absl::StrFormat("#define SPREAD %uu\n#define FIRST_MIX %uu\n#define SECOND_MIX %uu\n",
                      DropoutMask::kSpread, DropoutMask::kFirstMix, DropoutMask::kSecondMix),
      absl::StrFormat("#define FIRST_RATE %ef\n#define SECOND_RATE %ef\n#define ADAM_EPSILON %ef\n",
                      1 - AdamWStep::kBeta1, 1 - AdamWStep::kBeta2, AdamWStep::kEpsilon),
      absl::StrFormat("#define NORM_EPSILON %ef\n#define BINS %d\n#define BINS_PER_UNIT %d\n",
                      LayerNorm::kEpsilon, InputCounts::kBins, InputCounts::kBinsPerUnit),
      kLayerKernels);
}

}  // namespace uelu::cuda
