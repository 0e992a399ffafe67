#include <numeric>

#include "tests/plugins/experiments/data/text_fixture.hpp"

namespace uelu::data {
namespace {

using IdList = std::vector<std::int32_t>;

IdList Counting(std::int32_t first, int count) {
  IdList ids(count);
  std::iota(ids.begin(), ids.end(), first);
  return ids;
}

template <typename Word = std::uint16_t>
std::string Bare(const IdList& ids) {
  const std::vector<Word> words(ids.begin(), ids.end());
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word)};
}

template <typename Word = std::uint16_t>
std::string WithHeader(const IdList& ids) {
  IdList header = sizeof(Word) == 2 ? IdList{20240520, 1} : IdList{20240801, 7};
  header.push_back(static_cast<std::int32_t>(ids.size()));
  header.resize(256);
  return Bare<std::int32_t>(header) + Bare<Word>(ids);
}

struct TokenFiles : Text {
  TokenFiles() { request.threads = 3; }

  void UseFolder(const std::string& name, const char* setting = "train_text_file") {
    request.settings.Set(Value::Path(setting, scratch / name));
  }
  void SetInteger(const char* name, std::int64_t value) {
    request.settings.Set(Value::Integer(name, value));
  }
  void ExpectRefused(const std::string& message) {
    EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr(message)));
  }
};

TEST_F(TokenFiles, ThoseOfNanoGptAndLlmCHaveTheirTokens) {
  for (const auto& [name, count] : {std::pair{"gpt2_train.bin", 800}, {"llmc_train.bin", 600}}) {
    request.settings.Set(Value::Path("train_text_file", Fixture(name)));
    const TokenData data = Load().value();
    EXPECT_EQ(data.train.size(), count * 9 / 10);
    EXPECT_EQ(data.validation.size(), count / 10);
    EXPECT_LE(data.vocabulary, 50257);
  }
}

TEST_F(TokenFiles, EveryFormGivesTheSameIdsAndFingerprint) {
  const IdList ids = Counting(0, 1000);
  scratch.Write("one/bare.bin", Bare(ids));
  scratch.Write("wide/bare.BIN", Bare<std::uint32_t>(ids));
  scratch.Write("llmc/a.bin", WithHeader(ids));
  scratch.Write("llama3/a.bin", WithHeader<std::uint32_t>(ids));
  scratch.Write("shards/part2.bin", WithHeader(Counting(0, 333)));
  scratch.Write("shards/part10.bin", WithHeader(Counting(333, 667)));
  UseSplit("end");
  std::set<std::string> fingerprints;
  for (const char* path : {"one", "one/bare.bin", "wide", "llmc", "llama3", "shards"}) {
    UseFolder(path);
    const TokenData data = Load().value();
    EXPECT_EQ(data.train.ToVector(), Counting(0, 900)) << path;
    EXPECT_EQ(data.validation.ToVector(), Counting(900, 100)) << path;
    EXPECT_EQ(data.vocabulary, 1000);
    fingerprints.insert(data.dataset.fingerprint);
  }
  // Stored studies have it.
  EXPECT_THAT(fingerprints,
              ElementsAre("2318131360ec2a89817ed13b1c742c2209acbc0e30db6346d5db26adb925604c"));
  EXPECT_THAT(Files(), ::testing::Each(::testing::Not(HasSubstr("tokens/"))));
}

