// An MLP on a GPU. A gated one's two first layers are joined, so that one product gives z and u.
#include "sdk/train/layers/mlp.hpp"

#include <ATen/ops/cat.h>

#include "sdk/train/backends/cuda/backend.hpp"
#include "sdk/train/backends/cuda/products.hpp"
#include "sdk/train/backends/cuda/tensors.hpp"
#include "sdk/train/backends/differentiable.hpp"

namespace uelu::train {
namespace {

// Gives z and u, or their gradients.
std::pair<Tensor, Tensor> SplitInputs(const Mlp& layer, const Tensor& inputs) {
  const std::int64_t hidden = layer.up.outputs;
  return {inputs.narrow(1, 0, hidden), layer.second ? inputs.narrow(1, hidden, hidden) : Tensor()};
}

cuda::MlpShape ShapeOf(const Mlp& layer) {
  return {layer.down.outputs, layer.up.outputs, layer.second.has_value()};
}

}  // namespace

CudaBackend::Factors CudaBackend::FirstFactors(const Pass& pass, const Mlp& layer) const {
  Factors up = FactorsOf(pass, layer.up);
  if (!layer.second) return up;
  const Factors second = FactorsOf(pass, *layer.second);
  return {at::cat({up.weight, second.weight}),
          up.bias.defined() ? at::cat({up.bias, second.bias}) : Tensor()};
}

Tensor CudaBackend::Apply(const Pass& pass, const Mlp& layer, const Tensor& x) const {
  // In bf16 and tf32, LibTorch's products use the tensor cores, which ours cannot.
  const bool in_one_kernel = options().own_products && ShapeOf(layer).IsNarrow() &&
                             !options().bf16 && !options().tf32 && !pass.observer &&
                             !layer.hidden_dropout.MaskFor(pass, 0).drops();
  return layer.output_dropout(
      pass, in_one_kernel
                ? ApplyInOneKernel(pass, layer, x)
                : layer.down(pass, layer.hidden_dropout(pass, ProjectAndActivate(pass, layer, x))));
}

// The first layers and the activation.
Tensor CudaBackend::ProjectAndActivate(const Pass& pass, const Mlp& layer, const Tensor& x) const {
  const Tensor rows = AsRows(x.detach().to(options().ActivationType()));
  const std::vector<std::int64_t> shape = x.sizes().vec();
  const Factors first = FirstFactors(pass, layer);
  const Tensor inputs = first.Project(rows);
  const auto [z, u] = SplitInputs(layer, inputs);
  const Observation at{layer.activation.site, z, u};
  const auto backward = [=, this, &pass, &layer](const Tensor& dy) {
    const Tensor by_inputs = EmptyLike(inputs);
    const auto [by_z, by_u] = SplitInputs(layer, by_inputs);
    ActivateBackward(pass, {at.site, at.z, at.u, dy}, by_z, by_u, &layer);
    AddFirstGradients(pass, layer, rows, by_inputs);
    return std::vector{by_inputs.mm(first.weight).view(shape)};
  };
  return Differentiable(WithLeadingDimensions(Activate(pass, at), shape),
                        {x, pass[layer.up.weight]}, backward);
}

// The weights' gradients are sums over all the rows, so those products are still LibTorch's.
Tensor CudaBackend::ApplyInOneKernel(const Pass& pass, const Mlp& layer, const Tensor& x) const {
  const formula::CudaKernels& kernels = formulas_[pass.site(layer.activation.site).slot];
  const cuda::Program& program = Compiled(cuda::MlpSource(kernels, ShapeOf(layer)));
  used_own_products_ = true;
  const Tensor rows = AsRows(x);
  const Factors first = FirstFactors(pass, layer);
  const Tensor up = first.weight.t().contiguous();
  const Tensor down = pass[layer.down.weight].detach();
  const Tensor y = EmptyLike(x);
  program("mlp", cuda::Grid::ByRows(rows, cuda::kMlpRows),
          cuda::MlpArguments{.x = rows,
                             .up_transposed = up,
                             .up_bias = first.bias,
                             .down_transposed = down.t().contiguous(),
                             .down_bias = pass[layer.down.bias],
                             .y = y,
                             .formula = FormulaAt(pass, layer.activation.site)});

  const auto backward = [=, this, &pass, &layer, &kernels](const Tensor& dy) {
    const Tensor dx = EmptyLike(dy);
    const Tensor hidden = rows.new_empty({rows.size(0), layer.up.outputs});
    const Tensor by_inputs = rows.new_empty({rows.size(0), up.size(1)});
    const Tensor reductions = rows.new_empty({rows.size(0), kernels.reductions});
    program(
        "mlp_backward", cuda::Grid::ByRows(rows, cuda::kMlpRows, cuda::kMostMlpBlocks),
        cuda::MlpArguments{.x = rows,
                           .up_transposed = up,
                           .up_bias = first.bias,
                           .up = first.weight,
                           .down = down,
                           .by_y = Dense(dy),
                           .hidden = hidden,
                           .by_inputs = by_inputs,
                           .by_x = dx,
                           .by_down_bias = sums_->Of(layer.down.bias),
                           .formula = FormulaAt(pass, layer.activation.site, reductions, &layer)});
    AddProduct(pass[layer.down.weight].mutable_grad(), AsRows(dy).t(), hidden);
    AddFirstGradients(pass, layer, rows, by_inputs);
    return std::vector{dx};
  };
  return Differentiable(y, {x, pass[layer.up.weight]}, backward);
}

void CudaBackend::AddFirstGradients(const Pass& pass, const Mlp& layer, const Tensor& rows,
                                    const Tensor& by_inputs) const {
  Tensor& gradient = pass[layer.up.weight].mutable_grad();
  if (!layer.second) return AddProduct(gradient, by_inputs.t(), rows);
  const std::vector<Tensor> halves = WideProduct(by_inputs.t(), rows).chunk(2);
  gradient.add_(halves[0]);
  pass[layer.second->weight].mutable_grad().add_(halves[1]);
}

}  // namespace uelu::train
