#include "host/import/sheet.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "sdk/base/numbers.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::host {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::IsOk;
using testing::IsOkAndHolds;
using testing::kInvalid;
using ::testing::StartsWith;
using testing::StatusIs;

absl::StatusOr<Sheet> Parse(const std::string& text) {
  return ParseSheet(text, "f.csv", {"name", "seed"});
}

TEST(Sheet, PassesOverWhatIsNotData) {
  const auto sheet = Parse(
      "R\xE9sultats \"2\r\rsep=;\r; Seed ;NAME;Test Loss;;\r;;;\r# note\r0;1;\"a;\"\"b\rc\";2,5;;\r"
      ";seed;name;test_loss\r1;2; d ;\r");
  ASSERT_THAT(sheet, IsOk());
  EXPECT_THAT(sheet->columns, ElementsAre("seed", "name", "test_loss"));
  ASSERT_EQ(sheet->rows.size(), 2);
  EXPECT_THAT(sheet->rows[0].cells, ElementsAre("1", "a;\"b\nc", "2,5"));
  EXPECT_THAT(sheet->rows[1].cells, ElementsAre("2", "d", ""));
  EXPECT_EQ(sheet->rows[1].line, 10);
}

TEST(Sheet, TakesAnySeparatorThatItsFirstLineNames) {
  EXPECT_THAT(Parse("sep=:\nname:seed\n::\na,b:1\n").value().rows.at(0).cells,
              ElementsAre("a,b", "1"));
}

TEST(Sheet, ReadsTheNoBreakSpacesOfAWindowsCodePage) {
  const auto sheet = Parse(
      "name;seed;loss\n\xA0gelu;1;1\xA0"
      "234,5\n");
  ASSERT_THAT(sheet, IsOk());
  EXPECT_EQ(sheet->rows.at(0).cells[0], "gelu");
  EXPECT_THAT(ParseSheetNumber(sheet->rows[0].cells[2], {}), IsOkAndHolds(1234.5));
}

TEST(Sheet, RefusesAFileCutWithinItsLastCell) {
  const std::string start = "name,seed,x\na,1,0.4887999892234802\na,2,";
  EXPECT_THAT(Parse(start + "0.4"),
              StatusIs(kInvalid, HasSubstr("f.csv:3: the file ends within x")));
  EXPECT_FALSE(Parse(start + "0.4\n").value().ends_in_mid_line);
  EXPECT_TRUE(Parse(start + "0.491200000047683").value().ends_in_mid_line);
}

TEST(Sheet, NamesTheLineOfAFault) {
  EXPECT_THAT(Parse(""), StatusIs(kInvalid, StartsWith("f.csv:1: there is no header")));
  EXPECT_THAT(Parse("\nname,seed,Seed\n"), StatusIs(kInvalid, StartsWith("f.csv:2: two columns")));
  EXPECT_THAT(Parse("name,seed,x\na,1,2\n\na,2"),
              StatusIs(kInvalid, StartsWith("f.csv:4: the row has 2")));
  EXPECT_THAT(Parse("name,seed,x\na,1,2,5\n"),
              StatusIs(kInvalid, StartsWith("f.csv:2: the row has 4")));
  EXPECT_THAT(Parse("name,seed\na,1\n\"b,2\n"),
              StatusIs(kInvalid, StartsWith("f.csv:3: a quotation")));
  EXPECT_THAT(Parse("name,seed\n\"a,1\n\"b\",2\n"),
              StatusIs(kInvalid, StartsWith("f.csv:2: a quotation")));
}

TEST(SheetNumbers, ReadsEachSpelling) {
  const std::vector<std::pair<const char*, double>> spellings = {
      {"0.5", 0.5},        {"0,500", 0.5},      {",5", 0.5},         {"+5E-01", 0.5},
      {"48.88%", 0.4888},  {"48,88 %", 0.4888}, {"−2,5e3", -2500},   {"1,234.5", 1234.5},
      {"1.234,5", 1234.5}, {"1 234,5", 1234.5}, {"1’234.5", 1234.5}, {"1,234,567", 1234567},
      {"'7", 7},           {"-inf", -INFINITY}};
  for (const auto& [text, value] : spellings)
    EXPECT_THAT(ParseSheetNumber(text, {}), IsOkAndHolds(value)) << text;
  EXPECT_TRUE(std::isnan(ParseSheetNumber("NaN", {}).value()));
}

TEST(SheetNumbers, RefusesWhatIsNotANumber) {
  for (const char* text : {"", "n/a", "#DIV/0!", "1.2.3", "0x10", "--1", "1 2", "0.5x", "%",
                           "1e999", "24.339.198.806.762.600"}) {
    EXPECT_THAT(ParseSheetNumber(text, '.'), StatusIs(kInvalid, HasSubstr("is not a number")))
        << text;
  }
}

