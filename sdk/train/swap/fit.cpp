#include "sdk/train/swap/fit.hpp"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros_like.h>
#include <torch/optim/lbfgs.h>

#include <cmath>
#include <map>
#include <span>
#include <uelu/scalar.hpp>
#include <vector>

#include "sdk/train/backends/cpu/activation.hpp"
#include "sdk/train/backends/denormals.hpp"

namespace uelu::train {
namespace {

// The squared error of some sites' formula, as a function of its weights.
class SquaredError {
 public:
  SquaredError(const Learner& learner, const SiteSamples& samples, std::vector<std::size_t> sites,
               const Tensor& weights)
      : learner_(learner),
        samples_(samples),
        sites_(std::move(sites)),
        kernels_(learner.blueprint(), /*threads=*/1),
        by_weight_(learner.blueprint().weights().size()) {
    const Blueprint& blueprint = learner.blueprint();
    for (const FormulaSlot& slot : blueprint.slots())
      parameters_.push_back(formula::InitialValues(slot.formula));
    for (const std::size_t site : sites_) {
      for (const auto& [index, weight] : blueprint.sites()[site].weights) {
        Tensor& leaf = by_weight_[static_cast<std::size_t>(weight)];
        if (leaf.defined()) continue;
        leaf = View(weights, blueprint[weight]).detach();
        leaf.mutable_grad() = at::zeros_like(leaf);
        variables.push_back(leaf);
      }
    }
  }

  // Also sets the variables' gradients.
  double operator()() const {
    const Observer none;
    const Pass pass{learner_.blueprint(), learner_.backend(), by_weight_, parameters_, none};
    for (const Tensor& variable : variables) variable.grad().zero_();
    double sum = 0;
    for (const std::size_t site : sites_) {
      const auto& [z, u, y] = samples_.at(pass.site(site).name);
      const Tensor slopes = at::empty_like(y);
      kernels_.Forward(pass, {site, z, u}, slopes);
      const float* wanted = y.const_data_ptr<float>();
      for (float& value : std::span(slopes.data_ptr<float>(), slopes.numel())) {
        const float error = value - *wanted++;
        sum += static_cast<double>(error) * error;
        value = 2 * error;
      }
      kernels_.Backward(pass, {site, z, u, slopes}, slopes);
    }
    return sum;
  }

  std::vector<Tensor> variables;  // views of the flat weights

 private:
  const Learner& learner_;
  const SiteSamples& samples_;
  std::vector<std::size_t> sites_;
  FormulaKernels kernels_;
  std::vector<Tensor> by_weight_;
  std::vector<std::vector<double>> parameters_;
};

// Leaves the variables at the best values that it met, which may be their first ones.
void Minimise(const SquaredError& error, const Host& host) {
  const double first = error();
  if (first == 0 || !std::isfinite(first)) return;
  double least = first;
  std::vector<Tensor> best;
  best.reserve(error.variables.size());
  for (const Tensor& variable : error.variables) best.push_back(variable.clone());

  // The optimiser sees the error as a share of the first, so that its tolerances suit any scale.
  const auto share = [&] {
    if (host.ShouldStop()) throw Interrupted();
    const double value = error();
    bool is_finite = std::isfinite(value);
    for (const Tensor& variable : error.variables)
      is_finite = variable.grad().div_(first).isfinite().all().item<bool>() && is_finite;
    if (!is_finite) {
      // A high and flat error sends the line search back towards where it came from.
      for (const Tensor& variable : error.variables) variable.grad().zero_();
      return at::scalar_tensor(2, at::kDouble);
    }
    if (value < least) {
      least = value;
      for (std::size_t i = 0; i < best.size(); ++i) best[i].copy_(error.variables[i]);
    }
    return at::scalar_tensor(value / first, at::kDouble);
  };
  constexpr std::int64_t kMostEvaluations = 200;
  torch::optim::LBFGS(error.variables, torch::optim::LBFGSOptions()
                                           .max_iter(kMostEvaluations)
                                           .max_eval(kMostEvaluations)
                                           .history_size(20)
                                           .tolerance_grad(1e-10)
                                           .line_search_fn("strong_wolfe"))
      .step(share);
  for (std::size_t i = 0; i < best.size(); ++i) error.variables[i].copy_(best[i]);
}

}  // namespace

void FitFormulas(const Learner& learner, const SiteSamples& samples, const Tensor& weights,
                 const Host& host) {
  [[maybe_unused]] const DenormalsAsZero fast;
  const Blueprint& blueprint = learner.blueprint();
  // The sites, by a weight that they share, or else by one of their own.
  std::map<Weight, std::vector<std::size_t>> groups;
  for (std::size_t index = 0; index < blueprint.sites().size(); ++index) {
    const Site& site = blueprint.sites()[index];
    if (site.weights.empty() || !samples.contains(site.name)) continue;
    const std::vector<Parameter>& parameters = blueprint.slots()[site.slot].formula.parameters;
    Weight key = site.weights.begin()->second;
    for (const auto& [parameter, weight] : site.weights) {
      if (parameters[parameter].scope == UELU_SCOPE_MODEL) key = weight;
    }
    groups[key].push_back(index);
  }
  std::int64_t done = 0;
  for (const auto& [key, sites] : groups) {
    host.Progress("fitting the formula", "site", done++, std::ssize(groups));
    Minimise(SquaredError(learner, samples, sites, weights), host);
  }
}

}  // namespace uelu::train
