// Corpora of records: which field is the text, and the ways that JSON and CSV are written.
#include <absl/strings/str_replace.h>

#include "tests/plugins/experiments/data/forms_fixture.hpp"
#include "tests/plugins/experiments/data/parquet_writer.hpp"

namespace uelu::data {
namespace {

using ::testing::Contains;
using ::testing::EndsWith;
using ::testing::StartsWith;

using Records = Forms;

std::string OnLines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

TEST_F(Records, TheFilesThatUsersReportedAreRead) {
  struct Case {
    std::string name;
    std::size_t documents;
    std::string opening;
  };
  const std::vector<Case> cases = {
      {"chat_id.jsonl", 12, "Quiet early walks stone the window a.\nWindow over green kettle"},
      {"chat_messages.jsonl", 12, "A river river green lamp over under.\nWalks a lamp north"},
      {"first_lacks_text.jsonl", 13,
       "Lamp quiet river window window the stone stone walks.\n\nSings"},
      {"nan_score.jsonl", 14, "River bird over walks a north river river over.\n\nLamp quiet"},
      {"excel_sep.csv", 16,
       "Quiet window window the the river window. Café “déjà” – it’s\nfine, too\n\n"},
      {"quote_open.tsv", 24, "Kettle over green sings over north the.\n\nA early stone"}};
  for (const Case& each : cases) {
    EXPECT_THAT(TextAt(Fixture("text/" + each.name)), IsOkAndHolds(StartsWith(each.opening)));
    EXPECT_EQ(starts.size() + 1, each.documents) << each.name;
  }
  EXPECT_THAT(TextAt(Fixture("text/quote_open.tsv")),
              IsOkAndHolds(HasSubstr("\n\n\"River river kettle green a stone walks.\n\nStone")));
}

TEST_F(Records, AChatIsItsTurnsOnALineEach) {
  const std::string turns =
      R"([{"role": "user", "content": "a"}, {"role": "bot", "content": "b"}])";
  const std::string parts =
      R"([{"role": "user", "content": [{"type": "image", "url": "x"}, )"
      R"({"type": "text", "text": "c"}, "d"]}, )"
      R"({"role": "bot", "content": null}, {"role": "bot", "tool_calls": []}])";
  for (const std::string before :
       {R"({"prompt": "a b", "messages": )", R"({"id": "x", "dialog": )"}) {
    EXPECT_THAT(TextOf("a.jsonl", OnLines({before + turns + "}", before + parts + "}"})),
                IsOkAndHolds("a\nb\n\nc\nd"));
  }
  EXPECT_THAT(TextOf("a.jsonl", OnLines({turns, parts})), IsOkAndHolds("a\nb\n\nc\nd"));
  EXPECT_THAT(TextOf("a.json", R"({"messages": )" + turns + "}"), IsOkAndHolds("a\nb"));
  EXPECT_THAT(TextOf("a.parquet", testing::ParquetOfChats({{"a", "b"}, {}, {std::nullopt, "c"}})),
              IsOkAndHolds("a\nb\n\n\n\nc"));

  const std::string pair = R"({"chosen": )" + turns + R"(, "rejected": )" + parts + "}";
  EXPECT_THAT(TextOf("a.jsonl", pair), Refused("(the file has chosen, rejected)"));
  column = "rejected";
  EXPECT_THAT(TextOf("a.jsonl", pair), IsOkAndHolds("c\nd"));
}

TEST_F(Records, APromptAndItsResponseAreJoinedOnlyOnRequest) {
  const std::string alpaca = R"([{"instruction": "Add up", "input": "1 and 2", "output": "3"}, )"
                             R"({"instruction": "Count to one", "input": "", "output": "1"}])";
  EXPECT_THAT(TextOf("a.json", alpaca), Refused("text_column = \"instruction,input,output\""));
  EXPECT_THAT(TextOf("a.csv", "question,answer\nWhat is 1 and 2?,3\n"),
              Refused("\"question,answer\""));
  column = "instruction, input,output";
  EXPECT_THAT(TextOf("a.json", alpaca), IsOkAndHolds("Add up\n1 and 2\n3\n\nCount to one\n1"));
  column = "instruction,outptu";
  EXPECT_THAT(TextOf("a.json", alpaca), Refused("no column is named \"outptu\""));
  column = "a,b";
  EXPECT_THAT(TextOf("a.csv", "a,b,\"a,b\"\nx,y,z\n"), IsOkAndHolds("z"));
}

TEST_F(Records, ANullIsAnEmptyDocumentAndARecordWithNoTextIsLeftOut) {
  const std::string lines =
      OnLines({R"({"about": "Notes on this file"})", R"({"text": null, "title": "No words"})",
               R"({"text": "a", "x": [NaN, Infinity, -Infinity]})", R"({"text": NaN})", "{}",
               R"({"text": "b"})"});
  for (const char* name : {"a.jsonl", "a.txt"}) {
    EXPECT_THAT(TextOf(name, lines), IsOkAndHolds("\n\na\n\n\n\nb"));
    EXPECT_THAT(recorder.notices.back(), EndsWith("2 records have no \"text\", and are left out"));
  }
}

TEST_F(Records, TextUnderASecondNameIsNotLostUnasked) {
  const std::string lines =
      OnLines({R"({"text": "a b"})", R"({"body": "c d"})", R"({"body": "e f"})"});
  EXPECT_THAT(TextOf("a.jsonl", lines), Refused("set text_column to \"text,body\" to read both"));
  column = "text,body";
  EXPECT_THAT(TextOf("a.jsonl", lines), IsOkAndHolds("a b\n\nc d\n\ne f"));
  column = "text";
  EXPECT_THAT(TextOf("a.jsonl", lines), IsOkAndHolds("a b"));
}

TEST_F(Records, ANullOrAnEmptyCellHidesNoTextUnderASecondName) {
  const std::string chat = R"({"text": null, "body": [{"role": "user", "content": "c d"}]})";
  const std::vector<std::array<std::string, 3>> files = {
      {"a.csv", "text,body\na b,\n,c d\n,e f\n", "a b\n\nc d\n\ne f"},
      {"a.jsonl", OnLines({R"({"text": "a b", "body": null})", chat, chat}), "a b\n\nc d\n\nc d"},
      {"b.jsonl", OnLines({R"({"text": "天地"})", R"({"body": "玄黄"})", R"({"body": "宇宙"})"}),
       "天地\n\n玄黄\n\n宇宙"}};
  for (const auto& [name, content, both] : files) {
    column = "";
    EXPECT_THAT(TextOf(name, content), Refused("set text_column to \"text,body\" to read both"));
    column = "text,body";
    EXPECT_THAT(TextOf(name, content), IsOkAndHolds(both));
  }
  column = "";
  EXPECT_THAT(TextAt(Fixture("text/fields.parquet")), Refused("\"text,body\" to read both"));
  EXPECT_THAT(TextOf("a.json", R"({"body": {"0": null, "1": "c d", "2": "e f"},
                                   "text": {"0": "a b", "1": null, "2": null}})"),
              Refused("have text in \"body\""));
  EXPECT_THAT(TextOf("a.json", R"({"body": {"0": "c d", "1": null, "2": null},
                                   "text": {"0": "a b", "1": null, "2": null}})"),
              IsOkAndHolds("a b\n\n\n\n"));
  EXPECT_THAT(TextOf("a.csv", "text,url\na b,http://a\n,http://b\n,http://c\n"),
              IsOkAndHolds("a b\n\n\n\n"));
}

