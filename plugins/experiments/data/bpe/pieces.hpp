// Normalisation and pre-tokenisation: what a tokenizer does to a text before it merges.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_BPE_PIECES_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_BPE_PIECES_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/experiments/data/bpe/added_tokens.hpp"
#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/bpe/words.hpp"

namespace uelu::data {

// Finds the added tokens, and normalises and splits the text between them. Threads may share one.
class PreTokenizer {
 public:
  // `bpe` must outlive the result.
  static absl::StatusOr<PreTokenizer> Of(const Bpe& bpe);

  // Visits the added tokens and the pieces between them, in order, until a visit fails.
  absl::Status Run(std::string_view whole, AddedVisitor visit_added, PieceVisitor visit) const;

  // No added token stands for more bytes of a text than this, besides the whitespace it strips.
  std::size_t longest_added() const { return longest_added_; }

 private:
  explicit PreTokenizer(const Bpe& bpe) : bpe_(&bpe) {}

  // Points `text` at its normal form, which `storage` holds if there is any normalizer.
  absl::Status ApplyNormalizers(std::string_view& text, std::string& storage) const;
  absl::Status Split(std::string_view text, std::size_t step, PieceVisitor visit) const;
  absl::Status Metaspace(std::string_view text, bool is_first, PieceVisitor visit) const;

  const Bpe* bpe_;
  std::vector<Pattern> patterns_;  // one for each of the splits
  AddedTokens as_written_;
  AddedTokens once_normalised_;
  std::size_t longest_added_ = 0;
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_BPE_PIECES_HPP_
