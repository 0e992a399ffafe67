#include "plugins/experiments/data/bpe/bpe.hpp"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <random>

#include "plugins/experiments/data/bpe/words.hpp"
#include "plugins/experiments/data/tokens.hpp"
#include "sdk/base/unicode.hpp"
#include "tests/plugins/experiments/data/data_folder.hpp"
#include "tests/plugins/experiments/data/tokenizers.hpp"

namespace uelu::data {
namespace {

using Ids = std::vector<TokenId>;

std::vector<std::string> Gpt2Words(std::string_view text) {
  std::vector<std::string> words;
  EXPECT_THAT(ForEachWord(text,
                          [&](std::string_view word) {
                            words.emplace_back(word);
                            return absl::OkStatus();
                          }),
              IsOk());
  return words;
}

std::vector<std::string> Pieces(const Bpe& bpe, std::string_view text) {
  const Ids ids = EncodeString(bpe, text).value();
  std::vector<std::string> pieces(ids.size());
  std::ranges::transform(ids, pieces.begin(), [&](TokenId id) { return bpe.tokens[id]; });
  return pieces;
}

// The definition: counts every pair again before each merge. Returns the text as it ends up.
Ids TrainPlainly(std::string_view text, std::size_t size, Bpe& bpe) {
  std::vector<Ids> words;
  for (const std::string& word : Gpt2Words(text)) {
    Ids& ids = words.emplace_back();
    for (const unsigned char byte : word) ids.push_back(bpe.byte_ids[byte]);
  }
  while (bpe.tokens.size() < size) {
    std::map<std::pair<TokenId, TokenId>, int> counts;
    for (const Ids& word : words) {
      for (std::size_t i = 1; i < word.size(); ++i) ++counts[{word[i - 1], word[i]}];
    }
    const auto best = std::ranges::max_element(counts, {}, [](auto& pair) { return pair.second; });
    if (best == counts.end() || best->second < 2) break;
    const auto [left, right] = best->first;
    bpe.merges.push_back({left, right, static_cast<TokenId>(bpe.tokens.size())});
    bpe.tokens.push_back(bpe.tokens[left] + bpe.tokens[right]);
    for (Ids& word : words) {
      for (std::size_t i = 1; i < word.size(); ++i) {
        if (word[i - 1] != left || word[i] != right) continue;
        word[i - 1] = bpe.merges.back().result;
        word.erase(word.begin() + i);
      }
    }
  }
  Ids ids;
  for (const Ids& word : words) ids.insert(ids.end(), word.begin(), word.end());
  return ids;
}

TEST(Bpe, SplitsWordsAsGpt2Does) {
  EXPECT_THAT(
      Gpt2Words("It's  12,5 naïve\n\nI'LL  "),
      ElementsAre("It", "'s", " ", " 12", ",", "5", " naïve", "\n", "\n", "I", "'", "LL", "  "));
}

TEST(Bpe, SplitsWordsAsGpt2sExpressionDoes) {
  const Pattern expression =
      Pattern::Compile(
          R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)")
          .value();
  const auto splits_alike = [&](std::string_view text) {
    std::string ours, expected;
    const auto append_to = [](std::string& words) {
      return [&words](std::string_view word) {
        words.append(word) += '\xFF';
        return absl::OkStatus();
      };
    };
    return ForEachWord(text, append_to(ours)).ok() &&
           expression.Split(text, /*keeps_the_rest=*/false, append_to(expected)).ok() &&
           ours == expected;
  };

  // A character joins the neighbour of its own kind, and whitespace joins none. Beyond the planes
  // 0 to 3, Unicode has no letters, numbers or spaces.
  for (char32_t character = 0; character < 0x110000; character += character < 0x40000 ? 1 : 997) {
    if (character >= 0xD800 && character < 0xE000) continue;
    std::string text;
    for (const char neighbour : {'a', '1', '.'}) AppendCodePoint(character, text += neighbour);
    ASSERT_TRUE(splits_alike(text)) << "U+" << std::hex << std::uint32_t{character};
  }

  std::mt19937 random(1);
  const std::vector<std::string> parts = {" ", " ", " ",  "\n", "\u3000", "'", "'",
                                          "s", "t", "re", "ve", "m",      "l", "ll",
                                          "d", "S", "é",  "1",  "½",      ".", "🙂"};
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string text;
    for (int i = 0; i < trial % 9; ++i) text += parts[random() % parts.size()];
    ASSERT_TRUE(splits_alike(text)) << text;
  }
}

TEST(Bpe, NumbersTheBytesAsHuggingFaceDoes) {
  const Bpe bpe = TrainOnString("", 8000).value();
  EXPECT_EQ(bpe.tokens.size(), 257);
  EXPECT_THAT(EncodeString(bpe, "!a \n<unk>é"),
              IsOkAndHolds(ElementsAre(1, 65, 221, 199, 0, 128, 103)));
}

TEST(Bpe, TrainsAndEncodesAsTheDefinitionSays) {
  std::mt19937 random(1);
  const std::vector<std::string> pieces = {"a", "a", "a", "b", "b", " ", "é", "\n", "1", "'s"};
  for (int trial = 0; trial < 60; ++trial) {
    std::string text;
    for (int i = 0; i < 300; ++i) text += pieces[random() % (1 + trial % pieces.size())];
    const std::uint16_t size = 257 + random() % 60;
    Bpe plain = TrainOnString("", size).value();
    const Ids ids = TrainPlainly(text, size, plain);
    ASSERT_TRUE(TrainOnString(text, size).value() == plain) << text;
    ASSERT_THAT(EncodeString(plain, text), IsOkAndHolds(ids)) << text;
    ASSERT_TRUE(BpeFromJson(ToJson(plain)).value() == plain);
  }
}

TEST(Bpe, CopesWithOneHugeWord) {
  for (const char letter : {'a', ' '}) {
    const std::string text(1 << 18, letter);
    EXPECT_EQ(EncodeString(TrainOnString(text, 8000).value(), text).value().size(), 2);
  }
}

TEST(TokenizerJson, ReadsTheOlderLayoutOfGpt2) {
  const std::string json = R"({
    "added_tokens": [{"id": 5, "content": "<|end|>"}, {"id": 6, "content": "<|end|>!"}],
    "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
    "model": {"unk_token": "?", "continuing_subword_prefix": "",
              "vocab": {"?": 0, "a": 1, "Ġ": 2, "Ġa": 3, "aa": 4}, "merges": ["Ġ a", "a a"]}})";
  EXPECT_THAT(Pieces(BpeFromJson(json).value(), "aaa aa<|end|>z<|end|>!"),
              ElementsAre("aa", "a", " a", "a", "<|end|>", "?", "<|end|>!"));
  EXPECT_THAT(Pieces(BpeFromJson(absl::StrReplaceAll(json, {{"false", "true"}})).value(), "a a"),
              ElementsAre(" a", " a"));
}

