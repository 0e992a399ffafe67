// Assigning a user's token files to the training, validation and test splits.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_SHARDS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_SHARDS_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::data {

// Each list is in the order in which its files are joined. It is empty if the split has no files of
// its own.
struct Shards {
  std::vector<std::filesystem::path> train;
  std::vector<std::filesystem::path> validation;
  std::vector<std::filesystem::path> test;
};

// Finds the files that train_text_file, val_text_file and test_text_file name. A folder's shards
// are assigned by the words in their names, as in fineweb_val_000000.bin. All the lists are empty
// if the settings name text.
absl::StatusOr<Shards> FindShards(const Settings& settings);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_SHARDS_HPP_
