#include "sdk/train/layers/attention.hpp"

namespace uelu::train {

Attention::Attention(Blueprint& blueprint, const std::string& name, const Options& options)
    : heads(options.heads),
      causal(options.causal),
      input(blueprint, name + "." + options.input_name, options.width, 3 * options.width,
            options.input_init),
      dropout(name + ".weights", options.dropout),
      output(blueprint, name + "." + options.output_name, options.width, options.width,
             options.output_init) {
  blueprint.kept_per_pair += 3 * heads;
}

Tensor Attention::operator()(const Pass& pass, const Tensor& x, std::int64_t queries) const {
  return output(pass, pass.operations.Attend(pass, *this, input(pass, x), queries));
}

}  // namespace uelu::train
