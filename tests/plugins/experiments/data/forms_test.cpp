#include "plugins/experiments/data/text/forms.hpp"

#include "tests/plugins/experiments/data/forms_fixture.hpp"
#include "tests/plugins/experiments/data/parquet_writer.hpp"
#include "tests/support/archives.hpp"

namespace uelu::data {
namespace {

using namespace std::string_literals;
using testing::Parquet;

TEST_F(Forms, EveryFormGivesTheSameText) {
  const std::vector<std::pair<std::string, std::string>> forms = {
      {"clean.txt", "a\né\n\nb"},
      {"windows.txt", "\xEF\xBB\xBF"s + "a\r\né\r\n\r\nb"},
      {"mac.txt", "a\ré\r\rb"},
      {"utf16.txt", "\xFF\xFE"s + "a\0\n\0\xE9\0\n\0\n\0b\0"s},
      {"stories.txt", "a\né\n<|endoftext|>\n\n<|endoftext|>\nb\n<|endoftext|>\n"},
      {"records.JSONL", R"({"id": 1, "text": "a\r\n\u00e9"})"s + "\r\n\n" + R"({"Text": "b"})"},
      {"records.txt", R"({"text": "a\né"})"s + "\n" + R"({"text": "b"})"},
      {"array.json", R"([{"text": "a\né"}, "b"])"},
      {"other key.jsonl", R"({"id": 1, "body": "a\né"})"s + "\n" + R"({"id": 2, "body": "b"})"},
      {"wrapped.json", R"({"version": "1", "data": [{"text": "a\né"}, {"text": "b"}]})"},
      {"excel.CSV", "\xEF\xBB\xBF"s + "id;Text;tag\r\n1;\"a\r\né\";x,y\r\n\r\n2;b;z\r\n"},
      {"pandas.csv", ",story\n0,\"a\né\"\n1,b"},
      {"tabs.tsv", "text\tlabel\n\"a\né\"\t1\nb\t0\n"},
      {"a.txt.gz", testing::Compressed("gzip", "a\né\n\nb")},
      {"a.bz2", testing::Compressed("bzip2", "a\né\n\nb")},
      {"a.csv.xz", testing::Compressed("xz", "text\n\"a\né\"\nb\n")},
      {"a.json.zst", testing::Compressed("zstd", R"(["a\né", "b"])")},
      {"a.zip", testing::Zip({{"a.csv", "text\n\"a\né\"\nb\n"}, {"__MACOSX/._a.csv", "x"}})},
      {"rows.parquet", Parquet({"a\r\né", "b"}, {"url", "TEXT"})},
      {"no extension", Parquet({"a\né", "b"}, {"story"})}};
  for (const auto& [name, content] : forms) {
    EXPECT_THAT(TextOf(name, content), IsOkAndHolds("a\né\n\nb")) << name;
  }
}

TEST_F(Forms, WikiTextIsJoinedByItsOwnRuleInEitherForm) {
  const std::string joined = " = A = \n\n b \n";
  EXPECT_THAT(TextOf("a.raw", " \n = A = \n \n b \n \n"), IsOkAndHolds(joined));
  EXPECT_THAT(TextOf("a.parquet", Parquet({"", " = A = \n", std::nullopt, " b \n", ""})),
              IsOkAndHolds(joined));
}

TEST_F(Forms, PlainTextStaysAsItIs) {
  for (const std::string text :
       {"{braces}\n\n\nb\n", "PAR1 is a gene", "a <|endoftext|> b", "[1]"}) {
    EXPECT_THAT(TextOf("a.txt", text), IsOkAndHolds(text));
  }
}

TEST_F(Forms, OnlyAFileWithNoLfHasCrForItsLineEnds) {
  EXPECT_THAT(TextOf("a.txt", "a\rb\r"), IsOkAndHolds("a\nb\n"));
  EXPECT_THAT(TextOf("a.txt", "a\rb\r\r\nc\r"), IsOkAndHolds("a\rb\r\nc\r"));
  const std::string line(70'000, 'a');
  EXPECT_THAT(ReadInBlocks(scratch.Write("a.txt", "\r" + line + "\n"), 1 << 16, recorder.notices),
              IsOkAndHolds("\r" + line + "\n"));
}

TEST_F(Forms, StoriesAreTrimmedAndEndAtEachSeparator) {
  const std::string stories =
      "\n a <|  b \n<|endoftext|>c<|endoftext|> \n\t<|endoftext|> \r\nd <|end";
  EXPECT_THAT(TextOf("a.txt", stories), IsOkAndHolds("a <|  b\n\nc\n\nd <|end"));
  EXPECT_THAT(starts, ElementsAre(9, 12));
  limit = 2;
  EXPECT_THAT(TextOf("a.txt", stories + "\xFF"), IsOkAndHolds("a <|  b\n\nc"));
  layout = Layout::kDocuments;
  EXPECT_THAT(TextOf("a.txt", "a <|endoftext|> b"), IsOkAndHolds("a\n\nb"));
}

TEST_F(Forms, AMentionOfTheSeparatorIsTextInEveryFileOfAFolder) {
  for (const char* name : {"1.txt", "2.txt", "3.txt"})
    scratch.Write("f/"s + name, "a<|endoftext|>");
  EXPECT_THAT(TextAt(scratch / "f"),
              IsOkAndHolds("a<|endoftext|>\n\na<|endoftext|>\n\na<|endoftext|>"));
}

TEST_F(Forms, WikiTextsArticlesAreItsDocumentsAtAnyLength) {
  const std::string line = " " + std::string(5000, 'a') + " \n";
  EXPECT_THAT(TextOf("a.raw", " = A = \n" + line + " = = B = = \n \n = C = "),
              IsOkAndHolds(" = A = \n\n" + line + "\n = = B = = \n\n = C = \n"));
  EXPECT_THAT(starts, ElementsAre(5026));
}

TEST_F(Forms, ALongTextComesInBlocksAndStopsWhenTheSinkSaysSo) {
  std::string records;
  std::string rows = "text\n";
  while (records.size() < 300'000) {
    records += R"({"text": "some words of text"},)";
    rows += "some more words of the text\n";
  }
  const std::string line(300'000, 'a');
  for (const auto& [name, content] : {std::pair{"line.txt", line},
                                      {"story.txt", line + "\n<|endoftext|>"},
                                      {"array.json", "[" + records + "\"a\"]"},
                                      {"rows.csv", rows}}) {
    std::size_t size = 0;
    Joiner joiner(Layout::kByContent, 0, [&size](std::string_view part) {
      size += part.size();
      return size < 50'000;
    });
    EXPECT_THAT(
        ReadText(scratch.Write(name, content), {"", [](const std::string&) {}}, joiner, 1000),
        IsOk());
    EXPECT_TRUE(joiner.full());
    EXPECT_NEAR(size, 50'500, 500) << name;
  }
}

TEST_F(Forms, TheSinkAlsoStopsAPassThatAddsNothing) {
  int calls = 0;
  Joiner joiner(Layout::kByContent, 0, [&calls](std::string_view) { return ++calls < 3; });
  const auto path = scratch.Write("a.txt", std::string(100, 'a') + "\xFF");
  EXPECT_THAT(ReadText(path, {"", [](const std::string&) {}}, joiner, 10), IsOk());
  EXPECT_TRUE(joiner.full());
  EXPECT_EQ(calls, 3);
}

TEST_F(Forms, WhatDescribesADatasetIsNotPartOfIt) {
  scratch.Write("hub/README.md", "---\nlicense: mit\n---\nA card");
  scratch.Write("hub/dataset_info.json", R"({"description": "Two small documents"})");
  scratch.Write("hub/data/train-0.parquet", Parquet({"a", "b"}));
  EXPECT_THAT(TextAt(scratch / "hub"), IsOkAndHolds("a\n\nb"));
  EXPECT_THAT(recorder.notices, ElementsAre(HasSubstr("left out: README.md, dataset_info.json")));
  scratch.Write("hub/load.py", "import datasets");
  EXPECT_THAT(TextAt(scratch / "hub"), Refused("such as load.py; give a folder of the data alone"));

  scratch.Write("books/LICENSE", "a");
  scratch.Write("books/book.txt", "b");
  EXPECT_THAT(TextAt(scratch / "books"), IsOkAndHolds("b"));
  scratch.Write("pages/README.md", "a");
  scratch.Write("pages/guide.md", "b");
  EXPECT_THAT(TextAt(scratch / "pages"), IsOkAndHolds("a\n\nb"));
  plain = true;
  EXPECT_THAT(TextAt(scratch / "books"), IsOkAndHolds("a\n\nb"));
}

TEST_F(Forms, ABinaryFileIsCalledWhatItIs) {
  const std::vector<std::array<std::string, 3>> files = {
      {"a.npy", "\x93NUMPY\x01\0v\0{'descr'"s, "a NumPy array"},
      {"a.arrow", "\xFF\xFF\xFF\xFF\x78\0\0\0"s, "an Arrow file"},
      {"a.pkl", "\x80\x04\x95\x10\0\0"s, "a Python pickle"},
      {"a.pkl.gz", testing::Compressed("gzip", "\x80\x04\x95\x10\0\0"s), "a Python pickle"},
      {"a.parquet.gz", testing::Compressed("gzip", Parquet({"a"})), "a Parquet file within"},
      {"a.xlsx", testing::Zip({{"a.xml", "<a/>"}, {"b.xml", "<b/>"}}), "an Excel workbook"},
      {"a.dat", "\x11\0\x02\x01\xC4\x03"s, "a binary file"}};
  for (const auto& [name, content, what] : files) {
    EXPECT_THAT(TextOf(name, content), AllOf(Refused(absl::StrCat(name, ": it is ", what)),
                                             ::testing::Not(Refused("as UTF-8"))));
  }
}

TEST_F(Forms, AFoldersFilesAreJoinedInNaturalOrder) {
  scratch.Write("books/part10.txt", "b");
  scratch.Write("books/part2.txt", "a");
  scratch.Write("books/rest/1.jsonl", "\"c\"");
  scratch.Write("books/.DS_Store", "\0"s);
  EXPECT_EQ(TextAt(scratch / "books").value(), "a\n\nb\n\nc");
  EXPECT_THAT(recorder.notices,
              ElementsAre(HasSubstr("3 files are joined, from part2.txt to rest/1.jsonl")));
}

TEST_F(Forms, ALinkToAFolderIsFollowedUnlessItMakesALoop) {
  scratch.Write("books/a.txt", "a");
  scratch.Write("elsewhere/b.txt", "b");
  std::filesystem::create_directory_symlink("../elsewhere", scratch / "books/more");
  std::filesystem::create_directory_symlink(".", scratch / "books/.hidden");
  EXPECT_THAT(TextAt(scratch / "books"), IsOkAndHolds("a\n\nb"));
  std::filesystem::create_directory_symlink("../books", scratch / "elsewhere/back");
  EXPECT_THAT(TextAt(scratch / "books"), Refused("books/more/back leads back to"));
}

TEST_F(Forms, BadFilesAreNamedWithTheirLine) {
  EXPECT_THAT(TextOf("a.txt", "one\ntwo\ncaf\xE9\n"), Refused("a.txt:3: invalid UTF-8"));
  EXPECT_THAT(TextOf("a.jsonl", "{\"text\": \"a\"}\n\n{\"text\": \"b"),
              Refused("a.jsonl:3: invalid"));
  EXPECT_THAT(TextOf("a.jsonl", R"({"body": "a", "url": "b"})"),
              Refused("a.jsonl: no column is named \"text\" (the file has body, url)"));
  EXPECT_THAT(TextOf("a.jsonl", "{\"text\": \"a\"}\n{\"text\": 2}"),
              Refused("a.jsonl:2: \"text\" is not a string"));
  EXPECT_THAT(TextOf("a.jsonl", "\"a\"\n\"\\ud83d\""),
              Refused("a.jsonl:2: invalid JSON: a \\u escape is half"));
  EXPECT_THAT(TextOf("a.txt", "\xFF\xFE"s + "a\0\n\0b\0\n\0\0\xDC"s),
              Refused("a.txt:3: invalid UTF-16"));
  EXPECT_THAT(TextOf("a.txt", "a long enough line\nwith a \0 in it"s),
              Refused("a.txt:2: a zero byte (NUL) within"));
  EXPECT_THAT(TextOf("a.csv", "id,text\n1,a\n2,b,c\n"), Refused("a.csv:3: the row has 3 cells"));
  for (const char* table : {"id,text\n1,\n", "id,Text\n1,2\n"}) {
    EXPECT_THAT(TextOf("a.csv", table), Refused("a.csv: the column \"text\" holds no text"));
  }
  EXPECT_THAT(TextOf("a.jsonl", R"({"text": 1})"), Refused("the column \"text\" holds no text"));
  EXPECT_THAT(TextOf("a.zip", testing::Zip({{"train.txt", "a"}, {"test.txt", "b"}})),
              Refused("holds both train.txt and test.txt"));
  EXPECT_THAT(TextOf("a.json", "[\n\"a\",\n\"b\"\n\"c\"]"), Refused("a.json:4: invalid JSON"));
  EXPECT_THAT(
      TextOf("a.txt.gz", testing::Compressed("gzip", "some text that is cut short").substr(0, 25)),
      Refused("a.txt.gz: the archive is truncated"));
  EXPECT_THAT(TextOf("a.parquet", Parquet({"a", "b", "\xE9"})), Refused("a.parquet: row 3"));
  EXPECT_THAT(TextOf("a.parquet", Parquet({"a"}, {"url", "body"})),
              Refused("the file has url, body"));
  EXPECT_THAT(TextOf("a.parquet", "<html>"), Refused("not a whole Parquet file"));
  const std::string whole = Parquet({"a", "b", "c"});
  for (std::size_t size = 5; size < whole.size(); size += 7) {
    EXPECT_THAT(TextOf("a", whole.substr(0, size)), Refused("not a whole Parquet file"));
  }
}

}  // namespace
}  // namespace uelu::data
