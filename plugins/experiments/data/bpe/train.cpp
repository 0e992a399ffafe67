#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <limits>
#include <optional>
#include <queue>
#include <utility>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/bpe/chunks.hpp"
#include "plugins/experiments/data/bpe/words.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

using Symbol = std::uint16_t;
using Pair = std::pair<Symbol, Symbol>;
using WordCounts = WordMap<std::uint64_t>;

constexpr Symbol kNoSymbol = std::numeric_limits<Symbol>::max();
constexpr std::uint32_t kMinCount = 2;
// The trainer keeps a cell's place and its word's count in 32 bits, to halve its memory.
constexpr std::uint64_t kMostCellsOrCount = std::numeric_limits<std::uint32_t>::max();

// The distinct words lie end to end, a cell for each byte and an empty cell between words. A merge
// touches only the cells where its pair occurs, so a huge word costs no more than many small ones.
class Trainer {
 public:
  Trainer(const WordCounts& words, Bpe& bpe) : bpe_(bpe) {
    std::size_t size = 1;
    for (const auto& [word, count] : words) size += word.size() + 1;
    cells_.reserve(size);
    cells_.emplace_back();
    for (const auto& [word, count] : words) {
      const auto weight = static_cast<std::uint32_t>(count);
      for (const unsigned char byte : word) {
        const auto symbol = static_cast<Symbol>(bpe.byte_ids[byte]);
        const Symbol previous = cells_.back().ends;
        if (previous != kNoSymbol) AddPair({previous, symbol}, cells_.size() - 1, weight);
        cells_.push_back({symbol, symbol, weight});
      }
      cells_.emplace_back();
    }
    QueueGained();
  }

  // Takes the most frequent pair, and the smallest on a tie.
  std::optional<Pair> PopBest() {
    while (!queue_.empty()) {
      const Candidate best = queue_.top();
      queue_.pop();
      const auto found = pairs_.find(best.pair);
      if (found == pairs_.end()) continue;
      if (found->second.count == best.count) return best.pair;
      queue_.push({found->second.count, best.pair});
    }
    return std::nullopt;
  }

  void Merge(Pair pair, Symbol result) {
    std::vector<std::uint32_t> places = std::move(pairs_[pair].places);
    pairs_.erase(pair);
    if (pair.first == pair.second) std::ranges::sort(places);  // In "aaa", the left pair merges.
    for (const std::uint32_t place : places) MergeAt(place, pair, result);
    QueueGained();
  }

 private:
  struct Cell {
    Symbol starts = kNoSymbol;  // the token whose first byte this is
    Symbol ends = kNoSymbol;    // the token whose last byte this is
    std::uint32_t weight = 0;   // how often the word occurs
  };
  struct Occurrences {
    std::vector<std::uint32_t> places;  // cells where the pair starts, or did before a later merge
    std::uint64_t count = 0;
    bool gained = false;  // in the current merge
  };
  // An entry of the queue. The pair's count may have fallen since it was queued.
  struct Candidate {
    std::uint64_t count;
    Pair pair;
    bool operator<(const Candidate& other) const {
      return count != other.count ? count < other.count : pair > other.pair;
    }
  };

  std::size_t Length(Symbol symbol) const { return bpe_.tokens[symbol].size(); }

  void MergeAt(std::size_t place, Pair pair, Symbol result) {
    const auto [left, right] = pair;
    const std::size_t middle = place + Length(left);
    if (cells_[place].starts != left || cells_[middle].starts != right) return;
    const std::size_t end = middle + Length(right);
    const std::uint32_t weight = cells_[place].weight;

    if (const Symbol before = cells_[place - 1].ends; before != kNoSymbol) {
      RemovePair({before, left}, weight);
      AddPair({before, result}, place - Length(before), weight);
    }
    if (const Symbol after = cells_[end].starts; after != kNoSymbol) {
      RemovePair({right, after}, weight);
      AddPair({result, after}, place, weight);
    }
    cells_[middle - 1].ends = cells_[middle].starts = kNoSymbol;
    cells_[place].starts = cells_[end - 1].ends = result;
  }

