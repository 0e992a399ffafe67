#include "plugins/experiments/data/bpe/bpe.hpp"
#include "plugins/experiments/data/tokens.hpp"
#include "tests/plugins/experiments/data/data_folder.hpp"
#include "tests/plugins/experiments/data/tokenizers.hpp"

namespace uelu::data {
namespace {

// It starts as an older GPT-2's folder. The expected ids are those of transformers' AutoTokenizer.
struct TokenizerFolder : DataFolder {
  TokenizerFolder() {
    Put("vocab.json", R"({"#": 0, "a": 1, "Ġ": 2, "Ġa": 3, "##": 4, "<|endoftext|>": 5})");
    Put("merges.txt", "#version: 0.2\r\nĠ a\r\n# #\r\n");
  }

  void Put(const std::string& name, std::string_view content) const {
    ASSERT_THAT(WriteFile(folder / name, content), IsOk());
  }

  absl::StatusOr<std::vector<TokenId>> IdsOf(std::string_view text) const {
    const absl::StatusOr<Bpe> bpe = ReadTokenizer(folder);
    if (!bpe.ok()) return bpe.status();
    return EncodeString(*bpe, text);
  }

  void ExpectRefusal(const std::string& message) const {
    EXPECT_THAT(ReadTokenizer(folder), StatusIs(kInvalid, HasSubstr(message)));
  }

  const std::filesystem::path folder = scratch / "model";
};

TEST_F(TokenizerFolder, ReadsVocabAndMerges) {
  EXPECT_THAT(IdsOf("a a##<|endoftext|>"), IsOkAndHolds(ElementsAre(1, 3, 4, 5)));
}

TEST_F(TokenizerFolder, PrefersTokenizerJson) {
  const Bpe bpe = TrainOnString("abab", 8000).value();
  Put("tokenizer.json", ToJson(bpe));
  EXPECT_TRUE(ReadTokenizer(folder).value() == bpe);
  EXPECT_TRUE(ReadTokenizer(folder / "tokenizer.json").value() == bpe);
}

TEST_F(TokenizerFolder, AddsTheTokensOfTheOlderFiles) {
  Put("added_tokens.json", R"({"<b>": 7, "<z>": 6})");
  Put("special_tokens_map.json", R"({"pad_token": {"content": "<pad>", "lstrip": true},
                                    "sep_token": "<sep>", "additional_special_tokens": ["<x>"]})");
  EXPECT_THAT(IdsOf("<z><b>a <pad><sep><x>"), IsOkAndHolds(ElementsAre(6, 7, 1, 9, 8, 10)));
}

TEST_F(TokenizerFolder, TakesOptionsOnlyForSpecialTokensThatAreNotNumbered) {
  Put("added_tokens.json", R"({"<pad>": 6})");
  Put("special_tokens_map.json", R"({"pad_token": {"content": "<pad>", "lstrip": true},
                                    "eos_token": {"content": "<|endoftext|>", "lstrip": true}})");
  EXPECT_THAT(IdsOf("a <pad> <|endoftext|>"), IsOkAndHolds(ElementsAre(1, 2, 6, 5)));
}

TEST_F(TokenizerFolder, PrefersTheTokensOfTokenizerConfig) {
  Put("added_tokens.json", R"({"<z>": 6})");
  Put("tokenizer_config.json", R"({"add_prefix_space": true, "tokenizer_class": "GPT2Tokenizer",
    "added_tokens_decoder": {"6": {"content": "<b>", "rstrip": true}}, "pad_token": "<pad>"})");
  EXPECT_THAT(IdsOf("a<b>  a<pad>"), IsOkAndHolds(ElementsAre(3, 6, 3, 7)));
}

TEST_F(TokenizerFolder, NamesTheFileThatIsWrong) {
  Put("special_tokens_map.json", R"({"pad_token": 3})");
  ExpectRefusal("special_tokens_map.json: ");
  Put("added_tokens.json", R"({"<z>": 9})");
  ExpectRefusal("added_tokens.json: the added token \"<z>\" has the id 9");
  Put("config.json", R"({"model_type": "qwen2"})");
  ExpectRefusal("\"qwen2\", and only GPT-2's tokenizer is read from vocab.json");
  Put("merges.txt", "Ġ a\na a\n");
  ExpectRefusal("merges.txt:2: \"aa\" is not in vocab.json");
  Put("merges.txt", "a\n");
  ExpectRefusal("merges.txt:1: a merge is not two tokens");
  Put("merges.txt", "");
  ExpectRefusal("merges.txt has no line with a merge");
  Put("vocab.json", R"({"a": 1})");
  ExpectRefusal("vocab.json: the vocabulary's ids repeat or have gaps");
  Put("vocab.json", "{");
  ExpectRefusal("vocab.json: ");
}

TEST_F(TokenizerFolder, IsNotFoundOnlyWithNoVocabularyAtAll) {
  EXPECT_TRUE(absl::IsNotFound(ReadTokenizer(folder / "absent").status()));
  remove(folder / "merges.txt");
  ExpectRefusal("has vocab.json but no merges.txt");
  remove(folder / "vocab.json");
  EXPECT_THAT(ReadTokenizer(folder), StatusIs(kNotFound, HasSubstr("has no tokenizer.json")));
  Put("tokenizer.model", "");
  ExpectRefusal("tokenizer.model is in a format that is not read; make a tokenizer.json");
  create_symlink(folder / "absent", folder / "tokenizer.json");
  ExpectRefusal("tokenizer.json is a link to a file that does not exist");
}

TEST_F(TokenizerFolder, CanBeTheEncoding) {
  Put("text.txt", "a a a");
  request.settings = Settings::Defaults(TokenDataSettings());
  request.settings.Set(Value::Path("encoding", folder));
  request.settings.Set(Value::Path("train_text_file", folder / "text.txt"));
  request.settings.Set(Value::Path("val_text_file", folder / "text.txt"));
  const absl::StatusOr<TokenData> data = LoadTokens(request, recorder.host());
  ASSERT_THAT(data, IsOk());
  EXPECT_THAT(data->train.ToVector(), ElementsAre(1, 3, 3));
}

}  // namespace
}  // namespace uelu::data
