#include <thread>

#include "plugins/experiments/data/memo.hpp"
#include "tests/plugins/experiments/data/text_fixture.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

struct TokenCache : Text {
  TokenCache() {
    UseSplit("end");
    UseEncoding("bpe8k");
    UseFile("a.txt", "the cat sat on the mat, and the cat sat still");
  }
  fs::path Entry() const { return fs::directory_iterator(scratch / "tokens")->path(); }
};

TEST_F(TokenCache, SparesTheSecondLoadItsWork) {
  const TokenData first = Load().value();
  recorder.should_stop = [] { return true; };  // Tokenising would notice.
  const auto second = Load();
  ASSERT_THAT(second, IsOk());
  EXPECT_EQ(second->train.ToVector(), first.train.ToVector());
  EXPECT_EQ(second->validation.ToVector(), first.validation.ToVector());
  EXPECT_EQ(second->tokenizer.token_bytes, first.tokenizer.token_bytes);
  EXPECT_EQ(second->dataset.fingerprint, first.dataset.fingerprint);

  UseEncoding("bpe16k");
  EXPECT_TRUE(absl::IsCancelled(Load().status()));
  UseEncoding("bpe8k");
  UseFile("a.txt", "the dog sat on the log, and the dog sat still");
  EXPECT_TRUE(absl::IsCancelled(Load().status()));
}

TEST_F(TokenCache, MendsItself) {
  const TokenData first = Load().value();
  const std::vector<std::int32_t> validation = first.validation.ToVector();
  for (const fs::path& file : {Entry() / "entry.safetensors", Entry() / "ids.bin"}) {
    const std::string good = ReadFile(file).value();
    std::string swapped = good;
    std::swap_ranges(swapped.end() - 2, swapped.end(), swapped.end() - 4);
    for (const std::string& bad :
         {good.substr(0, 10), good.substr(0, good.size() - 1) + "x", swapped, std::string()}) {
      Backdate(scratch.path());
      ASSERT_THAT(Load(), IsOk());  // which leaves memos
      ASSERT_THAT(WriteFile(file, bad), IsOk());
      EXPECT_EQ(Load().value().validation.ToVector(), validation);
      EXPECT_TRUE(ReadFile(file).value() == good);
    }
  }
}

TEST_F(TokenCache, ALongTextIsNotReadAgainUntilItChanges) {
  UseEncoding("char");
  request.settings.Set(Value::Path("train_text_file", scratch / "books"));
  scratch.Write("books/1.txt", std::string(1'500'000, 'a'));
  const fs::path second = scratch.Write("books/2.txt", "b");
  Backdate(scratch.path());
  const TokenData first = Load().value();
  Backdate(scratch / "tokens");
  ASSERT_THAT(Load(), IsOk());

  recorder.notices.clear();
  recorder.should_stop = [] { return true; };  // Reading a megabyte would notice.
  const auto again = Load();
  ASSERT_THAT(again, IsOk());
  EXPECT_EQ(again->dataset.fingerprint, first.dataset.fingerprint);
  EXPECT_EQ(again->dataset.description, first.dataset.description);
  EXPECT_THAT(recorder.notices, ElementsAre(HasSubstr("2 files")));

  // An edit that keeps the size and puts the time back, as `cp -p` can.
  const fs::file_time_type time = fs::last_write_time(second);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // a tick of the file system's clock
  scratch.Write("books/2.txt", "c");
  fs::last_write_time(second, time);
  EXPECT_TRUE(absl::IsCancelled(Load().status()));
}

TEST_F(TokenCache, NothingIsRememberedOfAFileThatWasJustWritten) {
  fs::last_write_time(scratch / "a.txt",
                      fs::file_time_type::clock::now() + std::chrono::seconds(2));
  const Memo memo(request, {scratch / "a.txt"}, "");
  memo.Keep({{"a", "b"}});
  EXPECT_FALSE(memo.Recall());
}

TEST_F(TokenCache, LoopsOfLinksAreRefusedAndNotFollowed) {
  scratch.Write("books/a.txt", "words");
  for (const char* link : {"books/here", "books/again"})
    fs::create_directory_symlink(".", scratch / link);
  EXPECT_THAT(StampOf({scratch / "books"}).digest, SizeIs(64));
  request.settings.Set(Value::Path("train_text_file", scratch / "books"));
  EXPECT_THAT(Load(), StatusIs(kInvalid, HasSubstr("link")));
}

TEST_F(TokenCache, IsNotNeeded) {
  scratch.Write("tokens", "A file in the folder's place stops even root from writing.");
  EXPECT_THAT(Load(), IsOk());
  EXPECT_THAT(recorder.notices, ElementsAre(HasSubstr("cannot write")));
}

TEST_F(TokenCache, RivalsAgree) {
  std::vector<std::string> fingerprints(4);
  {
    std::vector<std::jthread> rivals(fingerprints.size());
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      rivals[i] = std::jthread([&, i] {
        testing::RecordingHost own;
        fingerprints[i] = LoadTokens(request, own.host()).value().dataset.fingerprint;
      });
    }
  }
  EXPECT_THAT(fingerprints, ::testing::Each(Load().value().dataset.fingerprint));
  EXPECT_THAT(Files(), ::testing::Contains(HasSubstr("ids.bin")).Times(1));
}

TEST_F(TokenCache, ItsTokenizerCanBeGivenAsTheEncoding) {
  const TokenData trained = Load().value();
  UseEncoding(Entry() / "tokenizer.json");
  const TokenData given = Load().value();
  EXPECT_EQ(given.train.ToVector(), trained.train.ToVector());
  EXPECT_EQ(given.dataset.fingerprint, trained.dataset.fingerprint);
}

}  // namespace
}  // namespace uelu::data
