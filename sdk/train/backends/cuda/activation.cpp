// The activation on a GPU: the launches of the formula's kernels.
#include <algorithm>

#include "sdk/train/backends/cuda/backend.hpp"
#include "sdk/train/backends/cuda/tensors.hpp"
#include "sdk/train/backends/differentiable.hpp"
#include "sdk/train/layers/mlp.hpp"

namespace uelu::train {

static_assert(InputCounts::kBins + 2 <= cuda::kThreads);

// The formula's parameters at one site, for a forward pass.
cuda::FormulaArguments CudaBackend::FormulaAt(const Pass& pass, std::size_t site) const {
  cuda::FormulaArguments formula;
  formula.values = values_->parameters(pass.site(site).slot);
  for (const auto& [index, weight] : pass.site(site).weights) formula.weights[index] = pass[weight];
  return formula;
}

// The same for a backward pass. If `within` is not null, the kernel also sums the gradients of the
// biases of that MLP's first layers.
cuda::FormulaArguments CudaBackend::FormulaAt(const Pass& pass, std::size_t site,
                                              const Tensor& reductions, const Mlp* within) const {
  cuda::FormulaArguments formula = FormulaAt(pass, site);
  for (const auto& [index, weight] : pass.site(site).weights)
    formula.by_weight[index] = sums_->Of(weight);
  if (within != nullptr) formula.by_z_bias = sums_->Of(within->up.bias);
  if (within != nullptr && within->second) formula.by_u_bias = sums_->Of(within->second->bias);
  formula.reductions = reductions;
  return formula;
}

Tensor CudaBackend::Activate(const Pass& pass, const Observation& at) const {
  if (pass.observer)
    pass.observer(
        {at.site, at.z, at.u, {}, std::bind_front(&CudaBackend::CountInputs, this, at.z)});
  Tensor y = EmptyLike(at.z);
  const cuda::Source source =
      cuda::ActivationSource(formulas_[pass.site(at.site).slot], at.z.scalar_type(), at.z.size(-1));
  Compiled(source)(
      "forward", cuda::Grid::ByRows(at.z, source.teams),
      cuda::ActivationArguments{.z = at.z, .u = at.u, .y = y, .formula = FormulaAt(pass, at.site)});
  return y;
}

void CudaBackend::ActivateBackward(const Pass& pass, const Observation& at, const Tensor& by_z,
                                   const Tensor& by_u, const Mlp* within) const {
  if (pass.observer) pass.observer(at);
  const formula::CudaKernels& kernels = formulas_[pass.site(at.site).slot];
  const cuda::Source source = cuda::ActivationSource(kernels, at.z.scalar_type(), at.z.size(-1));
  const Tensor reductions =
      at.z.new_empty({at.z.numel() / at.z.size(-1), kernels.reductions}, at::kFloat);
  Compiled(source)(
      "backward", cuda::Grid::ForSums(at.z, source.teams),
      cuda::ActivationArguments{.z = at.z,
                                .u = at.u,
                                .by_y = Dense(at.upstream),
                                .by_z = by_z,
                                .by_u = by_u,
                                .formula = FormulaAt(pass, at.site, reductions, within)});
}

Tensor CudaBackend::Apply(const Pass& pass, const ActivationLayer& layer, const Tensor& z,
                          const Tensor& u) const {
  const Observation at{layer.site, AsStored(z), u.defined() ? AsStored(u.to(z.scalar_type())) : u};
  std::vector<Tensor> inputs = {z};
  if (u.defined()) inputs.push_back(u);
  for (const auto& [index, weight] : pass.site(layer.site).weights) inputs.push_back(pass[weight]);
  return Differentiable(Activate(pass, at), inputs, [this, &pass, at](const Tensor& dy) {
    std::vector gradients = {EmptyLike(at.z), EmptyLike(at.u)};
    ActivateBackward(pass, {at.site, at.z, at.u, dy}, gradients[0], gradients[1], nullptr);
    return gradients;
  });
}

InputCounts CudaBackend::CountInputs(const Tensor& z, const RegionEdges& edges) const {
  const Tensor on_device = z.new_zeros({InputCounts::kBins + 2}, at::kLong);
  Compiled(cuda::HistogramSource())(
      "histogram", cuda::Grid::ByRows(z),
      cuda::HistogramArguments{.z = Dense(Widened(z)),
                               .closed_below = Uploaded(edges.closed_below, device()),
                               .open_above = Uploaded(edges.open_above, device()),
                               .bins = InputCounts::kBins,
                               .bins_per_unit = InputCounts::kBinsPerUnit,
                               .counts = on_device});
  const Tensor read = on_device.cpu();
  const auto* values = read.const_data_ptr<std::int64_t>();
  InputCounts counts{.all = z.numel(),
                     .closed = values[InputCounts::kBins],
                     .open = values[InputCounts::kBins + 1]};
  std::copy_n(values, InputCounts::kBins, counts.bins.begin());
  return counts;
}

}  // namespace uelu::train