TEST_F(Records, AColumnIsNotChosenOverALongerOneThatLooksLikeCode) {
  EXPECT_THAT(TextOf("a.csv", "topic,messages\nA cat,\"[{'role': 'user', 'content': 'Hello'}]\"\n"),
              Refused("text_column = \"topic,messages\""));
  EXPECT_THAT(TextOf("a.csv", "name,smiles\nAn oil,c1ccccc1CCCC\n"), Refused("\"name,smiles\""));
  EXPECT_THAT(TextOf("a.csv", "title,url\nA cat,https://a.example/cat\n"), IsOkAndHolds("A cat"));
}

TEST_F(Records, TheOnlyStringsAreTheTextThoughManyLookLikeIds) {
  EXPECT_THAT(TextOf("a.csv", "smiles,logp\nCC(=O)O,1.5\nc1ccccc1,2\nC1CC1,2\n"),
              IsOkAndHolds("CC(=O)O\n\nc1ccccc1\n\nC1CC1"));
  EXPECT_THAT(TextOf("a.csv", "code\nx = y\nx = y\n"), IsOkAndHolds("x = y\n\nx = y"));
}

TEST_F(Records, ProseBesideAChatIsNotLostUnasked) {
  const std::string turns = R"([{"from": "human", "value": "How are you today?"}])";
  const std::vector<std::pair<std::string, std::string>> records = {
      {R"({"system": "Be kind", "conversations": TURNS})", "system,conversations"},
      {R"({"messages": TURNS, "chosen": {"from": "gpt", "value": "Very well"}})",
       "messages,chosen.value"},
      {R"({"prompt": {"text": "Ask me", "replies": TURNS}})", "prompt.text,prompt.replies"}};
  for (const auto& [record, names] : records) {
    const std::string line = absl::StrReplaceAll(record, {{"TURNS", turns}});
    EXPECT_THAT(TextOf("a.jsonl", OnLines({line, R"({"id": 1})"})),
                Refused("text_column = \"" + names + "\""));
  }
  EXPECT_THAT(TextOf("a.jsonl", R"({"prompt": "How are you today?", "messages": )" + turns + "}"),
              IsOkAndHolds("How are you today?"));
}

