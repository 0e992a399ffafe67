#include "sdk/train/layers/attention.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/ones.h>

#include <cmath>
#include <limits>

#include "sdk/train/kernels/attention.hpp"

namespace uelu::train {
namespace {

// Head `index`, counting through the samples, of the packed projections and the outputs.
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

Attention::Attention(Blueprint& blueprint, const std::string& name, const Options& options)
    : heads_(options.heads),
      causal_(options.causal),
      input_(blueprint, name + "." + options.input_name, options.width, 3 * options.width,
             options.input_init),
      dropout_(name + ".weights", options.dropout),
      output_(blueprint, name + "." + options.output_name, options.width, options.width,
              options.output_init) {
  blueprint.kept_per_pair += 3 * heads_;
}

Tensor Attention::operator()(const Pass& pass, const Tensor& x, std::int64_t queries) const {
  const Tensor packed = input_(pass, x);
  return output_(
      pass, pass.tuned ? TunedHeads(pass, packed, queries) : PlainHeads(pass, packed, queries));
}

Tensor Attention::PlainHeads(const Pass& pass, const Tensor& packed, std::int64_t queries) const {
  const std::int64_t positions = packed.size(1);
  // Each is samples by heads by positions by the size of a head.
  const auto parts =
      packed.view({packed.size(0), positions, 3, heads_, -1}).permute({2, 0, 3, 1, 4}).unbind();
  const Tensor query = parts[0].narrow(2, 0, queries);
  Tensor scores = query.matmul(parts[1].transpose(2, 3)) / std::sqrt(query.size(3));
  if (causal_) {
    const Tensor later = at::ones({queries, positions}, packed.options().dtype(at::kBool)).triu(1);
    scores = scores.masked_fill(later, -std::numeric_limits<float>::infinity());
  }
  return dropout_(pass, scores.softmax(3)).matmul(parts[2]).transpose(1, 2).flatten(2);
}

Tensor Attention::TunedHeads(const Pass& pass, const Tensor& packed, std::int64_t queries) const {
  const std::int64_t count = packed.size(0) * heads_;
  const std::int64_t pairs = queries * packed.size(1);
  const Tensor output = Empty({packed.size(0), queries, packed.size(2) / 3});
  const auto head = [=, this, kept = output.detach(), log_sums = Empty({count, queries}),
                     mask = dropout_.MaskFor(pass, heads_ * pairs)](std::int64_t index) {
    kernels::Head result{HeadOf(packed, kept, heads_, index), causal_, mask.From(index * pairs),
                         AsMatrix(log_sums).Row(index)};
    if (index + 1 < count) result.next = HeadOf(packed, kept, heads_, index + 1);
    return result;
  };
  for (std::int64_t i = 0; i < count; ++i) kernels::AttentionForward(head(i));

  return Differentiable(output, {packed}, [=, this](const Tensor& dy) {
    const Tensor gradient = Empty(packed.sizes());
    if (queries < packed.size(1)) gradient.zero_();
    for (std::int64_t i = 0; i < count; ++i) {
      kernels::AttentionBackward(head(i), HeadOf(gradient, dy, heads_, i));
    }
    return std::vector{gradient};
  });
}

}  // namespace uelu::train
