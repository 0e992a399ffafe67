#include "plugins/experiments/data/bpe/pieces.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

// Normalising shrinks a text by at most this factor, as when NFKC turns "𝐀" into "A".
constexpr std::size_t kMostShrinkage = 4;

absl::StatusOr<std::string> Normalise(const std::string& form, std::string_view text) {
  if (text.size() > std::numeric_limits<std::int32_t>::max())
    return Invalid("at most 2 GiB of text can be normalised at once");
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
    while (last > 0 && IsContinuationByte(text[last])) --last;
    if (SkipSpaces(text, last) == last) break;
    text = text.substr(0, last);
  }
  return text;
}

// Visits the added tokens and the text between them.
absl::Status AroundAdded(std::string_view text, const AddedTokens& tokens, AddedVisitor visit_added,
                         PieceVisitor between) {
  while (const auto match = tokens.Find(text)) {
    const std::string_view before = text.substr(0, match->start);
    UELU_RETURN_IF_ERROR(between(match->token.lstrip ? WithoutTrailingSpaces(before) : before));
    visit_added(match->token.id);
    text.remove_prefix(match->token.rstrip ? SkipSpaces(text, match->end) : match->end);
  }
  return between(text);
}

}  // namespace

absl::StatusOr<PreTokenizer> PreTokenizer::Of(const Bpe& bpe) {
  PreTokenizer made(bpe);
  for (const Bpe::Split& split : bpe.splits) {
    UELU_ASSIGN_OR_RETURN(made.patterns_.emplace_back(), Pattern::Compile(split.pattern));
  }
  for (const Bpe::Added& token : bpe.added) {
    std::string_view text = bpe.TextOf(token);
    std::string normal;
    if (token.normalized) UELU_RETURN_IF_ERROR(made.ApplyNormalizers(text, normal));
    (token.normalized ? made.once_normalised_ : made.as_written_).Add(text, token);
    made.longest_added_ =
        std::max(made.longest_added_, text.size() * (token.normalized ? kMostShrinkage : 1));
  }
  return made;
}

absl::Status PreTokenizer::Run(std::string_view whole, AddedVisitor visit_added,
                               PieceVisitor visit) const {
  return AroundAdded(whole, as_written_, visit_added, [&](std::string_view text) -> absl::Status {
    const bool is_first = text.data() == whole.data();
    std::string normal;
    UELU_RETURN_IF_ERROR(ApplyNormalizers(text, normal));
    return AroundAdded(text, once_normalised_, visit_added, [&](std::string_view piece) {
      return bpe_->sentence_piece ? Metaspace(piece, is_first && piece.data() == text.data(), visit)
                                  : Split(piece, 0, visit);
    });
  });
}

absl::Status PreTokenizer::ApplyNormalizers(std::string_view& text, std::string& storage) const {
  for (const std::string& form : bpe_->normal_forms) {
    UELU_ASSIGN_OR_RETURN(storage, Normalise(form, text));
    text = storage;
  }
  if (!bpe_->sentence_piece || text.empty()) return absl::OkStatus();
  if (bpe_->sentence_piece->replaces_spaces)
    text = storage = absl::StrReplaceAll(text, {{" ", kMetaspace}});
  if (bpe_->sentence_piece->prepends_metaspace) text = storage = absl::StrCat(kMetaspace, text);
  return absl::OkStatus();
}

absl::Status PreTokenizer::Split(std::string_view text, std::size_t step,
                                 PieceVisitor visit) const {
  if (text.empty()) return absl::OkStatus();
  if (step < patterns_.size()) {
    return patterns_[step].Split(
        text, bpe_->splits[step].keeps_the_rest,
        [&](std::string_view piece) { return Split(piece, step + 1, visit); });
  }
  std::string spaced;
  if (bpe_->add_prefix_space && !text.starts_with(' ')) text = spaced.append(" ").append(text);
  return bpe_->splits_words ? ForEachWord(text, visit) : visit(text);
}

absl::Status PreTokenizer::Metaspace(std::string_view text, bool is_first,
                                     PieceVisitor visit) const {
  if (text.empty()) return absl::OkStatus();
  const auto& options = bpe_->sentence_piece->metaspace;
  if (!options) return visit(text);
  std::string marked = absl::StrReplaceAll(text, {{" ", kMetaspace}});
  const bool prepends =
      options->prepend_scheme == "always" || (options->prepend_scheme == "first" && is_first);
  if (prepends && !marked.starts_with(kMetaspace)) marked.insert(0, kMetaspace);
  for (std::string_view rest = marked; !rest.empty();) {
    const std::string_view word = options->split ? rest.substr(0, rest.find(kMetaspace, 1)) : rest;
    UELU_RETURN_IF_ERROR(visit(word));
    rest.remove_prefix(word.size());
  }
  return absl::OkStatus();
}

}  // namespace uelu::data
