// The CUDA kernels that do not depend on the formula.
#include "sdk/formula/emit/cuda/prelude.cuh"
#include "sdk/train/backends/cuda/arguments.hpp"

namespace uelu::cuda {

// This thread's elements, in a kernel that ignores rows and columns.
__device__ inline Range elements(Shape shape) {
  return {Int64{blockIdx.x} * kThreads + threadIdx.x, shape.rows * shape.columns,
          Int64{gridDim.x} * kThreads};
}

// Gives the factor of each element: 0 if it is dropped. DropoutMask defines the hash.
__device__ inline auto factors_of(const Mask& mask) {
  const unsigned counter = mask.counter_and_key[0], key = mask.counter_and_key[1];
  return [=](Int64 index) {
    unsigned hash = (counter + (unsigned)index) * mask.spread;
    hash = (hash ^ hash >> 16 ^ key) * mask.first_mix;
    hash = (hash ^ hash >> 15) * mask.second_mix;
    return (int)hash < mask.threshold ? 0.0f : mask.scale;
  };
}

KERNEL dropout(const Shape shape, const DropoutArguments a) {
  const auto factor = factors_of(a.mask);
  for (Int64 i : elements(shape)) a.y[i] = a.x[i] * factor(i);
}

// Attention's scaling, causal mask, softmax and dropout.
KERNEL softmax(const Shape shape, const SoftmaxArguments a) {
  const auto factor = factors_of(a.mask);
  for (Int64 row : warp_rows(block_rows(shape))) {
    const Int64 seen = a.causal ? row % a.queries + 1 : shape.columns, start = row * shape.columns;
    float largest = lowest(), sum = 0.0f;
    for (Int64 key : lane_columns(seen)) largest = greater(largest, a.scores(row, key) * a.scale);
    largest = warp_max(largest);
    for (Int64 key : lane_columns(seen)) sum += expf(a.scores(row, key) * a.scale - largest);
    const float log_sum = largest + logf(warp_sum(sum));
    if (lane() == 0) a.log_sums[row] = log_sum;
    for (Int64 key : lane_columns(shape.columns)) {
      a.result(row, key) =
          key < seen ? expf(a.scores(row, key) * a.scale - log_sum) * factor(start + key) : 0.0f;
    }
  }
}

KERNEL softmax_backward(const Shape shape, const SoftmaxArguments a) {
  const auto factor = factors_of(a.mask);
  for (Int64 row : warp_rows(block_rows(shape))) {
    const Int64 seen = a.causal ? row % a.queries + 1 : shape.columns, start = row * shape.columns;
    const float log_sum = a.log_sums[row];
    const auto probability = [&](Int64 key) {
      return expf(a.scores(row, key) * a.scale - log_sum);
    };
    float dot = 0.0f;
    for (Int64 key : lane_columns(seen))
      dot += probability(key) * a.by_weights(row, key) * factor(start + key);
    dot = warp_sum(dot);
    for (Int64 key : lane_columns(shape.columns)) {
      const float slope = a.by_weights(row, key) * factor(start + key) - dot;
      a.result(row, key) = key < seen ? a.scale * probability(key) * slope : 0.0f;
    }
  }
}

// QK norm, or its backward pass. The queries and keys are normalised, and the values are copied.
KERNEL qk_norm(const Shape shape, const QkNormArguments a) {
  const Range columns = lane_columns(shape.columns);
  for (Int64 row : warp_rows(block_rows(shape))) {
    float squares = 0.0f, dot = 0.0f;
    for (Int64 column : columns) {
      squares += a.x(row, column) * a.x(row, column);
      if (a.by_y) dot += a.x(row, column) * a.by_y(row, column);
    }
    const float inverse = 1.0f / sqrtf(warp_sum(squares) / shape.columns + a.epsilon);
    const float along_x = warp_sum(dot) / shape.columns * inverse * inverse;
    const bool is_value = row / a.heads % 3 == 2;
    for (Int64 column : columns) {
      const float given = a.by_y ? a.by_y(row, column) : a.x(row, column);
      a.result(row, column) = is_value ? given : (given - along_x * a.x(row, column)) * inverse;
    }
  }
}

// Rotary positions. The queries and keys are rotated, and the values are copied.
KERNEL rotate(const Shape shape, const RotateArguments a) {
  const int size = (int)a.head_size, half = size / 2;
  for (Int64 row : warp_rows(block_rows(shape))) {
    const float *x = &a.x(row, 0), *table = &a.table[row % a.positions * size];
    for (Int64 column : lane_columns(shape.columns)) {
      const int pair = (int)column % half;
      const float other = (int)column % size < half ? -x[column + half] : x[column - half];
      const float rotated = x[column] * table[pair] + a.direction * other * table[half + pair];
      a.y(row, column) = column < shape.columns / 3 * 2 ? rotated : x[column];
    }
  }
}

// Where a row's elements are, in an array that is transposed unless `positions` is 0.
__device__ inline auto places_of(Int64 row, Shape shape, Int64 positions) {
  const Int64 step = positions ? positions : 1;
  const Int64 start =
      positions ? row / step * step * shape.columns + row % step : row * shape.columns;
  return [=](Int64 column) { return start + column * step; };
}

KERNEL add_and_norm(const Shape shape, const NormArguments a) {
  const Range columns = lane_columns(shape.columns);
  for (Int64 row : warp_rows(block_rows(shape))) {
    const auto in_y = places_of(row, shape, a.y_positions);
    const auto in_normed = places_of(row, shape, a.normed_positions);
    if (a.y) {
      for (Int64 column : columns) a.sum(row, column) = a.x(row, column) + a.y[in_y(column)];
    }
    const float* x = &a.sum(row, 0);
    float mean = 0.0f, squares = 0.0f;
    if (a.bias) {
      for (Int64 column : columns) mean += x[column];
      mean = warp_sum(mean) / shape.columns;
    }
    for (Int64 column : columns) squares += (x[column] - mean) * (x[column] - mean);
    const float inverse = 1.0f / sqrtf(warp_sum(squares) / shape.columns + a.epsilon);
    if (lane() == 0) a.statistics(row, 0) = mean, a.statistics(row, 1) = inverse;
    for (Int64 column : columns) {
      const float bias = a.bias ? a.bias[column] : 0.0f;
      a.normed[in_normed(column)] = (x[column] - mean) * inverse * a.weight[column] + bias;
    }
  }
}

KERNEL add_and_norm_backward(const Shape shape, const NormArguments a) {
  const Range rows = warp_rows(block_rows(shape));
  const auto standardised = [&](Int64 row, Int64 column) {
    return (a.sum(row, column) - a.statistics(row, 0)) * a.statistics(row, 1);
  };
  for (Int64 row : rows) {
    const auto in_y = places_of(row, shape, a.y_positions);
    const auto in_normed = places_of(row, shape, a.normed_positions);
    float mean = 0.0f, dot = 0.0f;
    for (Int64 column : lane_columns(shape.columns)) {
      const float slope = a.by_normed[in_normed(column)] * a.weight[column];
      mean += slope;
      dot += slope * standardised(row, column);
    }
    mean = a.by_bias ? warp_sum(mean) / shape.columns : 0.0f;
    dot = warp_sum(dot) / shape.columns;
    for (Int64 column : lane_columns(shape.columns)) {
      const float slope = a.by_normed[in_normed(column)] * a.weight[column] - mean -
                          standardised(row, column) * dot;
      const float total = slope * a.statistics(row, 1) + (a.by_sum ? a.by_sum(row, column) : 0.0f);
      a.by_x(row, column) = total;
      if (a.by_y) a.by_y[in_y(column)] = total;
    }
  }
  for (Int64 column : padded_columns(shape.columns)) {
    float by_weight = 0.0f, by_bias = 0.0f;
    for (Int64 row : column < shape.columns ? rows : Range{}) {
      const float upstream = a.by_normed[places_of(row, shape, a.normed_positions)(column)];
      by_weight += upstream * standardised(row, column);
      by_bias += upstream;
    }
    add_to(a.by_weight, by_weight, column, shape.columns);
    add_to(a.by_bias, by_bias, column, shape.columns);
  }
}

KERNEL column_sums(const Shape shape, const ColumnSumsArguments a) {
  const Range rows = warp_rows(block_rows(shape));
  for (Int64 column : padded_columns(shape.columns)) {
    float sum = 0.0f;
    for (Int64 row : column < shape.columns ? rows : Range{}) sum += a.x(row, column);
    add_to(a.sums, sum, column, shape.columns);
  }
}

KERNEL cross_entropy(const Shape shape, const CrossEntropyArguments a) {
  const Range columns = lane_columns(shape.columns);
  const float spread = a.label_smoothing / shape.columns, kept = 1.0f - a.label_smoothing;
  float loss = 0.0f, correct = 0.0f;
  for (Int64 row : warp_rows(block_rows(shape))) {
    const float* logits = &a.logits(row, 0);
    const Int64 target = a.targets[row];
    // `first` becomes the first column that has the largest logit, which is the prediction.
    float largest = lowest(), first = lowest(), sum = 0.0f, total = 0.0f;
    for (Int64 column : columns) largest = greater(largest, logits[column]);
    largest = warp_max(largest);
    for (Int64 column : columns) {
      if (logits[column] == largest) first = greater(first, (float)-column);
      sum += expf(logits[column] - largest);
      if (spread != 0.0f) total += logits[column] - largest;
    }
    first = -warp_max(first), sum = warp_sum(sum), total = warp_sum(total);
    if (target >= 0) {
      loss += logf(sum) - kept * (logits[target] - largest) - spread * total;
      correct += first == (float)target;
    }
    if (!a.by_logits) continue;
    for (Int64 column : columns) {
      const float slope = expf(logits[column] - largest) / sum - spread - (column == target) * kept;
      a.by_logits(row, column) = target >= 0 ? slope * a.gradient_scale : 0.0f;
    }
  }
  add_to(a.score, lane() == kLoss ? loss : correct, lane(), kCorrect + 1);
}

// Adds up the blocks' partial sums, and zeroes them. The first columns are the score.
KERNEL gather(const Shape shape, const GatherArguments a) {
  for (Int64 column : elements(shape)) {
    float total = 0.0f;
    for (Int64 block = 0; block < a.blocks; ++block) total += a.sums(block, column);
    for (Int64 block = 0; block < a.blocks; ++block) a.sums(block, column) = 0.0f;
    if (column <= kCorrect) a.readings[column] = total;
    if (column > kCorrect) a.gradient[a.places[column]] += total;
  }
}

// Clips the gradient, updates the weights, and zeroes the gradient for the next step.
KERNEL adamw(const Shape shape, const AdamWArguments a) {
  const float norm = a.norm[0], loss = a.readings[kLoss];
  const float* step = &a.coefficients[0];
  const bool halted = a.halts && (loss * 0.0f != 0.0f || a.readings[kHalted] != 0.0f);
  const float clip = a.max_norm > 0.0f ? lesser(a.max_norm / (norm + 1e-6f), 1.0f) : 1.0f;
  for (Int64 i : elements(shape)) {
    if (i == 0) a.readings[kGradientNorm] = norm;
    if (i == 0 && halted) a.readings[kHalted] = 1.0f;
    if (a.groups[i] == 0) continue;
    const float g = a.gradient[i] * clip;
    a.gradient[i] = 0.0f;
    if (halted) continue;
    const float m = a.first_moments[i] += a.first_rate * (g - a.first_moments[i]);
    const float v = a.second_moments[i] += a.second_rate * (g * g - a.second_moments[i]);
    const float decayed = a.weights[i] * step[kFirstKeep + a.groups[i] - 1];
    a.weights[i] = decayed - step[kStepSize] * m / (sqrtf(v) * step[kCorrection] + a.epsilon);
  }
}

// Each thread of a block looks after one count, so there may be at most kThreads of them.
KERNEL histogram(const Shape shape, const HistogramArguments a) {
  __shared__ unsigned counts[kThreads];
  counts[threadIdx.x] = 0;
  __syncthreads();
  const int bin_of_zero = a.bins / 2;
  for (Int64 row : warp_rows(block_rows(shape))) {
    for (Int64 column : lane_columns(shape.columns)) {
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
