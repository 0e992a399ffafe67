// y = x W' + b, over the last dimension; and the lookup that a head can share its W with.
#ifndef UELU_SDK_TRAIN_LAYERS_LINEAR_HPP_
#define UELU_SDK_TRAIN_LAYERS_LINEAR_HPP_

#include <cstdint>
#include <optional>
#include <string>

#include "sdk/train/layers/pass.hpp"

namespace uelu::train {

struct LinearInit {
  // Unset, each is uniform in ±1/√inputs, as in PyTorch.
  std::optional<Init> weight{};
  std::optional<Init> bias{};
};

class Embedding {
 public:
  Embedding(Blueprint& blueprint, const std::string& name, std::int64_t entries, std::int64_t width,
            Init init);

  Tensor operator()(const Pass& pass, const Tensor& ids) const;

  Weight table() const { return table_; }

 private:
  Weight table_;
};

class Linear {
 public:
  // Its weights are `name`.weight and `name`.bias; if `name` ends in "_", there is no dot.
  Linear(Blueprint& blueprint, const std::string& name, std::int64_t inputs, std::int64_t outputs,
         const LinearInit& init = {});
  // Without a bias, and with the embedding's table as its weight.
  Linear(Blueprint& blueprint, const std::string& name, const Embedding& embedding);

  Tensor operator()(const Pass& pass, const Tensor& x) const;

  // The tuned form's two halves, on any rows. `dx` may have no data.
  void Forward(const Pass& pass, kernels::Matrix x, kernels::Matrix y) const;
  void Backward(const Pass& pass, kernels::Matrix x, kernels::Matrix dy, kernels::Matrix dx) const;

  Weight weight() const { return weight_; }
  std::int64_t outputs() const { return outputs_; }

 private:
  Weight weight_;
  std::optional<Weight> bias_;
  std::int64_t outputs_;
};

// Swaps the last two of three dimensions, so that a linear layer can mix positions.
Tensor Transposed(const Pass& pass, const Tensor& x);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_LINEAR_HPP_
