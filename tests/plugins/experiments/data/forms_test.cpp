#include "plugins/experiments/data/text/forms.hpp"

#include "sdk/base/status.hpp"
#include "tests/plugins/experiments/data/data_folder.hpp"
#include "tests/plugins/experiments/data/parquet_writer.hpp"
#include "tests/support/archives.hpp"

namespace uelu::data {
namespace {

using namespace std::string_literals;
using testing::Parquet;

struct Forms : DataFolder {
  absl::StatusOr<std::string> TextAt(const std::filesystem::path& path) {
    std::string text;
    Joiner joiner(Layout::kByContent, 0, [&text](std::string_view part) {
      text += part;
      return true;
    });
    const auto notice = [this](const std::string& message) { recorder.notices.push_back(message); };
    UELU_RETURN_IF_ERROR(ReadText(path, {column, notice}, joiner));
    return text;
  }
  absl::StatusOr<std::string> TextOf(const std::string& name, const std::string& content) {
    return TextAt(scratch.Write(name, content));
  }

  std::string column;
};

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

TEST_F(Forms, TheUserChoosesTheColumnOrIsToldWhichWasTaken) {
  const std::string lines = R"({"title": "a", "body": "b"})";
  EXPECT_THAT(TextOf("a.txt", lines), IsOkAndHolds(lines));
  EXPECT_THAT(TextOf("a.csv", "title,text\na,b"), IsOkAndHolds("b"));
  EXPECT_THAT(recorder.notices, ElementsAre(HasSubstr("a.txt: it looks like JSON Lines"),
                                            HasSubstr("the column \"text\" is the text")));

  recorder.notices.clear();
  column = "body";
  EXPECT_THAT(TextOf("a.txt", lines), IsOkAndHolds("b"));
  EXPECT_THAT(TextOf("a.csv", "text,body\na,b"), IsOkAndHolds("b"));
  EXPECT_THAT(TextOf("a.parquet", Parquet({"b"}, {"url", "body"})), IsOkAndHolds("b"));
  EXPECT_THAT(recorder.notices, IsEmpty());
  EXPECT_THAT(TextOf("a.csv", "text\na"),
              StatusIs(kInvalid, HasSubstr("named \"body\" (the file has text)")));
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

TEST_F(Forms, BadFilesAreNamedWithTheirLine) {
  const auto refused = [](const char* message) { return StatusIs(kInvalid, HasSubstr(message)); };
  EXPECT_THAT(TextOf("a.txt", "one\ntwo\ncaf\xE9\n"), refused("a.txt:3: invalid UTF-8"));
  EXPECT_THAT(TextOf("a.jsonl", "{\"text\": \"a\"}\n\n{\"text\": \"b"),
              refused("a.jsonl:3: invalid"));
  EXPECT_THAT(TextOf("a.jsonl", R"({"body": "a", "url": "b"})"),
              refused("a.jsonl:1: no column is named \"text\" (the file has body, url)"));
  EXPECT_THAT(TextOf("a.jsonl", "{\"text\": \"a\"}\n{\"body\": \"b\"}"),
              refused("a.jsonl:2: no column"));
  EXPECT_THAT(TextOf("a.jsonl", "\"a\"\n\"\\ud83d\""),
              refused("a.jsonl:2: invalid JSON: a \\u escape is half"));
  EXPECT_THAT(TextOf("a.txt", "a long enough line\nwith a \0 in it"s),
              refused("a.txt:2: a zero byte (NUL) within"));
  EXPECT_THAT(TextOf("a.csv", "id,text\n1,a\n2,b,c\n"), refused("Row #3"));
  for (const char* table : {"id,text\n", "id,text\n1,\n", "id,Text\n1,2\n"}) {
    EXPECT_THAT(TextOf("a.csv", table), refused("a.csv: the column \"text\" holds no text"));
  }
  EXPECT_THAT(TextOf("a.jsonl", R"({"text": 1})"), refused("the column \"text\" holds no text"));
  EXPECT_THAT(TextOf("a.zip", testing::Zip({{"train.txt", "a"}, {"test.txt", "b"}})),
              refused("holds both train.txt and test.txt"));
  EXPECT_THAT(TextOf("a.json", "[\n\"a\",\n\"b\"\n\"c\"]"), refused("a.json:4: invalid JSON"));
  EXPECT_THAT(
      TextOf("a.txt.gz", testing::Compressed("gzip", "some text that is cut short").substr(0, 25)),
      refused("a.txt.gz: the archive is truncated"));
  EXPECT_THAT(TextOf("a.parquet", Parquet({"a", "b", "\xE9"})), refused("a.parquet: row 3"));
  EXPECT_THAT(TextOf("a.parquet", Parquet({"a"}, {"url", "body"})),
              refused("the file has url, body"));
  EXPECT_THAT(TextOf("a.parquet", "<html>"), refused("not a whole Parquet file"));
  const std::string whole = Parquet({"a", "b", "c"});
  for (std::size_t size = 5; size < whole.size(); size += 7) {
    EXPECT_THAT(TextOf("a", whole.substr(0, size)), refused("not a whole Parquet file"));
  }
}

}  // namespace
}  // namespace uelu::data
