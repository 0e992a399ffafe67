// Writes a tokenizer.json. Data fingerprints hash this text, so it must not change.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

using Json = nlohmann::json;

std::string ToByteLevel(std::string_view bytes) {
  std::string spelling;
  for (const unsigned char byte : bytes) {
    AppendCodePoint(std::ranges::find(Alphabet(), byte, &Letter::byte)->spelling, spelling);
  }
  return spelling;
}

std::string SpellingOf(TokenId id, const Bpe& bpe) {
  return bpe.sentence_piece ? bpe.sentence_piece->spellings[id] : ToByteLevel(bpe.tokens[id]);
}

std::string Flag(bool value) { return value ? "true" : "false"; }

std::string ByteLevel(bool add_prefix_space, bool use_regex) {
  return absl::StrCat(R"({"type":"ByteLevel","add_prefix_space":)", Flag(add_prefix_space),
                      R"(,"trim_offsets":true,"use_regex":)", Flag(use_regex), "}");
}

std::string NormalizerOf(const Bpe& bpe) {
  std::vector<std::string> steps;
  for (const std::string& form : bpe.normal_forms)
    steps.push_back(absl::StrCat(R"({"type":")", form, R"("})"));
  if (bpe.sentence_piece && bpe.sentence_piece->prepends_metaspace)
    steps.emplace_back(R"({"type":"Prepend","prepend":"▁"})");
  if (bpe.sentence_piece && bpe.sentence_piece->replaces_spaces)
    steps.emplace_back(R"({"type":"Replace","pattern":{"String":" "},"content":"▁"})");
  if (steps.empty()) return "null";
  return absl::StrCat(R"({"type":"Sequence","normalizers":[)", absl::StrJoin(steps, ","), "]}");
}

std::string PreTokenizerOf(const Bpe& bpe) {
  if (bpe.sentence_piece) {
    const auto& metaspace = bpe.sentence_piece->metaspace;
    if (!metaspace) return "null";
    return absl::StrCat(R"({"type":"Metaspace","replacement":"▁","prepend_scheme":")",
                        metaspace->prepend_scheme, R"(","split":)", Flag(metaspace->split), "}");
  }
  std::string last = ByteLevel(bpe.add_prefix_space, bpe.splits_words);
  if (bpe.splits.empty()) return last;
  std::string steps;
  for (const Bpe::Split& split : bpe.splits) {
    absl::StrAppend(&steps, R"({"type":"Split","pattern":{"Regex":)", Json(split.pattern).dump(),
                    R"(},"behavior":")", split.keeps_the_rest ? "Isolated" : "Removed",
                    R"(","invert":)", Flag(!split.keeps_the_rest), "},");
  }
  return absl::StrCat(R"({"type":"Sequence","pretokenizers":[)", steps, last, "]}");
}

bool FallsBackOnBytes(const Bpe& bpe) {
  return bpe.sentence_piece && std::ranges::max(bpe.byte_ids) >= 0;
}

std::string DecoderOf(const Bpe& bpe) {
  if (!bpe.sentence_piece) return ByteLevel(true, true);
  const auto& metaspace = bpe.sentence_piece->metaspace;
  const bool prepends =
      bpe.sentence_piece->prepends_metaspace || (metaspace && metaspace->prepend_scheme != "never");
  return absl::StrCat(
      R"({"type":"Sequence","decoders":[{"type":"Replace","pattern":{"String":"▁"},"content":" "},)",
      FallsBackOnBytes(bpe) ? R"({"type":"ByteFallback"},)" : "", R"({"type":"Fuse"})",
      prepends ? R"(,{"type":"Strip","content":" ","start":1,"stop":0})" : "", "]}");
}

}  // namespace

// Byte for byte what Hugging Face writes, which fixes the order of the keys.
std::string ToJson(const Bpe& bpe) {
  std::vector<std::string> quoted, vocabulary, added, merges;
  for (TokenId id = 0; id < std::ssize(bpe.tokens); ++id) {
    const auto token = std::ranges::find(bpe.added, id, &Bpe::Added::id);
    quoted.push_back(
        Json(token != bpe.added.end() ? bpe.TextOf(*token) : SpellingOf(id, bpe)).dump());
    vocabulary.push_back(absl::StrCat(quoted[id], ":", id));
    if (token == bpe.added.end()) continue;
    added.push_back(absl::StrCat(R"({"id":)", id, R"(,"content":)", quoted[id],
                                 R"(,"single_word":false,"lstrip":)", Flag(token->lstrip),
                                 R"(,"rstrip":)", Flag(token->rstrip), R"(,"normalized":)",
                                 Flag(token->normalized), R"(,"special":true})"));
  }
  merges.reserve(bpe.merges.size());
  for (const Bpe::Merge& merge : bpe.merges) {
    merges.push_back(absl::StrCat("[", quoted[merge.left], ",", quoted[merge.right], "]"));
  }
  return absl::StrCat(
      R"({"version":"1.0","truncation":null,"padding":null,"added_tokens":[)",
      absl::StrJoin(added, ","), R"(],"normalizer":)", NormalizerOf(bpe), R"(,"pre_tokenizer":)",
      PreTokenizerOf(bpe), R"(,"post_processor":null,"decoder":)", DecoderOf(bpe),
      R"(,"model":{"type":"BPE","dropout":null,"unk_token":)",
      bpe.unknown < 0 ? "null" : quoted[bpe.unknown],
      R"(,"continuing_subword_prefix":null,"end_of_word_suffix":null,"fuse_unk":)",
      Flag(bpe.sentence_piece && bpe.sentence_piece->fuse_unknown), R"(,"byte_fallback":)",
      Flag(FallsBackOnBytes(bpe)), R"(,"ignore_merges":)", Flag(bpe.ignore_merges), R"(,"vocab":{)",
      absl::StrJoin(vocabulary, ","), R"(},"merges":[)", absl::StrJoin(merges, ","), "]}}");
}

}  // namespace uelu::data
