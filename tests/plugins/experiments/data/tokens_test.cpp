#include "plugins/experiments/data/tokens.hpp"

#include "plugins/experiments/data/text/spread.hpp"
#include "sdk/base/unicode.hpp"
#include "tests/plugins/experiments/data/parquet_writer.hpp"
#include "tests/plugins/experiments/data/text_fixture.hpp"

namespace uelu::data {
namespace {

using testing::Parquet;

// 5,000 numbered sentences, each followed by `ending`.
std::string Numbered(const std::string& ending) {
  std::string text;
  for (int i = 0; i < 5000; ++i) absl::StrAppend(&text, "<", i, ">is-one-of-the-sentences", ending);
  return text;
}

std::vector<int> NumbersIn(const std::string& text) {
  std::vector<int> numbers;
  for (std::size_t at = text.find('<'); at != std::string::npos; at = text.find('<', at + 1))
    numbers.push_back(std::stoi(text.substr(at + 1, 5)));
  return numbers;
}

TEST(Spread, HoldsOutWholeParagraphsLinesOrWordsFromAllThroughTheText) {
  for (const std::string ending : {"\nand a second line\n\n", "\n", " "}) {
    const std::string sentences = Numbered(ending);
    Corpus corpus{TextSource::Of(sentences), {}, ""};
    const auto bytes = static_cast<double>(corpus.train.size);
    ASSERT_THAT(HoldOutAllThrough(0.1, 0.05, corpus), IsOk());
    std::multiset<int> all;
    for (const auto& [text, share] : {std::pair{Whole(corpus.train), 0.85},
                                      {Whole(corpus.validation.value()), 0.1},
                                      {Whole(corpus.test.value()), 0.05}}) {
      EXPECT_NEAR(static_cast<double>(text.size()) / bytes, share, 0.003);
      const std::vector<int> numbers = NumbersIn(text);
      std::string whole;
      std::set<int> fifths;
      for (const int number : numbers) {
        absl::StrAppend(&whole, "<", number, ">is-one-of-the-sentences", ending);
        fifths.insert(number / 1000);
        all.insert(number);
      }
      EXPECT_TRUE(text == whole && std::ranges::is_sorted(numbers));
      EXPECT_THAT(fifths, SizeIs(5));
    }
    EXPECT_THAT(all, SizeIs(5000));
    EXPECT_THAT(std::set(all.begin(), all.end()), SizeIs(5000));
  }
}

TEST_F(Text, ASpreadSplitKeepsEachDocumentWholeThoughItHasBlankLines) {
  std::string records;
  for (int i = 0; i < 400; i += 2) {
    absl::StrAppend(&records, R"({"text": "<)", i, ">", std::string(300, 'a'), R"(\n\n<)", i + 1,
                    ">", std::string(300, 'b'), "\"}\n");
  }
  UseFile("records.jsonl", records);
  Corpus corpus = Read().value();
  ASSERT_THAT(HoldOutAllThrough(0.2, 0, corpus), IsOk());
  const std::vector<int> numbers = NumbersIn(Whole(corpus.validation.value()));
  ASSERT_THAT(numbers, SizeIs(80));
  for (int i = 0; i < 80; i += 2)
    EXPECT_TRUE(numbers[i] % 2 == 0 && numbers[i + 1] == numbers[i] + 1);
  EXPECT_FALSE(corpus.test);
}

TEST_F(Text, ASpreadSplitCutsUnbrokenTextBetweenCharactersAndIsInTheFingerprint) {
  std::string text;
  for (int i = 0; i < 10'000; ++i) AppendCodePoint(0x4E00 + i / 100, text);
  UseFile("unbroken.txt", text);
  request.settings.Set(Value::Number("test_fraction", 0.1));
  UseSplit("end");
  const TokenData at_the_end = Load().value();
  UseSplit("spread");
  const TokenData spread = Load().value();
  EXPECT_NE(spread.dataset.fingerprint, at_the_end.dataset.fingerprint);
  EXPECT_EQ(spread.dataset.fingerprint, Load().value().dataset.fingerprint);
  EXPECT_EQ(spread.train.size() + spread.validation.size() + spread.test.size(), 10'000);
  EXPECT_THAT(spread.tokenizer.token_bytes, SizeIs(100));
  EXPECT_NEAR(spread.test.size(), 1000, 50);
  EXPECT_NEAR(spread.validation.size(), 900, 50);
  EXPECT_LT(spread.test.ToVector().front(), 50);
}

TEST_F(Text, ATestSplitIsTheEndOrAFileOfItsOwn) {
  UseSplit("end");
  UseFile("a.txt", std::string(72, 'a') + std::string(8, 'b') + std::string(20, 'c'));
  const TokenData without = Load().value();
  EXPECT_EQ(without.dataset.flags & UELU_DATASET_HAS_TEST_SPLIT, 0);

  request.settings.Set(Value::Number("test_fraction", 0.2));
  const TokenData cut = Load().value();
  EXPECT_EQ(cut.train.ToVector(), std::vector(72, 0));
  EXPECT_EQ(cut.validation.ToVector(), std::vector(8, 1));
  EXPECT_EQ(cut.test.ToVector(), std::vector(20, 2));
  EXPECT_NE(cut.dataset.fingerprint, without.dataset.fingerprint);

  UseFile("test.txt", "cad", "test_text_file");
  EXPECT_EQ(Load().value().train.size(), 90);  // the file takes the share's place
  EXPECT_EQ(Load().value().test.ToVector(), std::vector({2, 0, 3}));
  UseEncoding("bpe8k");
  const TokenData encoded = Load().value();
  EXPECT_THAT(encoded.test.ToVector(), SizeIs(3));
  EXPECT_EQ(Load().value().test.ToVector(), encoded.test.ToVector());  // from the cache
  request.settings.Set(Value::Path("test_text_file", request.settings.Path("train_text_file")));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("the same text as another split")));
}

TEST_F(Text, ABlankTextIsRefused) {
  for (const char* text : {"", " \n"})
    EXPECT_THAT(TextOf("a.txt", text), StatusIs(kInvalid, HasSubstr("a.txt holds no text")));
}

TEST_F(Text, BadSettingsAreExplained) {
  UseEncoding(scratch / "bpe8000");
  EXPECT_THAT(Load(), StatusIs(kNotFound, HasSubstr("bpe8k")));
  UseEncoding("char");
  UseFile("val.txt", "a", "val_text_file");
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("without train_text_file")));
  request.settings.Set(Value::Path("train_text_file", scratch / "absent.txt"));
  EXPECT_THAT(Load(),
              StatusIs(kNotFound, AllOf(HasSubstr("train_text_file"), HasSubstr("absent"))));
}