TEST_F(Records, ATurnSaysItsReasoningAndItsRepliesToo) {
  EXPECT_THAT(TextOf("a.jsonl", R"({"messages": [{"role": "bot", "content": "b", "reasoning": "a",
      "reasoning_content": "a", "replies": [{"role": "user", "content": null, "text": "c"}]}]})"),
              IsOkAndHolds("a\nb\nc"));
  column = "messages";
  EXPECT_THAT(TextAt(Fixture("text/fields.parquet")), IsOkAndHolds("a\nb\nc\n\n\n\nd"));
}

TEST_F(Records, ListsAndNumbersAreReadOnRequest) {
  const std::string lines = OnLines(
      {R"({"data": ["a", "b"], "pairs": [{"q": "a", "r": "b"}, {"q": "c", "r": "d"}], "n": 1, "x": 0.1, "ok": true})",
       R"({"data": [], "pairs": null, "n": null, "x": 2.5, "ok": false})",
       R"({"data": ["c"], "pairs": [{"q": null, "r": "e"}], "n": -3, "x": null, "ok": null})"});
  EXPECT_THAT(TextOf("a.jsonl", lines), Refused("text_column"));
  const std::vector<std::pair<std::string, std::string>> texts = {
      {"data", "a\nb\n\n\n\nc"},
      {"pairs", "a\nb\nc\nd\n\n\n\ne"},
      {"data,n,x,ok", "a\nb\n1\n0.1\ntrue\n\n2.5\nfalse\n\nc\n-3"}};
  for (const auto& [names, text] : texts) {
    column = names;
    EXPECT_THAT(TextOf("a.jsonl", lines), IsOkAndHolds(text));
    EXPECT_THAT(TextAt(Fixture("text/fields.parquet")), IsOkAndHolds(text));
  }
  column = "n";
  EXPECT_THAT(TextOf("a.jsonl", lines), Refused("the column \"n\" holds no text"));
}

