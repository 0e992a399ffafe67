#include "sdk/train/optim/adamw.hpp"

#include <cmath>

namespace uelu::train {

std::vector<double> AdamW::Coefficients(double learning_rate, std::int64_t step) const {
  const double rate = learning_rate * options.rate_factor;
  std::vector<double> coefficients = {rate / (1 - std::pow(options.beta1, step)),
                                      1 / std::sqrt(1 - std::pow(options.beta2, step))};
  for (const ParameterGroup& group : groups) coefficients.push_back(1 - rate * group.weight_decay);
  return coefficients;
}

// item() waits for the device, so a CUDA graph could not capture this. The CUDA back end never
// calls it, since it has its own kernel for AdamW.
void AdamW::Update(const Tensor& weights, const Tensor& gradient, const Tensor& coefficients) {
  const auto coefficient = [&](std::int64_t i) { return coefficients[i].item<double>(); };
  for (std::int64_t i = 0; i < std::ssize(groups); ++i) {
    const double keep = coefficient(kFirstKeep + i);
    for (const WeightSpec& spec : groups[i].weights) View(weights, spec).mul_(keep);
  }
  for (const auto& [first, end] : runs_) {
    const Tensor g = gradient.slice(0, first, end);
    const Tensor m = first_moments().slice(0, first, end).lerp_(g, 1 - options.beta1);
    const Tensor v = second_moments().slice(0, first, end).lerp_(g.square(), 1 - options.beta2);
    const Tensor scale = v.sqrt().mul_(coefficient(kCorrection)).add_(kEpsilon);
    weights.slice(0, first, end).addcdiv_(m, scale, -coefficient(kStepSize));
  }
}

OptimisersMaker AdamWForAll(const AdamWOptions& options) {
  return [options](const Blueprint& blueprint, double weight_decay) -> Optimisers {
    return {std::make_shared<AdamW>(GroupByDecay(blueprint.weights(), weight_decay), options)};
  };
}

}  // namespace uelu::train