TEST_F(Text, CharactersAreSortedAndTheLastTenthValidates) {
  UseSplit("end");
  UseFile("a.txt", "b東aébbbbba");
  const TokenData data = Load().value();
  EXPECT_THAT(data.train.ToVector(), ElementsAre(1, 3, 0, 2, 1, 1, 1, 1, 1));
  EXPECT_THAT(data.validation.ToVector(), ElementsAre(0));
  EXPECT_THAT(data.tokenizer.token_bytes, ElementsAre(1, 1, 2, 3));
  EXPECT_EQ(data.dataset.flags, 0);

  request.settings.Set(Value::Number("train_fraction", 0.5));
  EXPECT_NE(Load().value().dataset.fingerprint, data.dataset.fingerprint);
  UseFile("b.txt", "c", "val_text_file");
  EXPECT_THAT(Load().value().train.ToVector(), SizeIs(10));
  EXPECT_THAT(Load().value().validation.ToVector(), ElementsAre(2));
}

TEST_F(Text, MissingDatasetsSayWhatToGetAndWhereToPutIt) {
  scratch.Write("wikitext-2-raw/wiki.test.raw", "a");
  UseDataset("wikitext2");
  EXPECT_THAT(
      Load(),
      StatusIs(kNotFound, AllOf(HasSubstr("wikitext-2-raw-v1/train-00000-of-00001.parquet"),
                                HasSubstr((scratch / "wikitext-2-raw").string()),
                                HasSubstr("wiki.train.raw"), HasSubstr("holds wiki.test.raw"))));
}

TEST_F(Text, StoriesThatTheUserHasAreUsedUpToTheLimit) {
  const std::string stories = "a\n<|endoftext|>\n<|endoftext|>\nb\n<|endoftext|>\nc\n";
  scratch.Write("tinystories/TinyStories-train.txt", stories);
  scratch.Write("tinystories/TinyStories-valid.txt", stories);
  UseDataset("tinystories");
  request.settings.Set(Value::Integer("max_train_stories", 2));
  request.settings.Set(Value::Integer("max_val_stories", 0));
  const Corpus corpus = Read().value();
  EXPECT_EQ(Whole(corpus.train), "a\n\nb");
  EXPECT_EQ(Whole(corpus.validation.value()), "a\n\nb\n\nc");
  EXPECT_EQ(corpus.flags, UELU_DATASET_UNOFFICIAL);
  EXPECT_THAT(recorder.notices, ElementsAre(HasSubstr("-train.txt"), HasSubstr("-valid.txt")));

  scratch.Write("tinystories/TinyStoriesV2-GPT4-train.txt", stories);
  EXPECT_THAT(Read(), StatusIs(kInvalid, HasSubstr("keep one")));
}

