#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/bpe/words.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

using Json = nlohmann::json;
using Ids = std::map<std::string, TokenId>;  // by spelling

constexpr std::int64_t kMaxVocabulary = 1 << 20;
constexpr std::size_t kMaxPreTokenizers = 32;

std::string ToByteLevel(std::string_view bytes) {
  std::string spelling;
  for (const unsigned char byte : bytes) {
    AppendCodePoint(std::ranges::find(Alphabet(), byte, &Letter::byte)->spelling, spelling);
  }
  return spelling;
}

// The bytes that a token spells. A special token with characters outside Alphabet() is left as is.
std::string FromByteLevel(const std::string& spelling) {
  std::string bytes;
  for (std::size_t position = 0; position < spelling.size();) {
    const char32_t character = NextCodePoint(spelling, position).value_or(0);
    const auto letter = std::ranges::find(Alphabet(), character, &Letter::spelling);
    if (letter == Alphabet().end()) return spelling;
    bytes += static_cast<char>(letter->byte);
  }
  return bytes;
}

void Require(bool condition, std::string_view otherwise) {
  if (!condition) throw std::invalid_argument(std::string(otherwise));
}

const Json& Field(const Json& object, const char* key) {
  static const Json kAbsent;
  return object.contains(key) ? object[key] : kAbsent;
}

void RequireOff(const Json& object, std::initializer_list<const char*> options) {
  for (const char* option : options) {
    const Json& value = Field(object, option);
    Require(value.is_null() || value == false || value == 0 || value == "",
            absl::StrCat("\"", option, "\" is set"));
  }
}

// Gives the id those bytes in `bpe.tokens`, and returns it.
TokenId Define(const Json& id, std::string bytes, Bpe& bpe) {
  Require(id.is_number_unsigned() && id.get<std::uint64_t>() < kMaxVocabulary,
          absl::StrCat("an id is not a whole number below ", kMaxVocabulary));

  const auto index = id.get<std::size_t>();
  bpe.tokens.resize(std::max(bpe.tokens.size(), index + 1));
  bpe.tokens[index] = std::move(bytes);
  return static_cast<TokenId>(index);
}

Ids ReadVocabulary(const Json& model, Bpe& bpe) {
  Require(Field(model, "vocab").is_object(), "the model has no \"vocab\"");
  Ids ids;
  std::set<TokenId> distinct;
  for (const auto& [spelling, id] : model["vocab"].items())
    distinct.insert(ids[spelling] = Define(id, FromByteLevel(spelling), bpe));
  Require(ids.size() == bpe.tokens.size() && ids.size() == distinct.size(),
          "the vocabulary's ids repeat or have gaps");
  if (const Json& unknown = Field(model, "unk_token"); unknown.is_string()) {
    if (const auto id = ids.find(unknown.get<std::string>()); id != ids.end()) {
      bpe.unknown = id->second;
    }
  }
  for (const Letter& letter : Alphabet()) {
    const auto id = ids.find(ToByteLevel(std::string(1, static_cast<char>(letter.byte))));
    Require(id != ids.end() || bpe.unknown < 0 || Field(model, "fuse_unk") != true,
            absl::StrCat("no token stands for the byte ", int{letter.byte}));
    bpe.byte_ids[letter.byte] = id == ids.end() ? bpe.unknown : id->second;
  }
  return ids;
}

void ReadMerges(const Json& model, const Ids& ids, Bpe& bpe) {
  const auto id_of = [&ids](const std::string& spelling) {
    const auto id = ids.find(spelling);
    Require(id != ids.end(), absl::StrCat("a merge needs the missing token \"", spelling, "\""));
    return id->second;
  };
  Require(Field(model, "merges").is_array(), "the model has no \"merges\"");
  for (const Json& merge : model["merges"]) {
    std::vector<std::string> sides;
    if (merge.is_string()) {  // as tokenizers wrote them before 0.20
      sides = absl::StrSplit(merge.get<std::string>(), ' ');
    } else {
      merge.get_to(sides);
    }
    Require(sides.size() == 2, "a merge is not a pair");
    bpe.merges.push_back({id_of(sides[0]), id_of(sides[1]), id_of(sides[0] + sides[1])});
  }
}

// The steps of a normalizer or pre-tokenizer: those of a "Sequence", or else the stage itself.
std::vector<Json> StepsOf(const Json& stage, const char* key) {
  if (stage.is_null()) return {};
  return Field(stage, "type") == "Sequence" ? stage.at(key).get<std::vector<Json>>()
                                            : std::vector<Json>(1, stage);
}

void ReadNormalizer(const Json& normalizer, Bpe& bpe) {
  for (const Json& step : StepsOf(normalizer, "normalizers")) {
    const Json& type = Field(step, "type");
    Require(type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD",
            absl::StrCat("the normalizer ", type.dump(), " is not a normal form of Unicode"));
    bpe.normal_forms.push_back(type);
  }
}

Bpe::Split SplitOf(const Json& step) {
  if (Field(step, "type") == "Digits")
    return {Field(step, "individual_digits") == true ? R"(\p{N})" : R"(\p{N}+)"};
  const Json& pattern = Field(Field(step, "pattern"), "Regex");
  const bool isolated = Field(step, "behavior") == "Isolated";
  const bool only_matches = Field(step, "behavior") == "Removed" && Field(step, "invert") == true;
  Require(Field(step, "type") == "Split" && pattern.is_string() && (isolated || only_matches),
          absl::StrCat("the pre_tokenizer ", Field(step, "type").dump(),
                       " is not Digits, or a Split that isolates a Regex"));
  const absl::Status valid = Pattern::Compile(pattern.get<std::string>()).status();
  Require(valid.ok(), valid.message());
  return {pattern, isolated};
}

