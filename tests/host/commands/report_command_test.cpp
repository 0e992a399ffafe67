// uelu-host report, as a user runs it.
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include <cmath>
#include <future>
#include <map>
#include <nlohmann/json.hpp>

#include "host/import/sheet.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/process.hpp"
#include "sdk/statistics/student.hpp"
#include "tests/support/places.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

using ::testing::HasSubstr;
using ::testing::Not;
using Files = std::map<std::string, std::string>;

ProgramOutput RunReport(const fs::path& root, std::vector<std::string> options = {}) {
  options.insert(options.begin(), {"report", root, "--set", "figures=false"});
  return RunProgram({testing::BuildDir() / "bin/uelu-host", options}).value();
}

Files FilesIn(const fs::path& root) {
  Files files;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (!entry.is_directory())
      files[entry.path().lexically_relative(root)] = ReadFile(entry.path()).value();
  }
  return files;
}

class ReportCommandTest : public ::testing::Test {
 protected:
  ReportCommandTest() {
    root.Write("mixer/final_metrics.csv",
               "activation,seed,best_val_accuracy,test_loss,test_accuracy\n"
               "gelu,1,0.5,2.5,0.5\nuelu,1,0.5,2.25,0.625\nrelu,1,0.5,2.75,0.25\n"
               "gelu,2,0.5,2.5,0.5\nuelu,2,0.5,2.25,0.75\nrelu,2,0.5,nan,0.01\n");
    root.Write("mixer/epoch_metrics.csv",
               "activation,seed,epoch,val_accuracy\ngelu,1,1,0.5\nuelu,1,1,0.5\n");
    root.Write("mixer/summary.json", R"({"config": {"uelu_beta": 0.75}})");
  }

  std::string Read(const std::string& name) const {
    return ReadFile(root / name).value_or("(absent)");
  }

  testing::ScratchDir root;
};

TEST_F(ReportCommandTest, ReportsInPlaceAndLeavesTheCsvsAlone) {
  const Files before = FilesIn(root / "mixer");
  const ProgramOutput output = RunReport(root.path());
  ASSERT_TRUE(output.exit.ok()) << output.err;
  EXPECT_THAT(output.out, HasSubstr("Test accuracy (%) against GELU"));
  EXPECT_THAT(output.out, HasSubstr("inconclusive as set (1 diverged)"));
  EXPECT_THAT(Read("comparisons.csv"), HasSubstr("mixer,test_accuracy,uelu,gelu,2,0.1875,"));
  EXPECT_THAT(Read("report.html"), HasSubstr("z * clamp("));
  EXPECT_EQ(FilesIn(root / "mixer"), before);
}

TEST_F(ReportCommandTest, ASpreadsheetsCopyGivesTheSameReport) {
  const testing::ScratchDir clean;
  const testing::ScratchDir saved;
  ASSERT_TRUE(RunReport(root.path(), {"--out", clean.path()}).exit.ok());
  root.Write("mixer/final_metrics.csv",
             "\xEF\xBB\xBFMy "
             "results;;;;\r\n;;;;\r\nSeed;Test_Accuracy;Activation;Test_Loss;Best_Val_Accuracy\r\n"
             "2;1%;ReLU;NaN;0,5\r\n2;0,75;UELU;2,25;0,5\r\n2;0,5;GELU;2,5;0,5\r\n;;;;\r\n"
             "1;0,25;ReLU;2,75;0,5\r\n1;62,5%;UELU;2,25;0,5\r\n1;0,5;GELU;2,5;0,5");
  ASSERT_TRUE(RunReport(root.path(), {"--out", saved.path()}).exit.ok());
  EXPECT_EQ(FilesIn(saved.path()), FilesIn(clean.path()));
  EXPECT_FALSE(fs::exists(root / "comparisons.csv"));
}

TEST_F(ReportCommandTest, AReportsOwnCsvsGiveTheSameResultsAgain) {
  const testing::ScratchDir copy;
  ASSERT_TRUE(RunReport(root.path(), {"--out", copy.path()}).exit.ok());
  const Files first = FilesIn(copy.path());
  ASSERT_TRUE(RunReport(copy.path()).exit.ok());
  const Files second = FilesIn(copy.path());
  for (const char* name :
       {"aggregate_final_metrics.csv", "comparisons.csv", "mixer/final_metrics.csv"}) {
    EXPECT_EQ(second.at(name), first.at(name));
  }
}