TEST_F(TokenFiles, TheWidthOfBareIdsIsNotMistaken) {
  UseFile("val.bin", Bare({0, 1}), "val_text_file");
  IdList bases(400), rare_letter(400, 1);
  for (int i = 0; i < 400; ++i) bases[i] = i * i / 7 % 4;
  rare_letter[10] = 4;
  IdList ascii(1000, 'a');
  ascii[7] = 256;
  for (const auto& [ids, bytes] :
       {std::pair{bases, Bare(bases)},
        {bases, Bare<std::uint32_t>(bases)},
        {rare_letter, Bare(rare_letter)},
        {ascii, Bare(ascii)},
        {Counting(200'000, 400), Bare<std::uint32_t>(Counting(200'000, 400))}}) {
    UseFile("a.bin", bytes);
    EXPECT_EQ(Load().value().train.ToVector(), ids);
  }
  IdList masked = Counting(0, 400);
  masked[5] = -100;
  UseFile("a.bin", Bare<std::int32_t>(masked));
  ExpectRefused("a.bin: token 6 has the id 4294967196");
  for (const std::string& floats :
       {Bare<float>(Counting(0, 400)), Bare<double>(Counting(0, 400))}) {
    UseFile("a.bin", floats);
    ExpectRefused("a.bin seems to hold floating-point numbers");
  }
  UseFile("a.bin", Bare<std::int64_t>(Counting(0, 400)));
  ExpectRefused("a.bin seems to hold ids of 64 bits");
  UseFile("a.bin", Bare<std::uint8_t>(Counting(0, 65)) + std::string(1000, 30));
  ExpectRefused("a.bin seems to hold ids of 8 bits");
  UseFile("a.bin", "\x93NUMPY\1");
  ExpectRefused("a.bin is not a token file, but an array that numpy.save wrote");
}

TEST_F(TokenFiles, TextThatIsNamedSoIsStillText) {
  UseFile("a.bin", "plain words");
  EXPECT_EQ(Load().value().tokenizer.alphabet, " adilnoprsw");
}

TEST_F(TokenFiles, AnyUsualNameOfAHeldOutSplitKeepsItOutOfTraining) {
  scratch.Write("web/part1.bin", WithHeader(Counting(0, 100)));
  scratch.Write("web/evaluation.bin", WithHeader(Counting(100, 100)));
  scratch.Write("web/testing.bin", WithHeader(Counting(200, 100)));
  scratch.Write("web/testset2.bin", WithHeader(Counting(300, 100)));
  UseFolder("web");
  const TokenData data = Load().value();
  EXPECT_EQ(data.train.ToVector(), Counting(0, 100));
  EXPECT_EQ(data.validation.ToVector(), Counting(100, 100));
}

TEST_F(TokenFiles, AFoldersNamesDecideTheSplits) {
  scratch.Write("web/fineweb_train_000001.bin", WithHeader(Counting(0, 100)));
  scratch.Write("web/fineweb_train_000002.bin", WithHeader(Counting(100, 100)));
  scratch.Write("web/fineweb_val_000000.bin", WithHeader(Counting(200, 100)));
  for (const char* name : {"input.txt", "meta.pkl", "prepare.py", "readme.md"})
    scratch.Write(std::string("web/") + name, "x");
  UseFolder("web");
  SetInteger("max_held_out_tokens", 60);
  const TokenData data = Load().value();
  EXPECT_EQ(data.train.ToVector(), Counting(0, 200));
  EXPECT_EQ(data.validation.ToVector(), Counting(200, 60));
  EXPECT_THAT(recorder.notices,
              ElementsAre(HasSubstr("000002.bin; validating on fineweb_val_000000.bin")));
  UseFolder("web", "val_text_file");
  EXPECT_EQ(Load().value().dataset.fingerprint, data.dataset.fingerprint);

  // A shard that is held out does not train.
  UseFolder("web/fineweb_train_000002.bin", "test_text_file");
  EXPECT_EQ(Load().value().train.ToVector(), Counting(0, 100));
  UseFolder("web/fineweb_val_000000.bin", "test_text_file");
  ExpectRefused("has the same tokens as another split");
  UseFile("a.txt", "words", "test_text_file");
  ExpectRefused("a.txt is not a token file, and train_text_file is");
  scratch.Write("web/other.bin", Bare(Counting(0, 9)));
  ExpectRefused("other.bin is beside fineweb_train_000001.bin");
}

TEST_F(TokenFiles, AShardThatIsNamedForValidationNeverTrainsUnasked) {
  scratch.Write("web/valData.bin", Bare(Counting(300, 100)));
  UseFolder("web");
  ExpectRefused("do not say which of its token files is meant");
  scratch.Write("web/trainData.bin", Bare(Counting(0, 300)));
  EXPECT_EQ(Load().value().train.ToVector(), Counting(0, 300));
}

TEST_F(TokenFiles, AMistypedPathIsTheFaultThatIsTold) {
  UseFolder("absent.bin");
  UseFile("val.bin", Bare(Counting(0, 400)), "val_text_file");
  SetInteger("vocab_size", 400);
  EXPECT_THAT(Load(), StatusIs(kNotFound, HasSubstr("train_text_file: there is no file")));
}

