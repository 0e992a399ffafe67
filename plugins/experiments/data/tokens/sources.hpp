// The two sources of token ids, text and token files, which LoadTokens chooses between.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_SOURCES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_SOURCES_HPP_

#include "plugins/experiments/data/tokens.hpp"
#include "plugins/experiments/data/tokens/encoding.hpp"
#include "plugins/experiments/data/tokens/shards.hpp"

namespace uelu::data {

absl::StatusOr<TokenData> LoadFromText(const Encoding& encoding, const Request& request,
                                       const Host& host);

absl::StatusOr<TokenData> LoadFromShards(const Shards& shards, const Encoding& encoding,
                                         const Request& request, const Host& host);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_SOURCES_HPP_