TEST_F(ReportCommandTest, ASelectionNeverReplacesTheWholeReport) {
  ASSERT_TRUE(RunReport(root.path()).exit.ok());
  const std::string whole = Read("aggregate_final_metrics.csv");

  const ProgramOutput output =
      RunReport(root.path(), {"--activations", "uelu", "gelu", "--seeds", "2"});
  EXPECT_THAT(output.err, HasSubstr("selections/gelu+uelu_seeds-2"));
  EXPECT_THAT(Read("selections/gelu+uelu_seeds-2/comparisons.csv"), HasSubstr("uelu,gelu,1,0.25,"));

  const ProgramOutput refused = RunReport(root.path(), {"--seeds", "2", "--out", root / "."});
  EXPECT_EQ(refused.exit.code, 2);
  EXPECT_THAT(refused.err, HasSubstr("would replace the whole study's report"));
  EXPECT_EQ(Read("aggregate_final_metrics.csv"), whole);
}

TEST_F(ReportCommandTest, KeepsOnlyTheLastNameOfAPath) {
  root.Write("mixer/summary.json", R"({"config": {"data_dir": "/home/ada/cifar", "device": "cuda"},
    "data": {"description": "50/50 of /home/ada/my sets/pets, as / is"}})");
  ASSERT_TRUE(RunReport(root.path()).exit.ok());
  EXPECT_THAT(Read("report.html"),
              ::testing::AllOf(HasSubstr("<td>cifar</td>"), HasSubstr("<td>cuda</td>"),
                               HasSubstr("50/50 of pets, as / is"), Not(HasSubstr("/ada"))));
}

TEST_F(ReportCommandTest, SetsAReportersSetting) {
  ASSERT_TRUE(RunReport(root.path(), {"--set", "paper.baseline=uelu"}).exit.ok());
  EXPECT_THAT(Read("comparisons.csv"), HasSubstr(",gelu,uelu,2,-0.1875,"));
  EXPECT_THAT(Read("report.html"), HasSubstr("against GELU"));
  ASSERT_TRUE(RunReport(root.path(), {"--set", "baseline=uelu", "--reporters", "html"}).exit.ok());
  EXPECT_THAT(Read("report.html"), Not(HasSubstr("against GELU")));
}

TEST_F(ReportCommandTest, JsonIsAllThatStandardOutputGets) {
  const ProgramOutput output = RunReport(root.path(), {"--json", "--activations", "gelu", "uelu"});
  ASSERT_TRUE(output.exit.ok()) << output.err;
  EXPECT_EQ(output.out, Read("selections/gelu+uelu/comparisons.json"));
  EXPECT_EQ(nlohmann::json::parse(output.out)["comparisons"].at(0)["mean_difference"], 0.1875);
  EXPECT_THAT(output.err, HasSubstr("Test accuracy (%) against GELU"));
}

TEST_F(ReportCommandTest, JsonNeedsNoPaperReportAndWritesNone) {
  const ProgramOutput output =
      RunReport(root.path(), {"--json", "--reporters", "html", "--set", "baseline=uelu"});
  ASSERT_TRUE(output.exit.ok()) << output.err;
  EXPECT_EQ(nlohmann::json::parse(output.out)["comparisons"].at(0)["baseline"], "uelu");
  EXPECT_TRUE(fs::exists(root / "report.html"));
  EXPECT_FALSE(fs::exists(root / "comparisons.csv"));
}

TEST_F(ReportCommandTest, AUsersOwnTextIsNamedAndIsNotUnofficial) {
  root.Write("tiny_gpt_text/final_metrics.csv",
             "activation,seed,final_val_loss,final_val_perplexity\ngelu,1,1.5,4.5\n");
  root.Write("tiny_gpt_text/summary.json", R"({"config": {"text_file": "/home/ada/diary.txt"}})");
  const ProgramOutput output = RunReport(root.path());
  EXPECT_THAT(output.out, HasSubstr("Character GPT on diary.txt: ")) << output.err;
  EXPECT_THAT(output.out, Not(HasSubstr("unofficial")));
}

TEST_F(ReportCommandTest, BadInputWritesNothing) {
  const Files before = FilesIn(root.path());
  const std::vector<std::pair<ProgramOutput, std::string>> refusals = {
      {RunReport(root / "absent"), "cannot read the folder"},
      {RunReport(root.path(), {"--activations", "gleu"}), "did you mean \"gelu\""},
      {RunReport(root.path(), {"--set", "basline=relu"}), "did you mean \"baseline\""},
      {RunReport(root.path(), {"--set", "html.baseline=rleu"}),
       "--set html.baseline=rleu: the results have no activation \"rleu\"; did you mean \"relu\""},
      {RunReport(root.path(), {"--out", root / "mixer/summary.json"}), "is a file"}};
  for (const auto& [output, message] : refusals) {
    EXPECT_EQ(output.exit.code, 2);
    EXPECT_THAT(output.err, HasSubstr(message));
  }
  EXPECT_EQ(FilesIn(root.path()), before);
}

