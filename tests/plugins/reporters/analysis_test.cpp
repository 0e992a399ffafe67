#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>
#include <uelu/abi/ext/cpu_wait.h>

#include <cmath>
#include <set>

#include "plugins/reporters/analysis/findings.hpp"
#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"
#include "tests/plugins/reporters/made_up_study.hpp"

namespace uelu::reporters {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using testing::MadeUpArm;

class AnalysisTest : public ::testing::Test {
 protected:
  ExperimentReport Analyzed(std::vector<Arm> arms) {
    request.experiments = {testing::MadeUpExperiment("toy", std::move(arms))};
    return Analyze(request).at(0);
  }

  ReportRequest request{Settings::Defaults(SharedSettings())};
};

TEST_F(AnalysisTest, PairsBySeedAndCountsWhatIsLeftOut) {
  Arm ours = MadeUpArm("ours", {0.9, 0.9, 0.32, NAN, 0.49, 0.9, 0.73});
  ours.runs[0].status = UELU_RUN_DIVERGED;
  ours.runs[5].status = UELU_RUN_FAILED;
  ours.runs.erase(ours.runs.begin() + 1);
  const ExperimentReport report =
      Analyzed({MadeUpArm("gelu", {0.1, 0.2, 0.3, 0.4, 0.5, 0.6}), ours});

  EXPECT_EQ(Describe(report.arms[0].left_out), "1 missing");
  EXPECT_EQ(Describe(report.arms[1].left_out), "2 diverged, 1 failed, 1 missing");
  const Comparison& comparison = report.comparisons.at(0);
  EXPECT_EQ(comparison.pairs, 4);
  EXPECT_EQ(comparison.wins, 1);
  EXPECT_EQ(comparison.verdict, "withheld");
  EXPECT_EQ(comparison.reason, "the runs of 1 of the 5 seeds have failed or are not finished");
  EXPECT_FALSE(comparison.p_value);
}

TEST_F(AnalysisTest, ComparesTheSeedsThatBothHave) {
  Arm ours = MadeUpArm("ours", {0.9, 0.32, 0.49, 0.9});
  ours.runs.erase(ours.runs.begin());
  const Comparison comparison = Analyzed({MadeUpArm("gelu", {0.1, 0.3, 0.5}), ours}).comparisons[0];
  EXPECT_EQ(comparison.pairs, 2);
  EXPECT_NEAR(comparison.own.mean, 0.405, 1e-12);
  EXPECT_NEAR(comparison.difference.mean, 0.005, 1e-12);
  EXPECT_EQ(comparison.wins, 1);
  EXPECT_NEAR(comparison.step_time.value().ratio, std::sqrt(1.32 / 1.3 * 1.49 / 1.5), 1e-12);
  EXPECT_EQ(comparison.verdict, "inconclusive");
}

TEST_F(AnalysisTest, ADivergedRunLosesItsPairInEveryDesign) {
  std::vector<double> baseline;
  std::vector<double> ours;
  Design sequential{.first_look = 20, .comparisons = 1, .baseline = "gelu"};
  for (int seed = 1; seed <= 20; ++seed) {
    baseline.push_back(0.5 + 0.001 * seed);
    ours.push_back(seed > 2 ? NAN : 0.9 + 0.002 * seed);
    sequential.seeds.push_back(seed);
  }
  for (const Design& design : {Design{}, Design{.margin = 0.01}, sequential}) {
    request.experiments = {
        testing::MadeUpExperiment("toy", {MadeUpArm("gelu", baseline), MadeUpArm("ours", ours)})};
    request.experiments[0].design = design;
    const Comparison comparison = Analyze(request).at(0).comparisons.at(0);
    EXPECT_EQ(comparison.verdict, "worse");
    EXPECT_EQ(comparison.pairs, 20);
    EXPECT_EQ(comparison.wins, 2);
    EXPECT_NEAR(comparison.p_value.value(), 2 * 211 / std::pow(2, 20), 1e-12);
    EXPECT_EQ(comparison.difference.n, 0);  // a mean would be of the two lucky runs
    EXPECT_FALSE(comparison.interval);
  }
}

TEST_F(AnalysisTest, SaysWhenTheSeedOrTheActivationSeemsUnused) {
  const auto reason = [&](std::vector<Arm> arms) {
    return Analyzed(std::move(arms)).comparisons[0].reason;
  };
  const Arm varies = MadeUpArm("gelu", {0.5, 0.6, 0.7});
  const Arm same = MadeUpArm("same", {0.5, 0.6, 0.7});
  const Arm stuck = MadeUpArm("stuck", {0.1, 0.1, 0.1});
  EXPECT_THAT(reason({MadeUpArm("gelu", {0.5, 0.5, 0.5}), stuck}),
              EndsWith("the seed seems unused"));
  EXPECT_THAT(reason({varies, same}), EndsWith("the activation seems unused"));
  EXPECT_EQ(reason({varies, stuck}), "");
  EXPECT_EQ(reason({varies, same, stuck}), "");
}

TEST_F(AnalysisTest, ComparesTimesOnlyOfRunsOnTheSameThreadsAndDevice) {
  std::vector<Arm> arms = {MadeUpArm("gelu", {0.5}), MadeUpArm("ours", {0.6})};
  arms[0].runs[0].facts = arms[1].runs[0].facts = {Value::Text("threads", "1")};
  EXPECT_TRUE(Analyzed(arms).comparisons.at(0).step_time);
  arms[1].runs[0].facts = {Value::Text("threads", "2")};
  EXPECT_FALSE(Analyzed(arms).comparisons.at(0).step_time);
}

TEST_F(AnalysisTest, TheBaselineRanksFirstHoweverItIsNamed) {
  request.settings.Set(Value::Text("baseline", "GELU"));
  EXPECT_EQ(Analyzed({MadeUpArm("a", {0.5}), MadeUpArm("gelu", {0.5})}).arms[1].colour, 0);
}

TEST_F(AnalysisTest, GivesAVerdictOnlyIfSignificantAfterCorrection) {
  const ExperimentReport report = Analyzed(
      {MadeUpArm("up", {0.600, 0.701, 0.799}), MadeUpArm("gelu", {0.5, 0.6, 0.7}),
       MadeUpArm("down", {0.400, 0.501, 0.599}), MadeUpArm("marginal", {0.53, 0.645, 0.76}),
       MadeUpArm("noise", {0.51, 0.58, 0.71})});
  EXPECT_LT(report.comparisons[2].test->p, 0.05);
  const std::vector<std::string> findings = Findings(report);
  EXPECT_THAT(
      std::vector(findings.begin() + 1, findings.begin() + 5),
      ElementsAre(
          "Score (%): the best mean is up’s, 70.00 ± 9.95 (n = 3).",
          "Better than gelu, as set: up (+10.00 [+9.49, +10.51], n = 3).",
          ::testing::StartsWith("Worse than gelu, as set: down (−10.00 [−10."),
          ::testing::StartsWith(
              "Inconclusive against gelu, as set: marginal (+4.50 [−0.87, +9.87], n = 3), noise")));
}

TEST_F(AnalysisTest, AnIntervalExcludesZeroExactlyWhereThereIsAVerdict) {
  int uncorrected_disagree = 0;
  for (int step = 0; step < 40; ++step) {
    std::vector<Arm> arms = {MadeUpArm("gelu", {0.5, 0.6, 0.7})};
    for (const double lead : {0.002 * step, -0.003 * step, 0.005 * step}) {
      arms.push_back(
          MadeUpArm(absl::StrCat("arm", arms.size()), {0.49 + lead, 0.6 + lead, 0.71 + lead}));
    }
    for (const Comparison& c : Analyzed(arms).comparisons) {
      EXPECT_EQ(c.interval->low * c.interval->high > 0, c.verdict != "inconclusive") << step;
      if (c.p_value < 0.05 && c.verdict == "inconclusive") ++uncorrected_disagree;
    }
  }
  EXPECT_GT(uncorrected_disagree, 0);
}

TEST_F(AnalysisTest, AFixedStudyWithAMarginCanFindEquivalence) {
  request.experiments = {testing::MadeUpExperiment(
      "toy", {MadeUpArm("gelu", {0.5, 0.6, 0.7}), MadeUpArm("same", {0.501, 0.6, 0.699}),
              MadeUpArm("noisy", {0.55, 0.6, 0.65})})};
  request.experiments[0].design.margin = 0.01;
  const ExperimentReport report = Analyze(request).at(0);
  EXPECT_EQ(report.comparisons[0].verdict, "equivalent");
  EXPECT_EQ(report.comparisons[1].verdict, "inconclusive");
}

TEST_F(AnalysisTest, TimeIsOfAStepOnLikeHardware) {
  std::vector<Arm> arms = {MadeUpArm("gelu", {0.5, 0.5, 0.5}), MadeUpArm("ours", {0.8, 0.8, 0.8})};
  arms[1].runs[0].tables[0].values[5] = 100;  // the seconds of a round that was disturbed
  EXPECT_NEAR(Analyzed(arms).comparisons[0].step_time->ratio, 1.8 / 1.5, 1e-12);

  const auto record = [&](int arm, int run, const char* seconds, const char* processor) {
    arms[arm].runs[run].facts = {Value::Text(UELU_FACT_STEP_SECONDS, seconds),
                                 Value::Text("processor", processor)};
  };
  for (int run = 0; run < 3; ++run) record(0, run, "1", "A");
  record(1, 0, "1", "A");
  record(1, 1, "4", "A");
  record(1, 2, "50", "B");
  const StepTime time = Analyzed(arms).comparisons[0].step_time.value();
  EXPECT_NEAR(time.ratio, 2, 1e-12);
  EXPECT_NEAR(std::log2(time.interval->high), 1 + 12.7062, 1e-4);  // t(0.975, 1) is 12.7062
}

TEST_F(AnalysisTest, TimeLeavesOutPairsThatOtherWorkSlowedUnevenly) {
  std::vector<Arm> arms = {MadeUpArm("gelu", {0.5, 0.5, 0.5}), MadeUpArm("ours", {0.8, 0.8, 0.8})};
  const auto record = [&](int arm, int run, const char* seconds, const char* wait) {
    arms[arm].runs[run].facts = {Value::Text(UELU_FACT_STEP_SECONDS, seconds),
                                 Value::Text(UELU_FACT_CPU_WAIT, wait)};
  };
  for (int run = 0; run < 3; ++run) {
    record(0, run, "2", "0.5");
    record(1, run, "1.03", "0.01");
  }
  EXPECT_FALSE(Analyzed(arms).comparisons[0].step_time);

  record(0, 0, "1", "0.04");
  record(1, 1, "2.06", "0.49");
  const ExperimentReport report = Analyzed(arms);
  EXPECT_NEAR(report.comparisons[0].step_time.value().ratio, 1.03, 1e-12);
  EXPECT_THAT(Findings(report),
              ::testing::Contains(::testing::AllOf(::testing::StartsWith("Time leaves out"),
                                                   ::testing::HasSubstr("1 of 3"))));
}

TEST_F(AnalysisTest, RunsThatTimedNoStepAreComparedByTheirWholeTime) {
  std::vector<Arm> arms = {MadeUpArm("gelu", {0.5}), MadeUpArm("ours", {0.8})};
  for (Arm& arm : arms)
    std::erase_if(arm.runs[0].tables, [](const Table& t) { return t.name == UELU_TABLE_CURVE; });
  EXPECT_NEAR(Analyzed(arms).comparisons[0].step_time.value().ratio, 1.8 / 1.5, 1e-12);
}

TEST_F(AnalysisTest, LessIsBetterForALoss) {
  request.experiments = {testing::MadeUpExperiment(
      "toy", {MadeUpArm("gelu", {0.5, 0.6, 0.7}), MadeUpArm("up", {0.600, 0.701, 0.799})})};
  request.experiments[0].schema.final_metrics[0].flags |= UELU_METRIC_PRIMARY;
  const Comparison comparison = Analyze(request).at(0).comparisons.at(0);
  EXPECT_LT(comparison.difference.mean, 0);
  EXPECT_EQ(comparison.wins, 3);
  EXPECT_EQ(comparison.verdict, "better");
}

TEST_F(AnalysisTest, LabelsAreDistinct) {
  std::vector<Arm> arms = {MadeUpArm("a", {0.5}), MadeUpArm("b", {0.5})};
  arms[0].label = arms[1].label = "UELU";
  const ExperimentReport report = Analyzed(arms);
  EXPECT_EQ(report.arms[0].label, "UELU (a)");
  EXPECT_EQ(report.arms[1].label, "UELU (b)");
}

TEST_F(AnalysisTest, AnArmHasOneRankInEveryExperiment) {
  request.settings.Set(Value::Text("palette_order", "x, b"));
  request.experiments = {
      testing::MadeUpExperiment("one", {MadeUpArm("a", {0.5}), MadeUpArm("b", {0.5})}),
      testing::MadeUpExperiment("two", {MadeUpArm("gelu", {0.5}), MadeUpArm("a", {0.5})})};
  const StudyReport study = Analyze(request);
  EXPECT_EQ(study[1].arms[0].colour, 0);
  EXPECT_EQ(study[0].arms[1].colour, 2);
  EXPECT_EQ(study[0].arms[0].colour, 3);
  EXPECT_EQ(study[1].arms[1].colour, 3);
}

TEST(OutputText, StaysText) {
  EXPECT_EQ(EscapeCsv("plain"), "plain");
  EXPECT_EQ(EscapeCsv("=1+1"), "'=1+1");
  EXPECT_EQ(EscapeCsv(" @a,\"b\""), "\"' @a,\"\"b\"\"\"");
  EXPECT_EQ(EscapeHtml("<a b='c'>&\""), "&lt;a b=&#39;c&#39;&gt;&amp;&quot;");
  EXPECT_EQ(QuoteGnuplot("it's\n`x`"), "'it’s `x`'");
  EXPECT_EQ(EscapeLatex("a_b 5% β--é"), "a\\_b 5\\% $\\beta$-{}-é");
  EXPECT_EQ(OneLine("a\x1B[2J\xFF"), "a [2J\uFFFD");
  EXPECT_EQ(Shorten("αβγδεζηθ", 5), "αβ…ηθ");
}

TEST(OutputText, ShortenedLabelsStayDistinct) {
  EXPECT_THAT(ShortenApart({"Gate (width = 0.5, scope = layer)",
                            "Gate (width = 1.5, scope = layer)", "GELU", "GELU"},
                           20),
              ElementsAre("Gate…h = 0.5, …", "Gate…h = 1.5, …", "GELU", "GELU"));
  const std::vector<std::string> cut =
      ShortenApart({"aXbbbbb1bbbbbXa", "aXbbbbb2bbbbbXa", "aXcbbbb2bbbbcXa"}, 4);
  EXPECT_EQ(std::set(cut.begin(), cut.end()).size(), 3);
}

TEST(OutputText, FileNamesAreSafeAndDistinct) {
  EXPECT_EQ(SafeFileName("tiny_gpt_WikiText-2"), "tiny_gpt_WikiText-2");
  EXPECT_THAT(SafeFileName("../a b"), ::testing::StartsWith("_._a_b-"));
  EXPECT_NE(SafeFileName("a b"), SafeFileName("a%b"));
}

}  // namespace
}  // namespace uelu::reporters
