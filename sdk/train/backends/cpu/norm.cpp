// The CPU back end's norms, with the addition before them and the Mixer's transpositions.
#include "sdk/train/backends/cpu/backend.hpp"
#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/layer_norm.hpp"
#include "sdk/train/backends/cpu/tensors.hpp"
#include "sdk/train/backends/differentiable.hpp"
#include "sdk/train/layers/layer_norm.hpp"

namespace uelu::train {
namespace {

// Contiguous tensors are cut into `count` parts, and this is one of them.
struct Part {
  std::int64_t index;
  std::int64_t count;

  kernels::Matrix Of(const Tensor& tensor) const {
    if (!tensor.defined()) return {};
    const kernels::Matrix whole = AsMatrix(tensor);
    return whole.Rows(whole.rows / count * index, whole.rows / count);
  }
};

}  // namespace

// Where there is transposing, each sample goes through all the stages while it is in the cache.
NormedSum CpuBackend::AddAndNorm(const Pass& pass, const LayerNorm& layer, const Tensor& x,
                                 const Tensor& y, bool transposed) const {
  const Tensor& weight = pass[layer.weight];
  const Tensor* bias = layer.bias ? &pass[*layer.bias] : nullptr;
  const bool y_transposed = IsTransposedView(y);
  const std::int64_t parts = transposed || y_transposed ? x.size(0) : 1;
  const Tensor input = x.detach().contiguous();
  const Tensor added = y_transposed ? y.detach().mT() : y.defined() ? y.contiguous() : y;
  const Tensor sum = y.defined() ? Empty(x.sizes()) : input;
  const Tensor normed = transposed ? Empty({x.size(0), x.size(2), x.size(1)}) : Empty(x.sizes());
  const Tensor statistics = Empty({AsMatrix(input).rows, 2});
  const Tensor room = transposed || y_transposed ? Empty(x.sizes().slice(1)) : Tensor();
  for (Part part{0, parts}; part.index < parts; ++part.index) {
    if (y_transposed) kernels::Transpose(part.Of(added), AsMatrix(room));
    kernels::LayerNormForward(
        part.Of(input), ValuesOf(weight), bias != nullptr ? ValuesOf(*bias) : nullptr,
        layer.epsilon, transposed ? AsMatrix(room) : part.Of(normed), part.Of(statistics).data,
        {y_transposed ? AsMatrix(room) : part.Of(added), part.Of(sum)});
    if (transposed) kernels::Transpose(AsMatrix(room), part.Of(normed));
  }

  const auto backward = [=, &weight](const Tensor& by_normed, const Tensor& by_sum) {
    const Tensor dx = Empty(sum.sizes());
    const Tensor dy = y_transposed ? Empty({sum.size(0), sum.size(2), sum.size(1)}) : Tensor();
    for (Part part{0, parts}; part.index < parts; ++part.index) {
      if (transposed) kernels::Transpose(part.Of(by_normed), AsMatrix(room));
      kernels::LayerNormBackward(part.Of(sum), ValuesOf(weight), part.Of(statistics).data,
                                 transposed ? AsMatrix(room) : part.Of(by_normed), part.Of(dx),
                                 GradientOf(weight), bias != nullptr ? GradientOf(*bias) : nullptr,
                                 part.Of(by_sum));
      if (y_transposed) kernels::Transpose(part.Of(dx), part.Of(dy));
    }
    return std::vector{dx, y_transposed ? dy.mT() : dx};
  };
  return DifferentiableNormOfSum({sum, normed}, x, y, weight, backward);
}

}  // namespace uelu::train
