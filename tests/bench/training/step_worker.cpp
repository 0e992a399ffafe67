// Usage: step_worker MODEL ACTIVATION float32|tf32|bf16|plain|diagnostics THREADS cpu|cuda
//
// MODEL is a name in models.toml. ACTIVATION may join those of several roles, as in
// gated_attention+soft_cap.
//
// For each line of standard input, takes a burst of whole training steps on random data. It then
// prints a step's mean seconds, the last loss, and how many parameters the model has. A burst is
// one step on a CPU, unless models.toml says otherwise. workers.py calls on several such workers in
// turn.
#include <absl/strings/str_split.h>
#include <toml++/toml.h>

#include <chrono>
#include <cmath>
#include <iostream>
#include <stdexcept>
#include <string>

#include "plugins/experiments/models/models.hpp"
#include "plugins/experiments/resnet/resnet.hpp"
#include "plugins/experiments/tasks/tasks.hpp"
#include "plugins/experiments/toolkit/module_learner.hpp"
#include "sdk/base/status.hpp"
#include "sdk/train/loop/experiment.hpp"
#include "sdk/train/probes/diagnostics.hpp"
#include "tests/sdk/train/learners.hpp"
#include "tests/support/places.hpp"

namespace uelu::experiments {
namespace {

constexpr int kGpuBurst = 20;  // as in baseline.py

Settings DefaultsOf(std::vector<Setting> model, const std::vector<Setting>& task) {
  model.insert(model.end(), task.begin(), task.end());
  return Settings::Defaults(model);
}

// A plugin's defaults, changed by the `settings` of an entry of models.toml.
Settings SettingsOf(const toml::table& entry, std::vector<Setting> model,
                    const std::vector<Setting>& task) {
  Settings settings = DefaultsOf(std::move(model), task);
  for (const auto& [key, value] : *entry["settings"].as_table()) {
    const std::string name(key.str());
    settings.Set(value.is_integer()          ? Value::Integer(name, value.as_integer()->get())
                 : value.is_floating_point() ? Value::Number(name, value.as_floating_point()->get())
                 : value.is_boolean()        ? Value::Bool(name, value.as_boolean()->get())
                                             : Value::Text(name, value.as_string()->get()));
  }
  return settings;
}

template <typename T>
std::vector<T> RandomValues(std::int64_t count, std::int64_t limit) {
  std::vector<T> values(count);
  for (std::int64_t i = 0; i < count; ++i)
    values[i] = static_cast<T>(train::Random(0)[i].Below(limit));
  return values;
}

train::Components OnImages(const toml::table& entry) {
  const bool vit = entry["plugin"] == "vit";
  constexpr std::int64_t kImages = 50'000;
  data::ImageData images;
  images.train = {RandomValues<std::uint8_t>(kImages * data::kImageBytes, 256),
                  RandomValues<std::int32_t>(kImages, data::kImageClasses)};
  const Settings settings =
      SettingsOf(entry, vit ? VitSettings() : MixerSettings(), ImageTaskSettings());
  return {MakeImageTask(settings, std::make_shared<data::ImageData>(std::move(images)), 1),
          vit ? VitOf(settings) : MixerOf(settings)};
}

std::unique_ptr<train::Task> RandomTextTask(const Settings& settings, std::int64_t vocabulary) {
  data::TokenData tokens;
  tokens.train = data::TokenIds::Of(RandomValues<std::int32_t>(1'000'000, vocabulary));
  tokens.validation = data::TokenIds::Of(RandomValues<std::int32_t>(1000, vocabulary));
  tokens.largest_id = vocabulary - 1;
  return MakeTextTask(settings, std::make_shared<data::TokenData>(std::move(tokens)), 1);
}

train::Components OnText(const toml::table& entry) {
  const bool llama = entry["plugin"] == "llama";
  const Settings settings = SettingsOf(entry, llama ? LlamaSettings() : GptSettings(),
                                       llama ? LlamaTaskSettings() : TextTaskSettings());
  const std::int64_t vocabulary = entry["vocabulary"].as_integer()->get();
  if (entry["plugin"] != "gpt2")
    return {RandomTextTask(settings, vocabulary), (llama ? LlamaOf : GptOf)(settings, vocabulary)};
  const huggingface::Config config = OrThrow(
      huggingface::ParseConfig({{"model_type", "gpt2"}, {"n_layer", settings.Integer("n_layer")}}));
  return {RandomTextTask(settings, vocabulary), DecoderOf(config, settings)};
}

// Returns the last step's loss. That is the one that is not finite, if any is not.
double TakeSteps(train::Learner& learner, train::Task& task, int steps) {
  double loss = 0;
  const auto keep_last = [&loss](const std::vector<train::StepResult>& results) {
    if (!results.empty() && std::isfinite(loss)) loss = results.back().score.MeanLoss();
  };
  for (int i = 0; i < steps && std::isfinite(loss); ++i) {
    const std::int64_t step = learner.steps() + 1;
    keep_last(learner.Train(task.TrainingBatch(step), task.LearningRate(step)));
  }
  keep_last(learner.Await());
  return loss;
}

void Serve(const std::string& model, const std::string& activation, const std::string& mode,
           int threads, const std::string& device) {
  const std::string file = testing::SourceDir() / "tests/bench/training/models.toml";
  const toml::table models = toml::parse_file(file);
  if (!models.contains(model)) throw std::runtime_error(file + " has no model " + model);
  const toml::table& entry = *models[model].as_table();
  const bool resnet = entry["plugin"] == "resnet";
  const train::Components components = (entry.contains("vocabulary") ? OnText : OnImages)(entry);
  const train::Blueprint formulas = testing::ShippedFormulas(absl::StrSplit(activation, '+'));
  Request request{.settings = DefaultsOf(resnet::ResNetSettings(), train::BackendSettings()),
                  .device = device,
                  .threads = threads,
                  .formula = formulas.slots().front().formula,
                  .seed = 1};
  const bool diagnoses = mode == "diagnostics", plain = mode == "plain";
  request.settings.Set(Value::Text("precision", diagnoses || plain ? "float32" : mode));
  if (plain) request.settings.Set(Value::Text("kernels", "plain"));
  const testing::ScratchDir kernel_cache;
  request.data_dir = kernel_cache.path();
  std::unique_ptr<train::Backend> backend = OrThrow(train::ChooseBackend(request, !resnet));
  train::Task& task = *components.task;
  std::unique_ptr<train::Learner> learner;
  if (resnet) {
    learner = std::make_unique<train::ModuleLearner>(toolkit::MakeNetwork<resnet::ResNet>, request,
                                                     data::kImageClasses, std::move(backend),
                                                     task.recipe());
  } else {
    learner = std::make_unique<train::LayerLearner>(components.make_model, formulas,
                                                    std::move(backend), task.recipe(), 1);
  }
  task.MoveDataToDevice(learner->backend());
  const int burst = diagnoses ? 1 : device == "cpu" ? entry["burst"].value_or(1) : kGpuBurst;
  for (std::string line; std::getline(std::cin, line);) {
    const auto start = std::chrono::steady_clock::now();
    if (diagnoses) train::Diagnose(*learner, task.ProbeBatches().make(0));
    const double loss = TakeSteps(*learner, task, diagnoses ? 0 : burst);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::filesystem::remove_all(kernel_cache.path());  // workers.py ends a worker by killing it
    std::cout << taken.count() / burst << ' ' << loss << ' ' << learner->blueprint().CountValues()
              << '\n'
              << std::flush;
  }
}

}  // namespace
}  // namespace uelu::experiments

int main(int argc, char** argv) {
  if (argc != 6) {
    std::cerr << "usage: step_worker MODEL ACTIVATION MODE THREADS DEVICE\n";
    return 2;
  }
  uelu::experiments::Serve(argv[1], argv[2], argv[3], std::stoi(argv[4]), argv[5]);
}
