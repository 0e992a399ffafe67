// The CUDA back end's layers. Each adds to its weights' gradients itself.
#include <ATen/ops/addmm.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <algorithm>
#include <cmath>

#include "sdk/train/backends/cuda/backend.hpp"
#include "sdk/train/backends/differentiable.hpp"
#include "sdk/train/backends/norm_of_sum.hpp"
#include "sdk/train/layers/attention.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/layers/mlp.hpp"

namespace uelu::train {
namespace {

Tensor RoomLike(const Tensor& x) { return x.defined() ? x.new_empty(x.sizes(), at::kFloat) : x; }

Tensor AsRows(const Tensor& x) { return x.detach().contiguous().view({-1, x.size(-1)}); }

// With the leading dimensions of a tensor of that shape.
Tensor AsShaped(const Tensor& rows, std::vector<std::int64_t> shape) {
  shape.back() = rows.size(1);
  return rows.view(shape).detach();
}

Tensor Uploaded(std::vector<float> values, c10::Device device) {
  return at::from_blob(values.data(), {std::ssize(values)}).to(device);
}

}  // namespace

Tensor CudaBackend::Factor(const Tensor& x) const { return bf16_ ? x.to(at::kBFloat16) : x; }

// `sum` may be undefined.
void CudaBackend::AddProduct(Tensor& sum, const Tensor& left, const Tensor& right) const {
  if (sum.defined() && !bf16_) {
    sum.addmm_(left, right);
    return;
  }
  const Tensor product = bf16_ ? at::mm(Factor(left), Factor(right), at::kFloat) : left.mm(right);
  sum = sum.defined() ? sum.add_(product) : product;
}

Tensor CudaBackend::Project(const Pass& pass, const Linear& layer, const Tensor& rows) const {
  const c10::NoGradGuard by_hand;
  if (layer.bias && !bf16_) return at::addmm(pass[*layer.bias], rows, pass[layer.weight].t());
  Tensor y;
  AddProduct(y, rows, pass[layer.weight].t());
  return layer.bias ? y.add_(pass[*layer.bias]) : y;
}

// Adds to the matrix's gradient, and to `dx` unless it is null.
void CudaBackend::ProjectBack(const Pass& pass, const Linear& layer, const Tensor& rows,
                              const Tensor& dy, Tensor* dx) const {
  const Tensor upstream = Factor(dy);
  AddProduct(pass[layer.weight].mutable_grad(), upstream.t(), rows);
  if (dx != nullptr) AddProduct(*dx, upstream, pass[layer.weight]);
}

Tensor CudaBackend::Apply(const Pass& pass, const Linear& layer, const Tensor& x) const {
  const Tensor rows = Factor(AsRows(x));
  const std::vector<std::int64_t> shape = x.sizes().vec();
  return Differentiable(AsShaped(Project(pass, layer, rows), shape), {x, pass[layer.weight]},
                        [=, this, &pass, &layer, wanted = x.requires_grad()](const Tensor& dy) {
                          Tensor dx;
                          ProjectBack(pass, layer, rows, AsRows(dy), wanted ? &dx : nullptr);
                          if (layer.bias)
                            layers_({.kernel = "column_sums",
                                     .arrays = {dy, sums_->Of(layer.bias)},
                                     .sums_of_a_block = sums_->of_a_block()});
                          return std::vector{wanted ? dx.view(shape) : dx};
                        });
}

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
  activation_({"forward", WithParameters(pass, at.site, {at.z, at.u, y, values_->parameters()},
                                         /*backward=*/false)});
  return y;
}

