#include "sdk/train/backends/cuda/replayer.hpp"

namespace uelu::cuda {

void Replayer::Run(const Gpu& gpu, const train::Batch& batch,
                   const std::function<void(const train::Batch&)>& work) {
  // The libraries load kernels and take workspaces on first use, which cannot be captured.
  constexpr int kWarmUps = 2;
  if (!fixed_.inputs.defined() || fixed_.inputs.sizes() != batch.inputs.sizes()) {
    if (replay_) return work(batch.On(gpu.device()));
    const auto room_for = [&gpu](const Tensor& like) {
      return like.new_empty(like.sizes(), like.options().device(gpu.device()));
    };
    fixed_ = {room_for(batch.inputs), room_for(batch.targets)};
    repeats_ = 0;
  }
  fixed_.inputs.copy_(train::Staged(batch.inputs, gpu.device()), /*non_blocking=*/true);
  fixed_.targets.copy_(train::Staged(batch.targets, gpu.device()), /*non_blocking=*/true);
  if (!replay_ && failure_.empty() && ++repeats_ > kWarmUps)
    TryToCapture(gpu, [&] { work(fixed_); });
  replay_ ? replay_() : work(fixed_);
}

// A capture runs nothing, so one that fails leaves the step still to be done. If the fault is the
// work's own, it comes up again then.
void Replayer::TryToCapture(const Gpu& gpu, const std::function<void()>& work) try {
  replay_ = gpu.Capture(work);
} catch (const c10::Error& error) {
  failure_ = error.what_without_backtrace();
} catch (const std::runtime_error& error) {
  failure_ = error.what();
}

}  // namespace uelu::cuda
