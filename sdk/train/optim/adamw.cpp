#include "sdk/train/optim/adamw.hpp"

#include <cmath>

namespace uelu::train {

std::vector<double> AdamW::Coefficients(double learning_rate, std::int64_t step) const {
  std::vector<double> coefficients = {learning_rate / (1 - std::pow(kBeta1, step)),
                                      1 / std::sqrt(1 - std::pow(kBeta2, step))};
  for (const ParameterGroup& group : groups)
    coefficients.push_back(1 - learning_rate * group.weight_decay);
  return coefficients;
}

// Reading a tensor's value cannot be replayed, but the CUDA back end uses its own kernel for AdamW.
void AdamW::Update(const Tensor& weights, const Tensor& gradient, const Tensor& coefficients) {
  const auto coefficient = [&](std::int64_t i) { return coefficients[i].item<double>(); };
  for (std::int64_t i = 0; i < std::ssize(groups); ++i) {
    const double keep = coefficient(kFirstKeep + i);
    for (const WeightSpec& spec : groups[i].weights) View(weights, spec).mul_(keep);
  }
  for (const auto& [first, end] : runs_) {
    const Tensor g = gradient.slice(0, first, end);
    const Tensor m = first_moments().slice(0, first, end).lerp_(g, 1 - kBeta1);
    const Tensor v = second_moments().slice(0, first, end).lerp_(g.square(), 1 - kBeta2);
    const Tensor scale = v.sqrt().mul_(coefficient(kCorrection)).add_(kEpsilon);
    weights.slice(0, first, end).addcdiv_(m, scale, -coefficient(kStepSize));
  }
}

Optimisers AdamWForAll(const Blueprint& blueprint, double weight_decay) {
  std::vector<ParameterGroup> groups = {{{}, weight_decay}, {{}, 0}};
  for (const WeightSpec& spec : blueprint.weights())
    groups[spec.decays ? 0 : 1].weights.push_back(spec);
  return {std::make_shared<AdamW>(std::move(groups))};
}

}  // namespace uelu::train
