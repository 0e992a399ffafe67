#include "sdk/train/layers/attention.hpp"

#include <cmath>

namespace uelu::train {

Attention::Attention(Blueprint& blueprint, const std::string& name, const Options& options)
    : heads(options.heads),
      causal(options.causal),
      rotary_base(options.rotary_base),
      qk_norm(options.qk_norm),
      input(blueprint, name + "." + options.input_name, options.width, 3 * options.width,
            options.input_init, InBranch{.matrices = 3}, options.input_parts),
      dropout(name + ".weights", options.dropout),
      output(blueprint, name + "." + options.output_name, options.width, options.width,
             options.output_init, InBranch{.is_output = true}),
      gate(ActivationLayer::IfAny(blueprint, name + ".gate", options.width,
                                  UELU_ROLE_ATTENTION_GATE)) {
  if (blueprint.IsGated(UELU_ROLE_ATTENTION_GATE))
    gate_input.emplace(blueprint, name + ".gate_proj", options.width, options.width,
                       options.input_init, InBranch{});
  blueprint.kept_per_pair += 3 * heads;
}

Tensor Attention::operator()(const Pass& pass, const Tensor& x, std::int64_t queries) const {
  const Tensor attended = pass.operations.Attend(pass, *this, input(pass, x), queries);
  if (!gate) return output(pass, attended);
  const Tensor u = gate_input
                       ? (*gate_input)(pass, queries < x.size(1) ? x.narrow(1, 0, queries) : x)
                       : Tensor();
  return output(pass, (*gate)(pass, attended, u));
}

std::vector<float> RotaryTable(std::int64_t positions, std::int64_t size, double base) {
  std::vector<float> table(positions * size);
  for (std::int64_t i = 0; i < size / 2; ++i) {
    const double rate = std::pow(base, -2.0 * static_cast<double>(i) / static_cast<double>(size));
    for (std::int64_t position = 0; position < positions; ++position) {
      const double angle = rate * static_cast<double>(position);
      table[position * size + i] = static_cast<float>(std::cos(angle));
      table[position * size + size / 2 + i] = static_cast<float>(std::sin(angle));
    }
  }
  return table;
}

}  // namespace uelu::train
