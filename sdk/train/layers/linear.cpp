#include "sdk/train/layers/linear.hpp"

#include <cmath>

namespace uelu::train {

Embedding::Embedding(Blueprint& blueprint, const std::string& name, std::int64_t entries,
                     std::int64_t width, Init init)
    : table(blueprint.Declare({name + ".weight", {entries, width}, init})) {}

Linear::Linear(Blueprint& blueprint, const std::string& name, std::int64_t inputs,
               std::int64_t outputs, const LinearInit& init, std::vector<std::string> parts)
    : outputs(outputs) {
  const std::string prefix = name.ends_with('_') ? name : name + ".";
  const Init usual = Init::Uniform(1 / std::sqrt(inputs));
  weight = blueprint.Declare({.name = prefix + "weight",
                              .shape = {outputs, inputs},
                              .init = init.weight.value_or(usual),
                              .multiplies = true,
                              .parts = std::move(parts)});
  if (init.has_bias)
    bias = blueprint.Declare({prefix + "bias", {outputs}, init.bias.value_or(usual)});
  blueprint.kept_per_position += inputs + outputs;
}

Linear::Linear(Blueprint& blueprint, const std::string& name, const Embedding& embedding)
    : weight(embedding.table), outputs(blueprint[weight].shape[0]) {
  blueprint.Tie(weight, name + ".weight");
  blueprint.kept_per_position += outputs;
}

}  // namespace uelu::train
