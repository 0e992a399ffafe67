// The reference back end's layers.
#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/rms_norm.h>
#include <c10/core/GradMode.h>

#include <array>
#include <cmath>
#include <limits>

#include "sdk/train/backends/differentiable.hpp"
#include "sdk/train/backends/reference/backend.hpp"
#include "sdk/train/backends/reference/tensor_formula.hpp"
#include "sdk/train/layers/attention.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/layers/mlp.hpp"

namespace uelu::train {
namespace {

// `x` has the shape [samples, heads, positions, head size].
Tensor Rotated(const Tensor& x, const Rotary& rotary) {
  if (rotary.base == 0) return x;
  std::vector<float> angles = rotary.Table(x.size(2), x.size(3));
  const auto table = at::from_blob(angles.data(), {x.size(2), x.size(3)})
                         .to(x.options(), false, /*copy=*/true)
                         .chunk(2, 1);
  const auto halves = x.chunk(2, 3);
  return at::cat(
      {halves[0] * table[0] - halves[1] * table[1], halves[1] * table[0] + halves[0] * table[1]},
      3);
}

// A head's queries or keys, as they enter the scores.
Tensor NormedAndRotated(const Attention& layer, const Tensor& x) {
  return Rotated(layer.qk_norm ? at::rms_norm(x, {x.size(3)}, {}, Attention::kQkNormEpsilon) : x,
                 layer.rotary);
}

// The mask's hash in LibTorch, which has only signed 32-bit arithmetic. It wraps in the same way.
Tensor DropoutFactors(const DropoutMask& mask, const Tensor& x) {
  const auto word = [](std::uint32_t bits) { return static_cast<std::int32_t>(bits); };
  const auto fold = [](Tensor& hash, int bits) {
    hash.bitwise_xor_(hash.bitwise_right_shift(bits).bitwise_and_((1 << (32 - bits)) - 1));
  };
  Tensor hash = at::arange(x.numel(), x.options().dtype(at::kInt));
  hash.add_(word(mask.counter)).mul_(word(DropoutMask::kSpread));
  fold(hash, 16);
  hash.bitwise_xor_(word(mask.key)).mul_(word(DropoutMask::kFirstMix));
  fold(hash, 15);
  hash.mul_(word(DropoutMask::kSecondMix));
  return hash.ge(mask.threshold).to(at::kFloat).mul_(mask.scale).view(x.sizes());
}

}  // namespace

Tensor ReferenceBackend::RoundValue(const Tensor& x) const {
  if (!options_.bf16 || !x.defined()) return x;
  return Differentiable(Round(x.detach()), {x}, [](const Tensor& dy) { return std::vector{dy}; });
}

Tensor ReferenceBackend::RoundGradient(const Tensor& x) const {
  if (!options_.bf16) return x;
  return Differentiable(x.detach(), {x},
                        [this](const Tensor& dy) { return std::vector{Round(dy)}; });
}

Tensor ReferenceBackend::Round(const Tensor& x) const {
  return Widened(x.to(options_.ActivationType()));
}

Tensor ReferenceBackend::Apply(const Pass& pass, const ActivationLayer& layer,
                               const Tensor& stored_z, const Tensor& stored_u) const {
  const Tensor z = Widened(stored_z);
  const Tensor u = Widened(stored_u);
  if (pass.observer) pass.observer({layer.site, z, u});
  const Site& site = pass.site(layer.site);
  const formula::Derivatives& graph = derivatives_[site.slot];
  const std::vector<Tensor> parameters = ParametersAt(pass, site);
  const auto evaluate = [&graph, z, u, parameters](const std::vector<std::uint32_t>& wanted,
                                                   const Tensor& upstream) {
    const c10::NoGradGuard graph_has_the_derivatives;
    return EvaluateOnTensors(graph.nodes, wanted, std::array{z, u, upstream}, parameters);
  };
  Tensor y = evaluate({graph.value}, {})[0].detach();
  // A formula may be a constant, or just an input. Autograd needs a new tensor of z's shape.
  if (y.sizes() != z.sizes() || y.is_alias_of(z) || (u.defined() && y.is_alias_of(u)))
    y = y.expand_as(z).clone();

  std::vector<Tensor> variables = {z};
  if (graph.by_second_input) variables.push_back(u);
  for (const auto& [index, weight] : site.weights) variables.push_back(parameters[index]);

  const auto backward = [=, &graph, &pass, index = layer.site](const Tensor& dy) {
    if (pass.observer) pass.observer({index, z, u, dy});
    std::vector<Tensor> gradients = evaluate(graph.Slopes(), dy);
    for (std::size_t i = 0; i < variables.size(); ++i) {
      const Tensor each = graph.reads_upstream ? gradients[i].expand_as(dy) : dy * gradients[i];
      gradients[i] = each.sum_to_size(variables[i].sizes());
    }
    return gradients;
  };
  return Differentiable(y, variables, backward).to(stored_z.scalar_type());
}

Tensor ReferenceBackend::Apply(const Pass& pass, const Embedding& layer, const Tensor& ids) const {
  return at::embedding(pass[layer.table], ids);
}

NormedSum ReferenceBackend::AddAndNorm(const Pass& pass, const LayerNorm& layer, const Tensor& x,
                                       const Tensor& y, bool transposed) const {
  const Tensor sum = y.defined() ? Widened(x).add(y) : Widened(x);
  const Tensor& weight = pass[layer.weight];
  const Tensor exact =
      layer.bias ? at::layer_norm(sum, {x.size(-1)}, weight, pass[*layer.bias], layer.epsilon)
                 : at::rms_norm(sum, {x.size(-1)}, weight, layer.epsilon);
  const Tensor normed = exact.to(options_.ActivationType());
  return {sum, transposed ? normed.mT() : normed};
}

Tensor ReferenceBackend::ApplyToRounded(const Pass& pass, const Linear& layer,
                                        const Tensor& x) const {
  return at::linear(x, RoundValue(pass[layer.weight]), RoundValue(pass[layer.bias]))
      .to(options_.ActivationType());
}

Tensor ReferenceBackend::Apply(const Pass& pass, const Linear& layer, const Tensor& x) const {
  return ApplyToRounded(pass, layer, Round(x));
}

Tensor ReferenceBackend::Apply(const Pass& pass, const Mlp& layer, const Tensor& x) const {
  // Both first layers take one float32 tensor, so the sum of their gradients is rounded once.
  const Tensor input = Round(x);
  const auto first = [&](const Linear& linear) {
    return options_.bf16 ? ApplyToRounded(pass, linear, input) : linear(pass, input);
  };
  const Tensor u = layer.second ? first(*layer.second) : Tensor();
  const Tensor hidden = layer.hidden_dropout(pass, layer.activation(pass, first(layer.up), u));
  return layer.output_dropout(pass, layer.down(pass, hidden));
}

Tensor SplitHeads(const Tensor& packed, std::int64_t heads) {
  return packed.view({packed.size(0), packed.size(1), 3, heads, -1}).permute({2, 0, 3, 1, 4});
}

Tensor ReferenceBackend::Attend(const Pass& pass, const Attention& layer, const Tensor& packed,
                                std::int64_t queries) const {
  const std::int64_t positions = packed.size(1);
  const std::vector<Tensor> parts = SplitHeads(Widened(packed), layer.heads).unbind();
  const Tensor query = Round(NormedAndRotated(layer, parts[0].narrow(2, 0, queries)));
  const Tensor key = Round(NormedAndRotated(layer, parts[1]));
  Tensor scores = RoundGradient(query.matmul(key.transpose(2, 3))) / std::sqrt(query.size(3));
  if (layer.causal) {
    const Tensor later = at::ones({queries, positions}, packed.options().dtype(at::kBool)).triu(1);
    scores = scores.masked_fill(later, -std::numeric_limits<float>::infinity());
  }
  const Tensor weights = RoundValue(layer.dropout(pass, scores.softmax(3)));
  return weights.matmul(parts[2]).to(packed.scalar_type()).transpose(1, 2).flatten(2);
}

Tensor ReferenceBackend::Drop(const DropoutMask& mask, const Tensor& x) const {
  return (x * DropoutFactors(mask, x)).to(x.scalar_type());
}

Score ReferenceBackend::ScoreFeatures(const Pass& pass, const Loss& loss, const Tensor& features,
                                      const Tensor& targets) const {
  Tensor logits = loss.head(pass, features);
  if (loss.on_logits != nullptr) logits = (*loss.on_logits)(pass, Widened(logits));
  return ScoreLogits(logits, targets, loss.label_smoothing, loss.gradient_scale);
}

}  // namespace uelu::train
