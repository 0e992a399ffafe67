#include <algorithm>
#include <utility>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/bpe/chunks.hpp"
#include "plugins/experiments/data/bpe/merger.hpp"
#include "plugins/experiments/data/bpe/pieces.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// The threads divide this among their caches of words. One cache is kept smaller still, since
// nearly all of a text's words are already found in it.
constexpr std::size_t kBytesOfAllCaches = 128 << 20;
constexpr std::size_t kMostBytesOfACache = 32 << 20;
// A longer word seldom comes again.
constexpr std::size_t kLongestCachedWord = 64;
// What a word takes in a cache besides its letters and ids, when the table has just grown.
constexpr std::size_t kBytesOfACacheEntry = 96;

// One thread's encoder. It remembers the words that it has merged, and starts anew when it is full.
// Its alignment keeps two threads from writing to one of the processor's cache lines.
class alignas(128) WordEncoder {
 public:
  WordEncoder(const Merger& merger, std::size_t cache_bytes)
      : merger_(merger), cache_bytes_(cache_bytes) {}

  void Append(std::string_view word, std::vector<TokenId>& ids) {
    if (word.size() > kLongestCachedWord) return merger_.Merge(word, scratch_, ids);
    const auto known = cache_.find(word);
    const auto [begin, end] = known != cache_.end() ? known->second : Remember(word);
    for (std::uint32_t i = begin; i < end; ++i) ids.push_back(cached_ids_[i]);
  }

 private:
  using Range = std::pair<std::uint32_t, std::uint32_t>;  // of `cached_ids_`

  Range Remember(std::string_view word) {
    if (bytes_used_ > cache_bytes_) {
      cache_.clear();
      cached_ids_.clear();
      bytes_used_ = 0;
    }
    const std::size_t begin = cached_ids_.size();
    merger_.Merge(word, scratch_, cached_ids_);
    bytes_used_ +=
        kBytesOfACacheEntry + word.size() + sizeof(TokenId) * (cached_ids_.size() - begin);
    return cache_.try_emplace(word, begin, cached_ids_.size()).first->second;
  }

  const Merger& merger_;
  Merger::Scratch scratch_;
  std::size_t cache_bytes_;
  std::size_t bytes_used_ = 0;
  WordMap<Range> cache_;
  std::vector<TokenId> cached_ids_;
};

}  // namespace

absl::Status Encode(const Bpe& bpe, const TextSource& text, int threads, IdWriter write,
                    const Progress& progress, ChunkSizes sizes) {
  UELU_ASSIGN_OR_RETURN(const PreTokenizer pre_tokenizer, PreTokenizer::Of(bpe));
  sizes.overlap = std::max(sizes.overlap, pre_tokenizer.longest_added());
  const Merger merger(bpe);
  const std::size_t workers = ChunkThreads(threads) + 1;
  std::vector<WordEncoder> encoders(
      workers, WordEncoder(merger, std::min(kBytesOfAllCaches / workers, kMostBytesOfACache)));

  const auto split = [&](std::string_view chunk, AddedVisitor visit_added, PieceVisitor visit) {
    return pre_tokenizer.Run(chunk, visit_added,
                             [&](std::string_view piece) { return merger.Divide(piece, visit); });
  };
  const auto encode = [&](const Words& words, int worker) -> InOrder {
    std::vector<TokenId> ids;
    words.ForEach([&](TokenId id) { ids.push_back(id); },
                  [&](std::string_view word) { encoders[worker].Append(word, ids); });
    return [write, ids = std::move(ids)] { return write(ids); };
  };
  return ForEachChunk(text, sizes, threads, split, encode, progress);
}

}  // namespace uelu::data
