#include "sdk/formula/sampler.hpp"

#include <uelu/scalar.hpp>

namespace uelu::formula {

Sampler::Sampler(const Formula& formula)
    : derivatives_(Differentiate(formula)), kernel_(formula), parameters_(InitialValues(formula)) {}

Sample Sampler::InDouble(double z) const {
  const std::vector<double> values = EvaluateNodes(derivatives_.nodes, z, parameters_);
  Sample sample{values[derivatives_.value], values[derivatives_.by_input], {}};
  for (const auto& node : derivatives_.by_parameter) {
    sample.by_parameter.push_back(node ? values[*node] : 0);
  }
  return sample;
}

Sample Sampler::InKernel(float z) const {
  const std::vector<float> values(parameters_.begin(), parameters_.end());
  std::vector<double> gradients(values.size());
  std::vector<Binding> bindings;
  bindings.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    bindings.push_back({&values[i], Varies::kNever, &gradients[i]});
  }
  float value = 0;
  float slope = 1;
  kernel_.Forward({1, 1}, bindings, &z, &value);
  kernel_.Backward({1, 1}, bindings, &z, &slope, &slope);
  return {value, slope, gradients};
}

}  // namespace uelu::formula
