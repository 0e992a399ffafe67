#include "sdk/train/layers/linear.hpp"

#include <ATen/ops/embedding.h>
#include <ATen/ops/linear.h>

#include <cmath>

#include "sdk/train/kernels/arrange.hpp"

namespace uelu::train {
namespace {

Tensor TransposeEach(const Tensor& x) {
  const std::int64_t rows = x.size(1);
  const std::int64_t columns = x.size(2);
  Tensor y = Empty({x.size(0), columns, rows});
  for (std::int64_t i = 0; i < x.size(0); ++i) {
    kernels::Transpose(AsMatrix(x).Rows(i * rows, rows), AsMatrix(y).Rows(i * columns, columns));
  }
  return y;
}

}  // namespace

Embedding::Embedding(Blueprint& blueprint, const std::string& name, std::int64_t entries,
                     std::int64_t width, Init init)
    : table_(blueprint.Declare({name + ".weight", {entries, width}, init})) {}

Tensor Embedding::operator()(const Pass& pass, const Tensor& ids) const {
  if (!pass.tuned) return at::embedding(pass[table_], ids);

  // LibTorch's backward pass would fill and add a whole table for each few samples.
  const Tensor rows = at::embedding(pass[table_].detach(), ids);
  return Differentiable(rows, {pass[table_]},
                        [&pass, this, ids = ids.contiguous()](const Tensor& dy) {
                          const kernels::Matrix table = AsMatrix(pass.Gradient(table_));
                          const kernels::Matrix slopes = AsMatrix(dy);
                          const auto* id = ids.const_data_ptr<std::int64_t>();
                          for (std::int64_t row = 0; row < slopes.rows; ++row) {
                            kernels::AddColumnSums(slopes.Rows(row, 1), table.Row(id[row]));
                          }
                          return std::vector<Tensor>{};
                        });
}

Linear::Linear(Blueprint& blueprint, const std::string& name, std::int64_t inputs,
               std::int64_t outputs, const LinearInit& init)
    : outputs_(outputs) {
  const std::string prefix = name.ends_with('_') ? name : name + ".";
  const Init usual = Init::Uniform(1 / std::sqrt(inputs));
  weight_ = blueprint.Declare({.name = prefix + "weight",
                               .shape = {outputs, inputs},
                               .init = init.weight.value_or(usual),
                               .multiplies = true});
  bias_ = blueprint.Declare({prefix + "bias", {outputs}, init.bias.value_or(usual)});
  blueprint.kept_per_position += inputs + outputs;
}

Linear::Linear(Blueprint& blueprint, const std::string& name, const Embedding& embedding)
    : weight_(embedding.table()), outputs_(blueprint[weight_].shape[0]) {
  blueprint.Tie(weight_, name + ".weight");
  blueprint.kept_per_position += outputs_;
}

Tensor Linear::operator()(const Pass& pass, const Tensor& x) const {
  if (!pass.tuned) {
    const Tensor bias = bias_ ? pass[*bias_] : Tensor();
    if (!pass.bf16) return at::linear(x, pass[weight_], bias);
    const Tensor y =
        at::linear(x.to(at::kBFloat16), pass[weight_].to(at::kBFloat16)).to(at::kFloat);
    return bias_ ? y.add(bias) : y;
  }

  const Tensor input = x.contiguous();
  std::vector<std::int64_t> shape = x.sizes().vec();
  shape.back() = outputs_;
  const Tensor y = Empty(shape);
  Forward(pass, AsMatrix(input), AsMatrix(y));
  return Differentiable(y, {input, pass[weight_]}, [&pass, this, input](const Tensor& dy) {
    const Tensor dx = input.requires_grad() ? Empty(input.sizes()) : Tensor();
    Backward(pass, AsMatrix(input), AsMatrix(dy), dx.defined() ? AsMatrix(dx) : kernels::Matrix{});
    return std::vector{dx};
  });
}

void Linear::Forward(const Pass& pass, kernels::Matrix x, kernels::Matrix y) const {
  pass.Map(weight_).Forward(x, bias_ ? pass.Values(*bias_) : nullptr, y);
}

void Linear::Backward(const Pass& pass, kernels::Matrix x, kernels::Matrix dy,
                      kernels::Matrix dx) const {
  if (bias_) kernels::AddColumnSums(dy, pass.Gradient(*bias_).data_ptr<float>());
  pass.Map(weight_).Backward(x, dy, dx, AsMatrix(pass.Gradient(weight_)));
}

Tensor Transposed(const Pass& pass, const Tensor& x) {
  if (!pass.tuned) return x.transpose(1, 2);
  return Differentiable(TransposeEach(x.contiguous()), {x},
                        [](const Tensor& dy) { return std::vector{TransposeEach(dy)}; });
}

}  // namespace uelu::train
