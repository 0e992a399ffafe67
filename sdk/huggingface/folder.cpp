#include "sdk/huggingface/folder.hpp"

#include <absl/strings/match.h>

#include <algorithm>
#include <set>
#include <system_error>

#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/text_file.hpp"
#include "sdk/huggingface/weight_names.hpp"
#include "sdk/weights/safetensors.hpp"

namespace uelu::huggingface {
namespace {

namespace fs = std::filesystem;

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

fs::path FolderOf(const fs::path& path) {
  return IsFile(path) || !path.has_filename() ? path.parent_path() : path;
}

constexpr std::size_t kMostJsonBytes = 16 << 20;

absl::StatusOr<Json> ReadJsonFile(const fs::path& file) try {
  UELU_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(file, kMostJsonBytes));
  return Json::parse(text);
} catch (const Json::exception& error) {
  return Invalid(file.string(), ": ", error.what());
}

absl::StatusOr<std::vector<fs::path>> ShardsOf(const fs::path& index) {
  UELU_ASSIGN_OR_RETURN(const Json json, ReadJsonFile(index));
  if (!json.contains("weight_map") || json["weight_map"].empty())
    return Invalid(index.string(), ": it has no weight_map");
  std::set<fs::path> shards;
  for (const Json& name : json["weight_map"]) {
    if (!name.is_string()) return Invalid(index.string(), ": weight_map must give names of files");
    const fs::path shard = index.parent_path() / name.get<std::string>();
    if (shards.insert(shard).second && !IsFile(shard))
      return NotFound(index.string(), " lists ", name.dump(), ", which is missing");
  }
  return std::vector(shards.begin(), shards.end());
}

// In transformers' order of preference. Empty if the folder has none.
absl::StatusOr<std::vector<fs::path>> UsualWeightFiles(const fs::path& folder) {
  for (const std::string name : {"model.safetensors", "pytorch_model.bin"}) {
    if (IsFile(folder / name)) return std::vector{folder / name};
    if (const fs::path index = folder / (name + ".index.json"); IsFile(index))
      return ShardsOf(index);
  }
  return std::vector<fs::path>();
}

absl::Status CheckHeaders(const Folder& folder) {
  weights::File all;
  for (const fs::path& file : folder.weight_files) {
    if (file.extension() != ".safetensors") return absl::OkStatus();
    absl::StatusOr<weights::File> header = weights::ReadSafetensorsHeader(file);
    UELU_RETURN_IF_ERROR(At(file.string(), header.status()));
    all.arrays.merge(header->arrays);
  }
  return At(folder.path.string(), FromHuggingFace(folder.config, all).status());
}

}  // namespace

bool IsModel(const fs::path& path) {
  // The file is searched and not parsed, so that a damaged config.json counts too, and Folder::Open
  // can then say what is wrong with it.
  return absl::StrContains(
      ReadTextFile(FolderOf(path) / "config.json", kMostJsonBytes).value_or(""), "\"model_type\"");
}

absl::StatusOr<Folder> Folder::Open(const fs::path& path) {
  Folder folder{FolderOf(path), {}, {}};
  const fs::path config_file = folder.path / "config.json";
  if (!IsFile(config_file)) {
    return NotFound(folder.path.string(),
                    Exists(folder.path) ? " has no config.json" : " does not exist",
                    "; give the folder of a Hugging Face model, as `hf download NAME --local-dir "
                    "FOLDER` makes it");
  }
  UELU_ASSIGN_OR_RETURN(const Json json, ReadJsonFile(config_file));
  absl::StatusOr<Config> config = ParseConfig(json);
  UELU_RETURN_IF_ERROR(At(config_file.string(), config.status()));
  folder.config = *std::move(config);

  UELU_ASSIGN_OR_RETURN(folder.weight_files, UsualWeightFiles(folder.path));
  if (IsFile(path) && path.extension() != ".json" &&
      std::ranges::count(folder.weight_files, path) == 0)
    folder.weight_files = {path};
  if (folder.weight_files.empty())
    return NotFound(folder.path.string(),
                    " has no model.safetensors or pytorch_model.bin, and no index of shards");
  UELU_RETURN_IF_ERROR(CheckHeaders(folder));
  return folder;
}

absl::StatusOr<std::string> Folder::Digest() const {
  Sha256 digest;
  digest.Add(nlohmann::json(config.json).dump());  // with its keys sorted
  for (const fs::path& file : weight_files) UELU_RETURN_IF_ERROR(digest.AddFile(file));
  return digest.Finish();
}

}  // namespace uelu::huggingface
