#include "sdk/train/optim/muon.hpp"

#include <ATen/ops/stack.h>

#include <ranges>
#include <uelu/host.hpp>
#include <utility>

namespace uelu::train {
namespace {

std::vector<Muon::Matrix> MatricesOf(const ParameterGroup& group) {
  std::vector<Muon::Matrix> matrices;
  for (const WeightSpec& spec : group.weights) {
    const std::int64_t rows = spec.shape[0] / spec.hidden_matrices;
    const std::int64_t columns = spec.count / spec.shape[0];
    for (std::int64_t i = 0; i < spec.hidden_matrices; ++i)
      matrices.push_back({spec.offset + i * rows * columns, rows, columns});
  }
  return matrices;
}

Tensor ViewOfMatrix(const Tensor& flat, const Muon::Matrix& matrix) {
  return flat.narrow(0, matrix.offset, matrix.rows * matrix.columns).view({matrix.rows, -1});
}

}  // namespace

Muon::Muon(const ParameterGroup& group, double its_momentum)
    : Optimiser({group}, {kMomenta}), momentum(its_momentum), matrices(MatricesOf(group)) {}

std::vector<double> Muon::Coefficients(double learning_rate, std::int64_t /*step*/) const {
  return {learning_rate, 1 - learning_rate * groups.front().weight_decay};
}

std::vector<std::vector<Muon::Matrix>> Muon::MatricesByShape() const {
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<Matrix>> by_shape;
  for (const Matrix& matrix : matrices) by_shape[{matrix.rows, matrix.columns}].push_back(matrix);
  const auto batches = std::views::values(by_shape);
  return {batches.begin(), batches.end()};
}

// For a tall matrix, A is X' X, which is smaller than X X', and the polynomial multiplies X from
// the right.
Tensor Muon::Orthogonalised(const Tensor& stacked) {
  const bool tall = stacked.size(1) > stacked.size(2);
  Tensor x = stacked.div(stacked.norm(2, {1, 2}, /*keepdim=*/true).clamp_min(kLeastNorm));
  for (int step = 0; step < kNewtonSchulzSteps; ++step) {
    const Tensor gram = tall ? x.mT().bmm(x) : x.bmm(x.mT());
    const Tensor polynomial = gram.baddbmm(gram, gram, kCubic, kQuintic);
    x = tall ? x.baddbmm(x, polynomial, kLinear) : x.baddbmm(polynomial, x, kLinear);
  }
  return x;
}

// To save memory, the gradient is overwritten with u, and then with the update.
void Muon::Update(const Tensor& weights, const Tensor& gradient, const Tensor& coefficients) {
  for (const auto& [first, end] : runs_) {
    const Tensor g = gradient.slice(0, first, end);
    g.lerp_(momenta().slice(0, first, end).lerp_(g, 1 - momentum), momentum);
  }
  for (const std::vector<Matrix>& batch : MatricesByShape()) {
    std::vector<Tensor> views;
    for (const Matrix& matrix : batch) views.push_back(ViewOfMatrix(gradient, matrix));
    const Tensor updates =
        Orthogonalised(at::stack(views)).mul_(batch.front().RateFactor()).mul_(coefficients[kRate]);
    for (std::int64_t i = 0; i < std::ssize(views); ++i) views[i].copy_(updates[i]);
  }
  for (const auto& [first, end] : runs_)
    weights.slice(0, first, end).mul_(coefficients[kKeep]).sub_(gradient.slice(0, first, end));
}

OptimisersMaker MuonWithAdamW(double momentum, const AdamWOptions& adamw) {
  return [=](const Blueprint& blueprint, double weight_decay) -> Optimisers {
    ParameterGroup hidden{{}, weight_decay};
    std::vector<WeightSpec> others;
    for (const WeightSpec& spec : blueprint.weights())
      (spec.hidden_matrices > 0 ? hidden.weights : others).push_back(spec);
    if (hidden.weights.empty()) {
      throw BadInput(
          "optimizer is \"muon\", but the model has no hidden matrix for it to update; set "
          "optimizer = \"adamw\", or name the matrices with Context::SetHiddenMatrices");
    }
    return {std::make_shared<Muon>(hidden, momentum),
            std::make_shared<AdamW>(GroupByDecay(others, weight_decay), adamw)};
  };
}

}  // namespace uelu::train
