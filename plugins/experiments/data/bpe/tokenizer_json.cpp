// Reads a tokenizer.json.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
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
  for (const auto& [spelling, id] : model["vocab"].items()) {
    ids[spelling] = Define(id, bpe.sentence_piece ? spelling : FromByteLevel(spelling), bpe);
    distinct.insert(ids[spelling]);
  }
  Require(ids.size() == bpe.tokens.size() && ids.size() == distinct.size(),
          "the vocabulary's ids repeat or have gaps");
  if (const Json& unknown = Field(model, "unk_token"); unknown.is_string()) {
    if (const auto id = ids.find(unknown.get<std::string>()); id != ids.end()) {
      bpe.unknown = id->second;
    }
  }
  return ids;
}

void ReadByteLevel(const Json& model, const Ids& ids, Bpe& bpe) {
  RequireOff(model, {"byte_fallback"});
  for (const Letter& letter : Alphabet()) {
    std::string spelling;
    AppendCodePoint(letter.spelling, spelling);
    const auto id = ids.find(spelling);
    Require(id != ids.end() || bpe.unknown < 0 || Field(model, "fuse_unk") != true,
            absl::StrCat("no token stands for the byte ", int{letter.byte}));
    bpe.byte_ids[letter.byte] = id == ids.end() ? bpe.unknown : id->second;
  }
}

// Until this is called, `bpe.tokens` holds the spellings.
void ReadSentencePiece(const Json& model, const Ids& ids, Bpe& bpe) {
  RequireOff(model, {"ignore_merges"});
  Require(bpe.unknown >= 0 || Field(model, "unk_token").is_null(),
          "the \"unk_token\" is not in the vocabulary");
  for (const auto& [spelling, id] : ids) {
    Require(bpe.tokens[id] == spelling,
            absl::StrCat("an added token has the id of \"", spelling, "\""));
  }
  for (const Bpe::Added& token : bpe.added) {
    const auto id = ids.find(bpe.tokens[token.id]);
    Require(id == ids.end() || id->second == token.id,
            absl::StrCat("the added token \"", bpe.tokens[token.id], "\" has two ids"));
  }
  bpe.sentence_piece->fuse_unknown = Field(model, "fuse_unk") == true;
  bpe.sentence_piece->spellings = bpe.tokens;
  for (std::string& token : bpe.tokens) absl::StrReplaceAll({{kMetaspace, " "}}, &token);
  bpe.byte_ids.fill(-1);
  if (Field(model, "byte_fallback") != true) return;
  for (int byte = 0; byte < 256; ++byte) {
    if (const auto id = ids.find(absl::StrFormat("<0x%02X>", byte)); id != ids.end()) {
      bpe.byte_ids[byte] = id->second;
      bpe.tokens[id->second] = static_cast<char>(byte);
    }
  }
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
    auto& style = bpe.sentence_piece;
    if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD") {
      Require(!style || !(style->prepends_metaspace || style->replaces_spaces),
              absl::StrCat("the normalizer ", type.dump(), " follows Prepend or Replace"));
      bpe.normal_forms.push_back(type);
    } else if (style && type == "Prepend" && Field(step, "prepend") == kMetaspace &&
               !style->prepends_metaspace) {
      style->prepends_metaspace = true;
    } else {
      Require(style && type == "Replace" && Field(Field(step, "pattern"), "String") == " " &&
                  Field(step, "content") == kMetaspace,
              absl::StrCat("the normalizer ", type.dump(), " is not a normal form of Unicode",
                           style ? ", one Prepend of \"▁\", or a Replace of \" \" by \"▁\"" : ""));
      style->replaces_spaces = true;
    }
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

Bpe::SentencePiece::Metaspace MetaspaceOf(const Json& step) {
  Require(Field(step, "replacement") == kMetaspace, "Metaspace's \"replacement\" is not \"▁\"");
  // Older files have add_prefix_space, and neither prepend_scheme nor split.
  const std::string scheme =
      Field(step, "add_prefix_space") == false ? "never" : step.value("prepend_scheme", "always");
  Require(scheme == "always" || scheme == "first" || scheme == "never",
          "Metaspace's \"prepend_scheme\" is not always, first or never");
  return {scheme, Field(step, "split") != false};
}

// This also decides the style: SentencePiece's has a Metaspace, or no pre-tokenizer at all.
void ReadPreTokenizer(const Json& pre_tokenizer, Bpe& bpe) {
  const std::vector<Json> steps = StepsOf(pre_tokenizer, "pretokenizers");
  if (steps.empty() || (steps.size() == 1 && Field(steps[0], "type") == "Metaspace")) {
    bpe.sentence_piece = Bpe::SentencePiece{};
    if (!steps.empty()) bpe.sentence_piece->metaspace = MetaspaceOf(steps[0]);
    return;
  }
  Require(Field(steps.back(), "type") == "ByteLevel",
          "the pre_tokenizer is not Metaspace alone, and does not end with ByteLevel");
  Require(steps.size() <= kMaxPreTokenizers,
          absl::StrCat("there are over ", kMaxPreTokenizers, " pre_tokenizers"));
  std::transform(steps.begin(), steps.end() - 1, std::back_inserter(bpe.splits), SplitOf);
  bpe.add_prefix_space = Field(steps.back(), "add_prefix_space") == true;
  bpe.splits_words = Field(steps.back(), "use_regex") != false;
}

void ReadAdded(const Json& tokens, Bpe& bpe) {
  const std::size_t known = bpe.tokens.size();
  const bool may_normalise = bpe.sentence_piece || !bpe.normal_forms.empty();
  for (const Json& token : tokens) {
    RequireOff(token, {"single_word"});
    const auto content = token.at("content").get<std::string>();
    if (content.empty()) continue;
    bpe.added.push_back({Define(token.at("id"), content, bpe), Field(token, "lstrip") == true,
                         Field(token, "rstrip") == true,
                         may_normalise && Field(token, "normalized") == true});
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
  const auto& style = bpe.sentence_piece;
  const bool only_characters = Field(model, "merges").empty();
  Require(!style || style->metaspace || style->replaces_spaces || only_characters,
          "there is no pre_tokenizer, and no normalizer that replaces spaces");
  RequireOff(model, {"dropout", "continuing_subword_prefix", "end_of_word_suffix"});
  bpe.ignore_merges = Field(model, "ignore_merges") == true;
  const Ids ids = ReadVocabulary(model, bpe);
  ReadMerges(model, ids, bpe);
  ReadAdded(Field(file, "added_tokens"), bpe);
  (style ? ReadSentencePiece : ReadByteLevel)(model, ids, bpe);
  return bpe;
}

}  // namespace

const std::vector<Letter>& Alphabet() {
  // Printable bytes stand for themselves. The others take the code points from U+0100 on.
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

absl::StatusOr<Bpe> BpeFromJson(std::string_view json) try {
  return Read(Json::parse(json));
} catch (const Json::exception& error) {
  return Invalid("not a tokenizer.json (", error.what(), ")");
} catch (const std::invalid_argument& error) {
  return Invalid(error.what(), "; only a BPE like GPT-2's or Llama 2's can be used");
}

}  // namespace uelu::data
