#include "sdk/train/backends/cuda/backend.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <cmath>

#include "sdk/train/backends/cuda/layers.cu.hpp"
#include "sdk/train/optim/adamw.hpp"

namespace uelu::train {
namespace {

static_assert(+cuda::kStepSize == +AdamW::kStepSize && +cuda::kFirstKeep == +AdamW::kFirstKeep);

Score ScoreIn(const Tensor& readings, std::int64_t predictions) {
  const auto* values = readings.const_data_ptr<float>();
  return {values[cuda::kLoss], std::llround(values[cuda::kCorrect]), predictions};
}

c10::Event MarkStream(c10::Device device) {
  c10::Event event(device.type(), c10::EventFlag::BACKEND_DEFAULT);  // a timed event
  event.record(c10::impl::VirtualGuardImpl(device.type()).getStream(device));
  return event;
}

}  // namespace

std::string CudaBackend::Describe() const {
  return (replays_ && CaptureFailure().empty() ? "tuned, " : "eager, ") + gpu_->Name() +
         (options().own_products ? "" : ", LibTorch's products");
}

TrainingState CudaBackend::Start(const Workload& workload, const Optimisers& optimisers) {
  const Blueprint& blueprint = workload.blueprint;
  gpu_->Open();
  for (const FormulaSlot& slot : blueprint.slots()) {
    const formula::CudaKernels kernels = formula::CudaKernelsOf(slot.formula);
    formulas_.push_back({kernels, gpu_->Compile(kernels.source)});
  }
  layers_ = gpu_->Compile(cuda::kLayersSource);

  for (const auto& optimiser : optimisers) {
    const Tensor groups = at::zeros({blueprint.flat_size()}, at::kByte);
    for (std::int64_t i = 0; i < std::ssize(optimiser->groups); ++i) {
      for (const WeightSpec& spec : optimiser->groups[i].weights) View(groups, spec).fill_(i + 1);
    }
    groups_.push_back(groups.to(device()));
  }
  readings_ = at::zeros({cuda::kReadings}, device());
  values_ = std::make_unique<cuda::StepValues>(blueprint, optimisers, device());
  sums_ = std::make_unique<cuda::PartialSums>(blueprint, device());
  return state_ = ReferenceBackend::Start(workload, optimisers);
}

Tensor CudaBackend::CopyToDeviceIfRoom(const Tensor& data) const {
  // Three quarters of the free memory are left for the steps, and for other jobs.
  return 4 * static_cast<std::int64_t>(data.nbytes()) <= gpu_->FreeBytes() ? data.to(device())
                                                                           : Tensor();
}

void CudaBackend::BeginPass(const Pass& pass) {
  values_->Set(pass);
  values_->Send();
}

Score CudaBackend::ForEachPart(std::int64_t samples, const SamplesPass& pass) {
  const std::int64_t predictions = ReferenceBackend::ForEachPart(samples, pass).count;
  sums_->Gather(layers_, readings_, state_.gradients.front());
  return ScoreIn(readings_.cpu(), predictions);
}

void CudaBackend::SetCoefficients(const Update& update) {
  for (std::size_t i = 0; i < state_.optimisers.size(); ++i)
    values_->SetCoefficients(i,
                             state_.optimisers[i]->Coefficients(update.learning_rate, update.step));
}

void CudaBackend::QueueUpdate(const Update& update, bool halts) const {
  const Tensor& gradient = state_.gradients.front();
  const Tensor norm = gradient.norm();
  for (std::size_t i = 0; i < state_.optimisers.size(); ++i) {
    const auto* adamw = dynamic_cast<const AdamW*>(state_.optimisers[i].get());
    if (adamw == nullptr) {
      QueueUnfused(i, update, norm, halts);
      continue;
    }
    layers_("adamw", cuda::Grid::ByElements(gradient),
            cuda::AdamWArguments{.weights = state_.weights,
                                 .gradient = gradient,
                                 .first_moments = adamw->first_moments(),
                                 .second_moments = adamw->second_moments(),
                                 .groups = groups_[i],
                                 .norm = norm,
                                 .coefficients = values_->coefficients(i),
                                 .max_norm = static_cast<float>(update.max_norm),
                                 .first_rate = static_cast<float>(1 - adamw->options.beta1),
                                 .second_rate = static_cast<float>(1 - adamw->options.beta2),
                                 .epsilon = AdamW::kEpsilon,
                                 .halts = halts,
                                 .readings = readings_});
  }
}

// An optimiser's own LibTorch operations. The host does not know the loss yet, so they always run,
// and are undone on the device if the updates have halted.
void CudaBackend::QueueUnfused(std::size_t optimiser, const Update& update, const Tensor& norm,
                               bool halts) const {
  std::vector<std::pair<Tensor, Tensor>> saved = {{state_.weights, state_.weights.clone()}};
  for (const auto& [key, flat] : state_.optimisers[optimiser]->state)
    saved.emplace_back(flat, flat.clone());
  const Tensor clip = update.max_norm > 0
                          ? norm.add(1e-6).reciprocal().mul(update.max_norm).clamp_max(1)
                          : norm.new_ones({});
  state_.optimisers[optimiser]->Step(state_.weights, state_.gradients.front(), clip,
                                     values_->coefficients(optimiser));
  readings_[cuda::kGradientNorm].copy_(norm);
  if (!halts) return;
  const Tensor goes_on =
      readings_[cuda::kHalted].add_(readings_[cuda::kLoss].isfinite().eq(0)).eq(0);
  for (const auto& [flat, before] : saved) flat.copy_(flat.where(goes_on, before));
}

double CudaBackend::Optimise(const Update& update, TrainingState& /*state*/) {
  SetCoefficients(update);
  values_->Send();
  QueueUpdate(update, /*halts=*/false);
  return readings_[cuda::kGradientNorm].item<double>();
}

void CudaBackend::Push(const Step& step) {
  c10::Event began = MarkStream(device());
  SetCoefficients(step.update);
  BeginPass(step.pass);
  const auto work = [&](const Batch& batch) {
    ReferenceBackend::ForEachPart(
        batch.inputs.size(0), [&](auto... /*whole_batch*/) { return step.differentiate(batch); });
    sums_->Gather(layers_, readings_, state_.gradients.front());
    QueueUpdate(step.update, /*halts=*/true);
  };
  replays_ ? replayer_.Run(*gpu_, step.batch, work) : work(step.batch.On(device()));
  const Tensor readings =
      at::empty({cuda::kReadings}, at::TensorOptions().pinned_memory(device().is_cuda()));
  readings.copy_(readings_, /*non_blocking=*/true);
  queued_.push_back(
      {step.update, step.batch.targets.numel(), readings, std::move(began), MarkStream(device())});
}

std::vector<StepResult> CudaBackend::Collect(bool all) {
  // Steps in the queue: enough to keep the GPU busy, and few enough to stop soon when asked.
  constexpr std::size_t kMostAhead = 4;
  std::vector<StepResult> results;
  while (!queued_.empty()) {
    const QueuedStep& oldest = queued_.front();
    if (!oldest.ended.query()) {
      if (!all && queued_.size() <= kMostAhead) break;
      oldest.ended.synchronize();
    }
    const double norm = oldest.readings.const_data_ptr<float>()[cuda::kGradientNorm];
    results.push_back({oldest.update.step, ScoreIn(oldest.readings, oldest.predictions),
                       oldest.update.Measure(norm), oldest.began.elapsedTime(oldest.ended) / 1000});
    queued_.pop_front();
    if (std::isfinite(results.back().score.loss)) continue;
    // The steps queued after a loss that is not finite change nothing. This then clears kHalted.
    readings_.zero_();
    queued_.clear();
  }
  return results;
}

}  // namespace uelu::train
