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

TrainingState ReferenceBackend::Start(const Workload& workload) {
  blueprint_ = &workload.blueprint;
  for (const FormulaSlot& slot : blueprint_->slots())
    derivatives_.push_back(formula::Differentiate(slot.formula));
  at::set_num_threads(static_cast<int>(options_.threads));
  at::init_num_threads();
  const auto zeros = [this] { return at::zeros({blueprint_->flat_size()}, device_); };
  return {zeros(), zeros(), zeros(), {zeros()}};
}

Score ReferenceBackend::ForEachPart(std::int64_t samples, const SamplesPass& pass) {
  [[maybe_unused]] const DenormalsAsZero fast;
  // A GPU's backward pass would otherwise run on a thread of LibTorch's.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  return pass(0, 0, samples);
}

double ReferenceBackend::Optimise(const Update& update, TrainingState& state) {
  const Tensor& gradient = state.gradients.front();
  const double norm = std::sqrt(gradient.square().sum().item<double>());
  const AdamWStep step = update.ForNorm(norm);
  gradient.mul_(step.clip);
  state.first_moments.lerp_(gradient, 1 - AdamWStep::kBeta1);
  state.second_moments.lerp_(gradient.square(), 1 - AdamWStep::kBeta2);
  for (const WeightSpec& spec : blueprint_->weights()) {
    if (spec.decays) View(state.weights, spec).mul_(step.keep);
  }
  const Tensor scale = state.second_moments.sqrt().mul_(step.correction).add_(AdamWStep::kEpsilon);
  state.weights.addcdiv_(state.first_moments, scale, -step.step_size);
  gradient.zero_();
  return norm;
}

}  // namespace uelu::train
