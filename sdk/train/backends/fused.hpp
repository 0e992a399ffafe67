// LibTorch's own operations on the CPU, a whole batch at a time, around our kernel for the
// activation.
#ifndef UELU_SDK_TRAIN_BACKENDS_FUSED_HPP_
#define UELU_SDK_TRAIN_BACKENDS_FUSED_HPP_

#include <optional>

#include "sdk/formula/emit/kernel.hpp"
#include "sdk/train/backends/reference/backend.hpp"

namespace uelu::train {

class FusedBackend final : public ReferenceBackend {
 public:
  explicit FusedBackend(const BackendOptions& options = {})
      : ReferenceBackend(options), threads_(static_cast<int>(options.threads)) {}

  std::string Describe() const override;
  TrainingState Start(const Workload& workload) override;
  Score ForEachPart(std::int64_t samples, const SamplesPass& pass) override;

  using ReferenceBackend::Apply;
  Tensor Apply(const Pass& pass, const ActivationLayer& layer, const Tensor& z,
               const Tensor& u) const override;

 private:
  int threads_;
  std::optional<formula::Kernel> kernel_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_FUSED_HPP_
