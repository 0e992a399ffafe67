// The CPU back end's other layers. Each adds to its weights' gradients itself, outside autograd.
#include <ATen/ops/embedding.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "sdk/train/backends/cpu/backend.hpp"
#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/kernels/attention.hpp"
#include "sdk/train/backends/cpu/kernels/cross_entropy.hpp"
#include "sdk/train/backends/cpu/kernels/dropout.hpp"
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
  const kernels::Matrix sample = AsMatrix(packed).Rows(index / heads * positions, positions);
  return {sample.Columns(column, size).Rows(0, queries), sample.Columns(width + column, size),
          sample.Columns(2 * width + column, size),
          AsMatrix(output).Rows(index / heads * queries, queries).Columns(column, size)};
}

}  // namespace

void CpuBackend::Forward(const Pass& pass, const Linear& layer, kernels::Matrix x,
                         kernels::Matrix y) const {
  maps_[static_cast<std::size_t>(layer.weight)]->Forward(
      x, layer.bias ? ValuesOf(pass[*layer.bias]) : nullptr, y);
}

void CpuBackend::Backward(const Pass& pass, const Linear& layer, kernels::Matrix x,
                          kernels::Matrix dy, kernels::Matrix dx) const {
  if (layer.bias) kernels::AddColumnSums(dy, GradientOf(pass[*layer.bias]));
  maps_[static_cast<std::size_t>(layer.weight)]->Backward(x, dy, dx,
                                                          AsMatrix(pass[layer.weight].grad()));
}

Tensor CpuBackend::Apply(const Pass& pass, const Linear& layer, const Tensor& x) const {
  const Tensor input = x.contiguous();
  std::vector<std::int64_t> shape = x.sizes().vec();
  shape.back() = layer.outputs;
  const Tensor y = Empty(shape);
  Forward(pass, layer, AsMatrix(input), AsMatrix(y));
  return Differentiable(y, {input, pass[layer.weight]},
                        [this, &pass, &layer, input](const Tensor& dy) {
                          const Tensor dx = input.requires_grad() ? Empty(input.sizes()) : Tensor();
                          Backward(pass, layer, AsMatrix(input), AsMatrix(dy),
                                   dx.defined() ? AsMatrix(dx) : kernels::Matrix{});
                          return std::vector{dx};
                        });
}

// LibTorch's backward pass would fill and add a whole table for each few samples.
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
  const Tensor output = Empty({packed.size(0), queries, packed.size(2) / 3});
  const auto head = [=, causal = layer.causal, kept = output.detach(),
                     log_sums = Empty({count, queries}),
                     mask = layer.dropout.MaskFor(pass, heads * pairs)](std::int64_t index) {
    kernels::Head result{HeadOf(packed, kept, heads, index), causal, mask.From(index * pairs),
                         AsMatrix(log_sums).Row(index)};
    if (index + 1 < count) result.next = HeadOf(packed, kept, heads, index + 1);
    return result;
  };
  const auto rotate = [&rotary = layer.rotary](const kernels::HeadMatrices& matrices,
                                               kernels::Turn turn) {
    if (rotary.base == 0) return;
    const float* table = CachedRotaryTable(matrices.key.rows, matrices.key.columns, rotary);
    kernels::Rotate(matrices.query, table, turn);
    kernels::Rotate(matrices.key, table, turn);
  };
  // QK norm's 1 / RMS: a row for each head, with its queries' and then its keys'.
  const Tensor scales = layer.qk_norm ? Empty({count, queries + packed.size(1)}) : Tensor();

  for (std::int64_t i = 0; i < count; ++i) {
    const kernels::Head one = head(i);
    if (scales.defined()) {
      float* row = AsMatrix(scales).Row(i);
      kernels::QkNormForward(one.matrices.query, Attention::kQkNormEpsilon, row);
      kernels::QkNormForward(one.matrices.key, Attention::kQkNormEpsilon, row + queries);
    }
    rotate(one.matrices, kernels::Turn::kForward);
    kernels::AttentionForward(one);
  }

  return Differentiable(output, {packed}, [=](const Tensor& dy) {
    const Tensor gradient = Empty(packed.sizes());
    if (queries < packed.size(1)) gradient.zero_();
    for (std::int64_t i = 0; i < count; ++i) {
      const kernels::HeadMatrices gradients = HeadOf(gradient, dy, heads, i);
      const kernels::Head one = head(i);
      kernels::AttentionBackward(one, gradients);
      if (scales.defined()) {
        const float* row = AsMatrix(scales).Row(i);
        kernels::QkNormBackward(one.matrices.query, row, gradients.query);
        kernels::QkNormBackward(one.matrices.key, row + queries, gradients.key);
      }
      rotate(gradients, kernels::Turn::kBack);
    }
    return std::vector{gradient};
  });
}

Tensor CpuBackend::Drop(const DropoutMask& mask, const Tensor& x) const {
  const auto apply = [mask](const Tensor& input) {
    Tensor output = Empty(input.sizes());
    kernels::Dropout(mask, input.data_ptr<float>(), output.data_ptr<float>(), input.numel());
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
  const Tensor input = features.contiguous();
  const Tensor classes = targets.contiguous();
  const kernels::Matrix x = AsMatrix(input);
  const Tensor tile = Empty({std::min(kTileRows, x.rows), loss.head.outputs});
  const Tensor head_tile = loss.on_logits != nullptr ? Empty(tile.sizes()) : tile;
  const Tensor dx = Empty(input.sizes());
  Score score;
  for (std::int64_t row = 0; row < x.rows; row += kTileRows) {
    const std::int64_t rows = std::min(kTileRows, x.rows - row);
    const Tensor logits = tile.narrow(0, 0, rows);
    const Tensor z = head_tile.narrow(0, 0, rows);
    Forward(pass, loss.head, x.Rows(row, rows), AsMatrix(z));
    if (loss.on_logits != nullptr) formulas_->Forward(pass, {loss.on_logits->site, z, {}}, logits);
    score += kernels::CrossEntropy(AsMatrix(logits), classes.const_data_ptr<std::int64_t>() + row,
                                   loss.label_smoothing, loss.gradient_scale);
    if (loss.gradient_scale == 0) continue;
    // The logits have been replaced by their gradient.
    if (loss.on_logits != nullptr)
      formulas_->Backward(pass, {loss.on_logits->site, z, {}, logits}, logits);
    Backward(pass, loss.head, x.Rows(row, rows), AsMatrix(logits), AsMatrix(dx).Rows(row, rows));
  }
  if (loss.gradient_scale != 0) input.backward(dx);
  return score;
}

}  // namespace uelu::train
