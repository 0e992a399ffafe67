// Reports on more activations than a table or a figure can show.
#include "plugins/reporters/analysis/leaders.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <set>

#include "plugins/reporters/analysis/findings.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/tables/grid.hpp"
#include "tests/plugins/reporters/reporter_fixture.hpp"

namespace uelu::reporters {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<double> ScoresAhead(double lead, double spread = 0.0001) {
  return {0.5 + lead + spread, 0.52 + lead, 0.51 + lead - spread};
}

// The arms a1, a2, …, each a point ahead of the last, and then gelu, which a10 is just ahead of.
ExperimentResults Staircase(const std::string& name, int steps, double step = 0.01) {
  std::vector<Arm> arms;
  for (int i = 1; i <= steps; ++i)
    arms.push_back(testing::MadeUpArm(absl::StrCat("a", i), ScoresAhead(step * (i - 9.5))));
  arms.push_back(testing::MadeUpArm("gelu", ScoresAhead(0, 0)));
  return testing::MadeUpExperiment(name, std::move(arms));
}

std::string NamesShown(const ExperimentReport& experiment) {
  return absl::StrJoin(experiment.arms, " ",
                       [](std::string* text, const ArmReport& arm) { *text += arm.label; });
}

class LeadersTest : public testing::ReporterTest {
 protected:
  StudyReport Shown(std::size_t most) {
    study = Analyze(request);
    return LeadersOf(study, most);
  }
  std::vector<Arm>& arms() { return request.experiments[0].arms; }

