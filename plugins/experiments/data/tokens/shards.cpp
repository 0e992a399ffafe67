#include "plugins/experiments/data/tokens/shards.hpp"

#include <absl/strings/match.h>

#include <algorithm>
#include <map>
#include <utility>

#include "plugins/experiments/data/split_names.hpp"
#include "plugins/experiments/data/text/folder.hpp"
#include "plugins/experiments/data/tokens/token_file.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

// By the last word that names a split, so that test/fineweb_train_000001.bin trains.
SplitRole SplitOfName(const fs::path& name) {
  std::vector<SplitRole> roles = SplitRolesIn(name.native());
  std::erase(roles, SplitRole::kUnlabelled);  // which only images can be
  return roles.empty() ? SplitRole::kNone : roles.back();
}

// The token files at a path, by the split that their names give. Empty if it has none.
using ShardsBySplit = std::map<SplitRole, Paths>;

absl::StatusOr<ShardsBySplit> ShardsAt(const fs::path& path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored))
    return IsTokenFile(path) ? ShardsBySplit{{SplitRole::kNone, {path}}} : ShardsBySplit();
  UELU_ASSIGN_OR_RETURN(const Paths names, VisibleFilesIn(path));
  if (std::ranges::none_of(names, [&](const fs::path& name) { return IsTokenFile(path / name); }))
    return ShardsBySplit();
  ShardsBySplit shards;
  Paths others;
  for (const fs::path& name : names) {
    const bool is_shard = absl::EqualsIgnoreCase(name.extension().string(), ".bin");
    (is_shard ? shards[SplitOfName(name)] : others).push_back(path / name);
  }
  if (!shards.contains(SplitRole::kNone)) return shards;
  const fs::path& unnamed = shards[SplitRole::kNone].front();
  if (shards.contains(SplitRole::kTrain)) {
    return Invalid(unnamed.string(), " is beside ",
                   shards[SplitRole::kTrain].front().filename().string(),
                   ", and its name does not say what it is for; put train, val or test in its "
                   "name, or move it away");
  }
  // Other files are fine beside named shards, as nanoGPT's input.txt is beside train.bin. But an
  // unnamed .bin among mostly other files may be a stray in a folder of text.
  if (2 * others.size() >= names.size()) {
    return Invalid(path.string(), " holds both token files, such as ", unnamed.filename().string(),
                   ", and others, such as ", others.front().filename().string(),
                   "; give a folder of one kind");
  }
  return shards;
}

// Takes the shards of that split out of `shards`. For a held-out split, a folder with one kind of
// shard will do, whatever the kind.
absl::StatusOr<Paths> TakeShards(SplitRole split, const char* setting, ShardsBySplit& shards) {
  auto found = shards.find(split);
  if (found == shards.end() && split == SplitRole::kTrain) found = shards.find(SplitRole::kNone);
  if (split != SplitRole::kTrain && shards.size() == 1) found = shards.begin();
  if (found != shards.end()) return std::move(shards.extract(found).mapped());
  return Invalid(setting, ": the names in ", shards.begin()->second.front().parent_path().string(),
                 " do not say which of its token files is meant; give the file");
}

// Gives a held-out split the shards of its own setting, or else those beside the training ones.
absl::StatusOr<Paths> FindHeldOut(SplitRole split, const char* setting, const Settings& settings,
                                  bool trains_on_tokens, ShardsBySplit& beside_training) {
  const fs::path path = settings.Path(setting);
  if (path.empty()) return beside_training[split];
  UELU_ASSIGN_OR_RETURN(ShardsBySplit own, ShardsAt(path));
  if (own.empty() == trains_on_tokens) {
    return Invalid(setting, " ", path.string(),
                   trains_on_tokens ? " is not a token file, and train_text_file is"
                                    : " holds token ids, and the training text does not",
                   "; give text for both, or token files for both");
  }
  return own.empty() ? Paths() : TakeShards(split, setting, own);
}

bool HasFile(const Paths& files, const fs::path& wanted) {
  return std::ranges::any_of(files, [&wanted](const fs::path& file) {
    std::error_code ignored;
    return fs::equivalent(file, wanted, ignored);
  });
}

}  // namespace

absl::StatusOr<Shards> FindShards(const Settings& settings) {
  for (const char* setting : {"train_text_file", "val_text_file", "test_text_file"}) {
    const std::string path = settings.Path(setting);
    if (std::error_code error; !path.empty() && !fs::exists(path, error) && !error)
      return NotFound(setting, ": there is no file or folder ", path);
  }
  UELU_ASSIGN_OR_RETURN(ShardsBySplit found, ShardsAt(settings.Path("train_text_file")));
  const bool has_tokens = !found.empty();
  Shards shards;
  if (has_tokens) {
    UELU_ASSIGN_OR_RETURN(shards.train, TakeShards(SplitRole::kTrain, "train_text_file", found));
  }
  UELU_ASSIGN_OR_RETURN(shards.validation, FindHeldOut(SplitRole::kValidation, "val_text_file",
                                                       settings, has_tokens, found));
  UELU_ASSIGN_OR_RETURN(
      shards.test, FindHeldOut(SplitRole::kTest, "test_text_file", settings, has_tokens, found));
  if (shards.train.size() < 2) return shards;  // one file may be given twice, to score it
  std::erase_if(shards.train, [&shards](const fs::path& file) {
    return HasFile(shards.validation, file) || HasFile(shards.test, file);
  });
  if (!shards.train.empty()) return shards;
  return Invalid("all the shards of train_text_file ", settings.Path("train_text_file"),
                 " are held out; set val_text_file and test_text_file to single shards");
}

}  // namespace uelu::data
