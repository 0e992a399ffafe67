// Between a model's tensors and the rows that the CUDA kernels take.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_TENSORS_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_TENSORS_HPP_

#include <ATen/ops/from_blob.h>
#include <c10/core/GradMode.h>

#include <vector>

#include "sdk/train/layers/pass.hpp"

namespace uelu::train {

inline Tensor EmptyLike(const Tensor& x) {
  return x.defined() ? x.new_empty(x.sizes(), at::kFloat) : x;
}

inline Tensor AsRows(const Tensor& x) { return x.detach().contiguous().view({-1, x.size(-1)}); }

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
