// Every layer in plain LibTorch operations, on any device, a whole batch at a time. It is the
// oracle against which the other back ends are tested.
#ifndef UELU_SDK_TRAIN_BACKENDS_REFERENCE_BACKEND_HPP_
#define UELU_SDK_TRAIN_BACKENDS_REFERENCE_BACKEND_HPP_

#include "sdk/formula/graph/derivative.hpp"
#include "sdk/train/backends/backend.hpp"

namespace uelu::train {

class ReferenceBackend : public Backend {
 public:
  explicit ReferenceBackend(const BackendOptions& options = {}, c10::Device device = c10::kCPU)
      : options_(options), device_(device) {}

  c10::Device device() const override { return device_; }
  std::string Describe() const override;
  double EstimateFloats(const Workload& workload) const override;
  TrainingState Start(const Workload& workload, const Optimisers& optimisers) override;
  void LoadWeights(const Tensor& /*weights*/) override {}
  Score ForEachPart(std::int64_t samples, const SamplesPass& pass) override;
  double Optimise(const Update& update, TrainingState& state) override;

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

 protected:
  const BackendOptions& options() const { return options_; }

 private:
  // Mixed precision is float32 arithmetic on rounded values. These take and give float32 tensors,
  // and round the value, its gradient, or both. In float32 they do nothing.
  Tensor RoundValue(const Tensor& x) const;
  Tensor RoundGradient(const Tensor& x) const;
  Tensor Round(const Tensor& x) const;
  // A linear layer, on an input that is already rounded.
  Tensor ApplyToRounded(const Pass& pass, const Linear& layer, const Tensor& x) const;

  BackendOptions options_;
  c10::Device device_;
  std::vector<formula::Derivatives> derivatives_;  // by slot
};

// A view of the queries, keys and values, with the shape [3, samples, heads, positions, head size].
Tensor SplitHeads(const Tensor& packed, std::int64_t heads);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_REFERENCE_BACKEND_HPP_