TEST(TokenizerJson, GivesHuggingFacesIdsForEachFamily) {
  for (const TokenizerFamily& family : TokenizerFamilies()) {
    SCOPED_TRACE(family.name);
    const absl::StatusOr<Bpe> bpe = BpeFromJson(family.json);
    ASSERT_THAT(bpe, IsOk());
    EXPECT_THAT(EncodeString(*bpe, family.text), IsOkAndHolds(family.ids));
    EXPECT_TRUE(BpeFromJson(ToJson(*bpe)).value() == *bpe);
  }
}

// A small tokenizer like Llama 2's, after a JSON merge patch.
absl::StatusOr<Bpe> LikeLlama2(std::string_view changes = "{}") {
  auto json = nlohmann::json::parse(ReadFile(Fixture("sentence_piece.json")).value())["tokenizer"];
  json.merge_patch(nlohmann::json::parse(changes));
  return BpeFromJson(json.dump());
}

TEST(SentencePiece, TokensAreTheBytesOfTheText) {
  EXPECT_THAT(Pieces(LikeLlama2().value(), "the cat. the é\n</s>"),
              ElementsAre(" the", " cat", ". the", " ", "\xC3", "\xA9", "\n", "</s>"));
}

TEST(SentencePiece, RefusesWhatItWouldEncodeDifferently) {
  const std::map<std::string, std::string> causes = {
      {R"({"normalizer": null})", "no pre_tokenizer"},
      {R"({"normalizer": {"type": "Precompiled"}})", "Precompiled"},
      {R"({"normalizer": {"type": "Prepend", "prepend": "_"}})", "Prepend"},
      {R"({"normalizer": {"type": "Replace", "pattern": {"Regex": " +"}, "content": "▁"}})",
       "Replace"},
      {R"({"normalizer": {"normalizers": [{"type": "Prepend", "prepend": "▁"}, {"type": "NFKC"}]}})",
       "follows Prepend"},
      {R"({"pre_tokenizer": {"type": "Metaspace", "replacement": "_"}})", "replacement"},
      {R"({"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "x"}})",
       "prepend_scheme"},
      {R"({"pre_tokenizer": {"type": "ByteLevel"}, "normalizer": null})", "byte_fallback"},
      {R"({"model": {"ignore_merges": true}})", "ignore_merges"},
      {R"({"model": {"unk_token": "?"}})", "unk_token"},
      {R"({"added_tokens": [{"id": 1, "content": "<b>"}]})", "the id of \"<s>\""},
      {R"({"added_tokens": [{"id": 26, "content": "<s>"}]})", "two ids"}};
  for (const auto& [changes, cause] : causes)
    EXPECT_THAT(LikeLlama2(changes), StatusIs(kInvalid, HasSubstr(cause))) << changes;
}

