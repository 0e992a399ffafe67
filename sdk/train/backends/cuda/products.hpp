// LibTorch's products with a float32 result, of factors that are both float32 or both bf16.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_PRODUCTS_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_PRODUCTS_HPP_

#include <ATen/ops/addmm.h>
#include <ATen/ops/bmm.h>
#include <ATen/ops/mm.h>

#include "sdk/train/layers/pass.hpp"

namespace uelu::train {

// The float32 product of two matrices, or of two batches of them.
inline Tensor WideProduct(const Tensor& left, const Tensor& right) {
  if (left.scalar_type() == at::kFloat) return left.dim() == 2 ? left.mm(right) : left.bmm(right);
  return left.dim() == 2 ? at::mm(left, right, at::kFloat) : at::bmm(left, right, at::kFloat);
}

inline void AddProduct(Tensor& sum, const Tensor& left, const Tensor& right) {
  if (left.scalar_type() == at::kFloat) {
    sum.addmm_(left, right);
  } else {
    at::addmm_out(sum, sum, left, right, at::kFloat);
  }
}

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_PRODUCTS_HPP_
