// Attention's scaling, causal mask, softmax and dropout. A row is one query's scores.
#include "sdk/train/backends/cuda/kernels/mask.cuh"
#include "sdk/train/backends/cuda/kernels/rows.cuh"

namespace uelu::cuda {

__device__ inline int keys_seen(Int64 row, Shape shape, const SoftmaxArguments& a) {
  return row >= shape.rows ? 0 : a.causal ? (unsigned)row % a.queries + 1 : COLUMNS;
}

KERNEL softmax(const Shape shape, const SoftmaxArguments a) {
  const auto factor = factors_of(a.mask);
  for (Int64 tile : tiles(shape)) {
    const Int64 row = tile + team();
    const int seen = keys_seen(row, shape, a);
    const auto scores = load_share(a.scores.row(row), seen);
    float values[kShare], largest = lowest(), sum = 0.0f;
    EACH(i, kShare) {
      values[i] = column_of(i) < seen ? scores[i] * a.scale : lowest();
      largest = greater(largest, values[i]);
    }
    largest = team_max(largest);
    EACH(i, kShare) sum += values[i] = expf(values[i] - largest);
    sum = team_sum(sum);
    if (seen > 0 && member() == 0) a.log_sums[row] = largest + logf(sum);
    const float inverse = 1.0f / sum;
    EACH(i, kShare) values[i] = values[i] * inverse * factor(row * COLUMNS + column_of(i));
    store_share(a.result.row(row), values, seen > 0 ? COLUMNS : 0);
  }
}

KERNEL softmax_backward(const Shape shape, const SoftmaxArguments a) {
  const auto factor = factors_of(a.mask);
  for (Int64 tile : tiles(shape)) {
    const Int64 row = tile + team();
    const int seen = keys_seen(row, shape, a);
    const auto scores = load_share(a.scores.row(row), seen);
    const auto by_weights = load_share(a.by_weights.row(row), seen);
    const float log_sum = seen > 0 ? a.log_sums[row] : 0.0f;
    float probabilities[kShare], slopes[kShare], dot = 0.0f;
    EACH(i, kShare) {
      probabilities[i] = expf(column_of(i) < seen ? scores[i] * a.scale - log_sum : lowest());
      slopes[i] = by_weights[i] * factor(row * COLUMNS + column_of(i));
      dot += probabilities[i] * slopes[i];
    }
    dot = team_sum(dot);
    EACH(i, kShare) slopes[i] = a.scale * probabilities[i] * (slopes[i] - dot);
    store_share(a.result.row(row), slopes, seen > 0 ? COLUMNS : 0);
  }
}

}  // namespace uelu::cuda
