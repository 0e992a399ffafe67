// Joining a hand-written backward pass to LibTorch's autograd.
#ifndef UELU_SDK_TRAIN_BACKENDS_DIFFERENTIABLE_HPP_
#define UELU_SDK_TRAIN_BACKENDS_DIFFERENTIABLE_HPP_

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

namespace uelu::train {

// Takes the output's gradient, which is contiguous, and returns each input's. The list may stop
// early, and the remaining inputs then get no gradient.
using Backward = std::function<std::vector<at::Tensor>(const at::Tensor&)>;

// Enters `output`, computed outside autograd from `inputs`, into the graph. `backward` may hold
// the output only through detach(), or the graph would own itself and never be freed.
at::Tensor Differentiable(at::Tensor output, at::TensorList inputs, Backward backward);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_DIFFERENTIABLE_HPP_
