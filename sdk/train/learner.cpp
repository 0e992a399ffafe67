#include "sdk/train/learner.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros.h>
#include <c10/core/GradMode.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <optional>

#include "sdk/formula/parameters.hpp"
#include "sdk/train/kernels/pages.hpp"
#include "sdk/train/layers/activation.hpp"
#include "sdk/train/tensor_pool.hpp"

namespace uelu::train {
namespace {

std::int64_t TeamSize(const Engine& engine, const Recipe& recipe) {
  return engine.tuned ? std::clamp<std::int64_t>(engine.threads, 1, recipe.batch_size) : 1;
}

// Fewer positions keep the activations nearer the core; more spread the cost of streaming the
// weights and of recording the graph.
constexpr std::int64_t kPositionsAtOnce = 768;

std::int64_t SamplesAtOnce(const Model& model, const Engine& engine, const Recipe& recipe) {
  if (!engine.tuned) return recipe.batch_size;
  return std::clamp<std::int64_t>((kPositionsAtOnce + model.positions() / 2) / model.positions(), 1,
                                  recipe.batch_size);
}

Tensor FlatZeros(std::int64_t size, c10::Device device) {
  if (!device.is_cpu()) return at::zeros({size}, device);
  return at::from_blob(kernels::AllocatePages(size * sizeof(float)), {size}, std::free).zero_();
}

}  // namespace

double EstimateBytes(const Blueprint& blueprint, const Model& model, const Engine& engine,
                     const Recipe& recipe) {
  const auto weights = static_cast<double>(blueprint.flat_size());
  // The best weights, and a checkpoint on its way to the disk.
  constexpr double kCopiesForCheckpoints = 5;
  if (!engine.device.is_cpu()) return sizeof(float) * weights * kCopiesForCheckpoints;

  // The weights, two moments and two layouts for products; and each member's gradients.
  const auto members = static_cast<double>(TeamSize(engine, recipe));
  const double copies = 5 + members + kCopiesForCheckpoints;
  const auto positions = static_cast<double>(model.positions());
  double kept = positions * static_cast<double>(blueprint.kept_per_position);
  if (!engine.tuned)
    kept = 2 * kept + positions * positions * static_cast<double>(blueprint.kept_per_pair);
  const auto samples = static_cast<double>(SamplesAtOnce(model, engine, recipe));
  return sizeof(float) * (weights * copies + members * samples * kept);
}

Learner::Learner(const ModelMaker& make_model, const Formula& formula, const Engine& engine,
                 const Recipe& recipe, std::int64_t seed)
    : blueprint_(formula),
      model_(make_model(blueprint_)),
      engine_(engine),
      recipe_(recipe),
      dropout_(Random(seed)["dropout"]),
      team_(TeamSize(engine, recipe)) {
  // Every member would otherwise start threads of LibTorch's and oneDNN's.
  const int inner_threads = engine.tuned ? 1 : static_cast<int>(engine.threads);
  at::set_num_threads(inner_threads);
  team_.Run([](std::int64_t) { at::init_num_threads(); });

  const std::int64_t size = blueprint_.flat_size();
  const Tensor initial = FlatZeros(size, c10::kCPU);
  blueprint_.Initialise(seed, initial.data_ptr<float>());
  state_ = {initial.to(engine.device), FlatZeros(size, engine.device),
            FlatZeros(size, engine.device)};
  for (const Parameter& parameter : formula.parameters) parameters_.push_back(parameter.value);

  for (std::int64_t member = 0; member < team_.size(); ++member) {
    const Tensor& gradient = gradients_.emplace_back(FlatZeros(size, engine.device));
    std::vector<Tensor>& leaves = leaves_.emplace_back();
    for (const WeightSpec& spec : blueprint_.weights()) {
      leaves.push_back(View(state_.weights, spec).detach().requires_grad_());
      leaves.back().mutable_grad() = View(gradient, spec);
    }
  }
  for (const WeightSpec& spec : blueprint_.weights()) {
    const auto make = engine.bf16 ? kernels::MakeBf16Map : kernels::MakeFloat32Map;
    maps_.push_back(engine.tuned && spec.multiplies ? make() : nullptr);
  }
}

Score Learner::Differentiate(const Batch& batch, const Observer& observer) {
  return Run(batch, true, observer);
}

Score Learner::Evaluate(const Batch& batch, const Observer& observer) {
  return Run(batch, false, observer);
}

void Learner::Step(double learning_rate) {
  const Update update{learning_rate, recipe_.weight_decay, recipe_.max_gradient_norm};
  if (engine_.tuned) {
    TunedAdamW(blueprint_, update, gradients_, EditState(), team_);
  } else {
    PlainAdamW(blueprint_, update, gradients_[0], EditState());
  }
}

void Learner::Schedule(std::int64_t step, std::int64_t steps) {
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    parameters_[i] = formula::ScheduledValue(blueprint_.formula().parameters[i], step, steps);
  }
}

