// Views of LibTorch's tensors as the matrices and pointers that the CPU kernels take.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_TENSORS_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_TENSORS_HPP_

#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>

#include <type_traits>

#include "sdk/train/backends/cpu/kernels/dropout.hpp"
#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::train {

// A contiguous float32 tensor on the CPU, as rows of its last dimension.
inline kernels::Matrix AsMatrix(const at::Tensor& tensor) {
  return {tensor.data_ptr<float>(), tensor.numel() / tensor.size(-1), tensor.size(-1)};
}

// The values of a tensor that holds T, which is float or Bf16. Null if the tensor is undefined.
template <typename T>
T* DataOf(const at::Tensor& tensor) {
  using Element = std::conditional_t<std::is_same_v<T, Bf16>, at::BFloat16, T>;
  return tensor.defined() ? reinterpret_cast<T*>(tensor.data_ptr<Element>()) : nullptr;
}

inline bool IsBf16(const at::Tensor& tensor) { return tensor.scalar_type() == at::kBFloat16; }

// As AsMatrix, for float32 or bf16. An undefined tensor gives a matrix with no data.
inline kernels::AnyMatrix AsAnyMatrix(const at::Tensor& tensor) {
  if (!tensor.defined()) return {};
  if (!IsBf16(tensor)) return AsMatrix(tensor);
  return kernels::Bf16Matrix{DataOf<Bf16>(tensor), tensor.numel() / tensor.size(-1),
                             tensor.size(-1)};
}

inline const float* ValuesOf(const at::Tensor& weight) { return weight.const_data_ptr<float>(); }
inline float* GradientOf(const at::Tensor& weight) { return weight.grad().data_ptr<float>(); }

// An uninitialised tensor on the CPU, made without the cost of LibTorch's dispatcher.
inline at::Tensor Empty(at::IntArrayRef shape, at::ScalarType type = at::kFloat) {
  return at::detail::empty_cpu(shape, type);
}
inline at::Tensor EmptyAs(const at::Tensor& like) {
  return Empty(like.sizes(), like.scalar_type());
}

// y = x with the mask applied. Both are contiguous and of one type, and y may be x.
inline void ApplyMask(const DropoutMask& mask, const at::Tensor& x, const at::Tensor& y) {
  IsBf16(x) ? kernels::Dropout(mask, DataOf<Bf16>(x), DataOf<Bf16>(y), x.numel())
            : kernels::Dropout(mask, DataOf<float>(x), DataOf<float>(y), x.numel());
}

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_TENSORS_HPP_
