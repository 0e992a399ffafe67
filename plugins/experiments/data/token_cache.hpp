// Tokenised corpora, kept so that only the first run pays for them.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TOKEN_CACHE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TOKEN_CACHE_HPP_

#include <absl/status/status.h>

#include <filesystem>
#include <optional>

#include "plugins/experiments/data/tokens.hpp"

namespace uelu::data {

// An entry is a folder named by a hash of all its inputs, so racing writers write the same bytes.

// Fills all fields but `dataset` and `corpus_name`. Empty if the entry is missing or damaged.
std::optional<TokenData> ReadCachedTokens(const std::filesystem::path& entry);

// Also leaves a tokenizer.json there, for the user.
absl::Status WriteCachedTokens(const std::filesystem::path& entry, const TokenData& data);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKEN_CACHE_HPP_
