// The activation on a GPU: the launches of the formula's kernels.
#include <algorithm>

#include "sdk/train/backends/cuda/backend.hpp"
#include "sdk/train/backends/cuda/tensors.hpp"
#include "sdk/train/backends/differentiable.hpp"
#include "sdk/train/layers/mlp.hpp"

namespace uelu::train {
namespace {

// In a gated MLP, z and u are the halves of one matrix.
std::int64_t RowStride(const Tensor& z) { return z.is_contiguous() ? z.size(-1) : z.stride(0); }

}  // namespace

std::vector<Tensor> CudaBackend::WithParameters(const Pass& pass, std::size_t site,
                                                std::vector<Tensor> arrays, bool backward) const {
  arrays.resize(formula::kCudaLeadingArrays + 2 * pass.parameters.size());
  for (const auto& [index, weight] : pass.blueprint.sites()[site].weights) {
    arrays[formula::kCudaLeadingArrays + 2 * index] = pass[weight];
    if (backward) arrays[formula::kCudaLeadingArrays + 2 * index + 1] = sums_->Of(weight);
  }
  return arrays;
}

Tensor CudaBackend::Activate(const Pass& pass, const Observation& at) const {
  if (pass.observer)
    pass.observer(
        {at.site, at.z, at.u, {}, std::bind_front(&CudaBackend::CountInputs, this, at.z)});
  Tensor y = RoomLike(at.z);
  activation_({"forward",
               WithParameters(pass, at.site, {at.z, at.u, y, values_->parameters()},
                              /*backward=*/false),
               {RowStride(at.z)}});
  return y;
}

// The gradients must be laid out as z and u are. Within an MLP, it also sums them for the biases.
void CudaBackend::ActivateBack(const Pass& pass, const Observation& at, const Tensor& by_z,
                               const Tensor& by_u, const Mlp* within) const {
  if (pass.observer) pass.observer(at);
  const Tensor reductions = at.z.new_empty({at.z.numel() / at.z.size(-1), kernels_.reductions});
  const Tensor z_bias = within != nullptr ? sums_->Of(within->up.bias) : Tensor();
  const Tensor u_bias =
      within != nullptr && within->second ? sums_->Of(within->second->bias) : Tensor();
  activation_({.kernel = "backward",
               .arrays = WithParameters(pass, at.site,
                                        {at.z, at.u, at.upstream, values_->parameters(), by_z, by_u,
                                         reductions, z_bias, u_bias},
                                        /*backward=*/true),
               .integers = {RowStride(at.z)},
               .sums_of_a_block = sums_->of_a_block()});
}

Tensor CudaBackend::Apply(const Pass& pass, const ActivationLayer& layer, const Tensor& z,
                          const Tensor& u) const {
  const Observation at{layer.site, z.detach().contiguous(),
                       u.defined() ? u.detach().contiguous() : u};
  std::vector<Tensor> inputs = {z};
  if (u.defined()) inputs.push_back(u);
  for (const auto& [index, weight] : pass.blueprint.sites()[layer.site].weights)
    inputs.push_back(pass[weight]);
  return Differentiable(Activate(pass, at), inputs, [this, &pass, at](const Tensor& dy) {
    std::vector gradients = {RoomLike(at.z), RoomLike(at.u)};
    ActivateBack(pass, {at.site, at.z, at.u, dy}, gradients[0], gradients[1], nullptr);
    return gradients;
  });
}

InputCounts CudaBackend::CountInputs(const Tensor& z, const RegionEdges& edges) const {
  const Tensor on_device = z.new_zeros({InputCounts::kBins + 2}, at::kLong);
  layers_({"histogram",
           {z.contiguous(), Uploaded(edges.closed_below, device()),
            Uploaded(edges.open_above, device()), on_device}});
  const Tensor read = on_device.cpu();
  const auto* values = read.const_data_ptr<std::int64_t>();
  InputCounts counts{.all = z.numel(),
                     .closed = values[InputCounts::kBins],
                     .open = values[InputCounts::kBins + 1]};
  std::copy_n(values, InputCounts::kBins, counts.bins.begin());
  return counts;
}

}  // namespace uelu::train
