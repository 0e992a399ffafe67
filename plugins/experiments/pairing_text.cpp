// Pairing a model with the text task, its data and any pretrained weights.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "plugins/experiments/data_cache.hpp"
#include "plugins/experiments/pairing.hpp"
#include "plugins/experiments/pretrained.hpp"
#include "plugins/experiments/sizes.hpp"
#include "plugins/experiments/tasks/tasks.hpp"
#include "sdk/huggingface/folder.hpp"

namespace uelu::experiments {
namespace {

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

// The model's vocabulary size. When a checkpoint is scored on token files, its own size is used if
// that is larger, since the files need not contain every id that it was trained with.
std::int64_t VocabularyFor(const Request& request, const data::TokenData& tokens) {
  if (!tokens.are_given() || request.settings.Integer("vocab_size") != 0) return tokens.vocabulary;
  const auto config = nlohmann::json::parse(MetadataOfScored(request)[huggingface::kConfigMetadata],
                                            nullptr, /*allow_exceptions=*/false);
  return config.is_object()
             ? std::max(tokens.vocabulary, config.value("vocab_size", tokens.vocabulary))
             : tokens.vocabulary;
}

}  // namespace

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
    if (request.settings.Text("split") == "auto") {
      request.settings.Set(Value::Text("split", data::SettledSplit(request.settings)));
      host.ReplaceSetting(*request.settings.Find("split"));
    }
    const auto tokens = LoadCached(data::LoadTokens, data::TokenDataSettings(), request, host);
    const std::int64_t vocabulary = VocabularyFor(request, *tokens);
    const data::Tokenizer& tokenizer = tokens->tokenizer;
    const bool has_characters = !tokenizer.alphabet.empty();
    train::Components components;
    if (!tokenizer.json.empty()) components.files["tokenizer.json"] = tokenizer.json;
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
      if (has_characters) components.metadata[huggingface::kAlphabetMetadata] = tokenizer.alphabet;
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
