// The CPU back end's activation, and the MLP that is fused around it.
#include "sdk/train/backends/cpu/activation.hpp"

#include <cmath>
#include <map>
#include <optional>
#include <uelu/scalar.hpp>

#include "sdk/train/backends/cpu/backend.hpp"
#include "sdk/train/backends/cpu/kernels/arrange.hpp"
#include "sdk/train/backends/cpu/tensors.hpp"
#include "sdk/train/backends/differentiable.hpp"
#include "sdk/train/layers/mlp.hpp"

namespace uelu::train {
namespace {

// Turns stored weights into their parameter's values, in place. Softplus is computed as LibTorch
// computes it for a scalar, and not by the kernel's polynomial, so that this back end and the
// reference see the same value.
void MapToValues(const formula::Derivatives& graph, std::span<float> weights) {
  std::vector<float> nodes(graph.value + 1);
  for (float& weight : weights) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const auto& [op, operands, constant] = graph.nodes[i];
      const float a = nodes[operands[0]];
      nodes[i] = static_cast<float>(
          op == UELU_OP_INPUT      ? weight
          : op == UELU_OP_CONSTANT ? constant
          : op == UELU_OP_SOFTPLUS ? (a > 20 ? a : std::log1p(std::exp(a)))
                                   : formula::Apply(op, a, nodes[operands[1]], nodes[operands[2]]));
    }
    weight = nodes.back();
  }
}

// The formula's parameters at a site, as the kernel takes them. ParametersAt would give the same
// values, but recording its graph costs more than the arithmetic.
class SiteParameters {
 public:
  SiteParameters(const Pass& pass, const Site& site) : pass_(pass), site_(site) {
    for (const double value : pass.parameters[site.slot]) {
      values_.push_back({static_cast<float>(value)});
      bindings_.push_back({values_.back().data()});
    }
    for (const auto& [index, weight] : site.weights) {
      const WeightSpec& spec = pass.blueprint[weight];
      std::vector<float>& values = values_[index];
      const float* raw = ValuesOf(pass[weight]);
      values.assign(raw, raw + spec.count);
      if (const auto& graph = GraphOf(index)) MapToValues(*graph, values);
      sums_[index].resize(spec.count);
      bindings_[index] = {values.data(),
                          spec.shape.empty() ? formula::Varies::kNever : formula::Varies::kByColumn,
                          sums_[index].data()};
    }
  }

  std::span<const formula::Binding> bindings() const { return bindings_; }

  // The kernel has summed the gradients of the parameters' values. This applies the chain rule to
  // get those of their weights, and adds them to the weights' gradients.
  void AddGradients() const {
    for (const auto& [index, weight] : site_.weights) {
      const float* raw = ValuesOf(pass_[weight]);
      float* gradient = GradientOf(pass_[weight]);
      const std::vector<double>& sums = sums_.at(index);
      const auto& graph = GraphOf(index);
      const auto leaf = [&](const UeluNode& input, std::size_t i) {
        return input.operands[0] == UELU_INPUT_Z ? raw[i] : 1.0;  // the upstream gradient is 1
      };
      std::vector<double> nodes;
      if (graph) nodes = formula::EvaluateRow(graph->nodes, sums.size(), leaf);
      for (std::size_t i = 0; i < sums.size(); ++i) {
        const double slope = graph ? nodes[graph->by_input * sums.size() + i] : 1;
        gradient[i] += static_cast<float>(sums[i] * slope);
      }
    }
  }

 private:
  const std::optional<formula::Derivatives>& GraphOf(std::size_t index) const {
    return pass_.blueprint.slots()[site_.slot].value_from_weight[index];
  }

  const Pass& pass_;
  const Site& site_;
  std::vector<std::vector<float>> values_;
  std::map<std::size_t, std::vector<double>> sums_;
  std::vector<formula::Binding> bindings_;
};

formula::Tile TileOf(const Tensor& z) { return {AsAnyMatrix(z).rows, z.size(-1)}; }

// `x` after dropout. If the mask drops anything, the result is written to `room`, which may be `x`.
kernels::AnyMatrix Dropped(const DropoutMask& mask, const Tensor& x, const Tensor& room) {
  if (!mask.drops()) return AsAnyMatrix(x);
  ApplyMask(mask, x, room);
  return AsAnyMatrix(room);
}

}  // namespace

FormulaKernels::FormulaKernels(const Blueprint& blueprint, int threads)
    : kernels_(blueprint.CompileKernels()), threads_(threads) {}

void FormulaKernels::Forward(const Pass& pass, const Observation& at, const Tensor& y) const {
  if (pass.observer) pass.observer(at);
  const Site& site = pass.site(at.site);
  const SiteParameters parameters(pass, site);
  if (IsBf16(y)) {
    kernels_[site.slot].Forward(TileOf(y), parameters.bindings(),
                                {DataOf<Bf16>(at.z), DataOf<Bf16>(at.u)}, DataOf<Bf16>(y));
  } else {
    formula::Forward(kernels_[site.slot], threads_, TileOf(y), parameters.bindings(),
                     {DataOf<float>(at.z), DataOf<float>(at.u)}, DataOf<float>(y));
  }
}

