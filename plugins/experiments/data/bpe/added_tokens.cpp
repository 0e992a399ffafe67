#include "plugins/experiments/data/bpe/added_tokens.hpp"

namespace uelu::data {

void AddedTokens::Add(std::string_view text, const Bpe::Added& token) {
  if (text.empty()) return;
  starts_a_token_[static_cast<unsigned char>(text.front())] = true;
  std::size_t node = 0;
  for (const char byte : text) {
    const auto [child, is_new] = children_.try_emplace({node, byte}, tokens_.size());
    if (is_new) tokens_.emplace_back();
    node = child->second;
  }
  if (!tokens_[node]) tokens_[node] = token;
}

std::optional<AddedTokens::Match> AddedTokens::Find(std::string_view text) const {
  if (children_.empty()) return std::nullopt;
  for (std::size_t start = 0; start < text.size(); ++start) {
    if (!starts_a_token_[static_cast<unsigned char>(text[start])]) continue;
    std::optional<Match> longest;
    for (std::size_t node = 0, last = start; last < text.size(); ++last) {
      const auto child = children_.find({node, text[last]});
      if (child == children_.end()) break;
      node = child->second;
      if (tokens_[node]) longest = {start, last + 1, *tokens_[node]};
    }
    if (longest) return longest;
  }
  return std::nullopt;
}

}  // namespace uelu::data
