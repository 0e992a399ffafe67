#include "sdk/train/layers/loss.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cross_entropy_loss.h>

#include <algorithm>

namespace uelu::train {
namespace {

// Enough rows to make the products efficient, and few enough that their logits stay in cache.
constexpr std::int64_t kTileRows = 256;

Score Plain(const Tensor& logits, const Tensor& targets, double smoothing, double gradient_scale) {
  const Tensor loss =
      at::cross_entropy_loss(logits, targets, {}, at::Reduction::Sum, -1, smoothing);
  if (gradient_scale != 0) (loss * gradient_scale).backward();
  return {loss.item<double>(), logits.argmax(1).eq(targets).sum().item<std::int64_t>(),
          targets.numel()};
}

Score Tuned(const Pass& pass, const Linear& head, const Tensor& features, const Tensor& targets,
            double smoothing, double gradient_scale) {
  const kernels::Matrix x = AsMatrix(features);
  const Tensor tile = Empty({std::min(kTileRows, x.rows), head.outputs()});
  const Tensor dx = Empty(features.sizes());
  Score score;
  for (std::int64_t row = 0; row < x.rows; row += kTileRows) {
    const std::int64_t rows = std::min(kTileRows, x.rows - row);
    const kernels::Matrix logits = AsMatrix(tile).Rows(0, rows);
    head.Forward(pass, x.Rows(row, rows), logits);
    score += kernels::CrossEntropy(logits, targets.const_data_ptr<std::int64_t>() + row, smoothing,
                                   gradient_scale);
    if (gradient_scale != 0)
      head.Backward(pass, x.Rows(row, rows), logits, AsMatrix(dx).Rows(row, rows));
  }
  if (gradient_scale != 0) features.backward(dx);
  return score;
}

}  // namespace

Score ScoreAndDifferentiate(const Pass& pass, const Linear& head, const Tensor& features,
                            const Tensor& targets, double smoothing, double gradient_scale) {
  if (pass.tuned)
    return Tuned(pass, head, features.contiguous(), targets.contiguous(), smoothing,
                 gradient_scale);
  return Plain(head(pass, features).flatten(0, -2), targets.flatten(), smoothing, gradient_scale);
}

}  // namespace uelu::train