TEST_F(Records, IdsDatesUrlsAndLabelsAreNeverTheText) {
  const std::vector<std::pair<std::string, std::string>> values = {
      {"a1f3", "b2e4"},
      {"2024-03-10T12:00:00Z", "2024-03-11T12:00:00Z"},
      {"Mon, 10 Mar 2024", "March 11th, 2024"},
      {"https://a.example/x", "https://a.example/y?z"},
      {"docs/a.html", "docs/b.html"},
      {"[1, 2]", "[{'role': 'user'}]"},
      {"very good", "very good"}};
  const std::string body = "Some words that are longer than the other column";
  for (const auto& [first, second] : values) {
    EXPECT_THAT(TextOf("a.csv", absl::StrCat("n,x\n1,\"", first, "\"\n2,\"", second, "\"\n")),
                Refused("none clearly holds text"))
        << first;
    EXPECT_THAT(
        TextOf("a.jsonl",
               OnLines({R"({"x": ")" + first + "\"}",
                        absl::StrCat(R"({"x": ")", second, R"(", "body": ")", body, "\"}")})),
        IsOkAndHolds(body))
        << first;
  }
  EXPECT_THAT(TextOf("a.parquet", testing::Parquet({"abc", "def"}, {"doc_id"})),
              Refused("none clearly holds text"));
  EXPECT_THAT(TextOf("a.jsonl", R"({"author": "emma", "input_ids": [1, 2]})"),
              Refused("none clearly holds text"));
  EXPECT_THAT(TextOf("a.csv", "name,count\nemma,3\nliam,2\n"), IsOkAndHolds("emma\n\nliam"));
  EXPECT_THAT(recorder.notices, Contains(EndsWith("the text is taken from \"name\"")));
}

TEST_F(Records, ATitleIsNotTakenForTheTextThatIsNestedBesideIt) {
  const std::string article = R"({"title": "A title", "page": {"body": "The words of the page"}})";
  EXPECT_THAT(TextOf("a.jsonl", article), Refused("text_column = \"title,page.body\""));
  EXPECT_THAT(TextOf("a.jsonl", R"({"body": "The words of the page", "tags": ["a b"]})"),
              IsOkAndHolds("The words of the page"));
  EXPECT_THAT(TextOf("a.jsonl", R"({"pair": {"en": "a cat", "de": "eine Katze"}})"),
              Refused("text_column = \"pair.en,pair.de\""));
  column = "page.body";
  EXPECT_THAT(TextOf("a.jsonl", article), IsOkAndHolds("The words of the page"));
}

TEST_F(Records, ManyLongRecordsTakeNoMoreMemoryThanOne) {
  constexpr std::size_t kRecords = 80, kLength = 70'000;
  std::string lines;
  for (std::size_t i = 0; i < kRecords; ++i)
    absl::StrAppend(&lines, R"({"text": ")", std::string(kLength, 'a'), "\"}\n");
  EXPECT_EQ(ReadInBlocks(scratch.Write("a.jsonl", lines), 1 << 16, recorder.notices).value().size(),
            kRecords * (kLength + 2) - 2);
}

TEST_F(Records, TheUserChoosesTheColumn) {
  column = "body";
  EXPECT_THAT(TextOf("a.txt", R"({"title": "a", "body": "b"})"), IsOkAndHolds("b"));
  EXPECT_THAT(TextOf("a.csv", "text,body\na,b"), IsOkAndHolds("b"));
  EXPECT_THAT(TextOf("a.parquet", testing::Parquet({"b"}, {"url", "body"})), IsOkAndHolds("b"));
  EXPECT_THAT(recorder.notices, IsEmpty());
  EXPECT_THAT(TextOf("a.csv", "text\na"), Refused("named \"body\" (the file has text)"));
}

TEST_F(Records, JsonUnderAnotherNameIsPlainTextOnlyOnRequest) {
  const std::string lines = R"({"title": "a b", "body": "c d"})";
  EXPECT_THAT(TextOf("a.txt", lines), AllOf(Refused("text_column"), Refused("plain_text = true")));
  EXPECT_THAT(TextOf("a.txt", "{'text': 'a'}\n"), Refused("a.txt:1: invalid JSON"));
  for (const std::string first : {"null", "{}", R"({"score": NaN})"})
    EXPECT_THAT(TextOf("a.log", first + "\n" + R"({"text": "a"})"), IsOkAndHolds(EndsWith("a")));
  EXPECT_THAT(TextOf("a.txt", R"([ {"text": "a"}])"), IsOkAndHolds("a"));
  const std::string page = R"({"title": "a"})"
                           "\nA page\nwith front matter\n";
  EXPECT_THAT(TextOf("a.md", page), IsOkAndHolds(page));
  plain = true;
  for (const char* name : {"a.txt", "a.jsonl", "a.csv"})
    EXPECT_THAT(TextOf(name, lines), IsOkAndHolds(lines));
}