// Gives the gradients by z and u. Within an MLP, it also sums them for the biases.
std::vector<Tensor> CudaBackend::ActivateBack(const Pass& pass, const Observation& at,
                                              const Mlp* within) const {
  if (pass.observer) pass.observer(at);
  const Tensor dz = RoomLike(at.z);
  const Tensor du = RoomLike(at.u);
  const Tensor reductions = at.z.new_empty({at.z.numel() / at.z.size(-1), reductions_});
  const Tensor z_bias = within != nullptr ? sums_->Of(within->up.bias) : Tensor();
  const Tensor u_bias =
      within != nullptr && within->second ? sums_->Of(within->second->bias) : Tensor();
  activation_({.kernel = "backward",
               .arrays = WithParameters(pass, at.site,
                                        {at.z, at.u, at.upstream, values_->parameters(), dz, du,
                                         reductions, z_bias, u_bias},
                                        /*backward=*/true),
               .sums_of_a_block = sums_->of_a_block()});
  return {dz, du};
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
    return ActivateBack(pass, {at.site, at.z, at.u, dy}, nullptr);
  });
}

Tensor CudaBackend::Apply(const Pass& pass, const Mlp& layer, const Tensor& x) const {
  const Tensor rows = Factor(AsRows(x));
  const std::vector<std::int64_t> shape = x.sizes().vec();
  const Observation at{layer.activation.site, Project(pass, layer.up, rows),
                       layer.second ? Project(pass, *layer.second, rows) : Tensor()};
  const Tensor hidden = Differentiable(
      AsShaped(Activate(pass, at), shape), {x, pass[layer.up.weight]},
      [=, this, &pass, &layer](const Tensor& dy) {
        const std::vector<Tensor> gradients = ActivateBack(pass, {at.site, at.z, at.u, dy}, &layer);
        Tensor dx;
        ProjectBack(pass, layer.up, rows, gradients[0], &dx);
        if (layer.second) ProjectBack(pass, *layer.second, rows, gradients[1], &dx);
        return std::vector{dx.view(shape)};
      });
  return layer.output_dropout(pass, layer.down(pass, layer.hidden_dropout(pass, hidden)));
}

InputCounts CudaBackend::CountInputs(const Tensor& z, const RegionEdges& edges) const {
  const Tensor on_device = z.new_zeros({InputCounts::kBins + 2}, at::kLong);
  layers_({"histogram",
           {z, Uploaded(edges.closed_below, device()), Uploaded(edges.open_above, device()),
            on_device}});
  const Tensor read = on_device.cpu();
  const auto* values = read.const_data_ptr<std::int64_t>();
  InputCounts counts{.all = z.numel(),
                     .closed = values[InputCounts::kBins],
                     .open = values[InputCounts::kBins + 1]};
  std::copy_n(values, InputCounts::kBins, counts.bins.begin());
  return counts;
}

Tensor CudaBackend::Apply(const Pass& pass, const LayerNorm& layer, const Tensor& x) const {
  return AddAndNorm(pass, layer, x, {}, /*transposed=*/false).normed;
}

NormedSum CudaBackend::AddAndNorm(const Pass& pass, const LayerNorm& layer, const Tensor& x,
                                  const Tensor& y, bool transposed) const {
  const bool adds = y.defined();
  const bool y_transposed = IsTransposedView(y);
  const std::vector<std::int64_t> positions = {y_transposed ? x.size(1) : 0,
                                               transposed ? x.size(1) : 0};
  const Tensor input = x.detach().contiguous();
  const Tensor sum = adds ? RoomLike(input) : input;
  const Tensor normed = RoomLike(transposed ? input.mT() : input);
  const Tensor statistics = input.new_empty({input.numel() / input.size(-1), 2});
  layers_({"add_and_norm",
           {input, adds && !y_transposed ? y.contiguous() : y, pass[layer.weight],
            layer.bias ? pass[*layer.bias] : Tensor(), adds ? sum : Tensor(), normed, statistics},
           positions});

  const auto backward = [=, this, &pass, &layer](const Tensor& by_normed, const Tensor& by_sum) {
    const Tensor dx = RoomLike(sum);
    const Tensor copy = y_transposed ? RoomLike(sum.mT()) : Tensor();
    layers_({.kernel = "add_and_norm_backward",
             .arrays = {sum, by_sum, pass[layer.weight], by_normed, statistics, dx, copy,
                        sums_->Of(layer.weight), sums_->Of(layer.bias)},
             .integers = positions,
             .sums_of_a_block = sums_->of_a_block()});
    return std::vector{dx, y_transposed ? copy.mT() : dx};
  };
  return DifferentiableNormOfSum({sum, normed}, x, y, pass[layer.weight], backward);
}