Tensor FormulaKernels::Backward(const Pass& pass, const Observation& at, const Tensor& dz) const {
  if (pass.observer) pass.observer(at);
  const Site& site = pass.site(at.site);
  const SiteParameters parameters(pass, site);
  Tensor du = at.u.defined() ? EmptyAs(dz) : Tensor();
  if (IsBf16(dz)) {
    kernels_[site.slot].Backward(TileOf(dz), parameters.bindings(),
                                 {DataOf<Bf16>(at.z), DataOf<Bf16>(at.u)},
                                 DataOf<Bf16>(at.upstream), {DataOf<Bf16>(dz), DataOf<Bf16>(du)});
  } else {
    formula::Backward(kernels_[site.slot], threads_, TileOf(dz), parameters.bindings(),
                      {DataOf<float>(at.z), DataOf<float>(at.u)}, DataOf<float>(at.upstream),
                      {DataOf<float>(dz), DataOf<float>(du)});
  }
  parameters.AddGradients();
  return du;
}

Tensor FormulaKernels::Apply(const Pass& pass, const ActivationLayer& layer, const Tensor& z,
                             const Tensor& u) const {
  const Observation at{layer.site, z.contiguous(), u.defined() ? u.contiguous() : u};
  const Tensor y = EmptyAs(z);
  Forward(pass, at, y);
  std::vector<Tensor> inputs = {at.z};
  if (u.defined()) inputs.push_back(at.u);
  for (const auto& [index, weight] : pass.site(layer.site).weights) inputs.push_back(pass[weight]);
  return Differentiable(y, inputs, [this, &pass, at](const Tensor& dy) {
    const Tensor dz = EmptyAs(dy);
    return std::vector{dz, Backward(pass, {at.site, at.z, at.u, dy}, dz)};
  });
}

Tensor CpuBackend::Apply(const Pass& pass, const ActivationLayer& layer, const Tensor& z,
                         const Tensor& u) const {
  return formulas_->Apply(pass, layer, z, u);
}

// The whole MLP is one node of the graph, so dropout and the activation's gradient work in place.
Tensor CpuBackend::Apply(const Pass& pass, const Mlp& layer, const Tensor& x) const {
  const Tensor input = AsFactor(x);
  std::vector<std::int64_t> shape = x.sizes().vec();
  shape.back() = layer.up.outputs;
  const Tensor z = Empty(shape, input.scalar_type());
  const Tensor u = layer.second ? EmptyAs(z) : Tensor();
  const Tensor hidden = EmptyAs(z);
  const Tensor y = EmptyAs(input);
  const DropoutMask hidden_mask = layer.hidden_dropout.MaskFor(pass, z.stride(0));
  const DropoutMask output_mask = layer.output_dropout.MaskFor(pass, y.stride(0));

  Forward(pass, layer.up, AsAnyMatrix(input), AsAnyMatrix(z));
  if (layer.second) Forward(pass, *layer.second, AsAnyMatrix(input), AsAnyMatrix(u));
  formulas_->Forward(pass, {layer.activation.site, z, u}, hidden);
  Forward(pass, layer.down, Dropped(hidden_mask, hidden, hidden), AsAnyMatrix(y));
  Dropped(output_mask, y, y);

  const auto backward = [=, this, &pass, &layer](const Tensor& dy) {
    const Tensor dx = EmptyAs(input);
    const Tensor slopes = EmptyAs(z);
    Backward(pass, layer.down, AsAnyMatrix(hidden), Dropped(output_mask, dy, dx),
             AsAnyMatrix(slopes));
    Dropped(hidden_mask, slopes, slopes);
    const Tensor du = formulas_->Backward(pass, {layer.activation.site, z, u, slopes}, slopes);
    if (!layer.second) {
      Backward(pass, layer.up, AsAnyMatrix(input), AsAnyMatrix(slopes), AsAnyMatrix(dx));
      return std::vector{dx};
    }
    // The two layers' gradients are added in float32, and rounded once.
    const Tensor sum = IsBf16(dx) ? Empty(dx.sizes()) : dx;
    const Tensor more = Empty(dx.sizes());
    Backward(pass, layer.up, AsAnyMatrix(input), AsAnyMatrix(slopes), AsMatrix(sum));
    Backward(pass, *layer.second, AsAnyMatrix(input), AsAnyMatrix(du), AsMatrix(more));
    kernels::Copy(AsMatrix(sum.add_(more)), AsAnyMatrix(dx));
    return std::vector{dx};
  };
  return Differentiable(y, {input, pass[layer.up.weight]}, backward);
}

}  // namespace uelu::train
