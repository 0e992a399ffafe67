#include "sdk/train/layers/layer_norm.hpp"

#include <ATen/ops/layer_norm.h>

#include "sdk/train/kernels/layer_norm.hpp"

namespace uelu::train {

LayerNorm::LayerNorm(Blueprint& blueprint, const std::string& name, std::int64_t width)
    : weight_(blueprint.Declare({name + ".weight", {width}, Init::Constant(1)})),
      bias_(blueprint.Declare({name + ".bias", {width}, Init::Constant(0)})) {}

Tensor LayerNorm::operator()(const Pass& pass, const Tensor& x) const {
  if (!pass.tuned) {
    return at::layer_norm(x, {x.size(-1)}, pass[weight_], pass[bias_], kernels::kLayerNormEpsilon);
  }

  const Tensor input = x.contiguous();
  const Tensor y = Empty(x.sizes());
  const Tensor statistics = Empty({AsMatrix(input).rows, 2});
  kernels::LayerNormForward(AsMatrix(input), pass.Values(weight_), pass.Values(bias_), AsMatrix(y),
                            statistics.data_ptr<float>());
  return Differentiable(
      y, {input, pass[weight_]}, [&pass, this, input, statistics](const Tensor& dy) {
        const Tensor dx = Empty(input.sizes());
        kernels::LayerNormBackward(AsMatrix(input), pass.Values(weight_),
                                   statistics.data_ptr<float>(), AsMatrix(dy), AsMatrix(dx),
                                   pass.Gradient(weight_).data_ptr<float>(),
                                   pass.Gradient(bias_).data_ptr<float>());
        return std::vector{dx};
      });
}

}  // namespace uelu::train
