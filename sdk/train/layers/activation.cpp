#include "sdk/train/layers/activation.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/softplus.h>
#include <c10/core/GradMode.h>

#include <algorithm>

#include "sdk/train/layers/tensor_formula.hpp"

namespace uelu::train {
namespace {

// In both forms, `inputs` are z and then the parameters.

Tensor Plain(const formula::Derivatives& graph, const std::vector<Tensor>& inputs) {
  const auto evaluate = [&graph, inputs](const std::vector<std::uint32_t>& wanted) {
    const c10::NoGradGuard graph_has_the_derivatives;
    return EvaluateOnTensors(graph.nodes, wanted, inputs[0], std::span(inputs).subspan(1));
  };
  Tensor y = evaluate({graph.value})[0].detach();
  // A formula may be a constant, or z itself; autograd needs a tensor of the layer's own.
  if (y.sizes() != inputs[0].sizes() || y.is_alias_of(inputs[0]))
    y = y.expand_as(inputs[0]).clone();

  return Differentiable(y, inputs, [&graph, inputs, evaluate](const Tensor& dy) {
    std::vector<std::uint32_t> wanted = {graph.by_input};
    for (const auto& node : graph.by_parameter) wanted.push_back(node.value_or(graph.by_input));
    std::vector<Tensor> gradients = evaluate(wanted);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      gradients[i] =
          inputs[i].requires_grad() ? (dy * gradients[i]).sum_to_size(inputs[i].sizes()) : Tensor();
    }
    return gradients;
  });
}

std::vector<formula::Binding> Bind(const std::vector<Tensor>& inputs) {
  std::vector<formula::Binding> bindings;
  for (const Tensor& parameter : std::span(inputs).subspan(1)) {
    bindings.push_back({parameter.const_data_ptr<float>(), parameter.dim() == 0
                                                               ? formula::Varies::kNever
                                                               : formula::Varies::kByColumn});
  }
  return bindings;
}

Tensor Tuned(const formula::Kernel& kernel, const std::vector<Tensor>& inputs) {
  const kernels::Matrix z = AsMatrix(inputs[0]);
  const formula::Tile tile{z.rows, z.columns};
  const Tensor y = Empty(inputs[0].sizes());
  kernel.Forward(tile, Bind(inputs), z.data, y.data_ptr<float>());

  return Differentiable(y, inputs, [&kernel, inputs, z, tile](const Tensor& dy) {
    std::vector<formula::Binding> bindings = Bind(inputs);
    std::vector<std::vector<double>> sums(inputs.size());
    for (std::size_t i = 1; i < inputs.size(); ++i) {
      if (!inputs[i].requires_grad()) continue;
      sums[i].resize(inputs[i].numel());
      bindings[i - 1].gradients = sums[i].data();
    }
    std::vector<Tensor> gradients = {Empty(dy.sizes())};
    kernel.Backward(tile, bindings, z.data, dy.data_ptr<float>(), gradients[0].data_ptr<float>());

    gradients.resize(inputs.size());
    for (std::size_t i = 1; i < inputs.size(); ++i) {
      if (sums[i].empty()) continue;
      gradients[i] = Empty(inputs[i].sizes());
      std::ranges::copy(sums[i], gradients[i].data_ptr<float>());
    }
    return gradients;
  });
}

}  // namespace

std::vector<Tensor> ParametersAt(const Pass& pass, const Site& site) {
  std::vector<Tensor> values;
  for (const Parameter& parameter : pass.blueprint.formula().parameters) {
    const auto trained = site.weights.find(values.size());
    if (trained == site.weights.end()) {
      values.push_back(
          at::scalar_tensor(pass.parameters[values.size()], pass.weights[0].options()));
    } else if (parameter.lower_bound) {
      values.push_back(at::softplus(pass[trained->second]) + *parameter.lower_bound);
    } else {
      values.push_back(pass[trained->second]);
    }
  }
  return values;
}

Tensor Activation::operator()(const Pass& pass, const Tensor& z) const {
  if (pass.observer.preactivations) pass.observer.preactivations(site_, z);
  std::vector<Tensor> inputs = ParametersAt(pass, pass.blueprint.sites()[site_]);
  inputs.insert(inputs.begin(), z.contiguous());
  return pass.tuned ? Tuned(pass.blueprint.kernel(), inputs)
                    : Plain(pass.blueprint.derivatives(), inputs);
}

}  // namespace uelu::train
