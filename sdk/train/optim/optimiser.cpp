#include "sdk/train/optim/optimiser.hpp"

#include <utility>

namespace uelu::train {

std::vector<ParameterGroup> GroupByDecay(const std::vector<WeightSpec>& weights,
                                         double weight_decay) {
  std::vector<ParameterGroup> groups = {{{}, weight_decay}, {{}, 0}};
  for (const WeightSpec& spec : weights) groups[spec.decays ? 0 : 1].weights.push_back(spec);
  return groups;
}

Optimiser::Optimiser(std::vector<ParameterGroup> its_groups,
                     const std::vector<std::string>& state_keys)
    : groups(std::move(its_groups)) {
  for (const std::string& key : state_keys) state[key] = Tensor();
  for (const WeightSpec& spec : weights()) {
    if (spec.count > 0) runs_[spec.offset] = spec.offset + spec.padded_count;
  }
  for (auto& [first, end] : runs_) {
    while (const auto next = runs_.extract(end)) end = next.mapped();
  }
}

std::vector<WeightSpec> Optimiser::weights() const {
  std::vector<WeightSpec> all;
  for (const auto& group : groups)
    all.insert(all.end(), group.weights.begin(), group.weights.end());
  return all;
}

void Optimiser::Step(const Tensor& weights, const Tensor& gradient, const Tensor& clip,
                     const Tensor& coefficients) {
  for (const auto& [first, end] : runs_) gradient.slice(0, first, end).mul_(clip);
  Update(weights, gradient, coefficients);
  for (const auto& [first, end] : runs_) gradient.slice(0, first, end).zero_();
}

}  // namespace uelu::train
