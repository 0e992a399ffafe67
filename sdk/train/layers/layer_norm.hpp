// LayerNorm over the last dimension, with a weight and a bias.
#ifndef UELU_SDK_TRAIN_LAYERS_LAYER_NORM_HPP_
#define UELU_SDK_TRAIN_LAYERS_LAYER_NORM_HPP_

#include <cstdint>
#include <string>

#include "sdk/train/layers/pass.hpp"

namespace uelu::train {

class LayerNorm {
 public:
  LayerNorm(Blueprint& blueprint, const std::string& name, std::int64_t width);

  Tensor operator()(const Pass& pass, const Tensor& x) const;

 private:
  Weight weight_;
  Weight bias_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_LAYER_NORM_HPP_
