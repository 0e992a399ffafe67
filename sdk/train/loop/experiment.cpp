#include "sdk/train/loop/experiment.hpp"

#include <absl/strings/str_format.h>

#include <array>
#include <filesystem>
#include <stdexcept>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/train/backends/choice.hpp"
#include "sdk/train/backends/reference/backend.hpp"
#include "sdk/train/learners/layer_learner.hpp"
#include "sdk/train/loop/loop.hpp"
#include "sdk/train/loop/self_check.hpp"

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

std::unique_ptr<Backend> BackendFor(const Components& components, const Request& request) {
  return OrThrow(components.choose_backend(request, /*of_our_layers=*/!components.make_learner));
}

std::unique_ptr<Learner> MakeLearner(const Components& components, Request request,
                                     const std::string& kernels) {
  request.settings.Set(Value::Text("kernels", kernels));
  std::unique_ptr<Backend> backend = BackendFor(components, request);
  RequireMemory(components, *backend, request);
  const Recipe recipe = components.task->recipe();
  if (components.make_learner) return components.make_learner(std::move(backend), recipe);
  return std::make_unique<LayerLearner>(components.make_model, request.formula, std::move(backend),
                                        recipe, request.seed);
}

// The tests cannot run the kernels on every GPU, so each run tries them first.
std::string CheckedKernels(const Components& components, const Request& request, const Host& host) {
  // The plain kernels take far more memory, so a whole batch might not fit.
  constexpr std::int64_t kFewSamples = 4;
  std::string wanted = request.settings.Text("kernels");
  const bool full = request.settings.Bool("full_check");
  if (wanted == "plain" || (!full && BackendFor(components, request)->device().is_cpu()))
    return wanted;
  const SelfCheck check{std::bind_front(MakeLearner, std::cref(components), request),
                        components.task->HistogramBatches().make(0),
                        full ? components.task->recipe().batch_size : kFewSamples,
                        // Inputs that lie within rounding of a kink take either slope.
                        request.settings.Text("precision") == "float32" ? 0.01 : 0.1};
  return check.ChooseKernels(wanted, host);
}

enum class Work { kTrain, kScoreCheckpoint };

void WithLearner(Work work, const Components& components, Request request, const Host& host) try {
  Task& task = *components.task;
  const std::unique_ptr<Learner> learner =
      MakeLearner(components, request, CheckedKernels(components, request, host));
  RecordBackend(request, learner->backend(), host);
  host.RecordFact(UELU_FACT_PARAMETERS, std::to_string(learner->blueprint().CountValues()));
  if (work == Work::kScoreCheckpoint) return ScoreCheckpoint(task, *learner, request, host);
  if (const auto* layers = dynamic_cast<const LayerLearner*>(learner.get()))
    host.RecordFact(UELU_FACT_STEP_FLOPS,
                    absl::StrFormat("%.0f", layers->CountStepFlops(task.TrainingBatch(1))));
  if (task.MoveDataToDevice(learner->backend())) request.batch_threads = 0;
  Train(task, *learner, request, host, components.declared);
} catch (const c10::OutOfMemoryError& error) {
  throw std::runtime_error(
      absl::StrCat("the model does not fit in the GPU's memory. Make it or the batch smaller, "
                   "lower --jobs, or set "
                   "kernels=eager. LibTorch says: ",
                   error.what_without_backtrace()));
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
    host.RecordFact("device", LibTorchHasCuda() ? "cuda" : "cpu");
    return components.task->dataset();
  }

  OrThrow(ChooseBackend(request).status());  // before any download
  const Components components = ForTraining(make_components, request, host);
  const std::unique_ptr<Backend> backend = BackendFor(components, request);
  RecordDevices(*backend, host);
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
  WithLearner(Work::kTrain, components, request, host);
}

void Evaluate(const ComponentsMaker& make_components, const Request& request, const Host& host) {
  WithLearner(Work::kScoreCheckpoint, make_components(request, host), request, host);
}

}  // namespace uelu::train
