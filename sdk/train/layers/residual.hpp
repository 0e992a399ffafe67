// The residual stream, to which pre-norm blocks add their results.
#ifndef UELU_SDK_TRAIN_LAYERS_RESIDUAL_HPP_
#define UELU_SDK_TRAIN_LAYERS_RESIDUAL_HPP_

#include <utility>

#include "sdk/train/layers/layer_norm.hpp"

namespace uelu::train {

// Each addition is put off until the next norm, so that a back end can fuse the two.
class Residual {
 public:
  Residual(const Pass& pass, const Tensor& x) : pass_(pass), x_(x.to(at::kFloat)) {}

  void operator+=(Tensor y) {
    x_ = Sum();
    added_ = std::move(y);
  }

  Tensor Normed(const LayerNorm& norm) { return Norm(norm, /*transposed=*/false); }
  Tensor NormedAndTransposed(const LayerNorm& norm) { return Norm(norm, /*transposed=*/true); }

  // Drops all but each sample's first `count` positions.
  void KeepPositions(std::int64_t count) {
    if (count < x_.size(1)) x_ = Sum().narrow(1, 0, count);
  }

 private:
  Tensor Sum() { return added_.defined() ? x_.add(std::exchange(added_, {})) : x_; }

  Tensor Norm(const LayerNorm& norm, bool transposed) {
    const NormedSum result = norm.OfSum(pass_, x_, std::exchange(added_, {}), transposed);
    x_ = result.sum;
    return result.normed;
  }

  const Pass& pass_;
  Tensor x_;
  Tensor added_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_RESIDUAL_HPP_
