#include "host/commands/scored_model.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <uelu/abi/ext/pretrained.h>

#include <algorithm>
#include <system_error>

#include "host/plan/overrides.hpp"
#include "host/store/identity.hpp"
#include "host/store/record.hpp"
#include "host/study/layout.hpp"
#include "host/study/names.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/huggingface/activations.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// The weights would load in a model with another rotary base or epsilon, and score wrongly there.
absl::Status CheckSameConfig(const fs::path& checkpoint, const std::string& config,
                             const std::string& pretrained) {
  UELU_ASSIGN_OR_RETURN(const huggingface::Folder folder, huggingface::Folder::Open(pretrained));
  const Json recorded = Json::parse(config, nullptr, /*allow_exceptions=*/false);
  const Json changes = Json::diff(recorded, folder.config.json);
  if (changes.empty()) return absl::OkStatus();
  return Invalid(checkpoint.string(), " was not fine-tuned from ", pretrained,
                 ", whose config.json differs in ",
                 absl::StripPrefix(changes[0]["path"].get<std::string>(), "/"));
}

// A checkpoint that was fine-tuned needs its pretrained model's shape and tokenizer. If the setting
// names nothing that exists, the run's record may.
absl::Status NamePretrainedOf(const fs::path& checkpoint, ExperimentSpec& spec) {
  const Identity identity = IdentityOfCheckpoint(checkpoint);
  const auto config = identity.find("config");  // huggingface::kConfigMetadata
  if (config == identity.end()) return absl::OkStatus();
  // An identity leaves out absolute paths, so it has `pretrained` only if that was empty.
  const bool is_fine_tuned = !identity.contains("setting." UELU_SETTING_PRETRAINED);
  const auto named = [&spec] { return spec.settings.Path(UELU_SETTING_PRETRAINED); };
  if (is_fine_tuned && !Exists(named())) {
    const absl::StatusOr<RunRecord> record = ReadRunRecord(RecordFile(checkpoint.parent_path()));
    const Value* recorded =
        record.ok() ? record->experiment.settings.Find(UELU_SETTING_PRETRAINED) : nullptr;
    if (recorded == nullptr || !Exists(recorded->text))
      return Invalid(
          checkpoint.string(),
          " was fine-tuned from a pretrained model; name that with --set pretrained=FOLDER");
    spec.settings.Set(*recorded);
  }
  return named().empty() ? absl::OkStatus() : CheckSameConfig(checkpoint, config->second, named());
}

}  // namespace

absl::StatusOr<ScoredModel> ScoredModel::Find(const std::string& checkpoint,
                                              const std::vector<std::string>& overrides) {
  ScoredModel model;
  if (checkpoint.empty()) {
    for (const std::string& text : overrides) {
      UELU_ASSIGN_OR_RETURN(const Assignment given, ParseAssignment("--set", text));
      if (SameName(given.node.key, UELU_SETTING_PRETRAINED))
        model.folder_ = huggingface::Folder::Open(given.node.AsPath());
    }
    return model;
  }
  const fs::path& path = model.checkpoint_ = AbsolutePath(checkpoint);
  if (!Exists(path)) return NotFound("the checkpoint ", checkpoint, " does not exist");
  if (IsFolder(path) ||
      (huggingface::IsModel(path) && !IdentityOfCheckpoint(path).contains("formula_hash")))
    model.folder_ = huggingface::Folder::Open(path);
  return model;
}

absl::StatusOr<LoadedProtocol> ScoredModel::LoadProtocol(ProtocolOptions options,
                                                         Selection& selection) const {
  const bool names_no_protocol = options.file.empty() && options.profile.empty();
  if (folder_ && names_no_protocol && selection.experiments.empty())
    UELU_RETURN_IF_ERROR(folder_->status());
  if (!folder_ || !folder_->ok()) return options.Load();
  const huggingface::Config& config = (*folder_)->config;
  if (names_no_protocol) options.profile = ProfileOf(config.family);
  UELU_ASSIGN_OR_RETURN(LoadedProtocol loaded, options.Load());

  if (selection.experiments.empty()) {
    for (const ExperimentEntry& entry : loaded.protocol.experiments) {
      if (entry.plugin == PluginOf(config.family)) selection.experiments.push_back(entry.name);
    }
    if (selection.experiments.size() > 1) selection.experiments.clear();
  }
  if (!selection.activations.empty() || !options.formulas.empty() ||
      std::ranges::count_if(loaded.protocol.activations, &Entry::by_default) == 1)
    return loaded;
  selection.activations = {"original"};
  options.formulas = {absl::StrCat("original=", huggingface::TextOfActivation(config.activation))};
  return options.Load();
}

absl::StatusOr<fs::path> ScoredModel::ApplyTo(ExperimentSpec& spec) const {
  const Value* pretrained = spec.settings.Find(UELU_SETTING_PRETRAINED);
  if (pretrained == nullptr || pretrained->type != UELU_TYPE_PATH) {
    if (checkpoint_.empty()) return Invalid("say what to score, with --checkpoint");
    if (!IsFolder(checkpoint_)) return checkpoint_;
    return Invalid("the checkpoint ", checkpoint_.string(), " is a folder, and the plugin \"",
                   spec.plugin, "\" scores only files");
  }
  if (checkpoint_.empty() && pretrained->text.empty())
    return Invalid("say what to score, with --checkpoint or --set pretrained=FOLDER");
  if (checkpoint_.empty()) return fs::path();
  if (!folder_) {
    UELU_RETURN_IF_ERROR(NamePretrainedOf(checkpoint_, spec));
    return checkpoint_;
  }
  UELU_RETURN_IF_ERROR(folder_->status());
  spec.settings.Set(Value::Path(UELU_SETTING_PRETRAINED, checkpoint_));
  return fs::path();
}

}  // namespace uelu::host