Tensor CudaBackend::Drop(const DropoutMask& mask, const Tensor& x) const {
  const auto apply = [this, mask](const Tensor& input) {
    Tensor output = RoomLike(input);
    layers_({.kernel = "dropout",
             .arrays = {input, values_->KeyOf(mask), output},
             .integers = {mask.threshold},
             .numbers = {mask.scale},
             .by_element = true});
    return output;
  };
  return Differentiable(apply(x.contiguous()), {x},
                        [apply](const Tensor& dy) { return std::vector{apply(dy)}; });
}

Tensor CudaBackend::Rotate(const Attention& layer, const Tensor& packed) const {
  if (layer.rotary_base == 0) return packed;
  const std::int64_t positions = packed.size(1);
  const std::int64_t size = packed.size(2) / 3 / layer.heads;
  Tensor& table = rotary_tables_[{positions, size, layer.rotary_base}];
  if (!table.defined()) table = Uploaded(RotaryTable(positions, size, layer.rotary_base), device());
  const auto turn = [=, this](const Tensor& input, float direction) {
    Tensor output = RoomLike(input);
    layers_({"rotate", {input, table, output}, {positions, size}, {direction}});
    return output;
  };
  return Differentiable(turn(packed.contiguous(), 1), {packed},
                        [turn](const Tensor& dy) { return std::vector{turn(dy, -1)}; });
}

Tensor CudaBackend::Softmax(const Attention& layer, const DropoutMask& mask, const Tensor& scores,
                            float scale) const {
  const Tensor log_sums = scores.new_empty({scores.numel() / scores.size(3)});
  const auto launch = [=, this, &layer](const char* kernel, const Tensor& weights,
                                        const Tensor& gradient) {
    layers_({kernel,
             {scores, values_->KeyOf(mask), log_sums, weights, gradient},
             {mask.threshold, scores.size(2), layer.causal ? 1 : 0},
             {mask.scale, scale}});
  };
  const Tensor weights = RoomLike(scores);
  launch("softmax", weights, {});
  return Differentiable(weights, {scores}, [launch](const Tensor& dy) {
    const Tensor gradient = RoomLike(dy);
    launch("softmax_backward", dy, gradient);
    return std::vector{gradient};
  });
}

// LibTorch's fused attention takes no mask of ours, so it serves only where nothing is dropped.
Tensor CudaBackend::Attend(const Pass& pass, const Attention& layer, const Tensor& packed,
                           std::int64_t queries) const {
  const DropoutMask mask = layer.dropout.MaskFor(pass, layer.heads * queries * packed.size(1));
  const Tensor split = SplitHeads(Rotate(layer, packed), layer.heads);
  const std::vector<Tensor> parts = (mask.drops() ? split.contiguous() : split).unbind();
  const Tensor query = queries == packed.size(1) ? parts[0] : parts[0].narrow(2, 0, queries);
  const auto scale = static_cast<float>(1 / std::sqrt(query.size(3)));
  const Tensor heads =
      mask.drops()
          ? Softmax(layer, mask, query.matmul(parts[1].mT()).contiguous(), scale).matmul(parts[2])
          : at::scaled_dot_product_attention(query, parts[1], parts[2], {}, 0, layer.causal);
  return heads.transpose(1, 2).flatten(2);
}

Score CudaBackend::ScoreLogits(const Tensor& logits, const Tensor& targets, double label_smoothing,
                               double gradient_scale) const {
  const Tensor gradient = gradient_scale != 0 ? RoomLike(logits) : Tensor();
  layers_({.kernel = "cross_entropy",
           .arrays = {logits.detach().to(at::kFloat).contiguous(), targets.contiguous(), gradient,
                      sums_->OfScore()},
           .numbers = {static_cast<float>(label_smoothing), static_cast<float>(gradient_scale)},
           .sums_of_a_block = sums_->of_a_block()});
  if (gradient.defined()) logits.backward(gradient);
  return {.count = targets.numel()};
}

}  // namespace uelu::train
