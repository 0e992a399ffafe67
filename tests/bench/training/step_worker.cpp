// Usage: step_worker MODEL ACTIVATION float32|bf16|plain|diagnostics THREADS
//
// For each line of standard input, takes one whole training step at the paper's sizes, on random
// data, and prints its seconds. compare.py calls on several such workers in turn.
#include <chrono>
#include <iostream>
#include <map>
#include <span>
#include <string>

#include "plugins/experiments/models/models.hpp"
#include "plugins/experiments/resnet/resnet.hpp"
#include "plugins/experiments/tasks/tasks.hpp"
#include "sdk/train/backends/fused.hpp"
#include "sdk/train/diagnostics.hpp"
#include "sdk/train/experiment.hpp"
#include "sdk/train/module_learner.hpp"
#include "tests/sdk/train/learners.hpp"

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
  return {MakeImageTask(settings, std::move(images), 1), vit ? VitOf(settings) : MixerOf(settings)};
}

train::Components OnText(const std::string& model) {
  const bool llama = model == "llama";
  Settings settings = DefaultsOf(llama ? LlamaSettings() : GptSettings(), TextTaskSettings());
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
  data::TokenData tokens;
  tokens.train = RandomValues<std::int32_t>(1'000'000, vocabulary);
  tokens.validation = RandomValues<std::int32_t>(1000, vocabulary);
  return {MakeTextTask(settings, std::move(tokens), 1),
          (llama ? LlamaOf : GptOf)(settings, vocabulary)};
}

void Serve(const std::string& model, const std::string& activation, const std::string& mode,
           int threads) {
  const bool resnet = model == "resnet";
  const train::Components components =
      resnet || model == "mixer" || model == "vit" ? OnImages(model == "vit") : OnText(model);
  const train::BackendOptions options{.threads = threads, .bf16 = mode == "bf16"};
  const Request request{.settings = Settings::Defaults(resnet::ResNetSettings()),
                        .formula = testing::ShippedFormula(activation),
                        .seed = 1};
  std::unique_ptr<train::Learner> learner;
  if (resnet) {
    learner = std::make_unique<train::ModuleLearner>(
        toolkit::MakeNetwork<resnet::ResNet>, request, data::kImageClasses,
        std::make_unique<train::FusedBackend>(options), components.task->recipe());
  } else {
    learner = std::make_unique<train::LayerLearner>(
        components.make_model, request.formula,
        (mode == "plain" ? testing::Reference : testing::Cpu)(options), components.task->recipe(),
        1);
  }
  std::string line;
  for (std::int64_t step = 1; std::getline(std::cin, line); ++step) {
    const auto start = std::chrono::steady_clock::now();
    if (mode == "diagnostics") {
      train::Diagnostics(*learner, components.task->HistogramBatches().make(0)).SiteRows();
    } else {
      learner->Differentiate(components.task->TrainingBatch(step));
      learner->Step(components.task->LearningRate(step));
    }
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()
              << '\n'
              << std::flush;
  }
}

}  // namespace
}  // namespace uelu::experiments

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: step_worker MODEL ACTIVATION float32|bf16|plain|diagnostics THREADS\n";
    return 2;
  }
  uelu::experiments::Serve(argv[1], argv[2], argv[3], std::stoi(argv[4]));
}
