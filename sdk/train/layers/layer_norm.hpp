// LayerNorm and RMSNorm, over the last dimension.
#ifndef UELU_SDK_TRAIN_LAYERS_LAYER_NORM_HPP_
#define UELU_SDK_TRAIN_LAYERS_LAYER_NORM_HPP_

#include <cstdint>
#include <optional>
#include <string>

#include "sdk/train/layers/operations.hpp"

namespace uelu::train {

struct LayerNorm {
  static constexpr double kEpsilon = 1e-5;

  LayerNorm(Blueprint& blueprint, const std::string& name, std::int64_t width)
      : weight(blueprint.Declare({name + ".weight", {width}, Init::Constant(1)})),
        bias(blueprint.Declare({name + ".bias", {width}, Init::Constant(0)})) {}

  Tensor operator()(const Pass& pass, const Tensor& x) const {
    return pass.operations.AddAndNorm(pass, *this, x, {}, /*transposed=*/false).normed;
  }

  Weight weight;
  std::optional<Weight> bias;

 protected:
  explicit LayerNorm(Weight scale) : weight(scale) {}
};

// The back ends treat a norm with no bias as RMSNorm, which does not subtract the mean. Its weight
// does not decay.
struct RmsNorm : LayerNorm {
  RmsNorm(Blueprint& blueprint, const std::string& name, std::int64_t width)
      : LayerNorm(blueprint.Declare({.name = name + ".weight",
                                     .shape = {width},
                                     .init = Init::Constant(1),
                                     .decays = false})) {}
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_LAYER_NORM_HPP_
