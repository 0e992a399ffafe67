// The CUDA back end's layers. Each adds to its weights' gradients itself.
#include <ATen/ops/addmm.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <cmath>

#include "sdk/train/backends/cuda/backend.hpp"
#include "sdk/train/backends/cuda/tensors.hpp"
#include "sdk/train/backends/differentiable.hpp"
#include "sdk/train/layers/attention.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/layers/linear.hpp"

namespace uelu::train {

// An operand of a matrix product, rounded to bf16 if products use that.
Tensor CudaBackend::InProductType(const Tensor& x) const { return bf16_ ? x.to(at::kBFloat16) : x; }

// Adds left * right to `sum`, or sets `sum` to that if it is undefined.
void CudaBackend::AddProduct(Tensor& sum, const Tensor& left, const Tensor& right) const {
  if (sum.defined() && !bf16_) {
    sum.addmm_(left, right);
    return;
  }
  const Tensor product =
      bf16_ ? at::mm(InProductType(left), InProductType(right), at::kFloat) : left.mm(right);
  sum = sum.defined() ? sum.add_(product) : product;
}

// `bias` may be undefined.
Tensor CudaBackend::Project(const Tensor& rows, const Tensor& weight, const Tensor& bias) const {
  const c10::NoGradGuard by_hand;
  if (bias.defined() && !bf16_) return at::addmm(bias, rows, weight.t());
  Tensor y;
  AddProduct(y, rows, weight.t());
  return bias.defined() ? y.add_(bias) : y;
}

Tensor CudaBackend::Apply(const Pass& pass, const Linear& layer, const Tensor& x) const {
  const Tensor rows = InProductType(AsRows(x));
  const std::vector<std::int64_t> shape = x.sizes().vec();
  const Tensor y = Project(rows, pass[layer.weight], pass[layer.bias]);
  const auto backward = [=, this, &pass, &layer, wanted = x.requires_grad()](const Tensor& dy) {
    const Tensor upstream = InProductType(AsRows(dy));
    AddProduct(pass[layer.weight].mutable_grad(), upstream.t(), rows);
    Tensor dx;
    if (wanted) AddProduct(dx, upstream, pass[layer.weight]);
    if (layer.bias)
      layers_("column_sums", cuda::Grid::ForSums(dy),
              cuda::ColumnSumsArguments{.x = dy, .sums = sums_->Of(layer.bias)});
    return std::vector{wanted ? dx.view(shape) : dx};
  };
  return Differentiable(WithLeadingDimensions(y, shape), {x, pass[layer.weight]}, backward);
}

NormedSum CudaBackend::AddAndNorm(const Pass& pass, const LayerNorm& layer, const Tensor& x,
                                  const Tensor& y, bool transposed) const {
  const bool adds = y.defined();
  const bool y_transposed = IsTransposedView(y);
  const std::int64_t y_positions = y_transposed ? x.size(1) : 0;
  const std::int64_t normed_positions = transposed ? x.size(1) : 0;
  const Tensor input = x.detach().contiguous();
  const Tensor sum = adds ? EmptyLike(input) : input;
  const Tensor normed = EmptyLike(transposed ? input.mT() : input);
  const Tensor statistics = input.new_empty({input.numel() / input.size(-1), 2});
  const Tensor stored_y = y_transposed ? y.mT() : adds ? y.contiguous() : y;
  layers_("add_and_norm", cuda::Grid::ByRows(input),
          cuda::NormArguments{.x = adds ? input : Tensor(),
                              .y = stored_y,
                              .weight = pass[layer.weight],
                              .bias = pass[layer.bias],
                              .y_positions = y_positions,
                              .normed_positions = normed_positions,
                              .epsilon = static_cast<float>(layer.epsilon),
                              .sum = sum,
                              .normed = normed,
                              .statistics = statistics});

  const auto backward = [=, this, &pass, &layer](const Tensor& by_normed, const Tensor& by_sum) {
    const Tensor dx = EmptyLike(sum);
    const Tensor copy = y_transposed ? EmptyLike(sum.mT()) : Tensor();
    layers_("add_and_norm_backward", cuda::Grid::ForSums(sum),
            cuda::NormArguments{.weight = pass[layer.weight],
                                .y_positions = y_positions,
                                .normed_positions = normed_positions,
                                .sum = sum,
                                .statistics = statistics,
                                .by_sum = by_sum,
                                .by_normed = by_normed,
                                .by_x = dx,
                                .by_y = copy,
                                .by_weight = sums_->Of(layer.weight),
                                .by_bias = sums_->Of(layer.bias)});
    return std::vector{dx, y_transposed ? copy.mT() : dx};
  };
  return DifferentiableNormOfSum({sum, normed}, x, y, pass[layer.weight], backward);
}

Tensor CudaBackend::Drop(const DropoutMask& mask, const Tensor& x) const {
  const auto apply = [this, mask](const Tensor& input) {
    Tensor output = EmptyLike(input);
    layers_("dropout", cuda::Grid::ByElements(input),
            cuda::DropoutArguments{.x = input, .mask = values_->OnDevice(mask), .y = output});
    return output;
  };
  return Differentiable(apply(x.contiguous()), {x},
                        [apply](const Tensor& dy) { return std::vector{apply(dy)}; });
}

Tensor CudaBackend::QkNorm(const Attention& layer, const Tensor& packed) const {
  if (!layer.qk_norm) return packed;
  const std::int64_t size = packed.size(2) / 3 / layer.heads;
  const Tensor x = packed.detach().contiguous();
  const auto launch = [=, this, heads = layer.heads](const Tensor& by_y) {
    Tensor result = EmptyLike(x);
    const Tensor rows = x.view({-1, size});
    layers_("qk_norm", cuda::Grid::ByRows(rows),
            cuda::QkNormArguments{.x = rows,
                                  .by_y = by_y.defined() ? by_y.view({-1, size}) : by_y,
                                  .heads = heads,
                                  .epsilon = Attention::kQkNormEpsilon,
                                  .result = result.view({-1, size})});
    return result;
  };
  return Differentiable(launch({}), {packed},
                        [launch](const Tensor& dy) { return std::vector{launch(dy)}; });
}

Tensor CudaBackend::Rotate(const Attention& layer, const Tensor& packed) const {
  if (layer.rotary.base == 0) return packed;
  const std::int64_t positions = packed.size(1);
  const std::int64_t size = packed.size(2) / 3 / layer.heads;
  Tensor& table = rotary_tables_[{positions, size, layer.rotary}];
  if (!table.defined()) table = Uploaded(layer.rotary.Table(positions, size), device());
  const auto rotate = [=, this](const Tensor& input, float direction) {
    Tensor output = EmptyLike(input);
    layers_("rotate", cuda::Grid::ByRows(input),
            cuda::RotateArguments{.x = input,
                                  .table = table,
                                  .positions = positions,
                                  .head_size = size,
                                  .direction = direction,
                                  .y = output});
    return output;
  };
  return Differentiable(rotate(packed.contiguous(), 1), {packed},
                        [rotate](const Tensor& dy) { return std::vector{rotate(dy, -1)}; });
}

Tensor CudaBackend::Softmax(const Attention& layer, const DropoutMask& mask, const Tensor& scores,
                            float scale) const {
  const Tensor log_sums = scores.new_empty({scores.numel() / scores.size(3)});
  const auto launch = [=, this, &layer](const char* kernel, const Tensor& by_weights) {
    Tensor result = EmptyLike(scores);
    layers_(kernel, cuda::Grid::ByRows(scores),
            cuda::SoftmaxArguments{.scores = scores,
                                   .scale = scale,
                                   .queries = scores.size(2),
                                   .causal = layer.causal,
                                   .mask = values_->OnDevice(mask),
                                   .log_sums = log_sums,
                                   .by_weights = by_weights,
                                   .result = result});
    return result;
  };
  return Differentiable(launch("softmax", {}), {scores}, [launch](const Tensor& dy) {
    return std::vector{launch("softmax_backward", dy)};
  });
}

// LibTorch's fused attention cannot use our dropout masks, so it serves only without dropout.
Tensor CudaBackend::Attend(const Pass& pass, const Attention& layer, const Tensor& packed,
                           std::int64_t queries) const {
  const DropoutMask mask = layer.dropout.MaskFor(pass, layer.heads * queries * packed.size(1));
  const Tensor split = SplitHeads(Rotate(layer, QkNorm(layer, packed)), layer.heads);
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
  const Tensor gradient = gradient_scale != 0 ? EmptyLike(logits) : Tensor();
  layers_("cross_entropy", cuda::Grid::ForSums(logits),
          cuda::CrossEntropyArguments{.logits = logits.detach().to(at::kFloat).contiguous(),
                                      .targets = targets.contiguous(),
                                      .label_smoothing = static_cast<float>(label_smoothing),
                                      .gradient_scale = static_cast<float>(gradient_scale),
                                      .by_logits = gradient,
                                      .score = sums_->OfScore()});
  if (gradient.defined()) logits.backward(gradient);
  return {.count = targets.numel()};
}

}  // namespace uelu::train
