#include "sdk/train/backends/fused.hpp"

#include "sdk/formula/inspect/timing.hpp"
#include "sdk/train/backends/cpu/activation.hpp"
#include "sdk/train/backends/cpu/tensor_pool.hpp"

namespace uelu::train {

std::string FusedBackend::Describe() const {
  return "tuned activation, " + formula::InstructionSet();
}

TrainingState FusedBackend::Start(const Workload& workload) {
  kernel_.emplace(workload.blueprint.formula());
  InstallTensorPools();
  return ReferenceBackend::Start(workload);
}

Score FusedBackend::ForEachPart(std::int64_t samples, const SamplesPass& pass) {
  const UseTensorPool pool(0);
  return ReferenceBackend::ForEachPart(samples, pass);
}

Tensor FusedBackend::Apply(const Pass& pass, const ActivationLayer& layer, const Tensor& z,
                           const Tensor& u) const {
  return ApplyKernel(*kernel_, threads_, pass, layer, z, u);
}

}  // namespace uelu::train
