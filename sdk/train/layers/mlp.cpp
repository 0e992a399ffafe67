#include "sdk/train/layers/mlp.hpp"

namespace uelu::train {
namespace {

// Tensor cores need rows of a multiple of 16 bytes, which is 8 values in bf16.
constexpr std::int64_t kAlignment = 8;
// In a narrower MLP, aligning could add or remove far more than 6% of the weights.
constexpr std::int64_t kLeastAlignedHidden = 96;

std::int64_t HiddenWidth(const Blueprint& blueprint, const Mlp::Options& options) {
  if (!blueprint.IsGated(UELU_ROLE_MLP) || options.gated_width == Mlp::GatedWidth::kWhole)
    return options.hidden;
  const bool aligns =
      options.gated_width == Mlp::GatedWidth::kAligned && options.hidden >= kLeastAlignedHidden;
  const std::int64_t step = aligns ? kAlignment : 1;
  return (4 * options.hidden + 3 * step) / (6 * step) * step;
}

}  // namespace

Mlp::Mlp(Blueprint& blueprint, const std::string& name, const Options& options)
    : up(blueprint, name + "." + options.names.up, options.width, HiddenWidth(blueprint, options),
         options.init, InBranch{}),
      activation(blueprint, name + "." + options.names.activation, up.outputs),
      hidden_dropout(name + ".hidden", options.hidden_dropout),
      down(blueprint, name + "." + options.names.down, up.outputs, options.width, options.init,
           InBranch{.is_output = true}),
      output_dropout(name + ".output", options.output_dropout) {
  if (blueprint.IsGated(UELU_ROLE_MLP))
    second.emplace(blueprint, name + "." + options.names.second, options.width, up.outputs,
                   options.init, InBranch{});
}

}  // namespace uelu::train
