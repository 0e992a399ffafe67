// Which of a user's token files train, validate and test.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_SHARDS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_SHARDS_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::data {

// Each list is in the order of its ids. That of a split that has no files of its own is empty.
struct Shards {
  std::vector<std::filesystem::path> train;
  std::vector<std::filesystem::path> validation;
  std::vector<std::filesystem::path> test;
};

// From train_text_file, val_text_file and test_text_file. A folder's shards are told apart by the
// words in their names, as in fineweb_val_000000.bin. All the lists are empty if the settings name
// text.
absl::StatusOr<Shards> FindShards(const Settings& settings);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_SHARDS_HPP_
