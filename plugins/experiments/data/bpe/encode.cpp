#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <functional>
#include <queue>
#include <utility>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/bpe/words.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

constexpr std::size_t kMaxRememberedWords = 1 << 20;
constexpr std::int64_t kBytesBetweenReports = 1 << 18;

// The first and the last character of a token's spelling.
struct Ends {
  char32_t first = 0;
  char32_t last = 0;
};

Ends EndsOf(std::string_view spelling) {
  Ends ends;
  std::size_t position = 0;
  ends.first = ends.last = NextCodePoint(spelling, position).value_or(0);
  while (const auto character = NextCodePoint(spelling, position)) ends.last = *character;
  return ends;
}

class Encoder {
 public:
  Encoder(const Bpe& bpe, std::int64_t total, const Progress& progress)
      : bpe_(bpe), total_(total), progress_(progress) {
    for (std::size_t rank = 0; rank < bpe.merges.size(); ++rank) {
      ranks_[{bpe.merges[rank].left, bpe.merges[rank].right}] = static_cast<int>(rank);
    }
    for (TokenId id = 0; bpe.ignore_merges && id < std::ssize(bpe.tokens); ++id)
      whole_.try_emplace(bpe.tokens[id], id);
    if (!bpe.sentence_piece) return;
    for (const std::string& spelling : bpe.sentence_piece->spellings) {
      by_spelling_.try_emplace(spelling, static_cast<TokenId>(ends_.size()));
      ends_.push_back(EndsOf(spelling));
    }
    for (const Bpe::Merge& merge : bpe.merges)
      joinable_.emplace(ends_[merge.left].last, ends_[merge.right].first);
  }

  absl::Status AddPiece(std::string_view piece) {
    if (bpe_.sentence_piece) return AddCharacters(piece);
    AddBytes(piece);
    return Advance(piece.size());
  }

  std::vector<TokenId>& ids() { return ids_; }

 private:
  // A word's tokens are a linked list over its bytes or characters.
  struct Node {
    TokenId id;  // -1 once merged into the one before
    int previous;
    int next;
  };

  absl::Status Advance(std::size_t bytes) {
    done_ += static_cast<std::int64_t>(bytes);
    if (done_ < next_report_) return absl::OkStatus();
    next_report_ = done_ + kBytesBetweenReports;
    return progress_(std::min(done_, total_), total_);
  }

  void AddBytes(std::string_view word) {
    if (const auto token = whole_.find(word); token != whole_.end())
      return ids_.push_back(token->second);
    if (const auto known = earlier_.find(word); known != earlier_.end()) {
      const auto [begin, end] = known->second;
      for (std::size_t i = begin; i < end; ++i) ids_.push_back(ids_[i]);
      return;
    }
    const std::size_t begin = ids_.size();
    for (const unsigned char byte : word) {
      if (bpe_.byte_ids[byte] >= 0) Append(bpe_.byte_ids[byte]);
    }
    MergeNodes();
    if (earlier_.size() < kMaxRememberedWords) earlier_.try_emplace(word, begin, ids_.size());
  }

  // As in Hugging Face's tokenizers, an unknown character's token waits for the next character
  // that does not fall back on bytes.
  absl::Status AddCharacters(std::string_view piece) {
    const auto has_id = [this](unsigned char byte) { return bpe_.byte_ids[byte] >= 0; };
    bool unknown_waits = false;
    for (std::size_t start = 0, end = 0; start < piece.size(); start = end) {
      if (!NextCodePoint(piece, end)) return Invalid("the text is not UTF-8");
      const std::string_view character = piece.substr(start, end - start);
      if (const auto token = by_spelling_.find(character); token != by_spelling_.end()) {
        if (std::exchange(unknown_waits, false)) AppendOrStartAnew(bpe_.unknown);
        AppendOrStartAnew(token->second);
      } else if (std::ranges::all_of(character, has_id)) {
        for (const unsigned char byte : character) AppendOrStartAnew(bpe_.byte_ids[byte]);
      } else if (bpe_.unknown >= 0) {
        if (unknown_waits && !bpe_.sentence_piece->fuse_unknown) AppendOrStartAnew(bpe_.unknown);
        unknown_waits = true;
      }
      UELU_RETURN_IF_ERROR(Advance(character == kMetaspace ? 1 : character.size()));
    }
    if (unknown_waits) AppendOrStartAnew(bpe_.unknown);
    MergeNodes();
    return absl::OkStatus();
  }