TEST(SheetNumbers, TheOtherCellsSettleAnAmbiguousOne) {
  const auto read = [](const char* other) {
    return ParseSheetNumber("1.234",
                            DecimalMarkOf(Parse(absl::StrCat("name;seed\n1.234;", other)).value()));
  };
  EXPECT_THAT(read("0.5"), IsOkAndHolds(1.234));
  EXPECT_THAT(read("0,5"), IsOkAndHolds(1234));
  EXPECT_THAT(read("5"), StatusIs(kInvalid, HasSubstr("decimal mark or a thousands separator")));
}

// Saves random results in a random spreadsheet's way.
class RandomSheet {
 public:
  explicit RandomSheet(unsigned seed) : random_(seed) {
    separator_ = ",;\t|"[Below(4)];
    comma_ = Below(2) == 0;
    line_end_ = std::array{"\n", "\r\n", "\r"}[Below(3)];
    std::ranges::shuffle(order_, random_);

    if (Below(2) == 0) text = "\xEF\xBB\xBF";
    if (Below(2) == 0) text += "A \"title; with, marks" + line_end_;
    AddRow(Below(2) == 0 ? Cells{"name", "seed", "value"} : Cells{"Name", " SEED ", "Value"});
    for (std::size_t row = Below(8); row > 0; --row) AddResult();
  }

  std::size_t Below(std::size_t limit) { return random_() % limit; }

  std::string text;
  std::vector<std::pair<std::string, double>> results;

 private:
  using Cells = std::array<std::string, 3>;

  void AddResult() {
    std::string name = "x";
    for (std::size_t i = Below(6); i > 0; --i) name += "a,;\t|\"\n #"[Below(9)];
    name += "x";
    const double value =
        std::ldexp(std::normal_distribution()(random_), static_cast<int>(Below(80)) - 40);
    results.emplace_back(name, value);
    AddRow({name, "1", absl::StrReplaceAll(FormatNumber(value), {{".", comma_ ? "," : "."}})});
    if (Below(4) == 0) text += std::string(Below(3), separator_) + line_end_;
  }

  void AddRow(const Cells& cells) {
    for (const int column : order_) {
      const std::string& cell = cells[column];
      const bool quoted = Below(3) == 0 || cell.find_first_of(std::string{separator_, '"', '\n'}) !=
                                               std::string::npos;
      text += quoted ? absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"") : cell;
      text += column == order_.back() ? line_end_ : std::string(1, separator_);
    }
  }

  std::mt19937 random_;
  char separator_;
  bool comma_;
  std::string line_end_;
  std::array<int, 3> order_ = {0, 1, 2};
};

TEST(SheetProperty, EveryWayOfSavingGivesTheSameResults) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    const RandomSheet saved(seed);
    SCOPED_TRACE(saved.text);
    const absl::StatusOr<Sheet> sheet = Parse(saved.text);
    ASSERT_THAT(sheet, IsOk());
    std::vector<std::pair<std::string, double>> read;
    for (const SheetRow& row : sheet->rows) {
      read.emplace_back(
          row.cells[*sheet->Find("name")],
          ParseSheetNumber(row.cells[*sheet->Find("value")], DecimalMarkOf(*sheet)).value());
    }
    ASSERT_EQ(read, saved.results);
  }
}

TEST(SheetProperty, DamageGivesWholeRowsOrAnErrorWithItsPlace) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    RandomSheet saved(seed);
    std::string& text = saved.text;
    for (std::size_t i = saved.Below(4); i > 0; --i)
      text[saved.Below(text.size())] = static_cast<char>(saved.Below(256));
    if (saved.Below(2) == 0) text.resize(saved.Below(text.size()));
    SCOPED_TRACE(seed);
    const absl::StatusOr<Sheet> sheet = Parse(text);
    if (!sheet.ok()) {
      ASSERT_THAT(sheet, StatusIs(kInvalid, ::testing::ContainsRegex("^f.csv:[0-9]+: ")));
      continue;
    }
    for (const SheetRow& row : sheet->rows) {
      ASSERT_EQ(row.cells.size(), sheet->columns.size());
      for (const std::string& cell : row.cells) {
        const absl::StatusOr<double> number = ParseSheetNumber(cell, DecimalMarkOf(*sheet));
        ASSERT_TRUE(number.ok() || absl::IsInvalidArgument(number.status()));
      }
    }
  }
}

}  // namespace
}  // namespace uelu::host
