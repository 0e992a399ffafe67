// Encoding and training a chunk at a time.
#include <absl/strings/str_replace.h>

#include <mutex>
#include <random>
#include <thread>

#include "plugins/experiments/data/bpe/bpe.hpp"
#include "tests/plugins/experiments/data/tokenizers.hpp"

namespace uelu::data {
namespace {

constexpr ChunkSizes kOneChunk = {.chunk = 1 << 30};
constexpr ChunkSizes kTinyChunks = {.chunk = 200, .overlap = 16};

std::string Times(std::size_t count, std::string_view part) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

// What tokenizers treat specially, in any order, and now and then in a run of several chunks.
std::string AwkwardText(std::mt19937& random, std::size_t bytes) {
  const std::vector<std::string_view> parts = {
      " ",      " ",      " ",       "\n", "\r\n", "\t",   "\u3000", "\u00A0", "the",
      " the",   ". the",  "cat",     "a",  "t",    "h",    "p",      "'s",     "'LL",
      "'",      ".",      "1",       "12", "34",   "202",  "½",      "café",   "e",
      "\u0301", "\u0323", "ﬁ",       "é",  "東",   "京",   "🙂",     "\u1100", "\u1161",
      "▁",      "<mask>", "<|end|>", "<",  "<s>",  "</s>", "<unk>",  "<PRE>",  "▁<PRE>"};
  std::string text;
  while (text.size() < bytes) {
    const std::size_t longest = random() % 150 == 0 ? 600 : random() % 10 == 0 ? 8 : 1;
    text += Times(1 + random() % longest, parts[random() % parts.size()]);
  }
  return text;
}

TEST(Chunks, GiveTheIdsOfTheWholeText) {
  std::mt19937 random(1);
  for (const TokenizerFamily& family : TokenizerFamilies()) {
    const Bpe bpe = BpeFromJson(family.json).value();
    for (const int threads : {1, 2, 5}) {
      const std::string text = AwkwardText(random, 8000);
      const ChunkSizes sizes = {.chunk = 40 + random() % 200, .overlap = 8 + random() % 16};
      ASSERT_THAT(EncodeString(bpe, text, threads, sizes),
                  IsOkAndHolds(EncodeString(bpe, text, 1, kOneChunk).value()))
          << family.name << " on " << threads << " threads";
    }
  }
}

// How such a run is read depends on one of its ends, which most chunks of it do not see.
TEST(Chunks, GiveTheIdsOfRunsThatAreLongerThanAChunk) {
  const std::string around = Times(30, "the cat. ");
  const std::vector<std::string> runs = {Times(300, "1234"),
                                         "a" + Times(900, "\n") + "<mask>",
                                         "<|end|>" + Times(900, "\n"),
                                         "\n" + Times(900, " ") + "\n",
                                         "e" + Times(500, "\u0323") + "\u0301",
                                         "a" + Times(400, "\u0301") + Times(400, "\u0323"),
                                         "a" + Times(400, "🙂") + "t",
                                         "🙂" + Times(900, "\n")};
  for (const TokenizerFamily& family : TokenizerFamilies()) {
    const Bpe bpe = BpeFromJson(family.json).value();
    for (const std::string& run : runs) {
      const std::string text = absl::StrCat(around, run, around);
      ASSERT_THAT(EncodeString(bpe, text, 2, kTinyChunks),
                  IsOkAndHolds(EncodeString(bpe, text, 1, kOneChunk).value()))
          << family.name << ": " << run.substr(0, 12);
    }
  }
}

TEST(Chunks, LetAnAddedTokenStripChunksOfWhitespace) {
  Bpe bpe = TrainOnString("", 8000).value();
  bpe.splits = {{"."}};  // so that whitespace has words enough for an overlap
  bpe.added = {{.id = bpe.unknown, .lstrip = true, .rstrip = true}};
  const std::string spaces(2000, ' ');
  EXPECT_THAT(EncodeString(bpe, absl::StrCat("!", spaces, "<unk>", spaces, "!"), 2, kTinyChunks),
              IsOkAndHolds(ElementsAre(1, 0, 1)));
}

TEST(Chunks, GiveTheIdsOfAnyPatternAndOfLongAddedTokens) {
  std::mt19937 random(2);
  const std::string sentence = Times(20, "a cat ") + ".";
  const std::string text = absl::StrReplaceAll(AwkwardText(random, 8000), {{"'LL", sentence}});
  Bpe bpe = TrainOnString(text, 600).value();
  const auto expect_the_same = [&] {
    EXPECT_THAT(EncodeString(bpe, text, 2, kTinyChunks),
                IsOkAndHolds(EncodeString(bpe, text, 1, kOneChunk).value()));
  };
  bpe.splits_words = false;
  for (const char* pattern : {"(?m:.{1,7})", ".{3}", R"(\S+\s+\S+)", "^.", R"((?<=\d)\D)", "#"}) {
    SCOPED_TRACE(pattern);
    bpe.splits = {{pattern}};
    expect_the_same();
  }
  bpe.splits.clear();
  bpe.splits_words = true;
  for (const std::string& token : {std::string("..."), std::string(" the the"), sentence}) {
    SCOPED_TRACE(token);
    bpe.added.push_back({static_cast<TokenId>(bpe.tokens.size())});
    bpe.tokens.push_back(token);
    expect_the_same();
  }
}

TEST(Chunks, TrainTheTokenizerOfTheWholeText) {
  std::mt19937 random(3);
  for (const int threads : {1, 2, 1000}) {
    const std::string text = AwkwardText(random, 20'000);
    EXPECT_TRUE(TrainBpe(TextSource::Of(text), 8000, threads, NoProgress, kTinyChunks).value() ==
                TrainBpe(TextSource::Of(text), 8000, 1, NoProgress, kOneChunk).value());
  }
}

// With this many threads, each one's cache of words is small.
TEST(Chunks, GiveTheSameIdsOnceACacheIsFull) {
  std::mt19937 random(4);
  std::string text;
  while (text.size() < 800'000) absl::StrAppend(&text, " ", random() % 100'000);
  const Bpe bpe = TrainOnString(text.substr(0, 5000), 400).value();
  EXPECT_TRUE(EncodeString(bpe, text, 1000).value() ==
              EncodeString(bpe, text, 1, kOneChunk).value());
}

TEST(Chunks, AreReadOnlyALittleAheadOfWhatIsWritten) {
  constexpr int kThreads = 3;
  constexpr ChunkSizes kSizes = {.chunk = 1000, .overlap = 50};
  for (const TokenizerFamily& family : TokenizerFamilies()) {
    SCOPED_TRACE(family.name);
    const Bpe bpe = BpeFromJson(family.json).value();
    const std::string text = Times(500, "the cat said\nhe is. ");
    std::mutex mutex;
    std::size_t writes = 0;
    const TextSource source = {text.size(), [&](std::size_t offset, std::size_t count) {
                                 const std::scoped_lock lock(mutex);
                                 EXPECT_LT(count, 2 * kSizes.chunk);
                                 EXPECT_LE(offset, (writes + kThreads + 2) * kSizes.chunk);
                                 return text.substr(offset, count);
                               }};
    const auto caller = std::this_thread::get_id();
    const auto write = [&](std::span<const TokenId>) {
      const std::scoped_lock lock(mutex);
      EXPECT_EQ(std::this_thread::get_id(), caller);
      ++writes;
      return absl::OkStatus();
    };
    std::vector<std::int64_t> reports;
    const Progress progress = [&](std::int64_t done, std::int64_t total) {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      EXPECT_EQ(total, std::ssize(text));
      reports.push_back(done / 1000);
      return absl::OkStatus();
    };
    ASSERT_THAT(Encode(bpe, source, kThreads, write, progress, kSizes), IsOk());
    EXPECT_EQ(writes, 10);
    EXPECT_THAT(reports, ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
  }
}

TEST(Chunks, WidenTheirOverlapForLongWords) {
  const std::string text = Times(100, Times(50, "ACGT") + "\n");
  int writes = 0;
  const auto count = [&writes](std::span<const TokenId>) {
    ++writes;
    return absl::OkStatus();
  };
  ASSERT_THAT(Encode(TrainOnString("", 8000).value(), TextSource::Of(text), 2, count, NoProgress,
                     {.chunk = 2000, .overlap = 16}),
              IsOk());
  EXPECT_EQ(writes, 10);
}

// The pattern's last quote mark changes how every chunk before it is split.
TEST(Chunks, RefuseAPatternThatIsSeenToLookTooFarAhead) {
  Bpe bpe = TrainOnString("", 8000).value();
  bpe.splits = {{R"(\w(?=.*"))"}};
  const std::string text = Times(500, "the cat ") + '"';
  EXPECT_THAT(EncodeString(bpe, text, 2, kTinyChunks),
              StatusIs(kInvalid, HasSubstr("looks too far ahead")));
}

TEST(Chunks, StopAtTheFirstError) {
  const Bpe bpe = TrainOnString("", 8000).value();
  const std::string text = Times(1000, "the cat ");
  const TextSource source = TextSource::Of(text);
  const auto encode = [&](const TextSource& from, const absl::Status& of_writing,
                          const Progress& progress) {
    return Encode(
        bpe, from, 3, [&](std::span<const TokenId>) { return of_writing; }, progress, kTinyChunks);
  };
  const Progress stop_halfway = [](std::int64_t done, std::int64_t total) {
    return done > total / 2 && done < total ? absl::CancelledError() : absl::OkStatus();
  };
  EXPECT_TRUE(absl::IsCancelled(encode(source, {}, stop_halfway)));
  EXPECT_TRUE(absl::IsCancelled(TrainBpe(source, 8000, 3, stop_halfway, kTinyChunks).status()));
  EXPECT_EQ(encode(source, Unavailable("full"), NoProgress), Unavailable("full"));

  const TextSource unreadable = {text.size(), [&](std::size_t offset, std::size_t count) {
                                   return offset < 5000 ? source.read(offset, count)
                                                        : Unavailable("gone");
                                 }};
  EXPECT_EQ(encode(unreadable, {}, NoProgress), Unavailable("gone"));
  EXPECT_THAT(encode({text.size() + 1, source.read}, {}, NoProgress),
              StatusIs(absl::StatusCode::kDataLoss, HasSubstr("ends at byte 8000")));
  for (const std::size_t place : {0, 199, 200, 201, 7999}) {
    for (const char byte : {'\x80', '\xE6', '\xFF'}) {
      std::string damaged = text;
      damaged[place] = byte;
      EXPECT_EQ(encode(TextSource::Of(damaged), {}, NoProgress),
                Invalid("the text is not UTF-8 at byte ", place));
    }
  }
}

}  // namespace
}  // namespace uelu::data