TEST(TokenizerJson, RefusesWhatItWouldEncodeDifferently) {
  const std::string json = ToJson(TrainOnString("abab", 8000).value());
  const auto read_with = [&](std::string_view from, std::string_view to) {
    return BpeFromJson(absl::StrReplaceAll(json, {{from, to}}));
  };
  EXPECT_THAT(read_with("\"BPE\"", "\"Unigram\""), StatusIs(kInvalid, HasSubstr("not BPE")));
  EXPECT_THAT(read_with("ByteLevel", "Whitespace"), StatusIs(kInvalid, HasSubstr("ByteLevel")));
  EXPECT_THAT(read_with("normalizer\":null", "normalizer\":{}"),
              StatusIs(kInvalid, HasSubstr("normalizer")));
  EXPECT_THAT(read_with("single_word\":false", "single_word\":true"),
              StatusIs(kInvalid, HasSubstr("single_word")));
  EXPECT_THAT(read_with("\"ab\":257", "\"ba\":257"), StatusIs(kInvalid, HasSubstr("\"ab\"")));
  EXPECT_THAT(read_with(":257", ":256"), StatusIs(kInvalid, HasSubstr("repeat")));
  EXPECT_THAT(read_with(":257", ":99999999999"), StatusIs(kInvalid, HasSubstr("an id")));
  EXPECT_THAT(read_with("]}}", ""), StatusIs(kInvalid, HasSubstr("not a tokenizer.json")));
}

std::string DigestAsUint16(const Ids& ids) {
  const std::vector<std::uint16_t> narrow(ids.begin(), ids.end());
  return Sha256Of({reinterpret_cast<const char*>(narrow.data()), 2 * narrow.size()});
}

using HuggingFace = DataFolder;

TEST_F(HuggingFace, GivesTheSameTokenizerAndIds) {
  UELU_SKIP_WITHOUT_REFERENCE_DATA();
  const auto reference = testing::ReferenceDir() / "reference/bpe";
  const auto wikitext = testing::ReferenceDir() / "data/wikitext-2-raw";
  const auto expected = nlohmann::json::parse(ReadFile(reference / "expected.json").value());
  request.settings = Settings::Defaults(TokenDataSettings());
  request.settings.Set(Value::Path("encoding", "bpe8k"));
  request.settings.Set(Value::Path("train_text_file", wikitext / "wiki.test.raw"));
  for (const char* form : {"wiki.valid.raw", "validation-00000-of-00001.parquet"}) {
    std::filesystem::remove_all(scratch / "tokens");
    request.settings.Set(Value::Path("val_text_file", wikitext / form));
    const auto data = LoadTokens(request, recorder.host());
    ASSERT_THAT(data, IsOk());
    EXPECT_TRUE(data->tokenizer.json == ReadFile(reference / "tokenizer.json").value());
    EXPECT_EQ(DigestAsUint16(data->train.ToVector()),
              expected["train"]["ids_sha256"].get<std::string>());
    EXPECT_EQ(DigestAsUint16(data->validation.ToVector()),
              expected["validation"]["ids_sha256"].get<std::string>());
  }
  const Bpe bpe = BpeFromJson(ReadFile(reference / "tokenizer.json").value()).value();
  for (const auto& example : expected["examples"]) {
    EXPECT_THAT(EncodeString(bpe, example["text"].get<std::string>()),
                IsOkAndHolds(example["ids"].get<Ids>()));
  }
}

}  // namespace
}  // namespace uelu::data