TEST_F(ReportCommandTest, TwoAtOnceLeaveWhatOneDoes) {
  ASSERT_TRUE(RunReport(root.path()).exit.ok());
  const Files alone = FilesIn(root.path());
  fs::remove_all(root / "tables");
  auto other = std::async(std::launch::async, [&] { return RunReport(root.path()); });
  EXPECT_TRUE(RunReport(root.path()).exit.ok());
  EXPECT_TRUE(other.get().exit.ok());
  EXPECT_EQ(FilesIn(root.path()), alone);
}

Sheet SheetOf(const fs::path& path) {
  return ParseSheet(ReadFile(path).value(), path, {"experiment", "activation"}).value();
}

// SciPy's intervals are at 95%, and a report's are at the level of their tests. This adds the
// report's intervals, rescaled to 95%, in the columns where the golden file has SciPy's.
Sheet WithUncorrectedIntervals(Sheet sheet) {
  const auto place = static_cast<std::ptrdiff_t>(*sheet.Find("p_value"));
  for (SheetRow& row : sheet.rows) {
    const auto cell = [&](const char* name) { return std::stod(row.cells[*sheet.Find(name)]); };
    const double shrink = statistics::CriticalValue(cell("n"), 0.05) /
                          statistics::CriticalValue(cell("n"), cell("test_level"));
    const double mean = cell("mean_difference");
    row.cells.insert(row.cells.begin() + place,
                     {FormatNumber(mean + shrink * (cell("interval_low") - mean)),
                      FormatNumber(mean + shrink * (cell("interval_high") - mean))});
  }
  sheet.columns.insert(sheet.columns.begin() + place, {"ci95_low", "ci95_high"});
  return sheet;
}

// The wanted columns come first in `got`, and each wanted row has its values there.
void ExpectSameValues(const Sheet& got, const Sheet& want, double absolute, double relative) {
  ASSERT_EQ(got.rows.size(), want.rows.size());
  ASSERT_EQ(std::vector(got.columns.begin(), got.columns.begin() + std::ssize(want.columns)),
            want.columns);

  const auto key = [&](const SheetRow& row) {
    return absl::StrCat(row.cells[*want.Find("experiment")], " ",
                        row.cells[*want.Find("activation")]);
  };
  std::map<std::string, const SheetRow*> rows;
  for (const SheetRow& row : got.rows) rows[key(row)] = &row;
  for (const SheetRow& row : want.rows) {
    for (std::size_t i = 0; i < want.columns.size(); ++i) {
      SCOPED_TRACE(key(row) + " " + want.columns[i]);
      const std::string& cell = rows.at(key(row))->cells[i];
      if (const absl::StatusOr<double> value = ParseSheetNumber(row.cells[i], '.'); value.ok()) {
        EXPECT_NEAR(ParseSheetNumber(cell, '.').value(), *value,
                    absolute + relative * std::abs(*value));
      } else {
        EXPECT_EQ(cell, row.cells[i]);
      }
    }
  }
}

TEST(ReportOfThePythonStudy, MatchesItsAggregateAndSciPy) {
  UELU_SKIP_WITHOUT_REFERENCE_DATA();
  const fs::path study = testing::ReferenceDir() / "reference/study_outputs";
  const testing::ScratchDir out;
  const ProgramOutput output = RunReport(study, {"--out", out.path(), "--set", "figures=true"});
  ASSERT_TRUE(output.exit.ok()) << output.err;

  ExpectSameValues(SheetOf(out / "aggregate_final_metrics.csv"),
                   SheetOf(study / "aggregate_final_metrics.csv"), 1e-12, 0);
  ExpectSameValues(WithUncorrectedIntervals(SheetOf(out / "comparisons.csv")),
                   SheetOf(testing::SourceDir() / "tests/golden/comparisons.csv"), 0, 1e-9);
  for (const char* figure :
       {"mixer_validation_accuracy", "mixer_learned_beta", "tiny_gpt_text_perplexity",
        "tiny_gpt_WikiText-2_learned_beta", "uelu_region_occupancy", "activations"}) {
    EXPECT_TRUE(fs::exists(out / absl::StrCat("figures/", figure, ".png"))) << figure;
  }
}

}  // namespace
}  // namespace uelu::host
