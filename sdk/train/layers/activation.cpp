#include "sdk/train/layers/activation.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/softplus.h>

namespace uelu::train {

std::vector<Tensor> ParametersAt(const Pass& pass, const Site& site) {
  std::vector<Tensor> values;
  for (const Parameter& parameter : pass.blueprint.slots()[site.slot].formula.parameters) {
    const auto trained = site.weights.find(values.size());
    if (trained == site.weights.end()) {
      values.push_back(
          at::scalar_tensor(pass.parameters[site.slot][values.size()], pass.weights[0].options()));
    } else if (parameter.lower_bound) {
      values.push_back(at::softplus(pass[trained->second]) + *parameter.lower_bound);
    } else {
      values.push_back(pass[trained->second]);
    }
  }
  return values;
}

}  // namespace uelu::train
