#include "plugins/experiments/pairing.hpp"

#include <uelu/experiment.hpp>
#include <utility>

#include "plugins/experiments/data_cache.hpp"
#include "plugins/experiments/pretrained.hpp"
#include "plugins/experiments/sizes.hpp"
#include "plugins/experiments/tasks/tasks.hpp"
#include "sdk/huggingface/folder.hpp"
#include "sdk/train/backends/choice.hpp"
#include "sdk/train/loop/experiment.hpp"
#include "sdk/train/loop/loop.hpp"

namespace uelu::experiments {
namespace {

std::vector<Setting> AllChangingTheData(std::vector<Setting> settings) {
  for (Setting& setting : settings) setting = setting.ChangesDataOrMetric();
  return settings;
}

using DryRunCaps = train::Caps (*)(const Settings&);

Experiment Assemble(const Architecture& architecture, std::vector<std::vector<Setting>> groups,
                    Schema schema, DryRunCaps caps,
                    const train::ComponentsMaker& make_task_and_model) {
  groups.insert(groups.end(), {train::BackendSettings(), train::LoopSettings()});
  std::vector<Setting> settings;
  for (const auto& group : groups) settings.insert(settings.end(), group.begin(), group.end());
  const auto passed_checks = std::make_shared<train::PassedChecks>();
  const train::ComponentsMaker make_components = [=](const Request& request, const Host& host) {
    train::Components components = make_task_and_model(request, host);
    components.reuses_process = architecture.reuses_process;
    components.passed_checks = passed_checks.get();
    return components;
  };
  return {.help = architecture.help,
          .settings = settings,
          .schema = std::move(schema),
          .prepare =
              [=](const Request& request, const Host& host) {
                return train::Prepare(make_components, caps(request.settings), request, host);
              },
          .run = std::bind_front(train::Run, make_components),
          .evaluate = std::bind_front(train::Evaluate, make_components),
          .takes = UELU_TAKES_GATES | UELU_TAKES_REDUCTIONS | UELU_TAKES_RANDOM_STARTS |
                   UELU_TAKES_LOGITS | architecture.roles};
}

train::Caps ImageCaps(const Settings& /*settings*/) {
  return {{"epochs", 1},
          {"batch_size", 64},
          {"train_size", 512},
          {"val_size", 256},
          {"test_size", 256}};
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

}  // namespace

Experiment WithImages(const Architecture& architecture) {
  const auto make_components = [architecture](const Request& request, const Host& host) {
    const auto images = LoadCached(data::LoadImages, data::ImageDataSettings(), request, host);
    train::Components components;
    architecture.make(request, images->classes, components);
    if ((images->dataset.flags & UELU_DATASET_SYNTHETIC) == 0)
      components.title = architecture.name + " on " +
                         (images->folder_name.empty() ? "CIFAR-100" : images->folder_name);
    components.task = MakeImageTask(request.settings, images, request.seed);
    return components;
  };
  return Assemble(
      architecture,
      {architecture.settings, ImageTaskSettings(), AllChangingTheData(data::ImageDataSettings())},
      ImageTaskSchema(), ImageCaps, make_components);
}

Experiment WithText(const Architecture& architecture, const std::vector<Setting>& task_settings,
                    const Settings& data_defaults) {
  const std::vector<Setting> data_settings =
      AllChangingTheData(WithDefaults(data::TokenDataSettings(), data_defaults));
  std::vector<Setting> replaceable = architecture.settings;
  replaceable.insert(replaceable.end(), data_settings.begin(), data_settings.end());
  const auto make_components = [=](Request request, const Host& host) {
    const std::optional<Pretrained> pretrained =
        architecture.family ? Pretrained::Open(*architecture.family, request.settings)
                            : std::nullopt;
    if (pretrained) pretrained->ReplaceSettings(replaceable, request, host);
    const auto tokens = LoadCached(data::LoadTokens, data::TokenDataSettings(), request, host);
    const std::int64_t vocabulary = std::ssize(tokens->token_bytes);
    const bool has_characters = tokens->tokenizer_json.empty();
    train::Components components;
    if (!has_characters) components.files["tokenizer.json"] = tokens->tokenizer_json;
    if (pretrained) {
      pretrained->AddTo(request, *tokens, components);
    } else {
      architecture.make(request, vocabulary, components);
    }
    if (architecture.family) {
      const huggingface::Config config =
          pretrained
              ? pretrained->config()
              : OrThrow(ConfigOfSettings(*architecture.family, request.settings, vocabulary));
      components.metadata[huggingface::kConfigMetadata] = config.json.dump();
      if (has_characters) components.metadata[huggingface::kAlphabetMetadata] = tokens->alphabet;
    }
    if (!tokens->corpus_name.empty()) {
      components.title =
          (pretrained ? pretrained->name()
                      : (has_characters ? "Character " : "Token ") + architecture.name) +
          " on " + tokens->corpus_name;
    }
    components.task = MakeTextTask(request.settings, tokens, request.seed);
    return components;
  };
  return Assemble(architecture, {architecture.settings, task_settings, data_settings},
                  TextTaskSchema(), TextCaps, make_components);
}

}  // namespace uelu::experiments
