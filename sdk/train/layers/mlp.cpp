#include "sdk/train/layers/mlp.hpp"

namespace uelu::train {
namespace {

std::int64_t HiddenWidth(const Blueprint& blueprint, const Mlp::Options& options) {
  const bool cut = options.match_parameters && blueprint.IsGated(UELU_ROLE_MLP);
  return cut ? (2 * options.hidden + 1) / 3 : options.hidden;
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
