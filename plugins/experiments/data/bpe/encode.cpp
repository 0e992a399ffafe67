#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <queue>
#include <utility>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/bpe/words.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

constexpr std::size_t kMaxRememberedWords = 1 << 20;
constexpr std::int64_t kBytesBetweenReports = 1 << 18;

class Encoder {
 public:
  Encoder(const Bpe& bpe, std::int64_t total, const Progress& progress)
      : bpe_(bpe), total_(total), progress_(progress) {
    for (std::size_t rank = 0; rank < bpe.merges.size(); ++rank) {
      ranks_[{bpe.merges[rank].left, bpe.merges[rank].right}] = static_cast<int>(rank);
    }
    for (TokenId id = 0; bpe.ignore_merges && id < std::ssize(bpe.tokens); ++id)
      whole_.try_emplace(bpe.tokens[id], id);
  }

  absl::Status AddPiece(std::string_view piece) {
    AddWord(piece);
    done_ += std::ssize(piece);
    if (done_ < next_report_) return absl::OkStatus();
    next_report_ = done_ + kBytesBetweenReports;
    return progress_(std::min(done_, total_), total_);
  }

  std::vector<TokenId>& ids() { return ids_; }

 private:
  // A word's tokens are a linked list over its bytes.
  struct Node {
    TokenId id;  // -1 once merged into the one before
    int previous;
    int next;
  };

  void AddWord(std::string_view word) {
    if (const auto token = whole_.find(word); token != whole_.end())
      return ids_.push_back(token->second);
    if (const auto known = earlier_.find(word); known != earlier_.end()) {
      const auto [begin, end] = known->second;
      for (std::size_t i = begin; i < end; ++i) ids_.push_back(ids_[i]);
      return;
    }
    const std::size_t begin = ids_.size();
    MergeWord(word);
    for (const Node& node : nodes_) {
      if (node.id >= 0) ids_.push_back(node.id);
    }
    if (earlier_.size() < kMaxRememberedWords) earlier_.try_emplace(word, begin, ids_.size());
  }

  // The lowest rank merges first, and the leftmost of those.
  void MergeWord(std::string_view word) {
    nodes_.clear();
    for (const unsigned char byte : word) {
      const int place = static_cast<int>(nodes_.size());
      if (bpe_.byte_ids[byte] >= 0) nodes_.push_back({bpe_.byte_ids[byte], place - 1, place + 1});
    }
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

}  // namespace uelu::data
