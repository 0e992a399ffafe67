// An MLP on a GPU. A gated one's two first layers are joined, so that one product gives z and u.
#include "sdk/train/layers/mlp.hpp"

#include <ATen/ops/cat.h>
#include <absl/strings/str_cat.h>

#include "sdk/train/backends/cuda/backend.hpp"
#include "sdk/train/backends/cuda/mlp.cu.hpp"
#include "sdk/train/backends/cuda/tensors.hpp"
#include "sdk/train/backends/differentiable.hpp"

namespace uelu::train {
namespace {

struct FirstLayers {
  FirstLayers(const Pass& pass, const Mlp& layer)
      : weight(pass[layer.up.weight].detach()), bias(pass[layer.up.bias]) {
    if (!layer.second) return;
    const c10::NoGradGuard by_hand;
    weight = at::cat({weight, pass[layer.second->weight]});
    if (bias.defined()) bias = at::cat({bias, pass[layer.second->bias]});
  }

  Tensor weight;
  Tensor bias;
};

// Gives z and u, or their gradients.
std::pair<Tensor, Tensor> SplitInputs(const Mlp& layer, const Tensor& inputs) {
  const std::int64_t hidden = layer.up.outputs;
  return {inputs.narrow(1, 0, hidden), layer.second ? inputs.narrow(1, hidden, hidden) : Tensor()};
}

MlpShape ShapeOf(const Mlp& layer) {
  return {layer.down.outputs, layer.up.outputs, layer.second.has_value()};
}

}  // namespace

bool MlpShape::IsNarrow() const {
  // The shared memory that a kernel may declare on any GPU, less what add_to takes.
  constexpr std::int64_t kSharedFloats = 48 * 1024 / 4 - cuda::kThreads;
  const std::int64_t row = width + input_columns() + hidden + 3 * cuda::kMlpRowPadding;
  return width % cuda::kLanes == 0 && hidden % 4 == 0 && cuda::kMlpRows * row <= kSharedFloats;
}

std::string MlpShape::KernelSource() const {
  return absl::StrCat("#define WIDTH ", width, "\n#define HIDDEN ", hidden, "\n#define INPUTS ",
                      input_columns(), "\n", cuda::kMlpSource);
}

Tensor CudaBackend::Apply(const Pass& pass, const Mlp& layer, const Tensor& x) const {
  // In bf16 and tf32, LibTorch's products use the tensor cores, which ours cannot.
  const bool in_one_kernel = options().own_products && ShapeOf(layer).IsNarrow() && !bf16_ &&
                             !tf32_ && !pass.observer &&
                             !layer.hidden_dropout.MaskFor(pass, 0).drops();
  return layer.output_dropout(
      pass, in_one_kernel
                ? ApplyInOneKernel(pass, layer, x)
                : layer.down(pass, layer.hidden_dropout(pass, ProjectAndActivate(pass, layer, x))));
}

// The first layers and the activation.
Tensor CudaBackend::ProjectAndActivate(const Pass& pass, const Mlp& layer, const Tensor& x) const {
  const Tensor rows = InProductType(AsRows(x));
  const std::vector<std::int64_t> shape = x.sizes().vec();
  const FirstLayers first(pass, layer);
  const Tensor inputs = Project(rows, first.weight, first.bias);
  const auto [z, u] = SplitInputs(layer, inputs);
  const Observation at{layer.activation.site, z, u};
  const auto backward = [=, this, &pass, &layer](const Tensor& dy) {
    const Tensor by_inputs = EmptyLike(inputs);
    const auto [by_z, by_u] = SplitInputs(layer, by_inputs);
    ActivateBackward(pass, {at.site, at.z, at.u, dy}, by_z, by_u, &layer);
    const Tensor upstream = InProductType(by_inputs);
    AddFirstGradients(pass, layer, rows, upstream);
    Tensor dx;
    AddProduct(dx, upstream, first.weight);
    return std::vector{dx.view(shape)};
  };
  return Differentiable(WithLeadingDimensions(Activate(pass, at), shape),
                        {x, pass[layer.up.weight]}, backward);
}

// The weights' gradients are sums over all the rows, so those products are still LibTorch's.
Tensor CudaBackend::ApplyInOneKernel(const Pass& pass, const Mlp& layer, const Tensor& x) const {
  const formula::CudaKernels& kernels = formulas_[pass.site(layer.activation.site).slot].kernels;
  cuda::Program& program = narrow_mlps_[ShapeOf(layer)];
  if (!program) program = gpu_->Compile(ShapeOf(layer).KernelSource() + kernels.functions);
  const Tensor rows = AsRows(x);
  const FirstLayers first(pass, layer);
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
        "mlp_backward", cuda::Grid::ForSums(rows, cuda::kMlpRows),
        cuda::MlpArguments{.x = rows,
                           .up_transposed = up,
                           .up_bias = first.bias,
                           .up = first.weight,
                           .down = down,
                           .by_y = dy,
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
  Tensor joined;
  AddProduct(joined, by_inputs.t(), rows);
  const std::vector<Tensor> halves = joined.chunk(2);
  gradient.add_(halves[0]);
  pass[layer.second->weight].mutable_grad().add_(halves[1]);
}

}  // namespace uelu::train
