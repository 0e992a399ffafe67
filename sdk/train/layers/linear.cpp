#include "sdk/train/layers/linear.hpp"

#include <cmath>

namespace uelu::train {
namespace {

// An output projection of zeros makes its block start as the identity.
LinearInit ByFanIn(std::int64_t inputs, InBranch branch, bool has_bias) {
  constexpr double kVarianceTimesFanIn = 1.0 / 3;
  const Init zero = Init::Constant(0);
  const Init normal = Init::Normal(std::sqrt(kVarianceTimesFanIn / static_cast<double>(inputs)));
  return {branch.is_output ? zero : normal, zero, has_bias};
}

}  // namespace

Embedding::Embedding(Blueprint& blueprint, const std::string& name, std::int64_t entries,
                     std::int64_t width, Init init)
    : table(blueprint.Declare({name + ".weight", {entries, width}, init})) {}

Linear::Linear(Blueprint& blueprint, const std::string& name, std::int64_t inputs,
               std::int64_t outputs, const LinearInit& init, std::optional<InBranch> branch,
               std::vector<std::string> parts)
    : outputs(outputs) {
  const std::string prefix = name.ends_with('_') ? name : name + ".";
  const Init usual = Init::Uniform(1 / std::sqrt(inputs));
  const LinearInit start =
      branch && blueprint.fan_in_init ? ByFanIn(inputs, *branch, init.has_bias) : init;
  weight = blueprint.Declare({.name = prefix + "weight",
                              .shape = {outputs, inputs},
                              .init = start.weight.value_or(usual),
                              .multiplies = true,
                              .parts = std::move(parts),
                              .hidden_matrices = branch ? branch->matrices : 0});
  if (init.has_bias)
    bias = blueprint.Declare({prefix + "bias", {outputs}, start.bias.value_or(usual)});
  blueprint.kept_per_position += inputs + outputs;
}

Linear::Linear(Blueprint& blueprint, const std::string& name, const Embedding& embedding)
    : weight(embedding.table), outputs(blueprint[weight].shape[0]) {
  blueprint.Tie(weight, name + ".weight");
  blueprint.kept_per_position += outputs;
}

}  // namespace uelu::train