  // One word may be the whole text. But a merge keeps the ends of its tokens' spellings, so no
  // token can span two characters that no merge joins, and the two sides are merged separately.
  void AppendOrStartAnew(TokenId id) {
    if (!nodes_.empty() && !joinable_.contains({ends_[nodes_.back().id].last, ends_[id].first}))
      MergeNodes();
    Append(id);
  }

  void Append(TokenId id) {
    const int place = static_cast<int>(nodes_.size());
    nodes_.push_back({id, place - 1, place + 1});
  }

  // Moves the nodes to `ids_`, merged. The lowest rank merges first, and the leftmost of those.
  void MergeNodes() {
    if (!nodes_.empty()) nodes_.back().next = -1;
    for (int i = 0; i < std::ssize(nodes_); ++i) QueueMergeAt(i);
    while (!queue_.empty()) {
      const auto [rank, place] = queue_.top();
      queue_.pop();
      const Bpe::Merge& merge = bpe_.merges[rank];
      Node& left = nodes_[place];
      if (left.id != merge.left || left.next < 0 || nodes_[left.next].id != merge.right) continue;
      nodes_[left.next].id = -1;
      left = {merge.result, left.previous, nodes_[left.next].next};
      if (left.next >= 0) nodes_[left.next].previous = place;
      QueueMergeAt(left.previous);
      QueueMergeAt(place);
    }
    for (const Node& node : nodes_) {
      if (node.id >= 0) ids_.push_back(node.id);
    }
    nodes_.clear();
  }

  void QueueMergeAt(int place) {
    if (place < 0 || nodes_[place].next < 0) return;
    const auto rank = ranks_.find({nodes_[place].id, nodes_[nodes_[place].next].id});
    if (rank != ranks_.end()) queue_.emplace(rank->second, place);
  }

  using RankAndPlace = std::pair<int, int>;
  using Range = std::pair<std::size_t, std::size_t>;  // of `ids_`
  struct WordHash : boost::hash<std::string_view> {
    using is_transparent = void;
  };

  const Bpe& bpe_;
  std::int64_t total_;
  const Progress& progress_;
  std::int64_t done_ = 0;
  std::int64_t next_report_ = 0;
  boost::unordered_flat_map<std::pair<TokenId, TokenId>, int> ranks_;
  boost::unordered_flat_map<std::string, Range, WordHash, std::equal_to<>> earlier_;
  boost::unordered_flat_map<std::string_view, TokenId> whole_;  // empty unless merges are ignored
  std::vector<Node> nodes_;
  std::priority_queue<RankAndPlace, std::vector<RankAndPlace>, std::greater<>> queue_;
  std::vector<TokenId> ids_;

  // For SentencePiece's style only.
  boost::unordered_flat_map<std::string_view, TokenId> by_spelling_;
  std::vector<Ends> ends_;                                             // by id
  boost::unordered_flat_set<std::pair<char32_t, char32_t>> joinable_;  // ends that some merge joins
};

}  // namespace

absl::StatusOr<std::vector<TokenId>> Encode(const Bpe& bpe, std::string_view text,
                                            const Progress& progress) {
  Encoder encoder(bpe, std::ssize(text), progress);
  UELU_RETURN_IF_ERROR(ForEachPiece(
      bpe, text, [&encoder](TokenId id) { encoder.ids().push_back(id); },
      [&encoder](std::string_view piece) { return encoder.AddPiece(piece); }));
  return std::move(encoder.ids());
}

absl::Status Encode(const Bpe& bpe, const TextSource& text, int /*threads*/, IdWriter write,
                    const Progress& progress) {
  UELU_ASSIGN_OR_RETURN(const std::string whole, text.read(0, text.size));
  UELU_ASSIGN_OR_RETURN(const std::vector<TokenId> ids, Encode(bpe, whole, progress));
  return write(ids);
}

}  // namespace uelu::data
