// Finding a tokenizer's added tokens in a text.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_BPE_ADDED_TOKENS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_BPE_ADDED_TOKENS_HPP_

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "plugins/experiments/data/bpe/bpe.hpp"

namespace uelu::data {

// A trie, so that a text is read once however many tokens there are. Llama 3 has 256.
class AddedTokens {
 public:
  struct Match {
    std::size_t start;
    std::size_t end;
    Bpe::Added token;
  };

  // Of two tokens with the same text, the first is kept.
  void Add(std::string_view text, const Bpe::Added& token);

  // The leftmost token, and the longest of those.
  std::optional<Match> Find(std::string_view text) const;

 private:
  std::array<bool, 256> starts_a_token_{};  // by byte
  // Node 0 is the root. `tokens_` has the token that ends at each node.
  boost::unordered_flat_map<std::pair<std::size_t, char>, std::size_t> children_;
  std::vector<std::optional<Bpe::Added>> tokens_{std::nullopt};
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_BPE_ADDED_TOKENS_HPP_
