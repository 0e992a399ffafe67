// The CPU back end's linear layers, embeddings, attention, dropout and loss. Each adds to its
// weights' gradients itself, outside autograd.
#include <ATen/ops/embedding.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "sdk/train/backends/cpu/backend.hpp"
#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/attention.hpp"
#include "sdk/train/backends/cpu/kernels/cross_entropy.hpp"
#include "sdk/train/backends/cpu/kernels/query_key.hpp"
#include "sdk/train/backends/cpu/tensors.hpp"
#include "sdk/train/backends/differentiable.hpp"
#include "sdk/train/layers/attention.hpp"

namespace uelu::train {
namespace {

const float* CachedRotaryTable(std::int64_t positions, std::int64_t size, const Rotary& rotary) {
  thread_local std::map<std::tuple<std::int64_t, std::int64_t, Rotary>, std::vector<float>> tables;
  std::vector<float>& table = tables[{positions, size, rotary}];
  if (table.empty()) table = rotary.Table(positions, size);
  return table.data();
}

// One head's part of the packed projections and of the output. `index` counts the heads of all the
// samples in turn.
kernels::HeadMatrices HeadOf(const Tensor& packed, const Tensor& output, std::int64_t heads,
                             std::int64_t index) {
  const std::int64_t positions = packed.size(1);
  const std::int64_t queries = output.size(1);
  const std::int64_t width = output.size(2);
  const std::int64_t size = width / heads;
  const std::int64_t column = index % heads * size;
  const kernels::AnyMatrix sample = AsAnyMatrix(packed).Rows(index / heads * positions, positions);
  return {sample.Columns(column, size).Rows(0, queries), sample.Columns(width + column, size),
          sample.Columns(2 * width + column, size),
          AsAnyMatrix(output).Rows(index / heads * queries, queries).Columns(column, size)};
}

}  // namespace

void CpuBackend::Forward(const Pass& pass, const Linear& layer, kernels::AnyMatrix x,
                         kernels::AnyMatrix y) const {
  thread_local kernels::Buffer<Bf16> rounded;
  thread_local kernels::Buffer<float> widened;
  kernels::Matrix bias = layer.bias ? AsMatrix(pass[*layer.bias]) : kernels::Matrix{};
  if (layer.bias && options_.bf16)
    bias = kernels::Converted(kernels::Converted(bias, rounded), widened);
  maps_[static_cast<std::size_t>(layer.weight)]->Forward(x, bias.data, y);
}

void CpuBackend::Backward(const Pass& pass, const Linear& layer, kernels::AnyMatrix x,
                          kernels::AnyMatrix dy, kernels::AnyMatrix dx) const {
  if (layer.bias) kernels::AddColumnSums(dy, GradientOf(pass[*layer.bias]));
  maps_[static_cast<std::size_t>(layer.weight)]->Backward(x, dy, dx,
                                                          AsMatrix(pass[layer.weight].grad()));
}

Tensor CpuBackend::Apply(const Pass& pass, const Linear& layer, const Tensor& x) const {
  const Tensor input = AsFactor(x);
  std::vector<std::int64_t> shape = x.sizes().vec();
  shape.back() = layer.outputs;
  const Tensor y = Empty(shape, options_.ActivationType());
  Forward(pass, layer, AsAnyMatrix(input), AsAnyMatrix(y));
  const auto backward = [this, &pass, &layer, input](const Tensor& dy) {
    const Tensor dx = input.requires_grad() ? EmptyAs(input) : Tensor();
    Backward(pass, layer, AsAnyMatrix(input), AsAnyMatrix(dy), AsAnyMatrix(dx));
    return std::vector{dx};
  };
  return Differentiable(y, {input, pass[layer.weight]}, backward);
}

// LibTorch's backward pass would allocate and add a gradient the size of the whole table, for every
// few samples. This one touches only the rows that were used.
Tensor CpuBackend::Apply(const Pass& pass, const Embedding& layer, const Tensor& ids) const {
  const Tensor& table = pass[layer.table];
  return Differentiable(at::embedding(table.detach(), ids), {table},
                        [&table, ids = ids.contiguous()](const Tensor& dy) {
                          const kernels::Matrix gradient = AsMatrix(table.grad());
                          const kernels::Matrix slopes = AsMatrix(dy);
                          const auto* id = ids.const_data_ptr<std::int64_t>();
                          for (std::int64_t row = 0; row < slopes.rows; ++row) {
                            kernels::AddColumnSums(slopes.Rows(row, 1), gradient.Row(id[row]));
                          }
                          return std::vector<Tensor>{};
                        });
}

Tensor CpuBackend::Attend(const Pass& pass, const Attention& layer, const Tensor& packed,
                          std::int64_t queries) const {
  const std::int64_t heads = layer.heads;
  const std::int64_t count = packed.size(0) * heads;
  const std::int64_t pairs = queries * packed.size(1);
  const Tensor output = Empty({packed.size(0), queries, packed.size(2) / 3}, packed.scalar_type());
  const auto head = [=, causal = layer.causal, kept = output.detach(),
                     log_sums = Empty({count, queries}),
                     mask = layer.dropout.MaskFor(pass, heads * pairs)](std::int64_t index) {
    kernels::Head result{HeadOf(packed, kept, heads, index), causal, mask.From(index * pairs),
                         AsMatrix(log_sums).Row(index)};
    if (index + 1 < count) result.next = HeadOf(packed, kept, heads, index + 1);
    return result;
  };
  // QK norm's 1 / RMS: a row for each head, with its queries' and then its keys'.
  const Tensor scales = layer.qk_norm ? Empty({count, queries + packed.size(1)}) : Tensor();
  const float* table =
      layer.rotary.base == 0
          ? nullptr
          : CachedRotaryTable(packed.size(1), output.size(2) / heads, layer.rotary);
  const auto transform = [scales, table](std::int64_t index, std::int64_t first_scale) {
    return kernels::QkTransform{
        scales.defined() ? AsMatrix(scales).Row(index) + first_scale : nullptr,
        Attention::kQkNormEpsilon, table};
  };

  for (std::int64_t i = 0; i < count; ++i) {
    const kernels::Head one = head(i);
    kernels::QkTransformForward(transform(i, 0), one.matrices.query);
    kernels::QkTransformForward(transform(i, queries), one.matrices.key);
    kernels::AttentionForward(one);
  }

  return Differentiable(output, {packed}, [=](const Tensor& dy) {
    const Tensor gradient = EmptyAs(packed);
    if (queries < packed.size(1)) gradient.zero_();
    for (std::int64_t i = 0; i < count; ++i) {
      const kernels::HeadMatrices gradients = HeadOf(gradient, dy, heads, i);
      const kernels::Head one = head(i);
      kernels::AttentionBackward(one, gradients);
      kernels::QkTransformBackward(transform(i, 0), one.matrices.query, gradients.query);
      kernels::QkTransformBackward(transform(i, queries), one.matrices.key, gradients.key);
    }
    return std::vector{gradient};
  });
}

Tensor CpuBackend::Drop(const DropoutMask& mask, const Tensor& x) const {
  const auto apply = [mask](const Tensor& input) {
    Tensor output = EmptyAs(input);
    ApplyMask(mask, input, output);
    return output;
  };
  return Differentiable(apply(x.contiguous()), {x},
                        [apply](const Tensor& dy) { return std::vector{apply(dy)}; });
}

// The head and the loss go through the rows in tiles, and never hold all the logits.
Score CpuBackend::ScoreFeatures(const Pass& pass, const Loss& loss, const Tensor& features,
                                const Tensor& targets) const {
  // Enough rows to make the products efficient, and few enough that their logits stay in cache.
  constexpr std::int64_t kTileRows = 256;
  const Tensor input = AsFactor(features);
  const Tensor classes = targets.contiguous();
  const kernels::AnyMatrix x = AsAnyMatrix(input);
  const Tensor tile = Empty({std::min(kTileRows, x.rows), loss.head.outputs}, input.scalar_type());
  const Tensor dx = EmptyAs(input);
  Score score;
  for (std::int64_t row = 0; row < x.rows; row += kTileRows) {
    const std::int64_t rows = std::min(kTileRows, x.rows - row);
    const Tensor head_output = tile.narrow(0, 0, rows);
    Forward(pass, loss.head, x.Rows(row, rows), AsAnyMatrix(head_output));
    const Tensor z = loss.on_logits != nullptr ? Widened(head_output) : Tensor();
    const Tensor logits = z.defined() ? EmptyAs(z) : head_output;
    if (z.defined()) formulas_->Forward(pass, {loss.on_logits->site, z, {}}, logits);
    score +=
        kernels::CrossEntropy(AsAnyMatrix(logits), classes.const_data_ptr<std::int64_t>() + row,
                              loss.label_smoothing, loss.gradient_scale);
    if (loss.gradient_scale == 0) continue;
    // The logits have been replaced by their gradient.
    if (z.defined()) formulas_->Backward(pass, {loss.on_logits->site, z, {}, logits}, logits);
    Backward(pass, loss.head, x.Rows(row, rows), AsAnyMatrix(AsFactor(logits)),
             AsAnyMatrix(dx).Rows(row, rows));
  }
  if (loss.gradient_scale != 0) input.backward(dx);
  return score;
}

}  // namespace uelu::train
