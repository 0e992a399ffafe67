// The CPU's back end for a user's torch::nn::Module. It is the reference back end, with our fused
// kernel for the activation.
#ifndef UELU_SDK_TRAIN_BACKENDS_FUSED_HPP_
#define UELU_SDK_TRAIN_BACKENDS_FUSED_HPP_

#include <optional>

#include "sdk/formula/inspect/timing.hpp"
#include "sdk/train/backends/cpu/activation.hpp"
#include "sdk/train/backends/cpu/tensor_pool.hpp"
#include "sdk/train/backends/reference/backend.hpp"

namespace uelu::train {

class FusedBackend final : public ReferenceBackend {
 public:
  explicit FusedBackend(const BackendOptions& options = {})
      : ReferenceBackend(options), threads_(static_cast<int>(options.threads)) {}

  std::string Describe() const override { return "tuned activation, " + formula::InstructionSet(); }

  TrainingState Start(const Workload& workload, const Optimisers& optimisers) override {
    formulas_.emplace(workload.blueprint, threads_);
    InstallTensorPools();
    return ReferenceBackend::Start(workload, optimisers);
  }

  Score ForEachPart(std::int64_t samples, const SamplesPass& pass) override {
    const UseTensorPool pool(0);
    return ReferenceBackend::ForEachPart(samples, pass);
  }

  using ReferenceBackend::Apply;
  Tensor Apply(const Pass& pass, const ActivationLayer& layer, const Tensor& z,
               const Tensor& u) const override {
    return formulas_->Apply(pass, layer, z, u);
  }

 private:
  int threads_;
  std::optional<FormulaKernels> formulas_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_FUSED_HPP_
