// The paper reporter's text files.
#include <absl/strings/str_split.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <uelu/definition.hpp>

#include "plugins/reporters/output/text.hpp"
#include "tests/plugins/reporters/reporter_fixture.hpp"

namespace uelu::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class PaperTest : public ReporterTest {
 protected:
  void Paper() { ASSERT_EQ(Report("paper", {toy}), UELU_DONE) << host.error; }

  ExperimentResults toy = MadeUpExperiment(
      "toy",
      {MadeUpArm("gelu", {0.5, 0.25}), MadeUpGate("gate", 1.25, UELU_SCOPE_LAYER, {0.75, 0.625})});
};

TEST_F(PaperTest, TheTableIsThePapers) {
  settings.Set(Value::Text("sample_sd", "false"));
  Paper();
  EXPECT_THAT(Read("tables/toy_results.tex"), HasSubstr(R"(\toprule
Activation & width & Learned width & Score (\%) & Error & Regions C/T/O (\%) & n \\
\midrule
gelu & -- & -- & 37.50 $\pm$ 12.50 & 0.625 $\pm$ 0.125 & -- & 2 \\
gate & 1.25 & 1.207 $\pm$ 0.006 & 68.75 $\pm$ 6.25 & 0.312 $\pm$ 0.062 & 20.00/70.00/10.00 & 2 \\
\bottomrule
)"));
}

TEST_F(PaperTest, TheReportsOpenWithAnOverviewInWhichOnlyAWinIsBold) {
  const Arm gelu = MadeUpArm("gelu", {0.5, 0.6, 0.7});
  const std::vector<ExperimentResults> study = {
      MadeUpExperiment("one", {gelu, MadeUpArm("up", {0.600, 0.701, 0.799}),
                               MadeUpArm("lucky", {0.9, 0.6, 0.9})}),
      MadeUpExperiment("two", {gelu, MadeUpArm("up", {0.400, 0.501, 0.599})})};
  ASSERT_EQ(Report("paper", study), UELU_DONE) << host.error;
  EXPECT_THAT(Read("tables/overview.tex"), HasSubstr(R"(Activation & one & two & Mean rank \\
\midrule
gelu & baseline & baseline & 1.5 \\
up & \textbf{+10.00 {[}+9.64, +10.36] better as set} & $-$10.00 {[}$-$10.25, $-$9.75] worse as set & 1.5 \\
lucky & +20.00 {[}$-$29.68, +69.68] inconclusive as set & -- & -- \\
)"));
  EXPECT_THAT(Read("tables/one_results.tex"), HasSubstr("up & \\textbf{70.00"));
  EXPECT_THAT(Read("tables/one_results.tex"), HasSubstr("lucky & 80.00"));
  EXPECT_THAT(Read("report.tex"), HasSubstr("compared\\par}\n\n\\reporttable{overview}"));
  ASSERT_EQ(Report("html", study), UELU_DONE);
  EXPECT_THAT(Read("report.html"), HasSubstr("</h1>\n<figure><figcaption>Each activation"));
}

TEST_F(PaperTest, ArmsWhoseIntervalsOverlapShareTheirPlaces) {
  toy = MadeUpExperiment(
      "toy", {MadeUpArm("gelu", {0.5, 0.6, 0.7}), MadeUpArm("a", {0.600, 0.701, 0.799}),
              MadeUpArm("b", {0.601, 0.702, 0.800}), MadeUpArm("far", {0.700, 0.801, 0.899})});
  Paper();
  const std::string table = Read("tables/overview.tex");
  for (const char* row :
       {"& 4.0 \\\\\na ", "& 2.5 \\\\\nb ", "& 2.5 \\\\\nfar ", "& 1.0 \\\\\n\\bottom"})
    EXPECT_THAT(table, HasSubstr(row));

  toy.arms = {toy.arms[0], MadeUpArm("lucky", {0.9, 0.6, 0.9})};
  Paper();
  EXPECT_THAT(Read("tables/overview.tex"), Not(HasSubstr("Rank")));
  EXPECT_THAT(Read("report.tex"), Not(HasSubstr("best mean")));
}

TEST_F(PaperTest, ARescaledBaselineIsNeverBetterAnywhere) {
  toy = MadeUpExperiment(
      "toy", {MadeUpArm("gelu", {0.5, 0.6, 0.7}), MadeUpArm("up", {0.600, 0.701, 0.799})});
  toy.arms[1].formula = Define("up", "up", [](const Expr& z) { return max(3 * z, 0); }).formula;
  Paper();
  ASSERT_EQ(Report("html", {toy}), UELU_DONE);
  EXPECT_EQ(CellOf("comparisons.csv", 1, "verdict"), "rescaled");
  EXPECT_EQ(CellOf("comparisons.csv", 1, "reason"), "it is 3 * gelu(z)");
  EXPECT_THAT(host.printed, HasSubstr("+10.00  [+9.75, +10.25]"));
  for (const std::string& text :
       {host.printed, Read("comparisons.json"), Read("toy/summary.json"), Read("report.tex"),
        Read("report.html"), Read("tables/overview.tex"), Read("tables/toy_comparisons.tex"),
        Read("tables/toy_results.tex")}) {
    EXPECT_THAT(text, HasSubstr("gelu(z)"));
    for (const char* claim :
         {"Better than", "the best mean", "\\textbf{+", "\\textbf{70", "<strong>", "Rank"})
      EXPECT_THAT(text, Not(HasSubstr(claim)));
  }

  settings.Set(Value::Bool("detect_rescaled", false));
  Paper();
  EXPECT_EQ(CellOf("comparisons.csv", 1, "verdict"), "better");
  EXPECT_EQ(CellOf("comparisons.csv", 1, "basis"), "as set");
  EXPECT_NEAR(std::stod(CellOf("comparisons.csv", 1, "nearest_output_gain")), 3, 1e-6);
}

TEST_F(PaperTest, TheJsonHasTheCsvsColumnsAsTypedValues) {
  toy.arms[1].name = "=\"gate\"\xFF";
  toy.design = {.seeds = {1, 2}, .first_look = 2, .comparisons = 1, .baseline = "gelu"};
  Paper();
  const auto row = nlohmann::ordered_json::parse(Read("comparisons.json"))["comparisons"].at(0);
  std::string header;
  for (const auto& item : row.items()) header += (header.empty() ? "" : ",") + item.key();
  EXPECT_THAT(Read("comparisons.csv"), StartsWith(header + "\n"));
  EXPECT_EQ(row["activation"], "=\"gate\"\uFFFD");
  EXPECT_TRUE(row["n"].is_number_integer());
  EXPECT_EQ(row["mean_difference"], 0.3125);
  EXPECT_EQ(row["stopped"], true);
  EXPECT_TRUE(row["reason"].is_null());
  EXPECT_TRUE(row["compute_ratio"].is_null());

  toy.arms.resize(1);
  Paper();
  EXPECT_EQ(Read("comparisons.csv"), header + "\n");
  EXPECT_EQ(nlohmann::json::parse(Read("comparisons.json")).dump(), R"({"comparisons":[]})");
}

TEST_F(PaperTest, TheTerminalKeepsWithinItsWidth) {
  toy = RichExperiment("toy");
  toy.arms[1].label = "An activation with a long label";
  Paper();
  for (const std::string_view line : absl::StrSplit(host.printed, '\n'))
    EXPECT_LE(reporters::Length(line), 120) << line;
  EXPECT_THAT(host.printed, HasSubstr("Interval"));
  EXPECT_THAT(Read("tables/toy_comparisons.tex"), HasSubstr("Wins & Seeds needed"));
}

TEST_F(PaperTest, TheSdIsTheSamplesExceptInThePythonStudysColumns) {
  Paper();
  EXPECT_THAT(Read("tables/toy_results.tex"), HasSubstr("37.50 $\\pm$ 17.68"));
  EXPECT_THAT(host.printed, HasSubstr("68.75 ± 8.84"));
  EXPECT_THAT(Read("report.tex"), HasSubstr("sample standard deviation"));
  EXPECT_EQ(CellOf("aggregate_final_metrics.csv", 2, "score_std"), "0.125");
  EXPECT_EQ(nlohmann::json::parse(Read("toy/summary.json"))["means"]["gelu"]["score_std"], 0.125);

  settings.Set(Value::Text("sample_sd", "true"));
  Paper();
  EXPECT_NEAR(std::stod(CellOf("aggregate_final_metrics.csv", 2, "score_std")),
              0.125 * std::sqrt(2), 1e-12);
}

TEST_F(PaperTest, AWithheldVerdictHasItsReasonEverywhereAndNoTest) {
  toy = MadeUpExperiment(
      "toy", {MadeUpArm("gelu", {0.5, 0.6, 0.7}), MadeUpArm("up", {0.600, 0.701, 0.799})});
  toy.flags = UELU_RESULTS_MIXED_BUILDS;
  Paper();
  ASSERT_EQ(Report("html", {toy}), UELU_DONE);
  EXPECT_EQ(CellOf("comparisons.csv", 1, "verdict"), "withheld");
  for (const char* column : {"p_value", "p_holm", "interval_low", "test_level"})
    EXPECT_EQ(CellOf("comparisons.csv", 1, column), "") << column;
  for (const std::string& text :
       {host.printed, Read("comparisons.csv"), Read("toy/summary.json"), Read("report.tex"),
        Read("report.html"), Read("tables/overview.tex"), Read("tables/toy_comparisons.tex"),
        Read("tables/toy_results.tex")}) {
    EXPECT_THAT(text, HasSubstr("several builds"));
    for (const char* claim :
         {"Better than", "the best mean", "\\textbf{better", "\\textbf{70", "<strong>"})
      EXPECT_THAT(text, Not(HasSubstr(claim)));
  }
}

TEST_F(PaperTest, TheAggregateHasUndeclaredParametersAfterTheSortedColumns) {
  Paper();
  EXPECT_THAT(
      Read("aggregate_final_metrics.csv"),
      StartsWith("activation,error_mean,error_std,experiment,score_mean,score_std,initial_width,"
                 "trainable_width_mean,trainable_width_std,n,diverged,failed,missing,label,data_"
                 "note,unstable,parameters,step_flops\n"
                 "gate,0.3125,0.0625,toy,0.6875,0.0625,1.25,1.20"));
  EXPECT_THAT(Read("aggregate_final_metrics.csv"),
              HasSubstr("\ngelu,0.625,0.125,toy,0.375,0.125,,,,2,0,0,0,gelu,,0,,\n"));
}

TEST_F(PaperTest, WritesEveryTableOfEveryRun) {
  Paper();
  EXPECT_THAT(
      Read("toy/final_metrics.csv"),
      StartsWith("activation,seed,error,score,total_seconds,closed_fraction,transition_fraction,"
                 "open_fraction,trainable_width,status,data_note,unstable,parameters,step_"
                 "flops\ngelu,1,0.5,0.5,18,,,,,"
                 "done,,0,,\ngate,1,"));
  EXPECT_THAT(Read("toy/rounds.csv"),
              StartsWith("activation,seed,round,running_score,seconds,trainable_width,"));
  EXPECT_EQ(CellOf("toy/parameters.csv", 1, "parameter"), "width");
  EXPECT_EQ(CellOf("toy/regions.csv", 1, "closed_fraction"), "0.05");
  EXPECT_EQ(CellOf("toy/histogram.csv", 1, "lower"), "-inf");

  const auto summary = nlohmann::json::parse(Read("toy/summary.json"));
  EXPECT_EQ(summary["config"]["rounds"], 12);
  EXPECT_EQ(summary["config"]["gate_width"], 1.25);
  EXPECT_EQ(summary["results"][1]["score"], 0.75);
  EXPECT_EQ(summary["means"]["gelu"]["seconds_mean"], 16.5);
  EXPECT_TRUE(summary["means"]["gelu"]["trainable_width_mean"].is_null());
}

TEST_F(PaperTest, OneSeedGivesNoSpreadAndNoP) {
  for (Arm& arm : toy.arms) arm.runs.resize(1);
  Paper();
  EXPECT_THAT(Read("tables/toy_results.tex"), Not(HasSubstr("\\pm")));
  EXPECT_THAT(host.printed, Not(HasSubstr("±")));
  EXPECT_THAT(Read("comparisons.csv"),
              HasSubstr("\ntoy,score,gate,gelu,1,0.25,,,1,,,inconclusive,"));
  EXPECT_EQ(CellOf("comparisons.csv", 1, "verdict"), "inconclusive");
}

TEST_F(PaperTest, ADivergedRunIsShownAndNeverAveraged) {
  toy.arms[1].runs[0].status = UELU_RUN_DIVERGED;
  Paper();
  EXPECT_EQ(CellOf("aggregate_final_metrics.csv", 1, "score_mean"), "0.625");
  EXPECT_EQ(CellOf("aggregate_final_metrics.csv", 1, "diverged"), "1");
  EXPECT_EQ(CellOf("comparisons.csv", 1, "diverged"), "1");
  EXPECT_THAT(Read("toy/final_metrics.csv"), HasSubstr("\ngate,1,,,,,,,,diverged,,0,,\n"));
  for (const std::string& text :
       {host.printed, Read("tables/toy_results.tex"), Read("tables/toy_comparisons.tex")}) {
    EXPECT_THAT(text, HasSubstr("(1 diverged)"));
  }
}

TEST_F(PaperTest, ReportsAStudyWithNothingFinished) {
  for (Arm& arm : toy.arms) arm.runs = {{.seed = 1}};
  settings.Set(Value::Bool("figures", true));
  Paper();
  EXPECT_THAT(Read("report.tex"), HasSubstr("No run has finished."));
  EXPECT_THAT(Read("comparisons.csv"),
              HasSubstr("\ntoy,score,gate,gelu,0,,,,0,,,withheld,0,0,1,0,0,1,,"));
}

TEST_F(PaperTest, SaysWhenTheFirstArmStandsInForTheBaseline) {
  settings.Set(Value::Text("baseline", "mish"));
  Paper();
  EXPECT_THAT(host.printed,
              HasSubstr("The baseline, mish, is not among the results, so gelu stands in."));
  settings.Set(Value::Text("baseline", "GATE"));
  Paper();
  EXPECT_EQ(CellOf("comparisons.csv", 1, "baseline"), "gate");
}

TEST_F(PaperTest, EveryTextFileSaysThatTheDataIsSynthetic) {
  toy.dataset.flags = UELU_DATASET_SYNTHETIC;
  toy.flags = UELU_RESULTS_DRY_RUN;
  Paper();
  ASSERT_EQ(Report("html", {toy}), UELU_DONE);
  EXPECT_THAT(host.printed, HasSubstr("synthetic data, dry run"));
  int files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(out.path())) {
    if (entry.is_directory() || entry.path().filename().string().starts_with('.')) continue;
    EXPECT_THAT(Read(entry.path()), HasSubstr("synthetic data, dry run")) << entry.path();
    ++files;
  }
  EXPECT_EQ(files, 14);
}

TEST_F(PaperTest, DeletesItsOwnStaleFilesAndNoOthers) {
  ASSERT_EQ(Report("paper", {toy, MadeUpExperiment("old", toy.arms)}), UELU_DONE);
  out.Write("tables/mine.tex", "mine");
  out.Write("tables/.toy_results.tex.draft", "left by a kill");
  Paper();
  EXPECT_FALSE(Has("old"));
  EXPECT_FALSE(Has("tables/old_results.tex"));
  EXPECT_FALSE(Has("tables/.toy_results.tex.draft"));
  EXPECT_EQ(Read("tables/mine.tex"), "mine");
}

TEST_F(PaperTest, NeverDeletesOutsideItsFolder) {
  const ScratchDir elsewhere;
  const std::filesystem::path precious = elsewhere.Write("precious", "kept");
  out.Write(".paper-files",
            precious.string() + "\n" + precious.lexically_relative(out.path()).string());
  Paper();
  EXPECT_TRUE(std::filesystem::exists(precious));
}

TEST_F(PaperTest, LeavesImportedFilesAlone) {
  Paper();
  out.Write("toy/final_metrics.csv", "the only copy");
  toy.flags = UELU_RESULTS_IMPORTED;
  Paper();
  EXPECT_EQ(Read("toy/final_metrics.csv"), "the only copy");

  study_dir = "elsewhere";
  EXPECT_EQ(Report("paper", {toy}), UELU_BAD_INPUT);
  EXPECT_THAT(host.error, HasSubstr("toy/final_metrics.csv holds other results"));
  EXPECT_EQ(Read("toy/final_metrics.csv"), "the only copy");
}

TEST_F(PaperTest, NamesTheFileThatItCannotWrite) {
  out.Write("tables", "a file in the way");
  EXPECT_EQ(Report("paper", {toy}), UELU_FAILED);
  EXPECT_THAT(host.error, HasSubstr("cannot write " + (out / "tables").string()));
}

}  // namespace
}  // namespace uelu::testing
