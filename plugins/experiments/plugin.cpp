// The shipped experiments: each is a model, a task and their data.
#include <uelu/experiment.hpp>
#include <utility>

#include "plugins/experiments/models/models.hpp"
#include "plugins/experiments/tasks/tasks.hpp"
#include "sdk/base/status.hpp"
#include "sdk/train/backends/choice.hpp"
#include "sdk/train/experiment.hpp"
#include "sdk/train/loop.hpp"

namespace uelu::experiments {
namespace {

using DryRunCaps = train::Caps (*)(const Settings&);

Experiment Assemble(std::string help, std::vector<std::vector<Setting>> groups, Schema schema,
                    DryRunCaps caps, const train::ComponentsMaker& make_components) {
  groups.insert(groups.end(), {train::BackendSettings(), train::LoopSettings()});
  std::vector<Setting> settings;
  for (const auto& group : groups) settings.insert(settings.end(), group.begin(), group.end());
  return {.help = std::move(help),
          .settings = settings,
          .schema = std::move(schema),
          .prepare =
              [=](const Request& request, const Host& host) {
                return train::Prepare(make_components, caps(request.settings), request, host);
              },
          .run = std::bind_front(train::Run, make_components),
          .evaluate = std::bind_front(train::Evaluate, make_components),
          .takes = UELU_TAKES_GATES | UELU_TAKES_REDUCTIONS | UELU_TAKES_RANDOM_STARTS};
}

train::Caps ImageCaps(const Settings& /*settings*/) {
  return {{"epochs", 1},
          {"batch_size", 64},
          {"train_size", 512},
          {"val_size", 256},
          {"test_size", 256}};
}

Experiment OnImages(std::string help, const std::vector<Setting>& model_settings,
                    train::ModelMaker (*model_of)(const Settings&)) {
  const auto make_components = [model_of](const Request& request,
                                          const Host& host) -> train::Components {
    train::ModelMaker model = model_of(request.settings);
    return {MakeImageTask(request.settings, OrThrow(data::LoadImages(request, host)), request.seed),
            std::move(model)};
  };
  return Assemble(std::move(help), {model_settings, ImageTaskSettings(), data::ImageDataSettings()},
                  ImageTaskSchema(), ImageCaps, make_components);
}

train::Caps TextCaps(const Settings& settings) {
  return {{"max_iters", 20},
          {"eval_interval", 10},
          {"eval_iters", 3},
          {"block_size", 64},
          {"n_layer", 2},
          {"n_head", 2},
          {"n_embd", 64},
          {"batch_size", settings.Path("encoding") == "char" ? 16 : 8},
          {"max_train_stories", 128},
          {"max_val_stories", 64}};
}

train::Components TextComponents(train::ModelMaker (*model_of)(const Settings&, std::int64_t),
                                 const std::string& model, const Request& request,
                                 const Host& host) {
  data::TokenData tokens = OrThrow(data::LoadTokens(request, host));
  train::Components components{nullptr, model_of(request.settings, std::ssize(tokens.token_bytes))};
  if (!tokens.tokenizer_json.empty()) components.files["tokenizer.json"] = tokens.tokenizer_json;
  if (!tokens.corpus_name.empty()) {
    tokens.dataset.title = (tokens.tokenizer_json.empty() ? "Character " : "Token ") + model +
                           " on " + tokens.corpus_name;
  }
  components.task = MakeTextTask(request.settings, std::move(tokens), request.seed);
  return components;
}

UELU_EXPERIMENT(mixer, OnImages("An MLP-Mixer that classifies CIFAR-100", MixerSettings(), MixerOf))
UELU_EXPERIMENT(vit,
                OnImages("A vision transformer that classifies CIFAR-100", VitSettings(), VitOf))
UELU_EXPERIMENT(gpt,
                Assemble("A GPT that predicts the next character or token of a text",
                         {GptSettings(), TextTaskSettings(), data::TokenDataSettings()},
                         TextTaskSchema(), TextCaps, std::bind_front(TextComponents, GptOf, "GPT")))
UELU_EXPERIMENT(llama, Assemble("A Llama that predicts the next character or token of a text",
                                {LlamaSettings(), LlamaTaskSettings(),
                                 data::TokenDataSettings(/*test_fraction=*/0.05)},
                                TextTaskSchema(), TextCaps,
                                std::bind_front(TextComponents, LlamaOf, "Llama")))

}  // namespace
}  // namespace uelu::experiments