TEST_F(TokenFiles, AStrayOneDoesNotTakeThePlaceOfAFoldersText) {
  scratch.Write("books/a.txt", "words");
  scratch.Write("books/index.bin", Bare(Counting(0, 400)));
  UseFolder("books");
  ExpectRefused("holds both token files, such as index.bin, and others, such as a.txt");
}

TEST_F(TokenFiles, ByDefaultTheHeldOutIdsAreFromAllThrough) {
  constexpr int kCount = 300'001;
  UseFile("a.bin", WithHeader<std::uint32_t>(Counting(0, kCount)));
  request.settings.Set(Value::Number("test_fraction", 0.05));
  SetInteger("max_held_out_tokens", 20'000);
  const TokenData data = Load().value();
  EXPECT_EQ(data.validation.size(), 20'000);
  EXPECT_EQ(data.test.size(), 15'001);
  IdList all;
  for (const TokenIds& split : {data.train, data.validation, data.test}) {
    const IdList ids = split.ToVector();
    std::set<int> fifths;
    for (const std::int32_t id : ids) fifths.insert(id * 5 / kCount);
    EXPECT_THAT(fifths, SizeIs(5));
    all.insert(all.end(), ids.begin(), ids.end());
  }
  std::ranges::sort(all);
  EXPECT_TRUE(all == Counting(0, kCount));
}

TEST_F(TokenFiles, ACutShardIsRefusedBeforeAnyIsRead) {
  recorder.should_stop = [] { return true; };  // Reading the long one would notice.
  scratch.Write("web/1.bin", WithHeader(IdList(9'000'000, 300)));
  UseFolder("web");
  const std::string whole = WithHeader(Counting(0, 400));
  for (const auto& [bytes, cause] :
       {std::pair{whole.substr(0, 1800), "is cut short: its header counts 400 tokens"},
        {whole.substr(0, 100), "is cut short, within its header"},
        {whole + "ab", "is too long"},
        {Bare(Counting(0, 400)).substr(0, 799), "is cut short: its 799 bytes"},
        {"<html>Not found</html>", "holds text"},
        {"", "is empty"}}) {
    scratch.Write("web/2.bin", bytes);
    ExpectRefused(std::string("2.bin ") + cause);
  }
}

TEST_F(TokenFiles, AnIdPastTheVocabularyIsNamedWithItsFile) {
  IdList ids(2'500'000, 200);
  scratch.Write("web/1.bin", Bare(ids));
  ids[1'234'567] = 999;
  scratch.Write("web/2.bin", Bare(ids));
  Backdate(scratch.path());
  UseFolder("web");
  for (const bool has_memo : {false, true}) {
    SetInteger("vocab_size", 999);
    ExpectRefused("2.bin: token 1234568 has the id 999, but vocab_size is 999");
    SetInteger("vocab_size", 1024);
    EXPECT_EQ(Load().value().vocabulary, 1024) << has_memo;
    recorder.should_stop = [] { return true; };  // From now on, the ids are not read.
  }
  SetInteger("vocab_size", 0);
  UseFile("a.bin", WithHeader<std::uint32_t>({1, -100, 2}));
  ExpectRefused("a.bin: token 2 has the id 4294967196");
}

TEST_F(TokenFiles, ATokenizerGivesTheVocabularyAndTheBytes) {
  UseFile("a.txt", "the cat sat on the mat, and the cat sat still");
  UseEncoding("bpe8k");
  const TokenData text = Load().value();
  UseEncoding(scratch.Write("tokenizer.json", text.tokenizer.json));
  SetInteger("vocab_size", 300);
  ExpectRefused("vocab_size is for token files");

  SetInteger("vocab_size", 0);
  UseFile("a.bin", Bare(Counting(0, 200)));
  EXPECT_EQ(Load().value().vocabulary, text.vocabulary);
  EXPECT_EQ(Load().value().tokenizer.token_bytes, text.tokenizer.token_bytes);
  UseFile("a.bin", Bare(Counting(0, 400)));
  ExpectRefused("has the id 399, but the tokenizer");
}

}  // namespace
}  // namespace uelu::data
