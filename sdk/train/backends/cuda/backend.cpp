#include "sdk/train/backends/cuda/backend.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <cmath>

namespace uelu::train {
namespace {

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
  for (const FormulaSlot& slot : blueprint.slots())
    formulas_.push_back(formula::CudaKernelsOf(slot.formula));
  SendOptimisersTables(blueprint, optimisers);
  if (options().bf16)
    rounded_weights_ =
        at::empty({blueprint.flat_size()}, at::device(device()).dtype(at::kBFloat16));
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

const cuda::Program& CudaBackend::Compiled(const cuda::Source& source) const {
  cuda::Program& program = programs_[source];
  if (!program) program = gpu_->Compile(source.Text());
  return program;
}

void CudaBackend::GatherSums() const {
  sums_->Gather(Compiled(cuda::GatherSource()), readings_, state_.gradients.front());
}

void CudaBackend::LoadWeights(const Tensor& weights) {
  if (options().bf16) rounded_weights_.copy_(weights);
}

void CudaBackend::BeginPass(const Pass& pass) {
  TORCH_CHECK(pass.first_sample == 0, "the dropout masks on the device are for a whole batch");
  values_->Set(pass);
  values_->Send();
}

Score CudaBackend::ForEachPart(std::int64_t samples, const SamplesPass& pass) {
  const std::int64_t predictions = ReferenceBackend::ForEachPart(samples, pass).count;
  GatherSums();
  return ScoreIn(readings_.cpu(), predictions);
}

void CudaBackend::Push(const Step& step) {
  c10::Event began = MarkStream(device());
  SetCoefficients(step.update);
  BeginPass(step.pass);
  const auto work = [&](const Batch& batch) {
    LoadWeights(state_.weights);
    ReferenceBackend::ForEachPart(
        batch.inputs.size(0), [&](auto... /*whole_batch*/) { return step.differentiate(batch); });
    GatherSums();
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
    // The steps queued after a loss that is not finite change nothing. This is queued behind them,
    // and clears kHalted.
    readings_.zero_();
    queued_.clear();
  }
  return results;
}

}  // namespace uelu::train
