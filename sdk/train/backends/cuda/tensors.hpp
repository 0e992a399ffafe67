// Converting a model's tensors to and from the contiguous rows that the CUDA kernels take.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_TENSORS_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_TENSORS_HPP_

#include <ATen/ops/from_blob.h>
#include <c10/core/GradMode.h>

#include <vector>

#include "sdk/train/layers/pass.hpp"

namespace uelu::train {

inline Tensor EmptyLike(const Tensor& x) { return x.defined() ? x.new_empty(x.sizes()) : x; }

// Whether a kernel may load 16 bytes at once from the tensor's start.
inline bool IsAligned(const Tensor& x) { return x.storage_offset() * x.element_size() % 16 == 0; }

// The same values, outside autograd, contiguous and aligned. An undefined tensor stays undefined.
inline Tensor Dense(const Tensor& x) {
  if (!x.defined()) return x;
  const Tensor values = x.detach().contiguous();
  return IsAligned(values) ? values : values.clone();
}

// The same in a type that the kernels read: bf16 if it has that, and otherwise float32.
inline Tensor AsStored(const Tensor& x) {
  return Dense(x.scalar_type() == at::kBFloat16 ? x : x.detach().to(at::kFloat));
}

inline Tensor AsRows(const Tensor& x) { return Dense(x).view({-1, x.size(-1)}); }

// The reverse of AsRows: `shape` gives every dimension but the last.
inline Tensor WithLeadingDimensions(const Tensor& rows, std::vector<std::int64_t> shape) {
  shape.back() = rows.size(1);
  return rows.view(shape).detach();
}

inline Tensor Uploaded(std::vector<float> values, c10::Device device) {
  return at::from_blob(values.data(), {std::ssize(values)}).to(device);
}

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_TENSORS_HPP_
