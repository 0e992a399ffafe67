#include "plugins/experiments/data/bpe/words.hpp"

#include <oniguruma.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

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

OnigEncoding Utf8() {
  static OnigEncoding utf8 = ONIG_ENCODING_UTF8;
  [[maybe_unused]] static const int kInitialised = onig_initialize(&utf8, 1);
  return utf8;
}

// GPT-2's pattern, without a regex engine. It uses Oniguruma's character classes, and so follows
// the same version of Unicode as other patterns do.
class Gpt2Pattern {
 public:
  Gpt2Pattern() {
    for (char32_t character = 0; character < ascii_.size(); ++character)
      ascii_[character] = KindOf(character);
  }

  // The length of the first word. `text` is not empty.
  std::size_t Match(std::string_view text) const {
    if (text.front() == '\'') {
      for (const std::string_view ending : {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}) {
        if (text.starts_with(ending)) return ending.size();
      }
    }
    std::size_t end = 0;
    Kind kind = Next(text, end);
    std::size_t last = 0;  // where the run's last character starts
    if (text.front() == ' ' && end < text.size()) {
      last = end;
      kind = Next(text, end);
    }
    for (std::size_t next = end; next < text.size() && Next(text, next) == kind;)
      last = std::exchange(end, next);
    // Whitespace leaves its last character to what follows, unless that is its only one.
    return kind == Kind::kSpace && end < text.size() && last > 0 ? last : end;
  }

 private:
  enum class Kind : std::uint8_t { kLetter, kNumber, kSpace, kOther };

  static OnigCtype Property(std::string name) {
    auto* begin = reinterpret_cast<OnigUChar*>(name.data());
    return ONIGENC_PROPERTY_NAME_TO_CTYPE(Utf8(), begin, begin + name.size());
  }

  Kind KindOf(char32_t character) const {
    if (ONIGENC_IS_CODE_CTYPE(utf8_, character, letter_)) return Kind::kLetter;
    if (ONIGENC_IS_CODE_CTYPE(utf8_, character, number_)) return Kind::kNumber;
    return ONIGENC_IS_CODE_SPACE(utf8_, character) ? Kind::kSpace : Kind::kOther;
  }

  // The kind of the character at `position`, which moves past it.
  Kind Next(std::string_view text, std::size_t& position) const {
    const auto byte = static_cast<unsigned char>(text[position]);
    if (byte >= ascii_.size()) return KindOf(NextCodePoint(text, position).value());
    ++position;
    return ascii_[byte];
  }

  OnigEncoding utf8_ = Utf8();
  OnigCtype letter_ = Property("L");
  OnigCtype number_ = Property("N");
  std::array<Kind, 128> ascii_{};
};

}  // namespace

absl::StatusOr<Pattern> Pattern::Compile(std::string_view expression) {
  OnigRegex compiled = nullptr;
  OnigErrorInfo detail;
  const int outcome = onig_new(&compiled, Bytes(expression), Bytes(expression) + expression.size(),
                               ONIG_OPTION_NONE, Utf8(), ONIG_SYNTAX_DEFAULT, &detail);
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
  static const Gpt2Pattern kPattern;
  while (!text.empty()) {
    const std::size_t length = kPattern.Match(text);
    UELU_RETURN_IF_ERROR(visit(text.substr(0, length)));
    text.remove_prefix(length);
  }
  return absl::OkStatus();
}

}  // namespace uelu::data
