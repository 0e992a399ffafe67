// Splitting a text of any size into words, a chunk at a time and on several threads.
//
// A tokenizer's patterns are arbitrary, so no place is known beforehand to be safe to cut at. Each
// chunk therefore runs on into the next, and both split the overlap. The first may be wrong near
// its end, and the second near its start. If they agree on the words in the middle, the second
// takes over there. If not, they are split again as one longer chunk.
//
// The words are thus those of the whole text, unless a pattern looks further ahead than the
// overlap.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_BPE_CHUNKS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_BPE_CHUNKS_HPP_

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <string_view>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/bpe/words.hpp"

namespace uelu::data {

// A sequence of words and added tokens, packed into one string so that two sequences can be
// compared as strings. The two markers are bytes that never occur in UTF-8.
struct Words {
  static constexpr char kEnd = '\xFF';    // follows each word and each added token
  static constexpr char kAdded = '\xFE';  // comes before an added token's id, in decimal

  void ForEach(const auto& visit_added, const auto& visit_word) const {
    for (std::string_view rest = marked; !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(kEnd));
      rest.remove_prefix(word.size() + 1);
      if (word.starts_with(kAdded)) {
        TokenId id = 0;
        std::from_chars(word.data() + 1, word.data() + word.size(), id);
        visit_added(id);
      } else {
        visit_word(word);
      }
    }
  }

  std::string_view marked;
};

// Each thread holds a chunk and its ids, so a limit on the threads is a limit on memory.
inline int ChunkThreads(int available) { return std::clamp(available, 1, 64); }

// Visits the added tokens and the words of a text, which is valid UTF-8. Any thread may call it.
using Splitter = absl::FunctionRef<absl::Status(std::string_view text, AddedVisitor, PieceVisitor)>;

// The rest of a chunk's work, which is done on the calling thread and in the text's order.
using InOrder = std::function<absl::Status()>;

// Processes a chunk's words, on any thread. `worker` indexes per-thread state: it is from 0 to
// ChunkThreads(threads) inclusive, and concurrent calls never share one. The result is dropped if
// the chunk has to be split again.
using ChunkWork = absl::FunctionRef<InOrder(const Words& words, int worker)>;

// Stops at the first error. Calls `progress` on the calling thread.
absl::Status ForEachChunk(const TextSource& text, ChunkSizes sizes, int threads, Splitter split,
                          ChunkWork work, const Progress& progress);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_BPE_CHUNKS_HPP_
