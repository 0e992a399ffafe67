#include "sdk/train/layers/mlp.hpp"

#include "sdk/formula/graph/operations.hpp"

namespace uelu::train {

namespace {

std::int64_t HiddenWidth(const Blueprint& blueprint, const Mlp::Options& options) {
  const bool cut = options.match_parameters && formula::IsGated(blueprint.formula());
  return cut ? (2 * options.hidden + 1) / 3 : options.hidden;
}

struct PartNames {
  const char* up;
  const char* second;
  const char* activation;
  const char* down;
};

PartNames NamesOf(const Blueprint& blueprint, const Mlp::Options& options) {
  if (!options.llama_names) return {".0", ".u", ".1", options.hidden_dropout ? ".3" : ".2"};
  return {formula::IsGated(blueprint.formula()) ? ".gate_proj" : ".up_proj", ".up_proj", ".act_fn",
          ".down_proj"};
}

}  // namespace

Mlp::Mlp(Blueprint& blueprint, const std::string& name, const Options& options)
    : up(blueprint, name + NamesOf(blueprint, options).up, options.width,
         HiddenWidth(blueprint, options), options.init),
      activation(blueprint, name + NamesOf(blueprint, options).activation, up.outputs),
      hidden_dropout(name + ".hidden", options.hidden_dropout.value_or(0)),
      down(blueprint, name + NamesOf(blueprint, options).down, up.outputs, options.width,
           options.init),
      output_dropout(name + ".output", options.output_dropout) {
  if (formula::IsGated(blueprint.formula()))
    second.emplace(blueprint, name + NamesOf(blueprint, options).second, options.width, up.outputs,
                   options.init);
}

}  // namespace uelu::train
