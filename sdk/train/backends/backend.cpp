#include "sdk/train/backends/backend.hpp"

#include <ATen/ops/cross_entropy_loss.h>

namespace uelu::train {

Score Backend::ScoreLogits(const Tensor& logits, const Tensor& targets, double label_smoothing,
                           double gradient_scale) const {
  const Tensor rows = logits.flatten(0, -2);
  const Tensor classes = targets.flatten();
  const Tensor sum =
      at::cross_entropy_loss(rows, classes, {}, at::Reduction::Sum, -1, label_smoothing);
  if (gradient_scale != 0) (sum.mul(gradient_scale)).backward();
  return {sum.item<double>(), rows.argmax(1).eq(classes).sum().item<std::int64_t>(),
          classes.numel()};
}

}  // namespace uelu::train
