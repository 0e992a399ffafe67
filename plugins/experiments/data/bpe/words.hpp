// Dividing a text into pieces, which no token crosses.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_BPE_WORDS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_BPE_WORDS_HPP_

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <memory>
#include <string_view>

#include "plugins/experiments/data/bpe/bpe.hpp"

struct re_pattern_buffer;

namespace uelu::data {

using PieceVisitor = absl::FunctionRef<absl::Status(std::string_view piece)>;

// A regular expression of Oniguruma, the engine that Hugging Face uses. Other engines differ from
// it on which characters are spaces.
class Pattern {
 public:
  static absl::StatusOr<Pattern> Compile(std::string_view expression);

  // Visits each match, and the text between them if asked, until a visit fails. `text` is UTF-8.
  absl::Status Split(std::string_view text, bool keeps_the_rest, PieceVisitor visit) const;

 private:
  std::shared_ptr<re_pattern_buffer> compiled_;
};

// Visits the words of `text`, as GPT-2 splits them. Together they are the whole text.
absl::Status ForEachWord(std::string_view text, PieceVisitor visit);

// Visits the added tokens of `text` and the pieces between them, in order, until a visit fails.
absl::Status ForEachPiece(const Bpe& bpe, std::string_view text,
                          absl::FunctionRef<void(TokenId)> visit_added, PieceVisitor visit);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_BPE_WORDS_HPP_
