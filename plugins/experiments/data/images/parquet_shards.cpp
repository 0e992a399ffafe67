#include "plugins/experiments/data/images/parquet_shards.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

struct ShardName {
  std::string split;
  std::size_t number = 0;
  std::size_t count = 0;  // 0 if the name does not say

  static ShardName Of(const std::filesystem::path& file) {
    const std::string stem = file.stem();
    // The shard's number is the one before "-of-", or else the first that begins a word.
    const std::size_t of = stem.rfind("-of-");
    const bool is_counted = of != std::string::npos && absl::ascii_isdigit(stem[of + 4]);
    std::size_t start = is_counted ? stem.find_last_not_of("0123456789", of - 1) + 1 : 0;
    const auto begins_number = [&](std::size_t i) {
      return absl::ascii_isdigit(stem[i]) && (i == 0 || stem[i - 1] == '-' || stem[i - 1] == '_');
    };
    while (start < stem.size() && !begins_number(start)) ++start;
    ShardName name{start == stem.size() ? stem : stem.substr(0, start == 0 ? 0 : start - 1)};
    const char* end = stem.data() + stem.size();
    std::from_chars(stem.data() + start, end, name.number);
    if (is_counted) std::from_chars(stem.data() + of + 4, end, name.count);
    return name;
  }
};

}  // namespace

std::vector<ParquetSplit> GroupIntoSplits(const std::vector<std::filesystem::path>& files) {
  std::vector<ParquetSplit> splits;
  for (const std::filesystem::path& file : files) {
    std::string name = ShardName::Of(file).split;
    const std::string place = file.parent_path() / (name + "*.parquet");
    if (SplitRoleOf(name) == SplitRole::kNone) name = file.parent_path().filename();
    auto split = std::ranges::find(splits, place, [](auto& each) { return each.candidate.place; });
    if (split == splits.end()) split = splits.insert(split, {{name, place, true}});
    split->files.push_back(file);
  }
  return splits;
}

absl::Status CheckSplitIsWhole(const ParquetSplit& split,
                               const std::vector<SplitCandidate>& candidates) {
  const std::string& place = split.candidate.place;
  for (const SplitCandidate& other : candidates) {
    if (other.place == place || !other.is_labelled ||
        SplitRoleOf(other.name) != SplitRoleOf(split.candidate.name))
      continue;
    return Invalid(other.place, " could be a part of ", place,
                   ", or another set; number the parts, as in train_0.parquet and "
                   "train_1.parquet, or move it away");
  }
  const std::size_t count = ShardName::Of(split.files.front()).count;
  std::map<std::size_t, std::filesystem::path> shards;
  for (const std::filesystem::path& file : split.files) {
    const ShardName name = ShardName::Of(file);
    const auto [earlier, is_new] = shards.emplace(name.number, file);
    if (is_new && name.count == count) continue;
    return Invalid((is_new ? split.files.front() : earlier->second).string(), " and ",
                   file.string(), " are shards of two versions of a split; keep only one version");
  }
  if (count > 0 && shards.size() != count) {
    return Invalid(place, " has ", shards.size(), " shards, and their names say ", count,
                   "; fetch the whole split, or set image_dir to one file");
  }
  // Shards are numbered from 0 or 1. A lone file's number may be a year.
  const std::size_t first = std::min<std::size_t>(shards.begin()->first, 1);
  if (shards.size() > 1 && shards.rbegin()->first != first + shards.size() - 1) {
    return Invalid(place, " are not numbered in a row from 0 or 1, so a shard is missing or they ",
                   "are separate sets; fetch it, or keep only one set");
  }
  return absl::OkStatus();
}

}  // namespace uelu::data
