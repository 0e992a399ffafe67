#include "host/commands/huggingface_export.hpp"

#include <absl/strings/str_cat.h>

#include <map>
#include <string>
#include <system_error>

#include "host/store/migrate.hpp"
#include "host/store/results.hpp"
#include "host/study/layout.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/huggingface/export.hpp"
#include "sdk/huggingface/folder.hpp"
#include "sdk/huggingface/tokenizer_files.hpp"
#include "sdk/weights/safetensors.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;
using TextFiles = std::map<std::string, std::string>;

absl::StatusOr<huggingface::Config> ConfigOfCheckpoint(const fs::path& checkpoint,
                                                       const weights::File& file) {
  const auto text = file.metadata.find(huggingface::kConfigMetadata);
  if (text == file.metadata.end()) return InferConfig(checkpoint, file);
  return huggingface::ParseConfig(Json::parse(text->second, nullptr, /*allow_exceptions=*/false));
}

// Files that lie beside a checkpoint which has been moved may be another model's.
absl::StatusOr<TextFiles> TokenizerFilesOf(const fs::path& checkpoint, const weights::File& file,
                                           const huggingface::Config& config) {
  TextFiles files;
  if (const auto alphabet = file.metadata.find(huggingface::kAlphabetMetadata);
      alphabet != file.metadata.end()) {
    files["tokenizer.json"] = huggingface::CharacterTokenizer(alphabet->second);
  } else if (Exists(RecordFile(checkpoint.parent_path()))) {
    for (const char* name : huggingface::kCompanionFiles) {
      if (!Exists(checkpoint.parent_path() / name)) continue;
      UELU_ASSIGN_OR_RETURN(files[name], ReadFile(checkpoint.parent_path() / name));
    }
  }
  if (!files.contains("tokenizer.json")) {
    Warn(
        "the folder will have no tokenizer, since the checkpoint is not in a run's folder that has "
        "a tokenizer.json; a run on token files has one only if `encoding` names it");
    return TextFiles();
  }
  std::string& settings = files["tokenizer_config.json"];
  UELU_ASSIGN_OR_RETURN(settings,
                        huggingface::TokenizerConfig(config, files["tokenizer.json"], settings));
  return files;
}

absl::StatusOr<huggingface::Exported> ExportCheckpoint(const fs::path& checkpoint) {
  UELU_ASSIGN_OR_RETURN(weights::File file, weights::ReadSafetensors(checkpoint));
  UELU_ASSIGN_OR_RETURN(const huggingface::Config config, ConfigOfCheckpoint(checkpoint, file));
  std::map<std::string, formula::Learned> formulas;
  for (const std::string& role : RolesOfCheckpoint(checkpoint)) {
    UELU_ASSIGN_OR_RETURN(formulas[role], LearnedOf(checkpoint, file, std::nullopt, role));
  }
  UELU_ASSIGN_OR_RETURN(TextFiles tokenizer, TokenizerFilesOf(checkpoint, file, config));
  UELU_ASSIGN_OR_RETURN(huggingface::Exported exported,
                        huggingface::Export(config, formulas, std::move(file)));
  exported.texts.merge(tokenizer);
  // With another split, `eval` would score the model on its training text.
  exported.weights.metadata.merge(
      CheckpointMetadata({{"setting.split", SplitOfCheckpoint(checkpoint)}}));
  return exported;
}

}  // namespace

absl::Status WriteHuggingFaceFolder(const fs::path& checkpoint, const fs::path& folder) {
  if (std::error_code ignored;
      Exists(folder) && !(fs::is_directory(folder, ignored) && fs::is_empty(folder, ignored)))
    return Invalid("--dir ", folder.string(), " exists and is not an empty folder; give a new one");
  const absl::StatusOr<huggingface::Exported> exported = ExportCheckpoint(checkpoint);
  UELU_RETURN_IF_ERROR(At(checkpoint.string(), exported.status()));
  for (const auto& [name, text] : exported->texts)
    UELU_RETURN_IF_ERROR(WriteFile(folder / name, text));
  // It comes last, so that a folder that was cut short cannot be loaded.
  UELU_RETURN_IF_ERROR(weights::Write(folder / "model.safetensors", exported->weights));
  const std::string quoted =
      Json(folder.string()).dump(-1, ' ', false, Json::error_handler_t::replace);
  Print(absl::StrCat("transformers.AutoModelForCausalLM.from_pretrained(", quoted,
                     exported->has_code ? ", trust_remote_code=True" : "", ")\n"));
  return absl::OkStatus();
}

}  // namespace uelu::host
