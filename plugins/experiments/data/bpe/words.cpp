#include "plugins/experiments/data/bpe/words.hpp"

#include <oniguruma.h>

#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// Oniguruma is Hugging Face's engine; others differ on which characters are spaces.
constexpr std::string_view kWord =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

const OnigUChar* Bytes(std::string_view text) {
  return reinterpret_cast<const OnigUChar*>(text.data());
}

OnigRegex Compile() {
  OnigEncoding utf8 = ONIG_ENCODING_UTF8;
  onig_initialize(&utf8, 1);
  OnigRegex pattern = nullptr;
  OnigErrorInfo error;
  onig_new(&pattern, Bytes(kWord), Bytes(kWord) + kWord.size(), ONIG_OPTION_NONE, utf8,
           ONIG_SYNTAX_DEFAULT, &error);
  return pattern;
}

}  // namespace

absl::Status ForEachWord(std::string_view text,
                         absl::FunctionRef<absl::Status(std::string_view word)> visit) {
  static const OnigRegex kPattern = Compile();
  if (kPattern == nullptr) return absl::InternalError("Oniguruma cannot compile the word pattern");
  while (!text.empty()) {
    const OnigUChar* begin = Bytes(text);
    const int length =
        onig_match(kPattern, begin, begin + text.size(), begin, nullptr, ONIG_OPTION_NONE);
    if (length <= 0) return absl::InvalidArgumentError("the text cannot be split into words");
    UELU_RETURN_IF_ERROR(visit(text.substr(0, length)));
    text.remove_prefix(length);
  }
  return absl::OkStatus();
}

}  // namespace uelu::data