void ReadPreTokenizer(const Json& pre_tokenizer, Bpe& bpe) {
  const std::vector<Json> steps = StepsOf(pre_tokenizer, "pretokenizers");
  Require(!steps.empty() && Field(steps.back(), "type") == "ByteLevel",
          "the pre_tokenizer does not end with ByteLevel");
  Require(steps.size() <= kMaxPreTokenizers,
          absl::StrCat("there are over ", kMaxPreTokenizers, " pre_tokenizers"));
  std::transform(steps.begin(), steps.end() - 1, std::back_inserter(bpe.splits), SplitOf);
  bpe.add_prefix_space = Field(steps.back(), "add_prefix_space") == true;
  bpe.splits_words = Field(steps.back(), "use_regex") != false;
}

void ReadAdded(const Json& tokens, Bpe& bpe) {
  const std::size_t known = bpe.tokens.size();
  for (const Json& token : tokens) {
    RequireOff(token, {"single_word"});
    const auto content = token.at("content").get<std::string>();
    if (content.empty()) continue;
    bpe.added.push_back({Define(token.at("id"), content, bpe), Field(token, "lstrip") == true,
                         Field(token, "rstrip") == true,
                         !bpe.normal_forms.empty() && Field(token, "normalized") == true});
  }
  Require(std::count(bpe.tokens.begin() + known, bpe.tokens.end(), "") == 0,
          "the added tokens' ids have gaps");
}

Bpe Read(const Json& file) {
  const Json& model = Field(file, "model");
  Require(model.is_object() && (!model.contains("type") || model["type"] == "BPE"),
          "the model is not BPE");
  Bpe bpe;
  ReadPreTokenizer(Field(file, "pre_tokenizer"), bpe);
  ReadNormalizer(Field(file, "normalizer"), bpe);
  RequireOff(model,
             {"dropout", "continuing_subword_prefix", "end_of_word_suffix", "byte_fallback"});
  bpe.ignore_merges = Field(model, "ignore_merges") == true;
  ReadMerges(model, ReadVocabulary(model, bpe), bpe);
  ReadAdded(Field(file, "added_tokens"), bpe);
  return bpe;
}

std::string Flag(bool value) { return value ? "true" : "false"; }

std::string ByteLevel(bool add_prefix_space, bool use_regex) {
  return absl::StrCat(R"({"type":"ByteLevel","add_prefix_space":)", Flag(add_prefix_space),
                      R"(,"trim_offsets":true,"use_regex":)", Flag(use_regex), "}");
}

std::string NormalizerOf(const Bpe& bpe) {
  if (bpe.normal_forms.empty()) return "null";
  return absl::StrCat(R"({"type":"Sequence","normalizers":[{"type":")",
                      absl::StrJoin(bpe.normal_forms, R"("},{"type":")"), R"("}]})");
}

std::string PreTokenizerOf(const Bpe& bpe) {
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

}  // namespace

const std::vector<Letter>& Alphabet() {
  // Bytes that print spell themselves; the others follow, spelt from U+0100 on.
  static const std::vector<Letter> kLetters = [] {
    std::vector<Letter> letters;
    char32_t spare = 256;
    for (char32_t byte = 0; byte < 256; ++byte) {
      const bool prints = (byte >= 33 && byte <= 126) || (byte >= 161 && byte != 173);
      letters.push_back({static_cast<unsigned char>(byte), prints ? byte : spare++});
    }
    std::ranges::sort(letters, {}, &Letter::spelling);
    return letters;
  }();
  return kLetters;
}

// Byte for byte what Hugging Face writes, which fixes the order of the keys.
std::string ToJson(const Bpe& bpe) {
  std::vector<std::string> quoted, vocabulary, added, merges;
  for (TokenId id = 0; id < std::ssize(bpe.tokens); ++id) {
    const auto token = std::ranges::find(bpe.added, id, &Bpe::Added::id);
    quoted.push_back(
        Json(token != bpe.added.end() ? bpe.tokens[id] : ToByteLevel(bpe.tokens[id])).dump());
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
      PreTokenizerOf(bpe), R"(,"post_processor":null,"decoder":)", ByteLevel(true, true),
      R"(,"model":{"type":"BPE","dropout":null,"unk_token":)",
      bpe.unknown < 0 ? "null" : quoted[bpe.unknown],
      R"(,"continuing_subword_prefix":null,"end_of_word_suffix":null,"fuse_unk":false,)"
      R"("byte_fallback":false,"ignore_merges":)",
      Flag(bpe.ignore_merges), R"(,"vocab":{)", absl::StrJoin(vocabulary, ","), R"(},"merges":[)",
      absl::StrJoin(merges, ","), "]}}");
}

absl::StatusOr<Bpe> BpeFromJson(std::string_view json) try {
  return Read(Json::parse(json));
} catch (const Json::exception& error) {
  return Invalid("not a tokenizer.json (", error.what(), ")");
} catch (const std::invalid_argument& error) {
  return Invalid(error.what(), "; only a byte-level BPE such as GPT-2's can be used");
}

}  // namespace uelu::data
