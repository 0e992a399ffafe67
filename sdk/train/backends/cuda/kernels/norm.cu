// A residual sum with its LayerNorm or RMSNorm.
#include "sdk/train/backends/cuda/kernels/transposes.cuh"

// The host defines each as 0, or as the rows in a sample if that array and its gradient are stored
// transposed. The values here serve the linter.
#ifndef Y_POSITIONS
#define Y_POSITIONS 64
#define NORMED_POSITIONS 0
#endif

namespace uelu::cuda {

KERNEL add_and_norm(const Shape shape, const NormArguments a) {
  for (Int64 tile : tiles(shape)) {
    const Int64 row = tile + team();
    const int count = row < shape.rows ? COLUMNS : 0;
    const auto x = load_share(a.x.row(row), count);
    const auto y = load_tile<Y_POSITIONS>(a.y, tile, a.y ? shape.rows : 0);
    float values[kShare], mean = 0.0f, squares = 0.0f;
    EACH(i, kShare) mean += values[i] = x[i] + y[i];
    store_share(a.sum.row(row), values, a.sum ? count : 0);
    mean = a.bias ? team_sum(mean) / COLUMNS : 0.0f;
    EACH(i, kShare) {
      values[i] = is_in_row(i) ? values[i] - mean : 0.0f;
      squares += values[i] * values[i];
    }
    const float inverse = 1.0f / sqrtf(team_sum(squares) / COLUMNS + a.epsilon);
    if (count > 0 && member() == 0) a.statistics(row, 0) = mean, a.statistics(row, 1) = inverse;
    const auto weight = load_share(a.weight.values, COLUMNS);
    const auto bias = load_share(a.bias.values, a.bias ? COLUMNS : 0);
    EACH(i, kShare) values[i] = values[i] * inverse * weight[i] + bias[i];
    store_tile<NORMED_POSITIONS>(a.normed, values, tile, shape.rows);
  }
}

KERNEL add_and_norm_backward(const Shape shape, const NormArguments a) {
  float by_weight[kShare] = {}, by_bias[kShare] = {};
  for (Int64 tile : tiles(shape)) {
    const Int64 row = tile + team();
    const int count = row < shape.rows ? COLUMNS : 0;
    const auto x = load_share(a.x.row(row), count);
    const auto by_sum = load_share(a.by_sum.row(row), a.by_sum ? count : 0);
    const float mean = count > 0 ? a.statistics(row, 0) : 0.0f;
    const float inverse = count > 0 ? a.statistics(row, 1) : 0.0f;
    const auto upstream = load_tile<NORMED_POSITIONS>(a.by_normed, tile, shape.rows);
    const auto weight = load_share(a.weight.values, COLUMNS);
    float standardised[kShare], slopes[kShare], mean_slope = 0.0f, dot = 0.0f;
    EACH(i, kShare) {
      standardised[i] = (x[i] - mean) * inverse;
      by_weight[i] += upstream[i] * standardised[i];
      by_bias[i] += upstream[i];
      mean_slope += slopes[i] = upstream[i] * weight[i];
      dot += slopes[i] * standardised[i];
    }
    mean_slope = a.by_bias ? team_sum(mean_slope) / COLUMNS : 0.0f;
    dot = team_sum(dot) / COLUMNS;
    EACH(i, kShare) {
      slopes[i] = (slopes[i] - mean_slope - standardised[i] * dot) * inverse + by_sum[i];
    }
    store_share(a.by_x.row(row), slopes, count);
    if (a.by_y) store_tile<Y_POSITIONS>(a.by_y, slopes, tile, shape.rows);
  }
  EACH(turn, kTurns) {
    add_to(a.by_weight, by_weight + turn * PACK, column_of(turn * PACK), COLUMNS);
    add_to(a.by_bias, by_bias + turn * PACK, column_of(turn * PACK), COLUMNS);
  }
}

}  // namespace uelu::cuda
