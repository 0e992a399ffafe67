// Multi-head self-attention: packed query, key and value projections, the heads, and a projection.
#ifndef UELU_SDK_TRAIN_LAYERS_ATTENTION_HPP_
#define UELU_SDK_TRAIN_LAYERS_ATTENTION_HPP_

#include <cstdint>
#include <string>

#include "sdk/train/layers/dropout.hpp"
#include "sdk/train/layers/linear.hpp"

namespace uelu::train {

struct Attention {
  struct Options {
    std::int64_t width;
    std::int64_t heads;
    bool causal;
    double dropout;  // on the attention weights
    std::string input_name;
    LinearInit input_init;
    std::string output_name;
    LinearInit output_init;
  };

  Attention(Blueprint& blueprint, const std::string& name, const Options& options);

  // `x` is samples by positions by width. Only the first `queries` positions get an output.
  Tensor operator()(const Pass& pass, const Tensor& x, std::int64_t queries) const;
  Tensor operator()(const Pass& pass, const Tensor& x) const { return (*this)(pass, x, x.size(1)); }

  std::int64_t heads;
  bool causal;
  Linear input;
  Dropout dropout;
  Linear output;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_ATTENTION_HPP_
