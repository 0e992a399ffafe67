// Usage: step_worker MODEL ACTIVATION float32|tf32|bf16|plain|diagnostics THREADS cpu|cuda
//
// ACTIVATION may join those of several roles, as in gated_attention+soft_cap.
//
// For each line of standard input, takes one whole training step at the paper's sizes, on random
// data, and prints its seconds. On a GPU, and for compare.toml's tiny Llama with Muon, that is the
// mean of a burst of steps. compare.py calls on several such workers in turn.
#include <absl/strings/str_split.h>

#include <chrono>
#include <iostream>
#include <map>
#include <span>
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

Settings DefaultsOf(std::vector<Setting> model, const std::vector<Setting>& task) {
  model.insert(model.end(), task.begin(), task.end());
  return Settings::Defaults(model);
}

template <typename T>
std::vector<T> RandomValues(std::int64_t count, std::int64_t limit) {
  std::vector<T> values(count);
  for (std::int64_t i = 0; i < count; ++i)
    values[i] = static_cast<T>(train::Random(0)[i].Below(limit));
  return values;
}

train::Components OnImages(bool vit) {
  constexpr std::int64_t kImages = 50'000;
  data::ImageData images;
  images.train = {RandomValues<std::uint8_t>(kImages * data::kImageBytes, 256),
                  RandomValues<std::int32_t>(kImages, data::kImageClasses)};
  const Settings settings = DefaultsOf(vit ? VitSettings() : MixerSettings(), ImageTaskSettings());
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

// As pretrained.toml fine-tunes it, but with random weights.
train::Components DistilGpt2() {
  Settings settings = DefaultsOf(GptSettings(), TextTaskSettings());
  settings.Set(Value::Integer("batch_size", 8));
  settings.Set(Value::Number("dropout", 0));
  const huggingface::Config config =
      OrThrow(huggingface::ParseConfig({{"model_type", "gpt2"}, {"n_layer", 6}}));
  return {RandomTextTask(settings, config.vocabulary), DecoderOf(config, settings)};
}

train::Components OnText(const std::string& model) {
  if (model == "distilgpt2") return DistilGpt2();
  const bool tiny = model == "llama_tiny";
  const bool llama = tiny || model == "llama";
  Settings settings = DefaultsOf(llama ? LlamaSettings() : GptSettings(),
                                 tiny ? LlamaTaskSettings() : TextTaskSettings());
  if (tiny) {
    for (const auto& [name, value] : {std::pair{"n_layer", 2},
                                      {"n_head", 2},
                                      {"n_embd", 64},
                                      {"block_size", 64},
                                      {"batch_size", 32}})
      settings.Set(Value::Integer(name, value));
  } else {
    settings.Set(Value::Text("init", "standard"));
    settings.Set(Value::Bool("qk_norm", false));
  }
  const std::int64_t vocabulary = llama || model == "shakespeare" ? 65 : 8000;
  if (vocabulary != 65) {
    const int size = std::map<std::string, int>{{"wikitext2", 4}, {"tinystories", 6}}.at(model);
    for (const auto& [name, value] : std::map<std::string, int>{{"n_layer", size},
                                                                {"n_head", size},
                                                                {"n_embd", 64 * size},
                                                                {"block_size", 256},
                                                                {"batch_size", 32}}) {
      settings.Set(Value::Integer(name, value));
    }
  }
  return {RandomTextTask(settings, vocabulary), (llama ? LlamaOf : GptOf)(settings, vocabulary)};
}

void Serve(const std::string& model, const std::string& activation, const std::string& mode,
           int threads, const std::string& device) {
  const bool resnet = model == "resnet";
  const train::Components components =
      resnet || model == "mixer" || model == "vit" ? OnImages(model == "vit") : OnText(model);
  const train::Blueprint formulas = testing::ShippedFormulas(absl::StrSplit(activation, '+'));
  Request request{.settings = DefaultsOf(resnet::ResNetSettings(), train::BackendSettings()),
                  .device = device,
                  .threads = threads,
                  .formula = formulas.slots().front().formula,
                  .seed = 1};
  if (mode != "diagnostics")
    request.settings.Set(Value::Text(mode == "plain" ? "kernels" : "precision", mode));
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
  std::filesystem::remove_all(kernel_cache.path());  // compare.py ends a worker by killing it
  task.MoveDataToDevice(learner->backend());
  const int burst = device == "cpu" && model != "llama_tiny" ? 1 : 20;
  for (std::string line; std::getline(std::cin, line);) {
    const auto start = std::chrono::steady_clock::now();
    if (mode == "diagnostics") train::Diagnose(*learner, task.HistogramBatches().make(0));
    for (int i = 0; mode != "diagnostics" && i < burst; ++i)
      learner->Train(task.TrainingBatch(learner->steps() + 1),
                     task.LearningRate(learner->steps() + 1));
    learner->Await();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::cout << taken.count() / burst << '\n' << std::flush;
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
