#include "sdk/train/optimiser.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "sdk/train/kernels/adamw.hpp"

namespace uelu::train {
namespace {

using kernels::AdamWStep;

AdamWStep StepFor(const Update& update, std::int64_t step, double norm) {
  return {.clip = update.max_norm > 0 ? std::min(update.max_norm / (norm + 1e-6), 1.0) : 1.0,
          .keep = 1 - update.learning_rate * update.weight_decay,
          .step_size = update.learning_rate / (1 - std::pow(AdamWStep::kBeta1, step)),
          .correction = 1 / std::sqrt(1 - std::pow(AdamWStep::kBeta2, step))};
}

}  // namespace

void PlainAdamW(const Blueprint& blueprint, const Update& update, const at::Tensor& gradient,
                TrainingState& state) {
  const double norm = update.max_norm > 0 ? std::sqrt(gradient.square().sum().item<double>()) : 0;
  const AdamWStep step = StepFor(update, ++state.steps, norm);
  gradient.mul_(step.clip);
  state.first_moments.lerp_(gradient, 1 - AdamWStep::kBeta1);
  state.second_moments.lerp_(gradient.square(), 1 - AdamWStep::kBeta2);
  for (const WeightSpec& spec : blueprint.weights()) {
    if (spec.decays) state.weights.narrow(0, spec.offset, spec.count).mul_(step.keep);
  }
  const at::Tensor scale =
      state.second_moments.sqrt().mul_(step.correction).add_(AdamWStep::kEpsilon);
  state.weights.addcdiv_(state.first_moments, scale, -step.step_size);
  gradient.zero_();
}

void TunedAdamW(const Blueprint& blueprint, const Update& update,
                std::span<const at::Tensor> gradients, TrainingState& state, Team& team) {
  std::vector<double> squares(team.size());
  team.Run([&](std::int64_t member) {
    const Share share(blueprint.flat_size(), team.size(), member);
    std::vector<float*> parts;
    for (const at::Tensor& gradient : gradients)
      parts.push_back(gradient.data_ptr<float>() + share.first);
    squares[member] = kernels::GatherGradients(parts, share.count);
  });

  const double norm = std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
  const AdamWStep decaying = StepFor(update, ++state.steps, norm);
  team.Run([&](std::int64_t member) {
    const Share share(blueprint.flat_size(), team.size(), member);
    for (const WeightSpec& spec : blueprint.weights()) {
      const std::int64_t first = std::max(spec.offset, share.first);
      const std::int64_t end = std::min(spec.offset + spec.count, share.first + share.count);
      if (first >= end) continue;
      AdamWStep step = decaying;
      if (!spec.decays) step.keep = 1;
      const auto part = [first](const at::Tensor& flat) { return flat.data_ptr<float>() + first; };
      kernels::AdamW(step, part(state.weights), part(gradients[0]), part(state.first_moments),
                     part(state.second_moments), end - first);
    }
  });
}

}  // namespace uelu::train
