#include "sdk/train/experiment.hpp"

#include <absl/strings/str_format.h>

#include <array>
#include <filesystem>
#include <stdexcept>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/train/backends/choice.hpp"
#include "sdk/train/backends/reference/backend.hpp"
#include "sdk/train/layer_learner.hpp"
#include "sdk/train/loop.hpp"

namespace uelu::train {
namespace {

void RequireMemory(const Components& components, const Backend& backend, const Request& request) {
  if (!components.make_model) return;  // nothing is known of what a module keeps
  const std::int64_t available = request.memory_bytes;
  Blueprint blueprint(request.formula);  // an empty one, until a run has chosen
  const std::unique_ptr<Model> model = components.make_model(blueprint);
  // The best weights, and a checkpoint on its way to the disk.
  constexpr double kCopiesForCheckpoints = 5;
  const Workload workload{blueprint, model->positions(), components.task->recipe().batch_size};
  const double needed = sizeof(float) * (backend.EstimateFloats(workload) +
                                         kCopiesForCheckpoints * blueprint.flat_size());
  if (available > 0 && needed > static_cast<double>(available)) {
    throw BadInput(absl::StrFormat(
        "a model of %d parameters needs about %.1f GB to train, and a run may use %.1f GB here. "
        "Make the model or the batch smaller, or lower --jobs or --threads",
        blueprint.CountValues(), needed / 1e9, static_cast<double>(available) / 1e9));
  }
}

Components ForTraining(const ComponentsMaker& make_components, const Request& request,
                       const Host& host) {
  Components components = make_components(request, host);
  components.task->RequireTrainingData();
  return components;
}

using Work = void (*)(const Task&, Learner&, const Request&, const Host&);

void WithLearner(Work work, const Components& components, const Request& request,
                 const Host& host) try {
  std::unique_ptr<Backend> backend = OrThrow(ChooseBackend(request, !components.make_learner));
  RequireMemory(components, *backend, request);
  RecordBackend(request, *backend, host);
  const Task& task = *components.task;
  std::unique_ptr<FlatLearner> learner;
  if (components.make_learner) {
    learner = components.make_learner(std::move(backend), task.recipe());
  } else {
    auto layers = std::make_unique<LayerLearner>(components.make_model, request.formula,
                                                 std::move(backend), task.recipe(), request.seed);
    if (work == Train)
      host.RecordFact(UELU_FACT_STEP_FLOPS,
                      absl::StrFormat("%.0f", layers->CountStepFlops(task.TrainingBatch(1))));
    learner = std::move(layers);
  }
  host.RecordFact(UELU_FACT_PARAMETERS, std::to_string(learner->blueprint().CountValues()));
  work(task, *learner, request, host);
} catch (const c10::Error& error) {
  throw std::runtime_error(error.what_without_backtrace());
}

}  // namespace

Dataset Prepare(const ComponentsMaker& make_components, const Caps& caps, Request request,
                const Host& host) {
  for (const auto& [name, cap] : caps) {
    if (request.settings.Find(name) == nullptr) continue;
    const std::int64_t value = request.settings.Integer(name);
    if (!request.dry_run || (value != 0 && value <= cap)) continue;
    request.settings.Set(Value::Integer(name, cap));
    host.ReplaceSetting(Value::Integer(name, cap));
  }
  if (request.device.empty()) {
    const Components components = make_components(request, host);
    // The runs' device is not known here, so this assumes the one that needs least: a GPU.
    RequireMemory(components, ReferenceBackend({}, c10::kCUDA), request);
    return components.task->dataset();
  }

  const std::unique_ptr<Backend> backend = OrThrow(ChooseBackend(request));
  const Components components = ForTraining(make_components, request, host);
  OrThrow(ChooseBackend(request, !components.make_learner).status());
  RequireMemory(components, *backend, request);
  return components.task->dataset();
}

void Run(const ComponentsMaker& make_components, const Request& request, const Host& host) {
  const Components components = ForTraining(make_components, request, host);
  host.RecordFact("dataset_fingerprint", components.task->dataset().fingerprint);
  for (const auto& [name, content] : components.files) {
    if (host.ShouldStop()) throw Interrupted();
    OrThrow(WriteFileInParts(std::filesystem::path(request.path) / name,
                             std::array{std::string_view(content)}));
  }
  WithLearner(Train, components, request, host);
}

void Evaluate(const ComponentsMaker& make_components, const Request& request, const Host& host) {
  WithLearner(ScoreCheckpoint, make_components(request, host), request, host);
}

}  // namespace uelu::train