  void AddPair(Pair pair, std::size_t place, std::uint32_t weight) {
    Occurrences& occurrences = pairs_[pair];
    occurrences.count += weight;
    occurrences.places.push_back(place);
    if (!std::exchange(occurrences.gained, true)) gained_.push_back(pair);
  }

  // A pair's count rises only in the merge that makes one of its tokens. So once that merge is
  // over, a pair that is too rare can be forgotten.
  void RemovePair(Pair pair, std::uint32_t weight) {
    const auto found = pairs_.find(pair);
    if (found == pairs_.end()) return;
    found->second.count -= weight;
    if (found->second.count < kMinCount && !found->second.gained) pairs_.erase(found);
  }

  void QueueGained() {
    for (const Pair pair : std::exchange(gained_, {})) {
      Occurrences& occurrences = pairs_[pair];
      if (occurrences.count < kMinCount) {
        pairs_.erase(pair);
        continue;
      }
      occurrences.gained = false;
      occurrences.places.shrink_to_fit();
      queue_.push({occurrences.count, pair});
    }
  }

  const Bpe& bpe_;
  std::vector<Cell> cells_;
  boost::unordered_flat_map<Pair, Occurrences> pairs_;
  std::vector<Pair> gained_;
  std::priority_queue<Candidate> queue_;
};

Bpe BytesAlone() {
  Bpe bpe;
  bpe.tokens = {"<unk>"};
  bpe.unknown = 0;
  bpe.added = {{0}};
  for (const Letter& letter : Alphabet()) {
    bpe.byte_ids[letter.byte] = static_cast<TokenId>(bpe.tokens.size());
    bpe.tokens.emplace_back(1, static_cast<char>(letter.byte));
  }
  return bpe;
}

absl::StatusOr<WordCounts> CountWords(const TextSource& text, int threads, const Progress& progress,
                                      ChunkSizes sizes) {
  WordCounts counts;
  std::uint64_t cells = 1;
  const auto add = [&](const WordCounts& more) {
    for (const auto& [word, count] : more) {
      std::uint64_t& total = counts[word];
      if (total == 0) cells += word.size() + 1;
      total += count;
      if (std::max(cells, total) > kMostCellsOrCount) {
        return Invalid(
            "a tokenizer is trained on at most 4 GiB of distinct words, each at most 4 billion "
            "times; train one on a part of the text, and set encoding to its tokenizer.json");
      }
    }
    return absl::OkStatus();
  };
  const auto split = [](std::string_view chunk, AddedVisitor, PieceVisitor visit) {
    return ForEachWord(chunk, visit);
  };
  const auto count = [&add](const Words& words, int /*worker*/) -> InOrder {
    WordCounts in_chunk;
    words.ForEach([](TokenId) {}, [&](std::string_view word) { ++in_chunk[word]; });
    return [&add, in_chunk = std::move(in_chunk)] { return add(in_chunk); };
  };
  UELU_RETURN_IF_ERROR(ForEachChunk(text, sizes, threads, split, count, progress));
  return counts;
}

}  // namespace

absl::StatusOr<Bpe> TrainBpe(const TextSource& text, std::uint16_t vocabulary_size, int threads,
                             const Progress& progress, ChunkSizes sizes) {
  Bpe bpe = BytesAlone();
  UELU_ASSIGN_OR_RETURN(WordCounts words, CountWords(text, threads, progress, sizes));
  Trainer trainer(std::exchange(words, {}), bpe);

  boost::unordered_flat_map<std::string, TokenId> ids;
  while (bpe.tokens.size() < vocabulary_size) {
    const std::optional<Pair> pair = trainer.PopBest();
    if (!pair) break;
    const auto [entry, is_new] = ids.try_emplace(bpe.tokens[pair->first] + bpe.tokens[pair->second],
                                                 static_cast<TokenId>(bpe.tokens.size()));
    if (is_new) bpe.tokens.push_back(entry->first);
    bpe.merges.push_back({pair->first, pair->second, entry->second});
    trainer.Merge(*pair, static_cast<Symbol>(entry->second));
    UELU_RETURN_IF_ERROR(progress(text.size, text.size));
  }
  return bpe;
}

}  // namespace uelu::data
