#include "sdk/train/layers/attention.hpp"

#include <ATen/ops/cat.h>

namespace uelu::train {
namespace {

// One packed projection is faster than three. But a checkpoint can store a packed weight only as
// equal parts, and cannot split its bias, so a model that needs either gets three projections.
std::vector<Linear> InputProjections(Blueprint& blueprint, const std::string& name,
                                     const Attention::Options& o) {
  if (o.input_parts.empty() || (o.key_heads == o.heads && !o.input_init.has_bias)) {
    std::vector<std::string> matrices = o.input_parts;
    for (std::string& matrix : matrices) matrix += ".weight";
    return {Linear(blueprint, name + "." + o.input_name, o.width, 3 * o.heads * o.head_size,
                   o.input_init, InBranch{.matrices = 3}, matrices)};
  }
  const auto projection = [&](std::size_t part, std::int64_t heads) {
    return Linear(blueprint, o.input_parts[part], o.width, heads * o.head_size, o.input_init,
                  InBranch{});
  };
  return {projection(0, o.heads), projection(1, o.key_heads), projection(2, o.key_heads)};
}

}  // namespace

Attention::Attention(Blueprint& blueprint, const std::string& name, const Options& options)
    : heads(options.heads),
      causal(options.causal),
      rotary(options.rotary),
      qk_norm(options.qk_norm),
      inputs(InputProjections(blueprint, name, options)),
      dropout(name + ".weights", options.dropout),
      output(blueprint, name + "." + options.output_name, heads * options.head_size, options.width,
             options.output_init, InBranch{.is_output = true}),
      gate(ActivationLayer::IfAny(blueprint, name + ".gate", heads * options.head_size,
                                  UELU_ROLE_ATTENTION_GATE)) {
  if (blueprint.IsGated(UELU_ROLE_ATTENTION_GATE))
    gate_input.emplace(blueprint, name + ".gate_proj", options.width, heads * options.head_size,
                       options.input_init, InBranch{});
  blueprint.kept_per_pair += 3 * heads;
}

Tensor Attention::Packed(const Pass& pass, const Tensor& x) const {
  if (inputs.size() == 1) return inputs.front()(pass, x);
  const std::int64_t size = inputs.front().outputs / heads;
  const auto for_every_head = [&](const Linear& projection) {
    const std::int64_t groups = projection.outputs / size;
    return projection(pass, x)
        .unflatten(2, {groups, 1, size})
        .expand({-1, -1, -1, heads / groups, -1})
        .flatten(2);
  };
  return at::cat({inputs[0](pass, x), for_every_head(inputs[1]), for_every_head(inputs[2])}, 2);
}

Tensor Attention::operator()(const Pass& pass, const Tensor& x, std::int64_t queries) const {
  const Tensor attended = pass.operations.Attend(pass, *this, Packed(pass, x), queries);
  if (!gate) return output(pass, attended);
  const Tensor u = gate_input
                       ? (*gate_input)(pass, queries < x.size(1) ? x.narrow(1, 0, queries) : x)
                       : Tensor();
  return output(pass, (*gate)(pass, attended, u));
}

}  // namespace uelu::train
