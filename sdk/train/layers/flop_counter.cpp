#include "sdk/train/layers/flop_counter.hpp"

#include "sdk/train/layers/attention.hpp"
#include "sdk/train/layers/mlp.hpp"

namespace uelu::train {
namespace {

Tensor ZerosOfWidth(const Pass& pass, std::vector<std::int64_t> shape, std::int64_t width) {
  shape.push_back(width);
  return pass.weights[0].new_zeros(shape);
}

}  // namespace

void FlopCounter::CountProduct(const Linear& layer, const Tensor& x) const {
  flops_ += 2.0 * static_cast<double>(x.numel()) * static_cast<double>(layer.outputs);
}

Tensor FlopCounter::Apply(const Pass& pass, const Linear& layer, const Tensor& x) const {
  CountProduct(layer, x);
  return ZerosOfWidth(pass, x.sizes().slice(0, x.dim() - 1).vec(), layer.outputs);
}

Tensor FlopCounter::Apply(const Pass& pass, const Mlp& layer, const Tensor& x) const {
  if (layer.second) CountProduct(*layer.second, x);
  return layer.down(pass, layer.up(pass, x));
}

Tensor FlopCounter::Attend(const Pass& pass, const Attention& layer, const Tensor& packed,
                           std::int64_t queries) const {
  const std::int64_t width = packed.size(2) / 3;
  const std::int64_t pairs = layer.causal ? queries * (queries + 1) / 2 : queries * packed.size(1);
  flops_ += 4.0 * static_cast<double>(pairs) * static_cast<double>(packed.size(0) * width);
  return ZerosOfWidth(pass, {packed.size(0), queries}, width);
}

Score FlopCounter::ScoreFeatures(const Pass& /*pass*/, const Loss& loss, const Tensor& features,
                                 const Tensor& /*targets*/) const {
  CountProduct(loss.head, features);
  return {};
}

Tensor FlopCounter::Apply(const Pass& pass, const Embedding& layer, const Tensor& ids) const {
  return ZerosOfWidth(pass, ids.sizes().vec(), pass[layer.table].size(1));
}

Tensor FlopCounter::Apply(const Pass& /*pass*/, const ActivationLayer& /*layer*/, const Tensor& z,
                          const Tensor& /*u*/) const {
  return z;
}

NormedSum FlopCounter::AddAndNorm(const Pass& /*pass*/, const LayerNorm& /*layer*/, const Tensor& x,
                                  const Tensor& /*y*/, bool transposed) const {
  return {x, transposed ? x.mT() : x};
}

Tensor FlopCounter::Drop(const DropoutMask& /*mask*/, const Tensor& x) const { return x; }

}  // namespace uelu::train
