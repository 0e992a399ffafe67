#include "sdk/train/learners/learner.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <c10/core/GradMode.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <uelu/scalar.hpp>
#include <utility>

#include "sdk/base/status.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/train/backends/differentiable.hpp"
#include "sdk/train/backends/reference/tensor_formula.hpp"
#include "sdk/train/learners/checkpoint.hpp"

namespace uelu::train {
namespace {

constexpr const char* kSteps = "steps";

}  // namespace

Learner::Learner(Blueprint blueprint, std::unique_ptr<Backend> backend, const Recipe& recipe,
                 std::int64_t seed)
    : blueprint_(std::move(blueprint)),
      backend_(std::move(backend)),
      recipe_(recipe),
      seed_(seed) {}

void Learner::Start(std::int64_t positions) {
  for (std::size_t slot = 1; slot < blueprint_.slots().size(); ++slot) {
    if (std::ranges::count(blueprint_.sites(), slot, &Site::slot) > 0) continue;
    throw BadInput("the model never asks for its " + blueprint_.slots()[slot].role +
                   " formula, so that would make no difference");
  }
  state_ = backend_->Start({blueprint_, positions, recipe_.batch_size},
                           recipe_.make_optimisers(blueprint_, recipe_.weight_decay));
  Initialise();
  for (const FormulaSlot& slot : blueprint_.slots())
    parameters_.push_back(formula::InitialValues(slot.formula));

  for (const Tensor& gradient : state_.gradients) {
    std::vector<Tensor>& leaves = leaves_.emplace_back();
    for (const WeightSpec& spec : blueprint_.weights()) {
      leaves.push_back(View(state_.weights, spec).detach().requires_grad_());
      leaves.back().mutable_grad() = View(gradient, spec);
    }
  }
}

void Learner::Initialise() {
  const Tensor initial = state_.weights.cpu();  // the same tensor, unless that is on a GPU
  for (const WeightSpec& spec : blueprint_.weights()) {
    if (recipe_.is_initialised(spec))
      spec.Initialise(seed_, initial.data_ptr<float>() + spec.offset);
  }
  state_.weights.copy_(initial);
  weights_changed_ = true;
}

void Learner::Restart() {
  Initialise();
  for (const auto& optimiser : state_.optimisers) {
    for (const auto& [key, flat] : optimiser->state) flat.zero_();
  }
  for (const Tensor& gradient : state_.gradients) gradient.zero_();
  state_.steps = 0;
}

Score Learner::Differentiate(const Batch& batch, const Observer& observer) {
  return Run(batch, Mode::kTrain, observer);
}

Score Learner::Evaluate(const Batch& batch, const Observer& observer) {
  return Run(batch, Mode::kEvaluate, observer);
}

double Learner::Probe(const Batch& batch, const Observer& observer) {
  Run(batch, Mode::kProbe, observer);
  const Tensor& total = state_.gradients.front();
  for (const Tensor& gradient : std::span(state_.gradients).subspan(1)) total.add_(gradient);
  const auto norm = total.norm().item<double>();
  for (const Tensor& gradient : state_.gradients) gradient.zero_();
  return norm;
}

Update Learner::NextUpdate(double learning_rate) {
  weights_changed_ = true;
  return {learning_rate, recipe_.max_gradient_norm, ++state_.steps};
}

GradientNorm Learner::Step(double learning_rate) {
  const Update update = NextUpdate(learning_rate);
  return update.Measure(backend_->Optimise(update, state_));
}

std::vector<StepResult> Learner::Train(const Batch& batch, double learning_rate) {
  if (backend_->queue() == nullptr) {
    const auto began = std::chrono::steady_clock::now();
    StepResult result{steps() + 1, Differentiate(batch)};
    if (std::isfinite(result.score.loss)) result.gradient = Step(learning_rate);
    result.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    return {result};
  }
  const c10::AutoGradMode autograd(true);
  const Observer none;
  Pass pass = PassFor(0, *backend_, none);
  pass.dropout = Random(seed_)["dropout"][state_.steps];
  backend_->queue()->Push({batch, pass, NextUpdate(learning_rate), [&](const Batch& there) {
                             return ScorePart(pass, there,
                                              1.0 / static_cast<double>(there.targets.numel()));
                           }});
  return Collect(/*all=*/false);
}

std::vector<StepResult> Learner::Collect(bool all) {
  if (backend_->queue() == nullptr) return {};
  std::vector<StepResult> results = backend_->queue()->Collect(all);
  if (!results.empty() && !std::isfinite(results.back().score.loss))
    state_.steps = results.back().step - 1;
  return results;
}

void Learner::Schedule(std::int64_t step, std::int64_t steps) {
  for (std::size_t slot = 0; slot < parameters_.size(); ++slot) {
    std::ranges::transform(
        blueprint_.slots()[slot].formula.parameters, parameters_[slot].begin(),
        [=](const Parameter& p) { return formula::ScheduledValue(p, step, steps); });
  }
}

std::vector<SiteState> Learner::Sites() const {
  const c10::NoGradGuard only_values;
  std::vector<SiteState> sites;
  for (const Site& site : blueprint_.sites()) {
    sites.push_back({blueprint_.slots()[site.slot], site.number, site.channels,
                     ParametersAt(PassFor(0, *backend_, {}), site)});
    for (Tensor& values : sites.back().parameters) values = values.detach().cpu().clone();
  }
  return sites;
}

weights::File Learner::ExportModel() const {
  weights::File file;
  ExportFlat(blueprint_.weights(), state_.weights, "", file);
  ExportDerived(blueprint_, parameters_, file);
  return file;
}

absl::Status Learner::ImportModel(const weights::File& file) {
  weights_changed_ = true;
  UELU_RETURN_IF_ERROR(ImportFlat(blueprint_.weights(), file, "", state_.weights));
  return ImportDerived(blueprint_, file, parameters_);
}

weights::File Learner::ExportTraining() const {
  weights::File file = ExportModel();
  for (const auto& optimiser : state_.optimisers) {
    for (const auto& [key, flat] : optimiser->state)
      ExportFlat(optimiser->weights(), flat, key, file);
  }
  file.metadata[kSteps] = absl::StrCat(state_.steps);
  return file;
}

absl::Status Learner::ImportTraining(const weights::File& file) {
  if (!file.metadata.contains(kSteps) ||
      !absl::SimpleAtoi(file.metadata.at(kSteps), &state_.steps)) {
    return Invalid("it does not say how many steps it has had");
  }
  for (const auto& optimiser : state_.optimisers) {
    for (const auto& [key, flat] : optimiser->state)
      UELU_RETURN_IF_ERROR(ImportFlat(optimiser->weights(), file, key, flat));
  }
  return ImportModel(file);
}

Pass Learner::PassFor(std::int64_t replica, const LayerOperations& operations,
                      const Observer& observer) const {
  return {blueprint_, operations, leaves_[replica], parameters_, observer};
}

Score Learner::Run(const Batch& batch, Mode mode, const Observer& given) {
  const Observer in_float32 = [&given](const Observation& at) {
    given({at.site, Widened(at.z), Widened(at.u), Widened(at.upstream), at.count});
  };
  const Observer& observer = given ? in_float32 : given;
  if (std::exchange(weights_changed_, false)) backend_->LoadWeights(state_.weights);
  const double scale =
      mode == Mode::kEvaluate ? 0 : 1.0 / static_cast<double>(batch.targets.numel());
  const auto score_part = [&](std::int64_t replica, std::int64_t first, std::int64_t count) {
    const c10::AutoGradMode autograd(mode != Mode::kEvaluate);
    Pass pass = PassFor(replica, *backend_, observer);
    pass.first_sample = first;
    if (mode == Mode::kTrain) pass.dropout = Random(seed_)["dropout"][state_.steps];
    backend_->BeginPass(pass);
    const Batch part{batch.inputs.narrow(0, first, count), batch.targets.narrow(0, first, count)};
    return ScorePart(pass, part.On(backend_->device()), scale);
  };
  return backend_->ForEachPart(
      batch.inputs.size(0), [&](std::int64_t replica, std::int64_t first, std::int64_t count) {
        const std::int64_t most = recipe_.most_samples_at_once;
        Score score;
        for (std::int64_t done = 0; done < count; done += most)
          score += score_part(replica, first + done, std::min(most, count - done));
        return score;
      });
}

}  // namespace uelu::train
