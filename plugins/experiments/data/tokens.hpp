// The language experiments' data: a corpus, as token ids.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::data {

struct TokenData {
  std::vector<std::int32_t> train;
  std::vector<std::int32_t> validation;
  std::vector<std::int32_t> token_bytes;  // for each id, the length of its text in bytes
  std::string tokenizer_json;             // empty for characters
  Dataset dataset;
  std::vector<std::int32_t> test{};  // empty unless the dataset has UELU_DATASET_HAS_TEST_SPLIT
  std::string corpus_name{};         // empty if synthetic
  std::string alphabet{};            // for characters: all of them, in the order of their ids
};

// The settings that LoadTokens reads.
std::vector<Setting> TokenDataSettings();

// Downloads what is missing, unless the request is offline. Every run calls it, so a trained
// tokenizer and the ids are cached, by the content of the corpus and the settings.
absl::StatusOr<TokenData> LoadTokens(const Request& request, const Host& host);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_HPP_
