// LayerNorm and RMSNorm, over the last dimension. If a run has a `norm` formula, that replaces the
// normalisation, and the weight and bias still follow it.
#ifndef UELU_SDK_TRAIN_LAYERS_LAYER_NORM_HPP_
#define UELU_SDK_TRAIN_LAYERS_LAYER_NORM_HPP_

#include <cstdint>
#include <optional>
#include <string>

#include "sdk/train/layers/activation.hpp"

namespace uelu::train {

struct LayerNorm {
  LayerNorm(Blueprint& blueprint, const std::string& name, std::int64_t width,
            double epsilon = 1e-5)
      : epsilon(epsilon),
        weight(blueprint.Declare({name + ".weight", {width}, Init::Constant(1)})),
        bias(blueprint.Declare({name + ".bias", {width}, Init::Constant(0)})),
        formula(ActivationLayer::IfAny(blueprint, name, width, UELU_ROLE_NORM)) {
    blueprint.normalising = {.subtracts_mean = true, .epsilon = epsilon};
  }

  Tensor operator()(const Pass& pass, const Tensor& x) const {
    return OfSum(pass, x, {}, /*transposed=*/false).normed;
  }

  // Like LayerOperations::AddAndNorm, but uses the run's `norm` formula if there is one.
  NormedSum OfSum(const Pass& pass, const Tensor& x, const Tensor& y, bool transposed) const {
    if (!formula) return pass.operations.AddAndNorm(pass, *this, x, y, transposed);
    const Tensor sum = y.defined() ? x.add(y) : x;
    const Tensor values = (*formula)(pass, sum);
    const Tensor normed =
        bias ? pass[*bias].addcmul(values, pass[weight]) : values.mul(pass[weight]);
    return {sum, transposed ? normed.mT() : normed};
  }

  double epsilon;
  Weight weight;
  std::optional<Weight> bias;
  std::optional<ActivationLayer> formula;

 protected:
  LayerNorm(Weight scale, std::optional<ActivationLayer> formula, double epsilon)
      : epsilon(epsilon), weight(scale), formula(formula) {}
};

// The back ends treat a norm with no bias as RMSNorm, which does not subtract the mean. Its weight
// does not decay.
struct RmsNorm : LayerNorm {
  RmsNorm(Blueprint& blueprint, const std::string& name, std::int64_t width, double epsilon = 1e-5)
      : LayerNorm(blueprint.Declare({.name = name + ".weight",
                                     .shape = {width},
                                     .init = Init::Constant(1),
                                     .decays = false}),
                  ActivationLayer::IfAny(blueprint, name, width, UELU_ROLE_NORM), epsilon) {
    blueprint.normalising = {.subtracts_mean = false, .epsilon = epsilon};
  }
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_LAYER_NORM_HPP_
