// The formula of one role, applied at one site. Any layer may have one as a member.
#ifndef UELU_SDK_TRAIN_LAYERS_ACTIVATION_HPP_
#define UELU_SDK_TRAIN_LAYERS_ACTIVATION_HPP_

#include <cstdint>
#include <optional>
#include <string>

#include "sdk/train/layers/operations.hpp"

namespace uelu::train {

struct ActivationLayer {
  ActivationLayer(Blueprint& blueprint, const std::string& name, std::int64_t channels,
                  std::string_view role = UELU_ROLE_MLP)
      : site(blueprint.AddSite(role, name, channels)) {}

  // For an optional role. If the run has no formula for it, returns empty and adds no site.
  static std::optional<ActivationLayer> IfAny(Blueprint& blueprint, const std::string& name,
                                              std::int64_t channels, std::string_view role) {
    if (blueprint.FindSlot(role) == nullptr) return std::nullopt;
    return ActivationLayer(blueprint, name, channels, role);
  }

  // The last dimension is the channels. `u` is undefined unless the formula is gated.
  Tensor operator()(const Pass& pass, const Tensor& z, const Tensor& u = {}) const {
    return pass.operations.Apply(pass, *this, z, u);
  }

  std::size_t site;  // its index in the blueprint
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_ACTIVATION_HPP_
