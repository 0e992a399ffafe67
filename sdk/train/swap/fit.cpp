#include "sdk/train/swap/fit.hpp"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros.h>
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

// The squared error of some sites' formula, as a function of an offset to each of its weights.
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
        moved_.push_back(leaf);
        starts_.push_back(leaf.clone());
      }
    }
  }

  std::int64_t size() const { return std::ssize(moved_); }

  // Sets the flat weights.
  void MoveBy(const Tensor& offsets) const {
    for (std::int64_t i = 0; i < size(); ++i)
      moved_[i].copy_(starts_[i].add(offsets[i].item<double>()));
  }

  // Also sets the gradient of `offsets`.
  double operator()(const Tensor& offsets) const {
    MoveBy(offsets);
    const Observer none;
    const Pass pass{learner_.blueprint(), learner_.backend(), by_weight_, parameters_, none};
    for (const Tensor& weight : moved_) weight.grad().zero_();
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
    for (std::int64_t i = 0; i < size(); ++i)
      offsets.grad()[i].copy_(moved_[i].grad().sum(at::kDouble));
    return sum;
  }

 private:
  const Learner& learner_;
  const SiteSamples& samples_;
  std::vector<std::size_t> sites_;
  FormulaKernels kernels_;
  std::vector<Tensor> by_weight_;
  std::vector<Tensor> moved_;  // views of the flat weights
  std::vector<Tensor> starts_;
  std::vector<std::vector<double>> parameters_;
};

// Leaves the weights at the best values that it tried, which may be their initial ones.
void Minimise(const SquaredError& error, const Host& host) {
  const Tensor offsets = at::zeros({error.size()}, at::kDouble);
  offsets.mutable_grad() = at::zeros_like(offsets);
  const double first = error(offsets);
  if (first == 0 || !std::isfinite(first)) return;
  double least = first;
  Tensor best = offsets.clone();

  // The optimiser sees the error divided by its initial value, so that its tolerances suit any
  // scale.
  const auto share = [&] {
    if (host.ShouldStop()) throw Interrupted();
    const double value = error(offsets);
    if (!std::isfinite(value) || !offsets.grad().div_(first).isfinite().all().item<bool>()) {
      // A high and flat error sends the line search back towards where it came from.
      offsets.grad().zero_();
      return at::scalar_tensor(2, at::kDouble);
    }
    if (value < least) {
      least = value;
      best = offsets.clone();
    }
    return at::scalar_tensor(value / first, at::kDouble);
  };
  constexpr std::int64_t kMostEvaluations = 200;
  torch::optim::LBFGS(std::vector{offsets}, torch::optim::LBFGSOptions()
                                                .max_iter(kMostEvaluations)
                                                .max_eval(kMostEvaluations)
                                                .history_size(20)
                                                .tolerance_grad(1e-10)
                                                .line_search_fn("strong_wolfe"))
      .step(share);
  error.MoveBy(best);
}

}  // namespace

void FitFormulas(const Learner& learner, const SiteSamples& samples, const Tensor& weights,
                 const Host& host) {
  [[maybe_unused]] const DenormalsAsZero fast;
  const Blueprint& blueprint = learner.blueprint();
  // The sites to fit together. The key is a weight that they share, or a lone site's first weight.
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
