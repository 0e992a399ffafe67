#include "sdk/train/layers/activation.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/softplus.h>
#include <c10/core/GradMode.h>

#include <cmath>
#include <map>
#include <optional>
#include <uelu/scalar.hpp>

#include "sdk/train/layers/tensor_formula.hpp"

namespace uelu::train {
namespace {

// `inputs` are z and then the parameters.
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

// In float and the identity above 20, like the LibTorch one in ParametersAt, and unlike Apply's.
float Softplus(float x) { return x > 20 ? x : std::log1p(std::exp(x)); }

// What ParametersAt gives, for the kernel, and without the cost of a graph on a few numbers.
class BoundParameters {
 public:
  BoundParameters(const Pass& pass, const Site& site) : pass_(pass), site_(site) {
    for (const double value : pass.parameters) {
      values_.push_back({static_cast<float>(value)});
      bindings_.push_back({values_.back().data()});
    }
    for (const auto& [index, weight] : site.weights) {
      const WeightSpec& spec = pass.blueprint[weight];
      std::vector<float>& values = values_[index];
      values.assign(pass.Values(weight), pass.Values(weight) + spec.count);
      if (const auto bound = LowerBound(index)) {
        for (float& value : values) value = Softplus(value) + static_cast<float>(*bound);
      }
      sums_[index].resize(spec.count);
      bindings_[index] = {values.data(),
                          spec.shape.empty() ? formula::Varies::kNever : formula::Varies::kByColumn,
                          sums_[index].data()};
    }
  }

  std::span<const formula::Binding> bindings() const { return bindings_; }

  // From what the kernel has summed, to the gradients of the weights behind the parameters.
  void AddGradients() const {
    for (const auto& [index, weight] : site_.weights) {
      const float* raw = pass_.Values(weight);
      auto* gradient = pass_.Gradient(weight).data_ptr<float>();
      const std::vector<double>& sums = sums_.at(index);
      for (std::size_t i = 0; i < sums.size(); ++i) {
        const double slope = LowerBound(index) ? formula::Apply(UELU_OP_SIGMOID, raw[i], 0, 0) : 1;
        gradient[i] += static_cast<float>(sums[i] * slope);
      }
    }
  }

 private:
  std::optional<double> LowerBound(std::size_t index) const {
    return pass_.blueprint.formula().parameters[index].lower_bound;
  }

  const Pass& pass_;
  const Site& site_;
  std::vector<std::vector<float>> values_;
  std::map<std::size_t, std::vector<double>> sums_;
  std::vector<formula::Binding> bindings_;
};

formula::Tile TileOf(const Tensor& z) { return {AsMatrix(z).rows, z.size(-1)}; }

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
  const Site& site = pass.blueprint.sites()[site_];
  std::vector<Tensor> inputs = {z.contiguous()};
  if (!pass.tuned) {
    if (pass.observer.preactivations) pass.observer.preactivations(site_, z);
    for (const Tensor& parameter : ParametersAt(pass, site)) inputs.push_back(parameter);
    return Plain(pass.blueprint.derivatives(), inputs);
  }

  const Tensor y = Empty(z.sizes());
  Forward(pass, inputs[0], y);
  for (const auto& [index, weight] : site.weights) inputs.push_back(pass[weight]);
  return Differentiable(y, inputs, [&pass, this, z = inputs[0]](const Tensor& dy) {
    const Tensor dz = Empty(z.sizes());
    Backward(pass, z, dy, dz);
    return std::vector{dz};
  });
}

void Activation::Forward(const Pass& pass, const Tensor& z, const Tensor& y) const {
  if (pass.observer.preactivations) pass.observer.preactivations(site_, z);
  const BoundParameters parameters(pass, pass.blueprint.sites()[site_]);
  pass.blueprint.kernel().Forward(TileOf(z), parameters.bindings(), z.data_ptr<float>(),
                                  y.data_ptr<float>());
}

void Activation::Backward(const Pass& pass, const Tensor& z, const Tensor& dy,
                          const Tensor& dz) const {
  const BoundParameters parameters(pass, pass.blueprint.sites()[site_]);
  pass.blueprint.kernel().Backward(TileOf(z), parameters.bindings(), z.data_ptr<float>(),
                                   dy.data_ptr<float>(), dz.data_ptr<float>());
  parameters.AddGradients();
}

}  // namespace uelu::train
