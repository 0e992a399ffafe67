#include "sdk/train/layers/mlp.hpp"

namespace uelu::train {
namespace {

// `x` after dropout, which if there is any is written to `room`. The two may be the same.
kernels::Matrix Dropped(const kernels::DropoutMask& mask, const Tensor& x, const Tensor& room) {
  if (!mask.drops()) return AsMatrix(x);
  kernels::Dropout(mask, x.data_ptr<float>(), room.data_ptr<float>(), x.numel());
  return AsMatrix(room);
}

}  // namespace

Mlp::Mlp(Blueprint& blueprint, const std::string& name, const Options& options)
    : up_(blueprint, name + ".0", options.width, options.hidden, options.init),
      activation_(blueprint, name + ".1", options.hidden),
      hidden_dropout_(name + ".hidden", options.hidden_dropout.value_or(0)),
      down_(blueprint, name + (options.hidden_dropout ? ".3" : ".2"), options.hidden, options.width,
            options.init),
      output_dropout_(name + ".output", options.output_dropout) {}

Tensor Mlp::operator()(const Pass& pass, const Tensor& x) const {
  if (pass.tuned) return Tuned(pass, x.contiguous());
  const Tensor hidden = hidden_dropout_(pass, activation_(pass, up_(pass, x)));
  return output_dropout_(pass, down_(pass, hidden));
}

// One node of the graph, within which dropout and the activation's gradient work in place.
Tensor Mlp::Tuned(const Pass& pass, const Tensor& x) const {
  std::vector<std::int64_t> shape = x.sizes().vec();
  shape.back() = up_.outputs();
  const Tensor z = Empty(shape);
  const Tensor hidden = Empty(shape);
  const Tensor y = Empty(x.sizes());
  const auto hidden_mask = hidden_dropout_.MaskFor(pass, z.stride(0));
  const auto output_mask = output_dropout_.MaskFor(pass, y.stride(0));

  up_.Forward(pass, AsMatrix(x), AsMatrix(z));
  activation_.Forward(pass, z, hidden);
  down_.Forward(pass, Dropped(hidden_mask, hidden, hidden), AsMatrix(y));
  Dropped(output_mask, y, y);

  return Differentiable(y, {x, pass[up_.weight()]}, [=, this, &pass](const Tensor& dy) {
    const Tensor dx = Empty(x.sizes());
    const Tensor slopes = Empty(z.sizes());
    down_.Backward(pass, AsMatrix(hidden), Dropped(output_mask, dy, dx), AsMatrix(slopes));
    Dropped(hidden_mask, slopes, slopes);
    activation_.Backward(pass, z, slopes, slopes);
    up_.Backward(pass, AsMatrix(x), AsMatrix(slopes), AsMatrix(dx));
    return std::vector{dx};
  });
}

}  // namespace uelu::train
