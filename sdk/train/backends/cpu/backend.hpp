// The CPU back end: our own kernels, on a team of threads.
//
// Each thread takes its slice of a batch through the whole model, forward and backward, a few
// samples at a time. Their activations stay in that core's cache, little memory is live, and
// threads meet only to update the weights.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_BACKEND_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_BACKEND_HPP_

#include <memory>
#include <optional>
#include <vector>

#include "sdk/train/backends/backend.hpp"
#include "sdk/train/backends/cpu/activation.hpp"
#include "sdk/train/backends/cpu/kernels/linear_map.hpp"
#include "sdk/train/backends/cpu/team.hpp"

namespace uelu::train {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const BackendOptions& options = {}) : options_(options) {}

  c10::Device device() const override { return c10::kCPU; }
  std::string Describe() const override;
  double EstimateFloats(const Workload& workload) const override;
  TrainingState Start(const Workload& workload, const Optimisers& optimisers) override;
  void LoadWeights(const Tensor& weights) override;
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

 private:
  std::int64_t TeamSize(const Workload& workload) const;

  // `x` as a linear layer reads it: contiguous, and rounded if the precision is mixed.
  Tensor AsFactor(const Tensor& x) const { return x.to(options_.ActivationType()).contiguous(); }

  // A linear layer's forward and backward passes. If `dx` has no data, it is not computed.
  void Forward(const Pass& pass, const Linear& layer, kernels::AnyMatrix x,
               kernels::AnyMatrix y) const;
  void Backward(const Pass& pass, const Linear& layer, kernels::AnyMatrix x, kernels::AnyMatrix dy,
                kernels::AnyMatrix dx) const;

  BackendOptions options_;
  const Blueprint* blueprint_ = nullptr;
  std::int64_t samples_at_once_ = 1;
  std::optional<Team> team_;
  std::optional<FormulaKernels> formulas_;
  std::vector<std::unique_ptr<kernels::LinearMap>> maps_;  // by weight; only linear layers have one
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_BACKEND_HPP_
