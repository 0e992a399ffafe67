// Some samples and their targets, and copying them to a GPU without waiting for it.
#ifndef UELU_SDK_TRAIN_LEARNERS_BATCH_HPP_
#define UELU_SDK_TRAIN_LEARNERS_BATCH_HPP_

#include <ATen/core/Tensor.h>

#include <functional>

namespace uelu::train {

// The tensor in pinned memory, from which a GPU can copy asynchronously. LibTorch keeps that memory
// until the copy has ended.
inline at::Tensor Staged(const at::Tensor& tensor, c10::Device device) {
  return device.is_cuda() && tensor.is_cpu() ? tensor.pin_memory() : tensor;
}

inline at::Tensor Upload(const at::Tensor& tensor, c10::Device device) {
  return Staged(tensor, device).to(device, tensor.scalar_type(), /*non_blocking=*/true);
}

// The first dimension of both tensors is the samples. They are on the CPU, unless the task has
// moved its data to the device.
struct Batch {
  at::Tensor inputs;
  at::Tensor targets;

  Batch On(c10::Device device) const { return {Upload(inputs, device), Upload(targets, device)}; }
};

struct Batches {
  std::int64_t count;
  std::function<Batch(std::int64_t index)> make;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LEARNERS_BATCH_HPP_
