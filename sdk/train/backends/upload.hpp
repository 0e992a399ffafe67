// Copying to a GPU without waiting for it.
#ifndef UELU_SDK_TRAIN_BACKENDS_UPLOAD_HPP_
#define UELU_SDK_TRAIN_BACKENDS_UPLOAD_HPP_

#include <ATen/core/Tensor.h>

namespace uelu::train {

// The tensor in pinned memory, from which a GPU can copy asynchronously. LibTorch keeps that memory
// until the copy has ended.
inline at::Tensor Staged(const at::Tensor& tensor, c10::Device device) {
  return device.is_cuda() && tensor.is_cpu() ? tensor.pin_memory() : tensor;
}

inline at::Tensor Upload(const at::Tensor& tensor, c10::Device device) {
  return Staged(tensor, device).to(device, tensor.scalar_type(), /*non_blocking=*/true);
}

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_UPLOAD_HPP_
