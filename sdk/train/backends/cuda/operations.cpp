// The CUDA back end's layers. Each adds to its weights' gradients itself.
#include "sdk/train/backends/cuda/backend.hpp"
#include "sdk/train/backends/cuda/products.hpp"
#include "sdk/train/backends/cuda/tensors.hpp"
#include "sdk/train/backends/differentiable.hpp"
#include "sdk/train/layers/layer_norm.hpp"
#include "sdk/train/layers/linear.hpp"

namespace uelu::train {

CudaBackend::Factors CudaBackend::FactorsOf(const Pass& pass, const Linear& layer) const {
  const auto factor = [&](Weight weight) {
    return options().bf16 ? View(rounded_weights_, pass.blueprint[weight]) : pass[weight].detach();
  };
  return {factor(layer.weight), layer.bias ? factor(*layer.bias) : Tensor()};
}

Tensor CudaBackend::Factors::Project(const Tensor& rows) const {
  return bias.defined() ? at::addmm(bias, rows, weight.t()) : rows.mm(weight.t());
}

Tensor CudaBackend::Apply(const Pass& pass, const Linear& layer, const Tensor& x) const {
  const Tensor rows = AsRows(x.detach().to(options().ActivationType()));
  const std::vector<std::int64_t> shape = x.sizes().vec();
  const Factors factors = FactorsOf(pass, layer);
  const auto backward = [=, this, &pass, &layer, wanted = x.requires_grad()](const Tensor& dy) {
    const Tensor upstream = AsRows(dy);
    AddProduct(pass[layer.weight].mutable_grad(), upstream.t(), rows);
    if (layer.bias) {
      const cuda::Source source = cuda::ColumnSumsSource(dy.scalar_type(), layer.outputs);
      Compiled(source)("column_sums", cuda::Grid::ForSums(upstream, source.teams),
                       cuda::ColumnSumsArguments{.x = upstream, .sums = sums_->Of(layer.bias)});
    }
    return std::vector{wanted ? upstream.mm(factors.weight).view(shape) : Tensor()};
  };
  return Differentiable(WithLeadingDimensions(factors.Project(rows), shape),
                        {x, pass[layer.weight]}, backward);
}

NormedSum CudaBackend::AddAndNorm(const Pass& pass, const LayerNorm& layer, const Tensor& x,
                                  const Tensor& y, bool transposed) const {
  const at::ScalarType type = options().ActivationType();
  // The kernels take the residual stream in float32, and y as a layer's output.
  if (x.scalar_type() != at::kFloat) return AddAndNorm(pass, layer, Widened(x), y, transposed);
  if (y.defined() && y.scalar_type() != type)
    return AddAndNorm(pass, layer, x.add(y), {}, transposed);

  const bool adds = y.defined();
  const bool y_transposed = IsTransposedView(y);
  const cuda::Source source =
      cuda::NormSource(type, x.size(-1), y_transposed ? x.size(1) : 0, transposed ? x.size(1) : 0);
  const Tensor input = Dense(x);
  const Tensor sum = adds ? EmptyLike(input) : input;
  const Tensor normed = input.new_empty((transposed ? input.mT() : input).sizes(), type);
  const Tensor statistics = input.new_empty({input.numel() / input.size(-1), 2});
  Compiled(source)("add_and_norm", cuda::Grid::ByRows(input, source.teams),
                   cuda::NormArguments{.x = input,
                                       .y = Dense(y_transposed ? y.mT() : y),
                                       .weight = pass[layer.weight],
                                       .bias = pass[layer.bias],
                                       .epsilon = static_cast<float>(layer.epsilon),
                                       .sum = adds ? sum : Tensor(),
                                       .normed = normed,
                                       .statistics = statistics});

  const auto backward = [=, this, &pass, &layer](const Tensor& by_normed, const Tensor& by_sum) {
    const Tensor dx = EmptyLike(sum);
    const Tensor copy = y_transposed || (adds && type != at::kFloat)
                            ? sum.new_empty((y_transposed ? sum.mT() : sum).sizes(), type)
                            : Tensor();
    Compiled(source)("add_and_norm_backward", cuda::Grid::ForSums(sum, source.teams),
                     cuda::NormArguments{.x = sum,
                                         .weight = pass[layer.weight],
                                         .statistics = statistics,
                                         .by_sum = Dense(by_sum),
                                         .by_normed = Dense(by_normed),
                                         .by_x = dx,
                                         .by_y = copy,
                                         .by_weight = sums_->Of(layer.weight),
                                         .by_bias = sums_->Of(layer.bias)});
    return std::vector{dx, y_transposed ? copy.mT() : copy.defined() ? copy : dx};
  };
  return DifferentiableNormOfSum({sum, normed}, x, y, pass[layer.weight], backward);
}

Tensor CudaBackend::Drop(const DropoutMask& mask, const Tensor& x) const {
  const auto apply = [this, mask](const Tensor& given) {
    const Tensor input = AsStored(given);
    Tensor output = EmptyLike(input);
    const cuda::Source source = cuda::DropoutSource(input.scalar_type(), input.size(-1));
    Compiled(source)(
        "dropout", cuda::Grid::ByElements(input, source.pack),
        cuda::DropoutArguments{.x = input, .mask = values_->OnDevice(mask), .y = output});
    return output;
  };
  return Differentiable(apply(x), {x},
                        [apply](const Tensor& dy) { return std::vector{apply(dy)}; });
}

Score CudaBackend::ScoreLogits(const Tensor& logits, const Tensor& targets, double label_smoothing,
                               double gradient_scale) const {
  const Tensor stored = AsStored(logits);
  const Tensor gradient = gradient_scale != 0 ? EmptyLike(stored) : Tensor();
  const cuda::Source source = cuda::LossSource(stored.scalar_type(), stored.size(-1));
  Compiled(source)(
      "cross_entropy", cuda::Grid::ForSums(stored, source.teams),
      cuda::CrossEntropyArguments{.logits = stored,
                                  .targets = targets.contiguous(),
                                  .label_smoothing = static_cast<float>(label_smoothing),
                                  .gradient_scale = static_cast<float>(gradient_scale),
                                  .by_logits = gradient,
                                  .score = sums_->OfScore()});
  if (gradient.defined()) logits.backward(gradient);
  return {.count = targets.numel()};
}

}  // namespace uelu::train
