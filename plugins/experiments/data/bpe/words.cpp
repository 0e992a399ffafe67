#include "plugins/experiments/data/bpe/words.hpp"

#include <oniguruma.h>

#include <algorithm>
#include <array>

#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

constexpr std::string_view kWord =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// Oniguruma's offsets are ints, so a search is shown only this much of what lies behind it.
constexpr std::size_t kLookBehindBytes = 64;

const OnigUChar* Bytes(std::string_view text) {
  return reinterpret_cast<const OnigUChar*>(text.data());
}

std::string OnigMessage(int code, OnigErrorInfo* detail = nullptr) {
  std::array<OnigUChar, ONIG_MAX_ERROR_MESSAGE_LEN> message{};
  onig_error_code_to_str(message.data(), code, detail);
  return reinterpret_cast<const char*>(message.data());
}

}  // namespace

absl::StatusOr<Pattern> Pattern::Compile(std::string_view expression) {
  static OnigEncoding utf8 = ONIG_ENCODING_UTF8;
  [[maybe_unused]] static const int kInitialised = onig_initialize(&utf8, 1);
  OnigRegex compiled = nullptr;
  OnigErrorInfo detail;
  const int outcome = onig_new(&compiled, Bytes(expression), Bytes(expression) + expression.size(),
                               ONIG_OPTION_NONE, utf8, ONIG_SYNTAX_DEFAULT, &detail);
  if (outcome != ONIG_NORMAL)
    return Invalid("a pattern is invalid: " + OnigMessage(outcome, &detail));
  Pattern pattern;
  pattern.compiled_.reset(compiled, onig_free);
  return pattern;
}

absl::Status Pattern::Split(std::string_view text, bool keeps_the_rest, PieceVisitor visit) const {
  const std::unique_ptr<OnigRegion, void (*)(OnigRegion*)> match(
      onig_region_new(), [](OnigRegion* region) { onig_region_free(region, 1); });
  const OnigUChar* end = Bytes(text) + text.size();
  std::size_t done = 0;
  for (std::size_t from = 0; from < text.size();) {
    const std::size_t base = from - std::min(from, kLookBehindBytes);
    const int found = onig_search(compiled_.get(), Bytes(text) + base, end, Bytes(text) + from, end,
                                  match.get(), ONIG_OPTION_NONE);
    if (found == ONIG_MISMATCH) break;
    if (found < 0) return Invalid("the text cannot be split: " + OnigMessage(found));
    const std::size_t start = base + found;
    if (keeps_the_rest && start > done)
      UELU_RETURN_IF_ERROR(visit(text.substr(done, start - done)));
    from = done = base + match->end[0];
    if (done > start) {
      UELU_RETURN_IF_ERROR(visit(text.substr(start, done - start)));
    } else if (!NextCodePoint(text, from)) {
      break;
    }
  }
  return keeps_the_rest && done < text.size() ? visit(text.substr(done)) : absl::OkStatus();
}

absl::Status ForEachWord(std::string_view text, PieceVisitor visit) {
  static const Pattern kWords = Pattern::Compile(kWord).value();
  return kWords.Split(text, /*keeps_the_rest=*/true, visit);
}

}  // namespace uelu::data
