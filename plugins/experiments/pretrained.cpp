#include "plugins/experiments/pretrained.hpp"

#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <absl/strings/str_cat.h>
#include <uelu/abi/ext/pretrained.h>

#include <algorithm>
#include <filesystem>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/models/models.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/huggingface/activations.hpp"
#include "sdk/huggingface/weight_names.hpp"
#include "sdk/train/learners/checkpoint.hpp"

namespace uelu::experiments {
namespace {

using huggingface::Config;
using huggingface::Family;

// Adds the weights of a second input u to GPT-2's MLPs. They make u = 1, so the gated MLPs compute
// the same function as the original ones.
void AddGatesOfOne(const Config& config, weights::File& file) {
  for (std::int64_t i = 0; i < config.depth; ++i) {
    const std::string name = absl::StrCat("blocks.", i, ".ffn.net.u");
    file.arrays[name + ".weight"] = train::ToArray(at::zeros({config.hidden, config.width}));
    file.arrays[name + ".bias"] = train::ToArray(at::ones({config.hidden}));
  }
}

weights::File ReadWeights(const huggingface::Folder& folder, bool gated) {
  weights::File all;
  for (const std::filesystem::path& file : folder.weight_files)
    all.arrays.merge(OrThrow(weights::Read(file)).arrays);
  absl::StatusOr<weights::File> ours = huggingface::FromHuggingFace(folder.config, std::move(all));
  OrThrow(At(folder.path.string(), ours.status()));
  if (gated && folder.config.family == Family::kGpt2) AddGatesOfOne(folder.config, *ours);
  return *std::move(ours);
}

// The host makes a path absolute, and leaves a keyword such as "char" as it is.
bool NamesAFile(const std::string& encoding) {
  return std::filesystem::path(encoding).is_absolute();
}

// Whether to use the tokenizer in the model's folder. If that one is there but unreadable, a
// tokenizer file that the user names is used instead. Without such a file this returns true, so
// that the user sees the error.
bool UsesOwnTokenizer(const std::filesystem::path& folder, const std::string& encoding) {
  if (encoding == folder) return true;
  const absl::Status status = data::ReadTokenizer(folder).status();
  return status.ok() || (!absl::IsNotFound(status) && !NamesAFile(encoding));
}

// Throws unless the data's ids fit the model's vocabulary. A tokenizer from a file may have fewer
// ids than the model, or extra ones that the text never uses. One that was built from this text
// ("char", or a trained BPE) can be the model's only if the two sizes are equal.
void RequireVocabulary(const huggingface::Folder& folder, const Settings& settings,
                       const data::TokenData& tokens) {
  const std::int64_t vocabulary = folder.config.vocabulary;
  const std::string encoding = settings.Path("encoding");
  if (!NamesAFile(encoding) && !tokens.are_given() && tokens.vocabulary != vocabulary) {
    throw BadInput(absl::StrCat(folder.path.string(), " has no tokenizer, and its vocab_size is ",
                                vocabulary, ", but encoding = \"", encoding, "\" gives ",
                                tokens.vocabulary,
                                " tokens; set encoding to the path of the model's tokenizer.json"));
  }
  if (tokens.largest_id < vocabulary) return;
  throw BadInput(
      absl::StrCat(folder.path.string(), ": vocab_size is ", vocabulary, ", but ",
                   tokens.are_given() ? tokens.place_of_largest + " has" : "the tokenizer gives",
                   " the id ", tokens.largest_id));
}

}  // namespace

std::optional<Pretrained> Pretrained::Open(Family family, const Settings& settings) {
  const std::string path = settings.Path(UELU_SETTING_PRETRAINED);
  if (path.empty()) return std::nullopt;
  absl::StatusOr<huggingface::Folder> folder = huggingface::Folder::Open(path);
  OrThrow(At("the setting " UELU_SETTING_PRETRAINED, folder.status()));
  const Config& config = folder->config;
  const std::string place = (folder->path / "config.json").string() + ": ";
  if (config.family != family) {
    throw BadInput(absl::StrCat(place, "model_type is ", config.json["model_type"].dump(),
                                ", so the experiment needs plugin = \"", PluginOf(config.family),
                                "\", as in --profile ", ProfileOf(config.family)));
  }
  // A Llama can compute positions that it was never trained on, as it does in transformers.
  if (family == Family::kGpt2 && settings.Integer("block_size") > config.positions) {
    throw BadInput(absl::StrCat(place, "n_positions is ", config.positions,
                                ", so block_size cannot be ", settings.Integer("block_size")));
  }
  return Pretrained(*std::move(folder));
}

void Pretrained::ReplaceSettings(const std::vector<Setting>& declared, Request& request,
                                 const Host& host) const {
  const Config& shape = config();
  std::vector<Value> own = {
      Value::Integer("n_layer", shape.depth), Value::Integer("n_head", shape.heads),
      Value::Integer("n_embd", shape.width), Value::Bool("qk_norm", shape.qk_norm),
      Value::Bool("match_parameters", false)};
  if (shape.family == Family::kLlama) own.push_back(Value::Integer("mlp_dim", shape.hidden));
  if (UsesOwnTokenizer(folder_.path, request.settings.Path("encoding")))
    own.push_back(Value::Path("encoding", folder_.path));
  const Settings defaults = Settings::Defaults(declared);
  for (const Value& value : own) {
    const Value& given = *request.settings.Find(value.name);
    if (given == value) continue;
    if (given != *defaults.Find(value.name) && !request.dry_run)
      host.Notice(
          absl::StrCat(value.name, " is that of ", name(), ", and not the one that was set"));
    request.settings.Set(value);
    host.ReplaceSetting(value);
  }
}

void Pretrained::AddTo(const Request& request, const data::TokenData& tokens,
                       train::Components& components) const {
  RequireVocabulary(folder_, request.settings, tokens);
  components.make_model = DecoderOf(config(), request.settings);
  const bool gated = config().family == Family::kLlama || formula::IsGated(request.formula);
  components.pretrained = {
      folder_.path,
      std::bind_front(ReadWeights, folder_, gated),
      {{UELU_ROLE_MLP, huggingface::FormulaOfActivation(config().activation, gated)}}};
  components.digest_pretrained = [folder = folder_] { return OrThrow(folder.Digest()); };
  if (request.settings.Path("encoding") != folder_.path) return;
  for (const char* file : huggingface::kCompanionFiles) {
    absl::StatusOr<std::string> content = ReadFile(folder_.path / file);
    if (!absl::IsNotFound(content.status())) components.files[file] = OrThrow(std::move(content));
  }
}

}  // namespace uelu::experiments
