#include "sdk/train/experiment.hpp"

#include <absl/strings/str_format.h>

#include <filesystem>
#include <stdexcept>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/train/loop.hpp"

namespace uelu::train {
namespace {

void RequireMemory(const Setup& setup, const Engine& engine, std::int64_t available) {
  Blueprint blueprint(Formula{.nodes = {{UELU_OP_INPUT, {}, 0}}, .parameters = {}});
  const std::unique_ptr<Model> model = setup.make_model(blueprint);
  const double needed = EstimateBytes(blueprint, *model, engine, setup.task->recipe());
  if (available > 0 && needed > static_cast<double>(available)) {
    throw BadInput(absl::StrFormat(
        "a model of %d parameters needs about %.1f GB to train, and a run may use %.1f GB here. "
        "Make the model or the batch smaller, or lower --jobs or --threads",
        blueprint.CountValues(), needed / 1e9, static_cast<double>(available) / 1e9));
  }
}

Setup ForTraining(const SetUp& set_up, const Request& request, const Host& host) {
  Setup setup = set_up(request, host);
  setup.task->RequireTrainingData();
  return setup;
}

using Work = void (*)(const Task&, Learner&, const Request&, const Host&);

void WithLearner(Work work, const Setup& setup, const Request& request, const Host& host) try {
  const Engine engine = OrThrow(ChooseEngine(request));
  RequireMemory(setup, engine, request.memory_bytes);
  Learner learner(setup.make_model, request.formula, engine, setup.task->recipe(), request.seed);
  NoticeLostSpeed(request, engine, host);
  RecordEngine(engine, host);
  host.RecordFact("parameters", std::to_string(learner.blueprint().CountValues()));
  work(*setup.task, learner, request, host);
} catch (const c10::Error& error) {
  throw std::runtime_error(error.what_without_backtrace());
}

}  // namespace

Dataset Prepare(const SetUp& set_up, const Caps& caps, Request request, const Host& host) {
  for (const auto& [name, cap] : caps) {
    const std::int64_t value = request.settings.Integer(name);
    if (!request.dry_run || (value != 0 && value <= cap)) continue;
    request.settings.Set(Value::Integer(name, cap));
    host.ReplaceSetting(Value::Integer(name, cap));
  }
  if (request.device.empty()) {
    const Setup setup = set_up(request, host);
    // A run on a GPU needs the least of the machine's memory.
    RequireMemory(setup, {.device = c10::kCUDA}, request.memory_bytes);
    return setup.task->dataset();
  }

  const Engine engine = OrThrow(ChooseEngine(request));
  const Setup setup = ForTraining(set_up, request, host);
  RequireMemory(setup, engine, request.memory_bytes);
  return setup.task->dataset();
}

void Run(const SetUp& set_up, const Request& request, const Host& host) {
  const Setup setup = ForTraining(set_up, request, host);
  host.RecordFact("dataset_fingerprint", setup.task->dataset().fingerprint);
  for (const auto& [name, content] : setup.files)
    OrThrow(WriteFile(std::filesystem::path(request.path) / name, content));
  WithLearner(Train, setup, request, host);
}

void Evaluate(const SetUp& set_up, const Request& request, const Host& host) {
  WithLearner(ScoreCheckpoint, set_up(request, host), request, host);
}

}  // namespace uelu::train
