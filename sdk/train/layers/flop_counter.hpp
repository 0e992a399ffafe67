// The cost of a model, from a pass that computes nothing.
#ifndef UELU_SDK_TRAIN_LAYERS_FLOP_COUNTER_HPP_
#define UELU_SDK_TRAIN_LAYERS_FLOP_COUNTER_HPP_

#include "sdk/train/layers/attention.hpp"
#include "sdk/train/layers/mlp.hpp"

namespace uelu::train {

// Returns tensors of the right shapes, and counts the forward pass's matrix products at two
// operations for each multiplication. The masked half of causal attention does not count.
class FlopCounter final : public LayerOperations {
 public:
  double flops() const { return flops_; }

  Tensor Apply(const Pass&, const ActivationLayer&, const Tensor& z, const Tensor&) const override {
    return z;
  }

  Tensor Apply(const Pass& pass, const Embedding& layer, const Tensor& ids) const override {
    return ZerosOfWidth(pass, ids.sizes().vec(), pass[layer.table].size(1));
  }

  Tensor Apply(const Pass& pass, const Linear& layer, const Tensor& x) const override {
    flops_ += 2.0 * static_cast<double>(x.numel()) * static_cast<double>(layer.outputs);
    return ZerosOfWidth(pass, x.sizes().slice(0, x.dim() - 1).vec(), layer.outputs);
  }

  Tensor Apply(const Pass& pass, const Mlp& layer, const Tensor& x) const override {
    if (layer.second) (*layer.second)(pass, x);
    return layer.down(pass, layer.up(pass, x));
  }

  NormedSum AddAndNorm(const Pass&, const LayerNorm&, const Tensor& x, const Tensor&,
                       bool transposed) const override {
    return {x, transposed ? x.mT() : x};
  }

  Tensor Attend(const Pass& pass, const Attention& layer, const Tensor& packed,
                std::int64_t queries) const override {
    const std::int64_t width = packed.size(2) / 3;
    const std::int64_t pairs =
        layer.causal ? queries * (queries + 1) / 2 : queries * packed.size(1);
    flops_ += 4.0 * static_cast<double>(pairs) * static_cast<double>(packed.size(0) * width);
    return ZerosOfWidth(pass, {packed.size(0), queries}, width);
  }

  Tensor Drop(const DropoutMask&, const Tensor& x) const override { return x; }

  Score ScoreFeatures(const Pass& pass, const Loss& loss, const Tensor& features,
                      const Tensor&) const override {
    loss.head(pass, features);
    return {};
  }

 private:
  static Tensor ZerosOfWidth(const Pass& pass, std::vector<std::int64_t> shape,
                             std::int64_t width) {
    shape.push_back(width);
    return pass.weights[0].new_zeros(shape);
  }

  mutable double flops_ = 0;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_FLOP_COUNTER_HPP_
