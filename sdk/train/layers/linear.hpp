// The linear layer, y = x W' + b over the last dimension, and the embedding whose table it can
// share.
#ifndef UELU_SDK_TRAIN_LAYERS_LINEAR_HPP_
#define UELU_SDK_TRAIN_LAYERS_LINEAR_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sdk/train/layers/operations.hpp"

namespace uelu::train {

struct LinearInit {
  // If one is not set, it is uniform in ±1/√inputs, as in PyTorch.
  std::optional<Init> weight{};
  std::optional<Init> bias{};
  bool has_bias = true;
};

// A linear layer's part in a residual branch, which is an attention or an MLP.
struct InBranch {
  std::int64_t matrices = 1;  // how many its weight packs: 3 for queries, keys and values
  bool is_output = false;
};

struct Embedding {
  Embedding(Blueprint& blueprint, const std::string& name, std::int64_t entries, std::int64_t width,
            Init init);

  Tensor operator()(const Pass& pass, const Tensor& ids) const {
    return pass.operations.Apply(pass, *this, ids);
  }

  Weight table;
};

struct Linear {
  // Its weights are `name`.weight and `name`.bias; if `name` ends in "_", there is no dot. With
  // `parts`, checkpoints split the matrix between those names.
  Linear(Blueprint& blueprint, const std::string& name, std::int64_t inputs, std::int64_t outputs,
         const LinearInit& init = {}, std::optional<InBranch> branch = {},
         std::vector<std::string> parts = {});
  // Without a bias, and with the embedding's table as its weight.
  Linear(Blueprint& blueprint, const std::string& name, const Embedding& embedding);

  Tensor operator()(const Pass& pass, const Tensor& x) const {
    return pass.operations.Apply(pass, *this, x);
  }

  Weight weight;
  std::optional<Weight> bias;
  std::int64_t outputs;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_LINEAR_HPP_
