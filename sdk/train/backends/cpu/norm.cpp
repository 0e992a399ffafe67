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

  kernels::AnyMatrix Of(const Tensor& tensor) const {
    const kernels::AnyMatrix whole = AsAnyMatrix(tensor);
    return whole.Rows(whole.rows / count * index, whole.rows / count);
  }
  kernels::Matrix OfFloats(const Tensor& tensor) const { return Of(tensor).As<float>(); }
};

}  // namespace

// Where there is transposing, each sample goes through all the stages while it is in the cache.
NormedSum CpuBackend::AddAndNorm(const Pass& pass, const LayerNorm& layer, const Tensor& x,
                                 const Tensor& y, bool transposed) const {
  const Tensor& weight = pass[layer.weight];
  const Tensor* bias = layer.bias ? &pass[*layer.bias] : nullptr;
  const bool y_transposed = IsTransposedView(y);
  const std::int64_t parts = transposed || y_transposed ? x.size(0) : 1;
  const Tensor wide = Widened(x);
  const Tensor input = wide.detach().contiguous();
  const Tensor added = y_transposed ? y.detach().mT() : y.defined() ? y.contiguous() : y;
  const Tensor sum = y.defined() ? Empty(x.sizes()) : input;
  const Tensor normed =
      Empty(transposed ? input.mT().sizes() : x.sizes(), options_.ActivationType());
  const Tensor statistics = Empty({AsMatrix(input).rows, 2});
  const Tensor room = transposed || y_transposed ? Empty(x.sizes().slice(1)) : Tensor();
  for (Part part{0, parts}; part.index < parts; ++part.index) {
    if (y_transposed) kernels::Transpose(part.Of(added), AsMatrix(room));
    kernels::LayerNormForward(part.OfFloats(input), ValuesOf(weight),
                              bias != nullptr ? ValuesOf(*bias) : nullptr, layer.epsilon,
                              transposed ? AsMatrix(room) : part.Of(normed),
                              part.OfFloats(statistics).data,
                              {y_transposed ? AsMatrix(room) : part.Of(added), part.OfFloats(sum)});
    if (transposed) kernels::Transpose(AsMatrix(room), part.Of(normed));
  }

  // y's gradient is x's, but is a copy if y is stored in another order or type.
  const at::ScalarType y_type = y.defined() ? y.scalar_type() : at::kFloat;
  const auto backward = [=, &weight](const Tensor& by_normed, const Tensor& by_sum) {
    const Tensor dx = Empty(sum.sizes());
    const Tensor turned = y_transposed ? Empty(sum.mT().sizes(), y_type) : Tensor();
    const Tensor rounded =
        !y_transposed && y_type != at::kFloat ? Empty(sum.sizes(), y_type) : Tensor();
    for (Part part{0, parts}; part.index < parts; ++part.index) {
      if (transposed) kernels::Transpose(part.Of(by_normed), AsMatrix(room));
      kernels::LayerNormBackward(
          part.OfFloats(sum), ValuesOf(weight), part.OfFloats(statistics).data,
          transposed ? AsMatrix(room) : part.Of(by_normed), part.OfFloats(dx), GradientOf(weight),
          bias != nullptr ? GradientOf(*bias) : nullptr, {part.OfFloats(by_sum), part.Of(rounded)});
      if (y_transposed) kernels::Transpose(part.Of(dx), part.Of(turned));
    }
    return std::vector{dx, turned.defined() ? turned.mT() : rounded.defined() ? rounded : dx};
  };
  return DifferentiableNormOfSum({sum, normed}, wide, y, weight, backward);
}

}  // namespace uelu::train
