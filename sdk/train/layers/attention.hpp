// Multi-head self-attention: packed query, key and value projections, the heads, and a projection.
// A run's `attention_gate` formula goes between the last two.
#ifndef UELU_SDK_TRAIN_LAYERS_ATTENTION_HPP_
#define UELU_SDK_TRAIN_LAYERS_ATTENTION_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sdk/train/layers/activation.hpp"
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
    // checkpoint names of the query, key and value matrices, if they are stored apart
    std::vector<std::string> input_parts{};
    double rotary_base = 0;  // 0 for no rotary positions
    // Divides each head's query and key by its RMS. That norm has no weights.
    bool qk_norm = false;
  };

  static constexpr double kQkNormEpsilon = 1e-5;

  Attention(Blueprint& blueprint, const std::string& name, const Options& options);

  // `x` is samples by positions by width. Only the first `queries` positions get an output.
  Tensor operator()(const Pass& pass, const Tensor& x, std::int64_t queries) const;
  Tensor operator()(const Pass& pass, const Tensor& x) const { return (*this)(pass, x, x.size(1)); }

  std::int64_t heads;
  bool causal;
  double rotary_base;
  bool qk_norm;
  Linear input;
  Dropout dropout;
  Linear output;
  std::optional<ActivationLayer> gate;
  std::optional<Linear> gate_input;  // gives the gate its u
};

// Rotary positions turn the pair of a head's values i and i + size / 2, in each query and key, by
// position / base^(2 i / size). A row for each position has those angles' cosines and then sines.
std::vector<float> RotaryTable(std::int64_t positions, std::int64_t size, double base);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_ATTENTION_HPP_
