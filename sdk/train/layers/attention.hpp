// Multi-head self-attention: the query, key and value projections, the heads, and the output
// projection. A run's `attention_gate` formula is applied just before the output projection.
#ifndef UELU_SDK_TRAIN_LAYERS_ATTENTION_HPP_
#define UELU_SDK_TRAIN_LAYERS_ATTENTION_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sdk/train/layers/activation.hpp"
#include "sdk/train/layers/dropout.hpp"
#include "sdk/train/layers/linear.hpp"
#include "sdk/train/layers/rotary.hpp"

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
    // The checkpoint's names for the query, key and value projections, if it stores them apart.
    std::vector<std::string> input_parts{};
    Rotary rotary{};
    // Divides each head's query and key by its RMS. That norm has no weights.
    bool qk_norm = false;
    std::int64_t head_size = width / heads;
    // For grouped-query attention: each key and value head serves an equal group of the query
    // heads. If there are fewer than `heads`, `input_parts` must be set.
    std::int64_t key_heads = heads;
  };

  static constexpr double kQkNormEpsilon = 1e-5;

  Attention(Blueprint& blueprint, const std::string& name, const Options& options);

  // `x` is samples by positions by width. Only the first `queries` positions get an output.
  Tensor operator()(const Pass& pass, const Tensor& x, std::int64_t queries) const;
  Tensor operator()(const Pass& pass, const Tensor& x) const { return (*this)(pass, x, x.size(1)); }

  std::int64_t heads;
  bool causal;
  Rotary rotary;
  bool qk_norm;
  std::vector<Linear> inputs;  // one that gives the queries, keys and values, or one for each
  Dropout dropout;
  Linear output;
  std::optional<ActivationLayer> gate;
  std::optional<Linear> gate_input;  // gives the gate its u

 private:
  // Each position's query, key and value for every head, as LayerOperations::Attend takes them.
  Tensor Packed(const Pass& pass, const Tensor& x) const;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_ATTENTION_HPP_