TEST_F(Records, JsonIsReadAsPandasAndOtherToolsWriteIt) {
  for (const std::string json :
       {R"({"id": {"0": 1, "1": 2}, "text": {"0": "a b", "1": "c d"}})",
        R"({"url": {"7": "http://a", "3": "http://b"}, "body": {"7": "a b", "3": "c d"}})",
        R"({"0": {"text": "a b", "label": 1}, "1": {"text": "c d", "label": 0}})",
        R"({"text": {"2024-03-10": "a b", "2024-03-11": "c d"}})",
        R"({"emails": [{"from": "a@b", "text": "a b"}, {"from": "c@d", "text": "c d"}]})",
        R"({"label": [0, 1], "text": ["a b", "c d"]})",
        R"({"schema": {"fields": []}, "data": [{"text": "a b"}, {"text": "c d"}]})",
        "{\n \"text\": \"a b\"\n}\n\xEF\xBB\xBF{\n \"text\": \"c d\"\n}"}) {
    EXPECT_THAT(TextOf("a.json", json), IsOkAndHolds("a b\n\nc d")) << json;
  }
  EXPECT_THAT(TextOf("a.json", R"({"train": [{"text": "a"}], "test": [{"text": "b"}]})"),
              Refused("several arrays (train, test)"));
  EXPECT_THAT(TextOf("a.json", "[\"a\",\n\"b\""), Refused("a.json:2: invalid JSON"));
  EXPECT_THAT(TextOf("a.json", R"(["a", 1])"), Refused("a.json:1: record 2: not a record"));
}

TEST_F(Records, WhatASpreadsheetAddsToATableIsPassedOver) {
  const std::string rows = "1,a b,2\n2,\"c, d\",3\n";
  const std::string table = "id,NAME,n\n" + rows;
  const std::vector<std::string> files = {
      "sep=,\n" + table,
      "Stories of 2024\n\n" + table,
      "Details,,Values\n" + table,
      "The \"best stories,,\n" + table,
      "Exported,2024-03-10\nBy,me\n" + table,
      "id,NAME,n\n,,\n1,a b,2\n  \n\n2,\"c, d\",3,\n,,\n",
      "id,NAME,n,\n" + rows,
      "id, NAME, n\n1, a b, 2\n2, \"c, d\", 3\n",
      "id,NAME,n\r\r\n1,a b,2\r\r\nid,NAME,n\r\r\n2,\"c, d\",3\r\r\n",
      "sep=|\nid|NAME\n1|a b\n2|c, d\n",
      "Stories, or tales\n\nid;NAME\n1;a b\n2;c, d\n",
      "All the stories that we had\n\nNAME\na b\n\"c, d\"\n"};
  for (const char* name : {"text", "story"}) {
    for (const std::string& file : files) {
      const std::string csv = absl::StrReplaceAll(file, {{"NAME", name}});
      EXPECT_THAT(TextOf("a.csv", csv), IsOkAndHolds("a b\n\nc, d")) << csv;
    }
  }
}

TEST_F(Records, ARowIsNotTakenForTheHeader) {
  EXPECT_THAT(TextOf("a.csv", "id,story\n1,\"a b\n\nimages,text\nc\"\n2,text\n"),
              IsOkAndHolds("a b\n\nimages,text\nc\n\ntext"));
  EXPECT_THAT(TextOf("a.csv", "id,story\n1,a b\n2,c,d\n3,e f\n"),
              Refused("a.csv:3: the row has 3"));
  EXPECT_THAT(TextOf("a.tsv", "0\tThe first row.\n1\tThe second row.\n"),
              Refused("the header looks like a row of text"));
  EXPECT_THAT(TextOf("a.csv", "first name\n\nemma\nliam\n"),
              Refused("a.csv:3: this line could name"));
  EXPECT_THAT(TextOf("a.csv", "story\n\"\na; text\n\"\n"), IsOkAndHolds("\na; text\n"));
  const std::string two_headers = "keys,content\nid,text\n1,a b\n";
  EXPECT_THAT(TextOf("a.csv", two_headers), Refused("a.csv:2: this line could name the columns"));
  column = "text";
  EXPECT_THAT(TextOf("a.csv", two_headers), IsOkAndHolds("a b"));
}

