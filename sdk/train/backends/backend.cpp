#include "sdk/train/backends/backend.hpp"

#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>

namespace uelu::train {

TrainingState TrainingState::Allocate(const Optimisers& optimisers, std::int64_t replicas,
                                      const std::function<Tensor()>& zeros) {
  TrainingState state{zeros(), optimisers};
  std::generate_n(std::back_inserter(state.gradients), replicas, zeros);
  for (const auto& optimiser : optimisers) {
    for (auto& [key, flat] : optimiser->state) flat = zeros();
  }
  return state;
}

void Update::Run(Optimiser& optimiser, double norm, const TrainingState& state) const {
  optimiser.Step(state.weights, state.gradients.front(), at::scalar_tensor(Clip(norm), at::kDouble),
                 at::tensor(optimiser.Coefficients(learning_rate, step), at::kDouble));
}

Score Backend::ScoreLogits(const Tensor& logits, const Tensor& targets, double label_smoothing,
                           double gradient_scale) const {
  const Tensor rows = logits.flatten(0, -2).to(at::kFloat);
  const Tensor classes = targets.flatten();
  const Tensor sum =
      at::cross_entropy_loss(rows, classes, {}, at::Reduction::Sum, -1, label_smoothing);
  if (gradient_scale != 0) (sum.mul(gradient_scale)).backward();
  return {sum.item<double>(), rows.argmax(1).eq(classes).sum().item<std::int64_t>(),
          classes.numel()};
}

}  // namespace uelu::train
