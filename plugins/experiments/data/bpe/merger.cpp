#include "plugins/experiments/data/bpe/merger.hpp"

#include <algorithm>

#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {

Merger::Merger(const Bpe& bpe) : bpe_(bpe) {
  for (std::size_t rank = 0; rank < bpe.merges.size(); ++rank) {
    ranks_[{bpe.merges[rank].left, bpe.merges[rank].right}] = static_cast<int>(rank);
  }
  for (TokenId id = 0; bpe.ignore_merges && id < std::ssize(bpe.tokens); ++id)
    whole_.try_emplace(bpe.tokens[id], id);
  if (!bpe.sentence_piece) return;
  for (const std::string& spelling : bpe.sentence_piece->spellings) {
    const auto id = static_cast<TokenId>(ends_.size());
    Ends& ends = ends_.emplace_back();
    std::size_t position = 0;
    ends.first = ends.last = NextCodePoint(spelling, position).value_or(0);
    if (position > 0 && position == spelling.size()) characters_.try_emplace(ends.first, id);
    while (const auto character = NextCodePoint(spelling, position)) ends.last = *character;
  }
  for (const Bpe::Merge& merge : bpe.merges)
    joinable_.emplace(ends_[merge.left].last, ends_[merge.right].first);
}

// A token can span two neighbouring characters only if some merge joins a token that ends in the
// first to one that starts with the second. So the piece can be cut everywhere else. This loop must
// track the same ids as AppendCharacters gives.
absl::Status Merger::Divide(std::string_view piece, PieceVisitor visit) const {
  if (!bpe_.sentence_piece) return visit(piece);
  std::size_t word = 0;
  TokenId previous = -1;
  bool unknown_waits = false;
  for (std::size_t start = 0, end = 0; start < piece.size(); start = end) {
    const auto token = characters_.find(NextCodePoint(piece, end).value());
    const std::string_view character = piece.substr(start, end - start);
    TokenId first = -1;
    TokenId last = -1;
    if (token != characters_.end()) {
      if (std::exchange(unknown_waits, false)) previous = bpe_.unknown;
      first = last = token->second;
    } else if (FallsBackOnBytes(character)) {
      first = bpe_.byte_ids[static_cast<unsigned char>(character.front())];
      last = bpe_.byte_ids[static_cast<unsigned char>(character.back())];
    } else {
      unknown_waits = bpe_.unknown >= 0;
      continue;
    }
    if (previous >= 0 && !unknown_waits &&
        !joinable_.contains({ends_[previous].last, ends_[first].first})) {
      UELU_RETURN_IF_ERROR(visit(piece.substr(word, start - word)));
      word = start;
    }
    previous = last;
  }
  return visit(piece.substr(word));
}

void Merger::Merge(std::string_view word, Scratch& scratch, std::vector<TokenId>& ids) const {
  if (const auto token = whole_.find(word); token != whole_.end())
    return ids.push_back(token->second);
  const std::size_t begin = ids.size();
  if (bpe_.sentence_piece) {
    AppendCharacters(word, ids);
  } else {
    for (const unsigned char byte : word) {
      if (bpe_.byte_ids[byte] >= 0) ids.push_back(bpe_.byte_ids[byte]);
    }
  }

  const int count = static_cast<int>(ids.size() - begin);
  scratch.nodes_.resize(count);
  for (int place = 0; place < count; ++place)
    scratch.nodes_[place] = {ids[begin + place], place - 1, place + 1 < count ? place + 1 : -1};
  MergeNodes(scratch);
  ids.resize(begin);
  for (const Scratch::Node& node : scratch.nodes_) {
    if (node.id >= 0) ids.push_back(node.id);
  }
}

bool Merger::FallsBackOnBytes(std::string_view character) const {
  return std::ranges::all_of(character,
                             [this](unsigned char byte) { return bpe_.byte_ids[byte] >= 0; });
}

// As in Hugging Face's tokenizers, the token for an unknown character is delayed until the next
// character that does not fall back on bytes.
void Merger::AppendCharacters(std::string_view word, std::vector<TokenId>& ids) const {
  bool unknown_waits = false;
  for (std::size_t start = 0, end = 0; start < word.size(); start = end) {
    const auto token = characters_.find(NextCodePoint(word, end).value());
    const std::string_view character = word.substr(start, end - start);
    if (token != characters_.end()) {
      if (std::exchange(unknown_waits, false)) ids.push_back(bpe_.unknown);
      ids.push_back(token->second);
    } else if (FallsBackOnBytes(character)) {
      for (const unsigned char byte : character) ids.push_back(bpe_.byte_ids[byte]);
    } else if (bpe_.unknown >= 0) {
      if (unknown_waits && !bpe_.sentence_piece->fuse_unknown) ids.push_back(bpe_.unknown);
      unknown_waits = true;
    }
  }
  if (unknown_waits) ids.push_back(bpe_.unknown);
}

// The lowest rank merges first, and the leftmost of those.
void Merger::MergeNodes(Scratch& scratch) const {
  auto& nodes = scratch.nodes_;
  for (int place = 0; place < std::ssize(nodes); ++place) QueueMergeAt(place, scratch);
  while (!scratch.queue_.empty()) {
    const auto [rank, place] = scratch.queue_.top();
    scratch.queue_.pop();
    const Bpe::Merge& merge = bpe_.merges[rank];
    Scratch::Node& left = nodes[place];
    if (left.id != merge.left || left.next < 0 || nodes[left.next].id != merge.right) continue;
    nodes[left.next].id = -1;
    left = {merge.result, left.previous, nodes[left.next].next};
    if (left.next >= 0) nodes[left.next].previous = place;
    QueueMergeAt(left.previous, scratch);
    QueueMergeAt(place, scratch);
  }
}

void Merger::QueueMergeAt(int place, Scratch& scratch) const {
  const auto& nodes = scratch.nodes_;
  if (place < 0 || nodes[place].next < 0) return;
  const auto rank = ranks_.find({nodes[place].id, nodes[nodes[place].next].id});
  if (rank != ranks_.end()) scratch.queue_.emplace(rank->second, place);
}

}  // namespace uelu::data