TEST_F(Text, OnlyTheShardsThatTheLimitNeedsAreDownloaded) {
  const std::vector<std::string> shards = {Parquet({"a", "", "c"}), Parquet({"d"})};
  const TextDataset dataset{
      "tinystories",
      "Stories",
      Layout::kDocuments,
      {{Publish("s", "0.parquet", shards[0]), Publish("s", "1.parquet", shards[1])}, {"*.parquet"}},
      {}};
  const LoopbackServer server(
      [&](const std::string&, int number) { return testing::Response(200, shards.at(number)); });
  GoOnline(server);
  UseDataset("tinystories");
  const auto read = [&](int limit) {
    request.settings.Set(Value::Integer("max_train_stories", limit));
    return ReadDataset(dataset, request, recorder.host()).value();
  };
  EXPECT_EQ(Whole(read(3).train), "a\n\n\n\nc");
  EXPECT_THAT(server.requests(), SizeIs(1));
  EXPECT_EQ(Whole(read(0).train), "a\n\n\n\nc\n\nd");
  EXPECT_EQ(read(0).flags, 0);
  EXPECT_THAT(server.requests(), SizeIs(2));
}

TEST_F(Text, TheOfficialShakespeareIsRecognisedHoweverItCame) {
  UELU_SKIP_WITHOUT_REFERENCE_DATA();
  const std::string play =
      ReadFile(testing::ReferenceDir() / "data/tinyshakespeare/input.txt").value();
  const LoopbackServer server(
      [&](const std::string&, int) { return testing::Response(200, play); });
  GoOnline(server);
  const TokenData data = Load().value();
  EXPECT_EQ(data.dataset.flags, 0);
  EXPECT_EQ(data.tokenizer.token_bytes.size(), 65);
  EXPECT_EQ(data.validation.size(), 111540);

  scratch.Write("tinyshakespeare/input.txt", "\xEF\xBB\xBF" + play);
  EXPECT_EQ(Load().value().dataset.flags, 0);
  scratch.Write("tinyshakespeare/input.txt", play + "Exeunt");
  EXPECT_EQ(Load().value().dataset.flags, UELU_DATASET_UNOFFICIAL);
}

TEST_F(Text, SyntheticTextNeedsNoFilesAndNeverChanges) {
  UseDataset("synthetic");
  EXPECT_EQ(Load().value().dataset.fingerprint,
            "1869661c8dbaaa260335d576bc8b8c6e48f9fc763c1fe6abb7bbb68a0fdfe71d");
  UseEncoding("bpe8k");
  const TokenData data = Load().value();
  EXPECT_EQ(data.dataset.flags, UELU_DATASET_SYNTHETIC);
  EXPECT_THAT(data.dataset.description, HasSubstr("synthetic"));
  EXPECT_GT(data.validation.size(), 4000);
  EXPECT_THAT(Files(), IsEmpty());
}

TEST_F(Text, ByDefaultAUsersHeldOutTextIsFromAllItsFiles) {
  for (const char letter : std::string("abcdefghij")) {
    std::string paragraphs;
    for (int i = 0; i < 100; ++i) paragraphs += std::string(300, letter) + "\n\n";
    scratch.Write(std::string("books/") + letter + ".txt", paragraphs);
  }
  request.settings.Set(Value::Path("train_text_file", scratch / "books"));
  const std::vector<std::int32_t> ids = Load().value().validation.ToVector();
  EXPECT_THAT(std::set(ids.begin(), ids.end()), SizeIs(11));
}

TEST_F(Text, HeldOutTextWithinTheTrainingFolderIsRefused) {
  scratch.Write("books/train.txt", "abc");
  request.settings.Set(Value::Path("train_text_file", scratch / "books/"));
  UseFile("books-valid.txt", "cab", "val_text_file");
  EXPECT_THAT(Load(), IsOk());
  UseFile("books/more/test.txt", "bca", "test_text_file");
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("test.txt is part of both")));

  // As in Hugging Face's cache, where each file is a link.
  std::filesystem::remove(scratch / "books/more/test.txt");
  std::filesystem::create_symlink(scratch.Write("blob", "bca"), scratch / "books/more/test.txt");
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("test.txt is part of both")));
  request.settings.Set(Value::Path("train_text_file", scratch / "books/train.txt"));
  EXPECT_THAT(Load(), IsOk());
  request.settings.Set(Value::Path("val_text_file", scratch / "books"));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("train.txt is part of both")));
}

TEST_F(Text, CharactersMayStraddleBlocksAndOutnumberSixteenBits) {
  constexpr int kKinds = 70'000, kLength = 400'000;
  std::string text = "a";
  std::vector<std::int32_t> expected = {0};
  for (int i = 0; i < kLength; ++i) {
    AppendCodePoint(0x10000 + i % kKinds, text);
    expected.push_back(1 + i % kKinds);
  }
  UseFile("a.txt", text);
  UseFile("b.txt", "a", "val_text_file");
  EXPECT_TRUE(Load().value().train.ToVector() == expected);
}

}  // namespace
}  // namespace uelu::data
