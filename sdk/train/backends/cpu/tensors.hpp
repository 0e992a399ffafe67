// Between LibTorch's tensors and the kernels' matrices.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_TENSORS_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_TENSORS_HPP_

#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>

#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::train {

// A contiguous float32 tensor on the CPU, as rows of its last dimension.
inline kernels::Matrix AsMatrix(const at::Tensor& tensor) {
  return {tensor.data_ptr<float>(), tensor.numel() / tensor.size(-1), tensor.size(-1)};
}

inline const float* ValuesOf(const at::Tensor& weight) { return weight.const_data_ptr<float>(); }
inline float* GradientOf(const at::Tensor& weight) { return weight.grad().data_ptr<float>(); }

// An uninitialised float32 tensor on the CPU, made without the cost of LibTorch's dispatcher.
inline at::Tensor Empty(at::IntArrayRef shape) { return at::detail::empty_cpu(shape, at::kFloat); }

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_TENSORS_HPP_