std::vector<Tensor> Learner::ParametersAt(const Site& site) const {
  const c10::NoGradGuard only_values;
  std::vector<Tensor> values = train::ParametersAt(PassFor(0, {}), site);
  for (Tensor& value : values) value = value.detach().cpu().clone();
  return values;
}

Tensor Learner::GradientOf(const WeightSpec& spec) const {
  Tensor sum = View(gradients_[0], spec).clone();
  for (const Tensor& gradient : std::span(gradients_).subspan(1)) sum += View(gradient, spec);
  return sum;
}

Tensor Learner::View(const Tensor& flat, const WeightSpec& spec) {
  return flat.narrow(0, spec.offset, spec.count).view(spec.shape);
}

TrainingState& Learner::EditState() {
  maps_are_stale_ = true;
  return state_;
}

Pass Learner::PassFor(std::int64_t member, const Observer& observer) const {
  return {blueprint_,   leaves_[member], maps_, parameters_, observer, engine_.tuned,
          engine_.bf16, std::nullopt,    0};
}

void Learner::LoadMaps() {
  std::atomic<std::size_t> next = 0;
  team_.Run([&](std::int64_t member) {
    for (std::size_t i = next++; i < maps_.size(); i = next++) {
      if (maps_[i]) maps_[i]->Load(AsMatrix(leaves_[member][i]));
    }
  });
  maps_are_stale_ = false;
}

Score Learner::Run(const Batch& batch, bool training, const Observer& observer) {
  if (maps_are_stale_) LoadMaps();
  const double gradient_scale = training ? 1.0 / static_cast<double>(batch.targets.numel()) : 0;
  const std::int64_t at_once = SamplesAtOnce(*model_, engine_, recipe_);

  // Who takes which samples is fixed, so the sums are the same in every run.
  std::vector<Score> scores(team_.size());
  team_.Run([&](std::int64_t member) {
    const c10::AutoGradMode mode(training);
    std::optional<UseTensorPool> pool;
    if (engine_.tuned) pool.emplace(member);
    Pass pass = PassFor(member, observer);
    if (training) pass.dropout = dropout_[state_.steps];

    const Share share(batch.inputs.size(0), team_.size(), member);
    const std::int64_t turns = (share.count + at_once - 1) / at_once;
    for (std::int64_t turn = 0; turn < turns; ++turn) {
      const Share samples(share.count, turns, turn);
      pass.first_sample = share.first + samples.first;
      const auto take = [&](const Tensor& all) {
        return all.narrow(0, pass.first_sample, samples.count).to(engine_.device);
      };
      scores[member] +=
          ScoreAndDifferentiate(pass, model_->head(), model_->Features(pass, take(batch.inputs)),
                                take(batch.targets), recipe_.label_smoothing, gradient_scale);
    }
  });
  Score total;
  for (const Score& score : scores) total += score;
  return total;
}

}  // namespace uelu::train
