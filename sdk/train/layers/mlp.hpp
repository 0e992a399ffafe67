// The two-layer perceptron in which the models apply the activation.
#ifndef UELU_SDK_TRAIN_LAYERS_MLP_HPP_
#define UELU_SDK_TRAIN_LAYERS_MLP_HPP_

#include <cstdint>
#include <optional>
#include <string>

#include "sdk/train/layers/activation.hpp"
#include "sdk/train/layers/dropout.hpp"
#include "sdk/train/layers/linear.hpp"

namespace uelu::train {

// Linear, activation, (dropout,) linear, dropout. The parts are numbered in that order, as in the
// nn.Sequential whose checkpoints this reads.
struct Mlp {
  struct Options {
    std::int64_t width;
    std::int64_t hidden;
    std::optional<double> hidden_dropout;
    double output_dropout;
    LinearInit init{};
  };

  Mlp(Blueprint& blueprint, const std::string& name, const Options& options);

  Tensor operator()(const Pass& pass, const Tensor& x) const {
    return pass.operations.Apply(pass, *this, x);
  }

  Linear up;
  ActivationLayer activation;
  Dropout hidden_dropout;
  Linear down;
  Dropout output_dropout;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_MLP_HPP_
