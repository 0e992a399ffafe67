// Dividing a text into pieces, which no token crosses.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_BPE_WORDS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_BPE_WORDS_HPP_

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "plugins/experiments/data/bpe/bpe.hpp"

struct re_pattern_buffer;

namespace uelu::data {

using PieceVisitor = absl::FunctionRef<absl::Status(std::string_view piece)>;
using AddedVisitor = absl::FunctionRef<void(TokenId id)>;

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

// Visits the words of `text`, which is UTF-8, as GPT-2 splits them. Together they are the whole
// text. They are the matches of this expression, found several times faster than by a Pattern:
//   's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
absl::Status ForEachWord(std::string_view text, PieceVisitor visit);

// A map from words, in which a string_view is looked up without being copied.
struct WordHash : boost::hash<std::string_view> {
  using is_transparent = void;
  using is_avalanching = std::true_type;
};
template <typename Value>
using WordMap = boost::unordered_flat_map<std::string, Value, WordHash, std::equal_to<>>;

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_BPE_WORDS_HPP_