TEST_F(Records, AQuestionNamesAColumnIfTheRestOfTheLineIsAHeader) {
  EXPECT_THAT(TextOf("a.csv", "id,How was it?\n1,Very good\n2,Too long\n"),
              IsOkAndHolds("Very good\n\nToo long"));
  for (const std::string first :
       {"0,0,How was it?", "0,1,天地玄黄宇宙洪荒日月盈昃辰宿列张寒来暑往秋收冬藏"}) {
    EXPECT_THAT(TextOf("a.csv", first + "\n1,1,Very good\n2,1,Too long\n"),
                Refused("the header looks like a row of text"));
  }
}

TEST_F(Records, ASemicolonInAFileOfOneColumnMakesNoHeader) {
  EXPECT_THAT(TextOf("a.csv", "code\nx = y; z = x\na = b; c = a\n"),
              IsOkAndHolds("x = y; z = x\n\na = b; c = a"));
  EXPECT_THAT(TextOf("a.tsv", "line\nAway\nCome, sir\nGo, sir\n"),
              IsOkAndHolds("Away\n\nCome, sir\n\nGo, sir"));
  EXPECT_THAT(TextOf("a.csv", "Stories\nid;story\n1;a b\n"), IsOkAndHolds("a b"));
  EXPECT_THAT(TextOf("a.csv", "code\nx;y\na;b\n"), Refused("a.csv:2: this line could name"));
  column = "code";
  EXPECT_THAT(TextOf("a.csv", "code\nx;y\na;b\n"), IsOkAndHolds("x;y\n\na;b"));
}

TEST_F(Records, BetweenTabsAQuoteIsTextUnlessTheFileQuotesItsCells) {
  EXPECT_THAT(TextOf("a.tsv", "n\ttext\n1\t\"No,\" she said\n2\t\"Yes\"\n"),
              IsOkAndHolds("\"No,\" she said\n\n\"Yes\""));
  EXPECT_THAT(TextOf("a.tsv", "text\n\"a, b\nc\n"), IsOkAndHolds("\"a, b\n\nc"));
  EXPECT_THAT(TextOf("a.tsv", "\ttext\n1\t\"\"\"No,\"\" she said\"\n2\t\"a\n\tb\nc\"\n"),
              IsOkAndHolds("\"No,\" she said\n\na\n\tb\nc"));
  EXPECT_THAT(TextOf("a.tsv", "n\ttext\n1\t\"a \"\"b\"\"\"\n2\t\"cut"),
              Refused("a.tsv:3: a quotation"));
  EXPECT_THAT(TextOf("a.tsv", "n\ttext\n1\ta\n2\t\"b\n3\tc\"\n"),
              Refused("a.tsv:3: a quotation mark opens a cell of several lines"));
}

TEST_F(Records, BetweenCommasAStrayQuoteIsAnErrorAtItsLine) {
  EXPECT_THAT(TextOf("a.csv", "n,text\n1,a\n2,\"b\n3,c\n"),
              Refused("a.csv:3: a quotation mark is never"));
  EXPECT_THAT(TextOf("a.csv", "n,text\n1,\"a\n2,\"b, c\"\n"),
              Refused("a.csv:2: a quotation mark opens"));
  EXPECT_THAT(TextOf("a.csv", "text\n5\" nail\n\"\"\n b \n"), IsOkAndHolds("5\" nail\n\n\n\n b "));
}

}  // namespace
}  // namespace uelu::data
