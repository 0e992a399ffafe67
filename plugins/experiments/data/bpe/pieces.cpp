// What a tokenizer does to a text before it merges bytes or characters.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "plugins/experiments/data/bpe/words.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

absl::StatusOr<std::string> Normalise(const std::string& form, std::string_view text) {
  if (text.size() > std::numeric_limits<std::int32_t>::max())
    return Invalid("at most 2 GiB of text can be normalised");
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2* normaliser =
      icu::Normalizer2::getInstance(nullptr, form.starts_with("NFK") ? "nfkc" : "nfc",
                                    form.ends_with('C') ? UNORM2_COMPOSE : UNORM2_DECOMPOSE, error);
  std::string normal;
  icu::StringByteSink<std::string> sink(&normal);
  if (U_SUCCESS(error)) normaliser->normalizeUTF8(0, text, sink, nullptr, error);
  if (U_FAILURE(error))
    return absl::InternalError(std::string("ICU cannot normalise the text: ") + u_errorName(error));
  return normal;
}

// Where the whitespace that starts at `position` ends.
std::size_t SkipSpaces(std::string_view text, std::size_t position) {
  for (std::size_t next = position; u_isUWhiteSpace(NextCodePoint(text, next).value_or(0));)
    position = next;
  return position;
}

std::string_view WithoutTrailingSpaces(std::string_view text) {
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && (text[last] & 0xC0) == 0x80) --last;
    if (SkipSpaces(text, last) == last) break;
    text = text.substr(0, last);
  }
  return text;
}

class PreTokenizer {
 public:
  PreTokenizer(const Bpe& bpe, std::vector<Pattern> patterns,
               absl::FunctionRef<void(TokenId)> visit_added, PieceVisitor visit)
      : bpe_(bpe), patterns_(std::move(patterns)), visit_added_(visit_added), visit_(visit) {}

  absl::Status Run(std::string_view whole) const {
    std::vector<Sought> as_written, once_normalised;
    for (const Bpe::Added& token : bpe_.added) {
      std::string_view text = bpe_.TextOf(token);
      std::string normal;
      if (token.normalized) UELU_RETURN_IF_ERROR(ApplyNormalizers(text, normal));
      (token.normalized ? once_normalised : as_written).push_back({std::string(text), &token});
    }
    return AroundAdded(whole, as_written, [&](std::string_view text) -> absl::Status {
      const bool is_first = text.data() == whole.data();
      std::string normal;
      UELU_RETURN_IF_ERROR(ApplyNormalizers(text, normal));
      return AroundAdded(text, once_normalised, [&](std::string_view piece) {
        return bpe_.sentence_piece ? Metaspace(piece, is_first && piece.data() == text.data())
                                   : Split(piece, 0);
      });
    });
  }

 private:
  struct Sought {
    std::string text;
    const Bpe::Added* token;
  };

  // Points `text` at its normal form, which `storage` holds if there is any normalizer.
  absl::Status ApplyNormalizers(std::string_view& text, std::string& storage) const {
    for (const std::string& form : bpe_.normal_forms) {
      UELU_ASSIGN_OR_RETURN(storage, Normalise(form, text));
      text = storage;
    }
    if (!bpe_.sentence_piece || text.empty()) return absl::OkStatus();
    if (bpe_.sentence_piece->replaces_spaces)
      text = storage = absl::StrReplaceAll(text, {{" ", kMetaspace}});
    if (bpe_.sentence_piece->prepends_metaspace) text = storage = absl::StrCat(kMetaspace, text);
    return absl::OkStatus();
  }

  // Visits the added tokens and the text between them. The leftmost wins, and then the longest.
  absl::Status AroundAdded(std::string_view text, const std::vector<Sought>& tokens,
                           PieceVisitor between) const {
    struct Occurrence {
      std::size_t place;
      const Sought* sought;
    };
    std::vector<Occurrence> upcoming;
    for (const Sought& sought : tokens) upcoming.push_back({text.find(sought.text), &sought});
    const auto precedence = [](const Occurrence& occurrence) {
      return std::pair(occurrence.place, -std::ssize(occurrence.sought->text));
    };

    std::size_t position = 0;
    while (!upcoming.empty()) {
      const auto [place, sought] = std::ranges::min(upcoming, {}, precedence);
      if (place == std::string_view::npos) break;
      const Bpe::Added* token = sought->token;
      const std::string_view before = text.substr(position, place - position);
      UELU_RETURN_IF_ERROR(between(token->lstrip ? WithoutTrailingSpaces(before) : before));
      visit_added_(token->id);
      position = place + sought->text.size();
      if (token->rstrip) position = SkipSpaces(text, position);
      for (Occurrence& next : upcoming) {
        if (next.place < position) next.place = text.find(next.sought->text, position);
      }
    }
    return between(text.substr(position));
  }

  absl::Status Split(std::string_view text, std::size_t step) const {
    if (text.empty()) return absl::OkStatus();
    if (step < patterns_.size()) {
      return patterns_[step].Split(text, bpe_.splits[step].keeps_the_rest,
                                   [&](std::string_view piece) { return Split(piece, step + 1); });
    }
    std::string spaced;
    if (bpe_.add_prefix_space && !text.starts_with(' ')) text = spaced.append(" ").append(text);
    return bpe_.splits_words ? ForEachWord(text, visit_) : visit_(text);
  }

  absl::Status Metaspace(std::string_view text, bool is_first) const {
    if (text.empty()) return absl::OkStatus();
    const auto& options = bpe_.sentence_piece->metaspace;
    if (!options) return visit_(text);
    std::string marked = absl::StrReplaceAll(text, {{" ", kMetaspace}});
    const bool prepends =
        options->prepend_scheme == "always" || (options->prepend_scheme == "first" && is_first);
    if (prepends && !marked.starts_with(kMetaspace)) marked.insert(0, kMetaspace);
    for (std::string_view rest = marked; !rest.empty();) {
      const std::string_view word =
          options->split ? rest.substr(0, rest.find(kMetaspace, 1)) : rest;
      UELU_RETURN_IF_ERROR(visit_(word));
      rest.remove_prefix(word.size());
    }
    return absl::OkStatus();
  }

  const Bpe& bpe_;
  std::vector<Pattern> patterns_;
  absl::FunctionRef<void(TokenId)> visit_added_;
  PieceVisitor visit_;
};

}  // namespace

absl::Status ForEachPiece(const Bpe& bpe, std::string_view text,
                          absl::FunctionRef<void(TokenId)> visit_added, PieceVisitor visit) {
  std::vector<Pattern> patterns;
  for (const Bpe::Split& split : bpe.splits) {
    UELU_ASSIGN_OR_RETURN(patterns.emplace_back(), Pattern::Compile(split.pattern));
  }
  return PreTokenizer(bpe, std::move(patterns), visit_added, visit).Run(text);
}

}  // namespace uelu::data
