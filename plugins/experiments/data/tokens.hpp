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

#include "plugins/experiments/data/tokens/encoding.hpp"
#include "plugins/experiments/data/tokens/token_ids.hpp"

namespace uelu::data {

inline constexpr std::int64_t kMostVocabulary = 1 << 22;

struct TokenData {
  // Whether the ids are from the user's token files, and not from text.
  bool are_given() const { return !place_of_largest.empty(); }

  TokenIds train{};
  TokenIds validation{};
  TokenIds test{};              // empty unless the dataset has UELU_DATASET_HAS_TEST_SPLIT
  std::int64_t vocabulary = 0;  // every id is below it
  std::int64_t largest_id = 0;
  std::string place_of_largest{};  // only for token files, such as "a.bin: token 5"
  Tokenizer tokenizer{};
  Dataset dataset{};
  std::string corpus_name{};  // empty if synthetic
};

// The settings that LoadTokens reads.
std::vector<Setting> TokenDataSettings();

// The setting `split`, with "auto" resolved to "end" or "spread".
std::string SettledSplit(const Settings& settings);

// Downloads what is missing, unless the request is offline. Every run calls this, so a text is
// tokenised once, and its ids are then memory-mapped from the cache.
absl::StatusOr<TokenData> LoadTokens(const Request& request, const Host& host);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_HPP_
