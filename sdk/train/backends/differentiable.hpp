// Joining a hand-written backward pass to LibTorch's autograd.
#ifndef UELU_SDK_TRAIN_BACKENDS_DIFFERENTIABLE_HPP_
#define UELU_SDK_TRAIN_BACKENDS_DIFFERENTIABLE_HPP_

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "sdk/train/layers/operations.hpp"

namespace uelu::train {

// Takes the output's gradient, which is contiguous, and returns each input's. The list may stop
// early, and the remaining inputs then get no gradient.
using Backward = std::function<std::vector<Tensor>(const Tensor&)>;

// Adds `output`, which was computed from `inputs` outside autograd, to autograd's graph. `backward`
// may capture the output only through detach(), or the graph would own itself and never be freed.
Tensor Differentiable(Tensor output, at::TensorList inputs, Backward backward);

// The same values in float32. An undefined tensor stays undefined.
inline Tensor Widened(const Tensor& x) { return x.defined() ? x.to(at::kFloat) : x; }

inline bool IsTransposedView(const Tensor& y) {
  return y.defined() && y.dim() == 3 && !y.is_contiguous() && y.mT().is_contiguous();
}

// Adds AddAndNorm's results to autograd's graph. `backward` takes the gradients of the norm and of
// the sum, and returns those of x and y. If there is no y, the sum's gradient is undefined.
template <typename JointBackward>
NormedSum DifferentiableNormOfSum(const NormedSum& results, const Tensor& x, const Tensor& y,
                                  const Tensor& weight, const JointBackward& backward) {
  if (!y.defined()) {
    return {x, Differentiable(results.normed, {x, weight}, [backward](const Tensor& dy) {
              return std::vector{backward(dy, {})[0]};
            })};
  }
  // In the backward pass the norm's node runs first, and only stores its gradient. The sum's node
  // then has both.
  const auto by_normed = std::make_shared<Tensor>();
  const Tensor sum = Differentiable(results.sum.detach(), {x, y, weight}, [=](const Tensor& dy) {
    return backward(std::exchange(*by_normed, {}), dy);
  });
  return {sum, Differentiable(results.normed, {sum}, [by_normed](const Tensor& dy) {
            *by_normed = dy;
            return std::vector<Tensor>();
          })};
}

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_DIFFERENTIABLE_HPP_
