// Merging a word's bytes or characters into tokens.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_BPE_MERGER_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_BPE_MERGER_HPP_

#include <absl/status/status.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <functional>
#include <queue>
#include <string_view>
#include <utility>
#include <vector>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/bpe/words.hpp"

namespace uelu::data {

// A tokenizer's merges, as tables that threads share.
class Merger {
 public:
  // What merging needs besides the tables. A thread keeps one, so that it seldom allocates.
  class Scratch {
    friend Merger;
    // A word's tokens are a linked list over its bytes or characters.
    struct Node {
      TokenId id;  // -1 once merged into the one before
      int previous;
      int next;
    };
    using RankAndPlace = std::pair<int, int>;

    std::vector<Node> nodes_;
    std::priority_queue<RankAndPlace, std::vector<RankAndPlace>, std::greater<>> queue_;
  };

  // `bpe` must outlive it.
  explicit Merger(const Bpe& bpe);

  // Divides one of the pre-tokenizer's pieces into words, which may be merged separately. In
  // SentencePiece's style, a piece may be the whole text. A byte-level piece is one word.
  absl::Status Divide(std::string_view piece, PieceVisitor visit) const;

  // Appends the word's tokens to `ids`.
  void Merge(std::string_view word, Scratch& scratch, std::vector<TokenId>& ids) const;

 private:
  // The first and the last character of a token's spelling.
  struct Ends {
    char32_t first = 0;
    char32_t last = 0;
  };

  bool FallsBackOnBytes(std::string_view character) const;
  void AppendCharacters(std::string_view word, std::vector<TokenId>& ids) const;
  void MergeNodes(Scratch& scratch) const;
  void QueueMergeAt(int place, Scratch& scratch) const;

  const Bpe& bpe_;
  boost::unordered_flat_map<std::pair<TokenId, TokenId>, int> ranks_;
  boost::unordered_flat_map<std::string_view, TokenId> whole_;  // empty unless merges are ignored

  // For SentencePiece's style only.
  boost::unordered_flat_map<char32_t, TokenId> characters_;            // those that are tokens
  std::vector<Ends> ends_;                                             // by id
  boost::unordered_flat_set<std::pair<char32_t, char32_t>> joinable_;  // ends that some merge joins
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_BPE_MERGER_HPP_
