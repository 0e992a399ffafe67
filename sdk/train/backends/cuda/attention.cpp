// Attention on a GPU. One kernel gives the heads their queries and keys, and one puts all the
// heads' gradients back in the packed order, so nothing else copies them.
#include "sdk/train/layers/attention.hpp"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <torch/csrc/autograd/autograd.h>

#include <cmath>

#include "sdk/train/backends/cuda/backend.hpp"
#include "sdk/train/backends/cuda/products.hpp"
#include "sdk/train/backends/cuda/tensors.hpp"
#include "sdk/train/backends/differentiable.hpp"

namespace uelu::train {
namespace {

template <typename T>
cuda::Heads<T> HeadsIn(const Tensor& x) {
  cuda::Array<T> array(x.select(0, 0).select(0, 0).select(0, 0));
  array.bytes = static_cast<std::int64_t>(x.nbytes());
  return {array, x.stride(0), x.stride(1), x.stride(2)};
}

// Copies `x` unless each head's row is contiguous and aligned. LibTorch chooses the strides of the
// gradients that it returns, and those from its fused kernels need no copy.
Tensor WithAlignedHeads(const Tensor& x) {
  const auto parts_heads = [&x](std::int64_t stride) { return stride % x.size(3) == 0; };
  const bool aligned =
      IsAligned(x) && x.stride(3) == 1 && std::ranges::all_of(x.strides().slice(0, 3), parts_heads);
  return aligned ? x : Dense(x);
}

}  // namespace

Tensor CudaBackend::RotaryTable(const Rotary& rotary, std::int64_t positions,
                                std::int64_t size) const {
  if (rotary.base == 0) return {};
  Tensor& table = rotary_tables_[{positions, size, rotary}];
  if (!table.defined()) table = Uploaded(rotary.Table(positions, size), device()).view({-1, size});
  return table;
}

// In bf16 LibTorch chooses its Flash kernel, and in float32 its memory-efficient one. Both take
// these strides as they are, and both are deterministic when ConfigureLibTorch is strict.
CudaBackend::Attended CudaBackend::AttendFused(const Attention& layer, std::vector<Tensor> parts) {
  for (Tensor& part : parts) part = part.detach().requires_grad_(c10::GradMode::is_enabled());
  const Tensor heads =
      at::scaled_dot_product_attention(parts[0], parts[1], parts[2], {}, 0, layer.causal);
  return {heads.detach(), [=](const Tensor& by_heads) {
            return torch::autograd::grad({heads}, parts, {by_heads});
          }};
}

// LibTorch's fused attention cannot use our dropout masks, so this is two matrix multiplications
// with our softmax between them. The scores, and the weights' gradient, are float32 in either
// precision.
CudaBackend::Attended CudaBackend::AttendWithDropout(const Attention& layer,
                                                     const DropoutMask& mask,
                                                     const std::vector<Tensor>& parts) const {
  const Tensor query = parts[0].flatten(0, 1);
  const Tensor key = parts[1].flatten(0, 1);
  const Tensor value = parts[2].flatten(0, 1);
  const Tensor scores = WideProduct(query, key.mT());
  const Tensor log_sums = scores.new_empty({scores.size(0) * scores.size(1)});
  const cuda::Source source = cuda::SoftmaxSource(value.scalar_type(), scores.size(2));
  const auto launch = [=, this, &layer](const char* kernel, const Tensor& by_weights) {
    Tensor result = value.new_empty(scores.sizes());
    Compiled(source)(
        kernel, cuda::Grid::ByRows(scores, source.teams),
        cuda::SoftmaxArguments{.scores = scores,
                               .scale = static_cast<float>(1 / std::sqrt(query.size(2))),
                               .queries = static_cast<int>(scores.size(1)),
                               .causal = layer.causal,
                               .mask = values_->OnDevice(mask),
                               .log_sums = log_sums,
                               .by_weights = by_weights,
                               .result = result});
    return result;
  };
  const auto by_head = [&layer](const Tensor& x) { return x.unflatten(0, {-1, layer.heads}); };
  const Tensor weights = launch("softmax", {});
  return {by_head(weights.bmm(value)), [=](const Tensor& by_heads) {
            const Tensor upstream = by_heads.flatten(0, 1);
            const Tensor by_scores = launch("softmax_backward", WideProduct(upstream, value.mT()));
            return std::vector{by_head(by_scores.bmm(key)), by_head(by_scores.mT().bmm(query)),
                               by_head(weights.mT().bmm(upstream))};
          }};
}

Tensor CudaBackend::Attend(const Pass& pass, const Attention& layer, const Tensor& packed,
                           std::int64_t queries) const {
  const std::int64_t samples = packed.size(0);
  const std::int64_t positions = packed.size(1);
  const std::int64_t width = packed.size(2) / 3;
  const std::int64_t size = width / layer.heads;
  const DropoutMask mask = layer.dropout.MaskFor(pass, layer.heads * queries * positions);
  const Tensor x = AsStored(packed);
  const Tensor table = RotaryTable(layer.rotary, positions, size);
  const cuda::Source source = cuda::HeadsSource(x.scalar_type(), size, table.defined());
  const auto launch = [=, this, &layer](const char* kernel, cuda::HeadsArguments arguments) {
    arguments.table = table;
    arguments.heads = layer.heads;
    arguments.positions = positions;
    arguments.normalises = layer.qk_norm;
    arguments.epsilon = Attention::kQkNormEpsilon;
    const cuda::Shape shape{samples * positions * arguments.parts * layer.heads, size};
    Compiled(source)(kernel, cuda::Grid::Of(shape, source.teams), arguments);
  };
  const Tensor queries_and_keys = AsRows(x).narrow(1, 0, 2 * width);

  // A batch of products needs each head's matrix in one piece. A fused kernel takes views.
  std::vector<Tensor> parts = SplitHeads(x, layer.heads).unbind();
  if (mask.drops()) {
    for (Tensor& part : parts) part = EmptyLike(part);
    launch("split_heads", {.packed = x,
                           .query = HeadsIn<cuda::Stored>(parts[0]),
                           .key = HeadsIn<cuda::Stored>(parts[1]),
                           .value = HeadsIn<cuda::Stored>(parts[2])});
  } else if (layer.qk_norm || table.defined()) {
    for (const int i : {0, 1}) parts[i] = EmptyLike(parts[i].transpose(1, 2)).transpose(1, 2);
    launch("split_heads", {.packed = queries_and_keys,
                           .query = HeadsIn<cuda::Stored>(parts[0]),
                           .key = HeadsIn<cuda::Stored>(parts[1]),
                           .parts = 2});
  }
  parts[0] = parts[0].narrow(2, 0, queries);
  const Attended attended =
      mask.drops() ? AttendWithDropout(layer, mask, parts) : AttendFused(layer, parts);

  const auto backward = [=, &layer, of_heads = attended.backward,
                         before_norm =
                             layer.qk_norm ? queries_and_keys : Tensor()](const Tensor& dy) {
    std::vector<Tensor> by_parts =
        of_heads(Dense(dy).unflatten(2, {layer.heads, size}).transpose(1, 2));
    if (queries < positions)
      by_parts[0] = at::constant_pad_nd(by_parts[0], {0, 0, 0, positions - queries});
    for (Tensor& by_part : by_parts) by_part = WithAlignedHeads(by_part);
    const Tensor by_packed = dy.new_empty({samples, positions, 3 * width});
    launch("split_heads_backward", {.packed = before_norm,
                                    .by_query = HeadsIn<const cuda::Stored>(by_parts[0]),
                                    .by_key = HeadsIn<const cuda::Stored>(by_parts[1]),
                                    .by_value = HeadsIn<const cuda::Stored>(by_parts[2]),
                                    .by_packed = by_packed});
    return std::vector{by_packed};
  };
  return Differentiable(Dense(attended.heads.transpose(1, 2).flatten(2)), {packed}, backward);
}

}  // namespace uelu::train
