// The cost of a model, from a pass that computes nothing.
#ifndef UELU_SDK_TRAIN_LAYERS_FLOP_COUNTER_HPP_
#define UELU_SDK_TRAIN_LAYERS_FLOP_COUNTER_HPP_

#include "sdk/train/layers/operations.hpp"

namespace uelu::train {

// Gives zeros of the right shapes, and counts the forward pass's matrix products: two operations
// for each multiplication. The masked half of causal attention does not count.
class FlopCounter final : public LayerOperations {
 public:
  double flops() const { return flops_; }

  Tensor Apply(const Pass& pass, const ActivationLayer& layer, const Tensor& z,
               const Tensor& u) const override;
  Tensor Apply(const Pass& pass, const Embedding& layer, const Tensor& ids) const override;
  Tensor Apply(const Pass& pass, const Linear& layer, const Tensor& x) const override;
  Tensor Apply(const Pass& pass, const Mlp& layer, const Tensor& x) const override;
  NormedSum AddAndNorm(const Pass& pass, const LayerNorm& layer, const Tensor& x, const Tensor& y,
                       bool transposed) const override;
  Tensor Attend(const Pass& pass, const Attention& layer, const Tensor& packed,
                std::int64_t queries) const override;
  Tensor Drop(const DropoutMask& mask, const Tensor& x) const override;
  Score ScoreFeatures(const Pass& pass, const Loss& loss, const Tensor& features,
                      const Tensor& targets) const override;

 private:
  void CountProduct(const Linear& layer, const Tensor& x) const;

  mutable double flops_ = 0;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_FLOP_COUNTER_HPP_
