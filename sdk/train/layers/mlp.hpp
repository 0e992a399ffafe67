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

// Linear, activation, (dropout,) linear, dropout. A gated formula gets its u from a second linear
// layer beside the first.
struct Mlp {
  // What checkpoints call each part, after the MLP's own name and a dot.
  struct Names {
    std::string up, second, activation, down;
  };

  // The hidden width for a gated formula, which has three matrices where a plain one has two.
  enum class GatedWidth {
    kWhole,      // `hidden`, unchanged
    kTwoThirds,  // rounded, so that the MLP has about as many weights as an ungated one
    kAligned,    // two thirds to the nearest multiple of 8, unless the MLP is tiny
  };

  struct Options {
    std::int64_t width;
    std::int64_t hidden;  // the hidden width for a formula that is not gated
    double hidden_dropout;
    double output_dropout;
    LinearInit init{};
    GatedWidth gated_width = GatedWidth::kTwoThirds;
    Names names = {"up", "second", "activation", "down"};
  };

  Mlp(Blueprint& blueprint, const std::string& name, const Options& options);

  Tensor operator()(const Pass& pass, const Tensor& x) const {
    return pass.operations.Apply(pass, *this, x);
  }

  Linear up;                     // gives z
  std::optional<Linear> second;  // gives u
  ActivationLayer activation;
  Dropout hidden_dropout;
  Linear down;
  Dropout output_dropout;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_MLP_HPP_
