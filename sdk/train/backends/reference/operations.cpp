// The reference back end's layers.
#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/ones.h>
#include <c10/core/GradMode.h>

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

// `inputs` are z and then the parameters.
Tensor ApplyFormula(const formula::Derivatives& graph, const std::vector<Tensor>& inputs) {
  const auto evaluate = [&graph, inputs](const std::vector<std::uint32_t>& wanted) {
    const c10::NoGradGuard graph_has_the_derivatives;
    return EvaluateOnTensors(graph.nodes, wanted, inputs[0], std::span(inputs).subspan(1));
  };
  Tensor y = evaluate({graph.value})[0].detach();
  // A formula may be a constant, or z itself; autograd needs a tensor of the layer's own.
  if (y.sizes() != inputs[0].sizes() || y.is_alias_of(inputs[0]))
    y = y.expand_as(inputs[0]).clone();

  return Differentiable(y, inputs, [&graph, inputs, evaluate](const Tensor& dy) {
    std::vector<std::uint32_t> wanted = {graph.by_input};
    for (const auto& node : graph.by_parameter) wanted.push_back(node.value_or(graph.by_input));
    std::vector<Tensor> gradients = evaluate(wanted);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      gradients[i] =
          inputs[i].requires_grad() ? (dy * gradients[i]).sum_to_size(inputs[i].sizes()) : Tensor();
    }
    return gradients;
  });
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

Tensor ReferenceBackend::Apply(const Pass& pass, const ActivationLayer& layer,
                               const Tensor& z) const {
  if (pass.observer) pass.observer(layer.site, z);
  std::vector<Tensor> inputs = {z.contiguous()};
  for (const Tensor& parameter : ParametersAt(pass, pass.blueprint.sites()[layer.site])) {
    inputs.push_back(parameter);
  }
  return ApplyFormula(derivatives_, inputs);
}

Tensor ReferenceBackend::Apply(const Pass& pass, const Embedding& layer, const Tensor& ids) const {
  return at::embedding(pass[layer.table], ids);
}

Tensor ReferenceBackend::Apply(const Pass& pass, const LayerNorm& layer, const Tensor& x) const {
  return at::layer_norm(x, {x.size(-1)}, pass[layer.weight], pass[layer.bias], LayerNorm::kEpsilon);
}

Tensor ReferenceBackend::Apply(const Pass& pass, const Linear& layer, const Tensor& x) const {
  const Tensor bias = layer.bias ? pass[*layer.bias] : Tensor();
  if (!options_.bf16) return at::linear(x, pass[layer.weight], bias);
  const Tensor y =
      at::linear(x.to(at::kBFloat16), pass[layer.weight].to(at::kBFloat16)).to(at::kFloat);
  return layer.bias ? y.add(bias) : y;
}

Tensor ReferenceBackend::Apply(const Pass& pass, const Mlp& layer, const Tensor& x) const {
  const Tensor hidden = layer.hidden_dropout(pass, layer.activation(pass, layer.up(pass, x)));
  return layer.output_dropout(pass, layer.down(pass, hidden));
}

Tensor ReferenceBackend::Attend(const Pass& pass, const Attention& layer, const Tensor& packed,
                                std::int64_t queries) const {
  const std::int64_t positions = packed.size(1);
  // Each is samples by heads by positions by the size of a head.
  const auto parts = packed.view({packed.size(0), positions, 3, layer.heads, -1})
                         .permute({2, 0, 3, 1, 4})
                         .unbind();
  const Tensor query = parts[0].narrow(2, 0, queries);
  Tensor scores = query.matmul(parts[1].transpose(2, 3)) / std::sqrt(query.size(3));
  if (layer.causal) {
    const Tensor later = at::ones({queries, positions}, packed.options().dtype(at::kBool)).triu(1);
    scores = scores.masked_fill(later, -std::numeric_limits<float>::infinity());
  }
  return layer.dropout(pass, scores.softmax(3)).matmul(parts[2]).transpose(1, 2).flatten(2);
}

Tensor ReferenceBackend::Drop(const DropoutMask& mask, const Tensor& x) const {
  return x * DropoutFactors(mask, x);
}

Tensor ReferenceBackend::Transpose(const Tensor& x) const { return x.transpose(1, 2); }

Score ReferenceBackend::ScoreFeatures(const Pass& pass, const Loss& loss, const Tensor& features,
                                      const Tensor& targets) const {
  const Tensor logits = loss.head(pass, features).flatten(0, -2);
  const Tensor classes = targets.flatten();
  const Tensor sum =
      at::cross_entropy_loss(logits, classes, {}, at::Reduction::Sum, -1, loss.label_smoothing);
  if (loss.gradient_scale != 0) (sum * loss.gradient_scale).backward();
  return {sum.item<double>(), logits.argmax(1).eq(classes).sum().item<std::int64_t>(),
          classes.numel()};
}

}  // namespace uelu::train
