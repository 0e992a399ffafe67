// Tokenised corpora, kept in the data folder so that only the first run pays for them.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_CACHE_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_CACHE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <optional>
#include <string>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <utility>

#include "plugins/experiments/data/tokens.hpp"
#include "plugins/experiments/data/tokens/encoding.hpp"

namespace uelu::data {

// An entry is a folder named by a hash of the text and the encoding. It has the ids, which every
// run maps, a record of what they are, and any tokenizer.json, for the user.
class TokenCache {
 public:
  // `request` must outlive it.
  TokenCache(const Request& request, const Host& host) : request_(request), host_(host) {}

  // Returns NotFound if the entry is missing or damaged. Both Find and Get fill all of TokenData
  // except `dataset` and `corpus_name`.

  // NotFound if the entry is missing or damaged.
  absl::StatusOr<TokenData> Find(const std::string& key) const;
  // Finds the entry, or else tokenises the corpus to make it. If the cache cannot be written, the
  // ids go to a temporary file that only this process uses.
  absl::StatusOr<TokenData> Get(const std::string& key, const Corpus& corpus,
                                const Encoding& encoding) const;

 private:
  std::filesystem::path EntryOf(const std::string& key) const {
    return std::filesystem::path(request_.data_dir) / "tokens" / key;
  }
  absl::StatusOr<TokenData> GetUncached(const Corpus& corpus, const Encoding& encoding) const;

  const Request& request_;
  Host host_;
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_CACHE_HPP_
