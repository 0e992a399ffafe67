#include "sdk/train/layers/mlp.hpp"

namespace uelu::train {

Mlp::Mlp(Blueprint& blueprint, const std::string& name, const Options& options)
    : up(blueprint, name + ".0", options.width, options.hidden, options.init),
      activation(blueprint, name + ".1", options.hidden),
      hidden_dropout(name + ".hidden", options.hidden_dropout.value_or(0)),
      down(blueprint, name + (options.hidden_dropout ? ".3" : ".2"), options.hidden, options.width,
           options.init),
      output_dropout(name + ".output", options.output_dropout) {}

}  // namespace uelu::train