  ReportRequest request{Settings::Defaults(SharedSettings()), {Staircase("toy", 12)}};
  StudyReport study;
};

TEST_F(LeadersTest, UpToTheLimitNothingChanges) {
  const ExperimentReport shown = Shown(13).at(0);
  EXPECT_EQ(NamesShown(shown), "a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 a12 gelu");
  EXPECT_EQ(UnshownArms(shown), "");
  EXPECT_EQ(NamesShown(Shown(12).at(0)), "gelu a12 a11 a10 a9 a8 a7 a6 a5 a4 a3 a2");
}

TEST_F(LeadersTest, TheBestAreTheLowestIfLessIsBetter) {
  request.experiments[0].schema.final_metrics[0].flags |= UELU_METRIC_PRIMARY;  // the error
  EXPECT_EQ(NamesShown(Shown(3).at(0)), "gelu a12 a11");
}

TEST_F(LeadersTest, DocumentsShowTheLeadersAndDataFilesHaveEveryArm) {
  request.experiments = {Staircase("toy", 24)};
  const auto data_files = [&] {
    EXPECT_EQ(Report("paper", request.experiments), UELU_DONE) << host.error;
    EXPECT_EQ(Report("html", request.experiments), UELU_DONE) << host.error;
    return absl::StrCat(Read("comparisons.csv"), Read("comparisons.json"), Read("toy/summary.json"),
                        Read("aggregate_final_metrics.csv"), Read("toy/final_metrics.csv"));
  };
  const std::string data = data_files();
  for (const std::string& text :
       {host.printed, Read("report.html"), Read("report.tex"), Read("tables/overview.tex"),
        Read("tables/toy_results.tex"), Read("tables/toy_comparisons.tex")}) {
    EXPECT_LT(text.find("a24"), text.find("a6 "));
    EXPECT_THAT(text, HasSubstr("a6 "));
    EXPECT_THAT(text, Not(HasSubstr("a5 ")));
    EXPECT_THAT(text, HasSubstr("comparisons.csv has the other 5: 5 worse."));
    EXPECT_THAT(text, Not(HasSubstr("The error rate is shared")));
  }
  settings.Set(Value::Integer("most_arms", 25));
  EXPECT_EQ(data_files(), data);
  EXPECT_THAT(Read("tables/overview.tex"), HasSubstr("a5 "));
}

TEST_F(LeadersTest, ALeaderKeepsItsStatisticsAndItsRankAmongAll) {
  arms()[0] = testing::MadeUpArm("a1", ScoresAhead(0.1, 0.2));
  const StudyReport shown = Shown(5);
  ASSERT_EQ(NamesShown(shown[0]), "gelu a12 a11 a10 a1");
  EXPECT_EQ(shown[0].comparisons[0].p_holm, study[0].comparisons[11].p_holm);
  EXPECT_EQ(shown[0].comparisons[0].interval->low, study[0].comparisons[11].interval->low);
  EXPECT_EQ(OverviewGrid(Shown(2)).columns.back().cells.at(0).text, "4.0");
}

TEST_F(LeadersTest, DoubtfulMeansDoNotLeadAndAreCounted) {
  arms()[11].formula = formula::WithGains(arms()[12].formula, {.output = 2});
  arms()[10].runs[0].status = UELU_RUN_DIVERGED;
  arms()[9].runs[0].status = UELU_RUN_FAILED;
  arms()[8].runs = {{.seed = 1}};
  EXPECT_EQ(NamesShown(Shown(12).at(0)), "gelu a8 a7 a6 a5 a4 a3 a2 a1 a10 a12 a11");
  const ExperimentReport shown = Shown(3).at(0);
  EXPECT_EQ(UnshownArms(shown),
            "Only the leaders are shown. comparisons.csv has the other 9: 1 inconclusive, 1 "
            "rescaled, 1 withheld, 6 worse. Runs diverged or were unstable for 1 of them. Runs "
            "failed for 1 of them. No run has ended for 1 more.");
  EXPECT_THAT(Findings(shown), Contains(HasSubstr("a12 differs from gelu at most in scale")));
}

TEST_F(LeadersTest, NoBestMeanIsNamedThatAnUnshownArmHasBeaten) {
  EXPECT_THAT(Findings(Shown(3).at(0)), Contains(HasSubstr("the best mean is a12")));
  arms()[0] = testing::MadeUpArm("a1", ScoresAhead(0.1, 0.2));
  EXPECT_THAT(Findings(Shown(3).at(0)), Not(Contains(HasSubstr("the best mean"))));
}

TEST_F(LeadersTest, ExperimentsShareTheirLeadersAndTheFirstColours) {
  request.experiments.push_back(Staircase("reversed", 12, -0.01));
  const StudyReport shown = Shown(5);
  EXPECT_EQ(NamesShown(shown[0]), "gelu a12 a11 a2 a1");
  EXPECT_EQ(NamesShown(shown[1]), "gelu a1 a2 a11 a12");
  std::set<std::pair<std::size_t, std::string>> colours;
  for (const ExperimentReport& experiment : shown) {
    for (const ArmReport& arm : experiment.arms) colours.emplace(arm.colour, arm.label);
  }
  using ::testing::Pair;
  EXPECT_THAT(colours, ElementsAre(Pair(0, "gelu"), Pair(1, "a1"), Pair(2, "a2"), Pair(3, "a12"),
                                   Pair(4, "a11")));
  EXPECT_EQ(NamesShown(Shown(2).at(1)), "gelu a1 a12");
}

TEST_F(LeadersTest, ASweepKeepsItsPointsAndOtherFiguresSayWhatTheyShow) {
  for (int i = 0; i < 12; ++i) {
    Arm& arm = arms()[i] =
        testing::MadeUpGate(arms()[i].name, 1 + i, UELU_SCOPE_MODEL, ScoresAhead(0.01 * i));
    arm.sweep = i < 2 ? "poor" : "gate";
    arm.sweep_parameter = "width";
  }
  const Figures figures = FiguresOf(Shown(4));
  const auto sweep = std::ranges::find(figures, "toy_sweep_gate", &Figure::name);
  ASSERT_NE(sweep, figures.end());
  EXPECT_EQ(sweep->panels.at(0).series.at(0).points.size(), 10);
  EXPECT_EQ(sweep->legend.size(), 5);  // three leaders, the other values and the baseline
  EXPECT_EQ(std::ranges::count(figures, "toy_sweep_poor", &Figure::name), 0);
  for (const Figure& figure : figures) {
    EXPECT_EQ(figure.title.find("(4 of 13 activations)") == std::string::npos, &figure == &*sweep)
        << figure.name;
  }
  EXPECT_THAT(figures.at(0).panels.at(0).y.names, ElementsAre("a12 (3)", "a11 (3)", "a10 (3)"));
}

}  // namespace
}  // namespace uelu::reporters
