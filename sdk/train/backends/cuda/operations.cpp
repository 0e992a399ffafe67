// The CUDA back end's layers. Each adds to its weights' gradients itself.
#include <ATen/ops/addmm.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <cmath>

#include "sdk/train/backends/cuda/backend.hpp"
#include "sdk/train/backends/cuda/tensors.hpp"
#include "sdk/train/backends/differentiable.hpp"
#include "sdk/train/backends/norm_of_sum.hpp"
#include "sdk/train/layers/attention.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/layers/linear.hpp"

namespace uelu::train {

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

// `bias` may be undefined.
Tensor CudaBackend::Project(const Tensor& rows, const Tensor& weight, const Tensor& bias) const {
  const c10::NoGradGuard by_hand;
  if (bias.defined() && !bf16_) return at::addmm(bias, rows, weight.t());
  Tensor y;
  AddProduct(y, rows, weight.t());
  return bias.defined() ? y.add_(bias) : y;
}

Tensor CudaBackend::Apply(const Pass& pass, const Linear& layer, const Tensor& x) const {
  const Tensor rows = Factor(AsRows(x));
  const std::vector<std::int64_t> shape = x.sizes().vec();
  const Tensor y = Project(rows, pass[layer.weight], pass[layer.bias]);
  return Differentiable(AsShaped(y, shape), {x, pass[layer.weight]},
                        [=, this, &pass, &layer, wanted = x.requires_grad()](const Tensor& dy) {
                          const Tensor upstream = Factor(AsRows(dy));
                          AddProduct(pass[layer.weight].mutable_grad(), upstream.t(), rows);
                          Tensor dx;
                          if (wanted) AddProduct(dx, upstream, pass[layer.weight]);
                          if (layer.bias)
                            layers_({.kernel = "column_sums",
                                     .arrays = {dy, sums_->Of(layer.bias)},
                                     .sums_of_a_block = sums_->of_a_block()});
                          return std::vector{wanted ? dx.view(shape) : dx};
                        });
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
           {input, adds && !y_transposed ? y.contiguous() : y, pass[layer.weight], pass[layer.bias],
            adds ? sum : Tensor(), normed, statistics},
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
