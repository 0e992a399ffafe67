// The formula's kernel as an operation of autograd.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_ACTIVATION_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_ACTIVATION_HPP_

#include "sdk/formula/emit/kernel.hpp"
#include "sdk/train/layers/activation.hpp"

namespace uelu::train {

// The kernels of a model's formulas. It finds a site's kernel by the site's slot.
class FormulaKernels {
 public:
  // `threads` applies to float32 tensors. A bf16 tensor is processed on the calling thread.
  FormulaKernels(const Blueprint& blueprint, int threads);

  // The backward pass adds directly to the gradients of the formula's weights, outside autograd.
  Tensor Apply(const Pass& pass, const ActivationLayer& layer, const Tensor& z,
               const Tensor& u) const;

  // The two passes by themselves, on contiguous tensors, for a layer that fuses them with its own.
  // `dz` may be the upstream gradient's tensor. Backward returns u's gradient, if there is a u.
  void Forward(const Pass& pass, const Observation& at, const Tensor& y) const;
  Tensor Backward(const Pass& pass, const Observation& at, const Tensor& dz) const;

 private:
  std::vector<formula::Kernel> kernels_;
  int threads_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_ACTIVATION_HPP_
