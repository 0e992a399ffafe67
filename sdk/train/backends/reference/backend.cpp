#include "sdk/train/backends/reference/backend.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/zeros.h>
#include <c10/core/AutogradState.h>

#include <cmath>

#include "sdk/train/backends/denormals.hpp"

namespace uelu::train {

std::string ReferenceBackend::Describe() const { return "plain"; }

double ReferenceBackend::EstimateFloats(const Workload& workload) const {
  if (!device_.is_cpu()) return 0;
  // The weights, two moments, the gradients, and two temporaries of an update.
  constexpr double kCopiesOfWeights = 6;
  const Blueprint& blueprint = workload.blueprint;
  const double positions = workload.positions;
  const double kept_per_sample =
      positions * (2.0 * blueprint.kept_per_position + positions * blueprint.kept_per_pair);
  return kCopiesOfWeights * blueprint.flat_size() + kept_per_sample * workload.batch_size;
}

TrainingState ReferenceBackend::Start(const Workload& workload, const Optimisers& optimisers) {
  for (const FormulaSlot& slot : workload.blueprint.slots())
    derivatives_.push_back(formula::Differentiate(slot.formula));
  at::set_num_threads(static_cast<int>(options_.threads));
  at::init_num_threads();
  const auto zeros = [&] { return at::zeros({workload.blueprint.flat_size()}, device_); };
  return TrainingState::Allocate(optimisers, /*replicas=*/1, zeros);
}

Score ReferenceBackend::ForEachPart(std::int64_t samples, const SamplesPass& pass) {
  [[maybe_unused]] const DenormalsAsZero fast;
  // A GPU's backward pass would otherwise run on a thread of LibTorch's.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  return pass(0, 0, samples);
}

double ReferenceBackend::Optimise(const Update& update, TrainingState& state) {
  const double norm = std::sqrt(state.gradients.front().square().sum().item<double>());
  for (const auto& optimiser : state.optimisers) update.Run(*optimiser, norm, state);
  return norm;
}

}  // namespace uelu::train
