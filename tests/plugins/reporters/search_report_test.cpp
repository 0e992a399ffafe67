// The report of a search. documents_test.cpp draws and compiles one.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "plugins/reporters/analysis/search.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/output/text.hpp"
#include "tests/plugins/reporters/made_up_search.hpp"
#include "tests/plugins/reporters/reporter_fixture.hpp"

namespace uelu::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// An arm whose differences from the best rival's are `lead`, and that plus and minus 0.001.
Arm ArmAhead(const std::string& name, double lead) {
  Arm arm = MadeUpArm(name, {0.501 + lead, 0.52 + lead, 0.509 + lead});
  arm.formula = MadeUpCandidate(name, {}, 0, 0.3).formula;
  return arm;
}

ExperimentResults Confirming(const std::string& name, double lead_of_one, double lead_of_two) {
  ExperimentResults results =
      MadeUpExperiment(name, {ArmAhead("one", lead_of_one), ArmAhead("two", lead_of_two),
                              MadeUpArm("best", {0.5, 0.52, 0.51})});
  results.design = {.comparisons = 2, .baseline = "best"};
  return results;
}

class SearchReportTest : public ReporterTest {
 protected:
  SearchReportTest() {
    search = MadeUpRace({
        MadeUpCandidate("gelu", {2.5, 2.25, 2.125}, UELU_CANDIDATE_RIVAL),
        MadeUpCandidate("best", {2.75, 2.125, 2}, UELU_CANDIDATE_RIVAL | UELU_CANDIDATE_BASELINE),
        MadeUpCandidate("line", {}),
        MadeUpCandidate("blew_up", {NAN}),
        MadeUpCandidate("slow", {3}),
        MadeUpCandidate("two", {2.375, 2, 1.875}, UELU_CANDIDATE_FINALIST),
        MadeUpCandidate("lucky", {1, NAN}),
        MadeUpCandidate("one", {2.25, 2.0625, 1.75}, UELU_CANDIDATE_FINALIST),
        MadeUpCandidate("middle", {2.4375, 2.5}),
    });
    search->candidates[2].dropped = "it is linear";
    search->candidates[7].parents = {"two", "gelu"};
    search->candidates[7].published = "mish";
  }

  // Writes the report, and returns the outcome's word.
  std::string Outcome() {
    host.printed.clear();
    EXPECT_EQ(Report("paper", experiments), UELU_DONE) << host.error;
    return Json()["outcome"];
  }
  nlohmann::json Json() const { return nlohmann::json::parse(Read("comparisons.json"))["search"]; }
  // The terminal's text, without its line breaks and alignment.
  std::string Said() const {
    return absl::StrJoin(absl::StrSplit(host.printed, absl::ByAnyChar(" \n"), absl::SkipEmpty()),
                         " ");
  }

  reporters::Figure Drawn(const std::string& name) const {
    const ReportRequest request{
        Settings::Defaults(reporters::SharedSettings()), {}, "", "", search};
    const reporters::Figures figures =
        reporters::FiguresOf({}, {}, reporters::AnalyzeSearch(request, {}));
    return figures.at(std::ranges::find(figures, name, &reporters::Figure::name) - figures.begin());
  }

  std::vector<ExperimentResults> experiments = {Confirming("toy", 0, 0.02)};
};

TEST_F(SearchReportTest, TheConfirmationMakesTheHeadlineAndTheRaceDoesNot) {
  ASSERT_EQ(Outcome(), "confirmed");
  const std::string headline = "two is confirmed to beat the best rival, best.";
  EXPECT_THAT(host.printed, StartsWith(headline + "\n"));
  EXPECT_THAT(Said(), HasSubstr("7 candidates met 2 rivals: 6 trained, of which 2 diverged; 1 "
                                "dropped before training. Runs: 18 in the race, and 9 in the"));
  EXPECT_THAT(Said(), Not(HasSubstr("stands in")));
  EXPECT_THAT(Read("report.tex"), HasSubstr("compared\\par}\n\n\\textbf{" + headline));
  ASSERT_EQ(Report("html", experiments), UELU_DONE) << host.error;
  EXPECT_THAT(Read("report.html"), HasSubstr("</h1>\n<p><strong>" + headline));
}

TEST_F(SearchReportTest, EachEffectKeepsItsOwnMetricsUnitAndDirection) {
  ASSERT_EQ(Outcome(), "confirmed");
  EXPECT_THAT(Said(), HasSubstr("Race is in Val. loss (lower is better)"));
  EXPECT_THAT(Said(), HasSubstr("Confirmation is in Score (%; higher is better)"));
  // The half-width is t(2 degrees of freedom, 2.5%) = 6.205 times 0.1 / sqrt(3).
  EXPECT_THAT(Said(),
              HasSubstr("two leaky(z) + two – -0.125 +2.00 [+1.64, +2.36] 3 better as set"));
  EXPECT_THAT(Read("tables/search_finalists.tex"),
              HasSubstr("one & \\texttt{leaky(z) + one} & mish & $-$0.250 & "));
  const nlohmann::json finalist = Json()["finalists"][0];
  EXPECT_EQ(finalist["name"], "two");
  EXPECT_EQ(finalist["race_difference"], -0.125);
  EXPECT_NEAR(finalist["confirmed_difference"].get<double>(), 0.02, 1e-12);
  EXPECT_EQ(finalist["confirmations"][0]["higher_is_better"], true);
  EXPECT_EQ(Json()["higher_is_better"], false);
  EXPECT_EQ(Json()["baseline"], "best");
}

TEST_F(SearchReportTest, NothingFoundComesWithWhatIsRuledOut) {
  experiments = {Confirming("toy", 0.001, -0.02)};
  ASSERT_EQ(Outcome(), "nothing_found");
  EXPECT_THAT(Said(), StartsWith("Nothing beat the rivals"));
  EXPECT_THAT(Said(), HasSubstr("any finalist improves on best’s Score (%) by more than 0.35."));

  experiments = {Confirming("toy", 0, -0.02)};
  experiments[0].arms[0].runs[1].status = UELU_RUN_DIVERGED;
  ASSERT_EQ(Outcome(), "nothing_found");
  EXPECT_THAT(Said(),
              HasSubstr("any finalist other than one improves on best’s Score (%) at all."));
}

TEST_F(SearchReportTest, AFinalistMustWinOnEveryRungOfALadder) {
  experiments = {Confirming("small", 0.02, 0.02), Confirming("large", 0.02, 0)};
  ASSERT_EQ(Outcome(), "confirmed");
  EXPECT_THAT(Said(), StartsWith("one is confirmed to beat the best rival, best, in both"));
  EXPECT_THAT(Said(), HasSubstr("only some of the experiments, and so not confirmed: two."));
  std::swap(experiments[0], experiments[1]);
  ASSERT_EQ(Outcome(), "confirmed");
  EXPECT_EQ(CellOf("search.csv", 2, "experiment"), "large");
  EXPECT_EQ(CellOf("search.csv", 2, "verdict"), "inconclusive");

  for (Arm& arm : experiments[0].arms) arm.runs = {{.seed = 1}};
  EXPECT_EQ(Outcome(), "confirming");
}

TEST_F(SearchReportTest, AnUnfinishedOrWithheldConfirmationIsNoResult) {
  experiments = {Confirming("toy", 0, 0)};
  const std::vector<ExperimentResults> finished = experiments;
  experiments[0].arms[0].runs[2].status = UELU_RUN_PENDING;
  EXPECT_EQ(Outcome(), "confirming");
  EXPECT_THAT(Said(), HasSubstr("runs left for one."));

  experiments[0].arms[0].runs[2].status = UELU_RUN_FAILED;
  EXPECT_EQ(Outcome(), "withheld");

  experiments = finished;
  experiments[0].design.seeds = {1, 2, 3, 4, 5, 6};
  experiments[0].design.first_look = 3;
  EXPECT_EQ(Outcome(), "confirming");

  // Between two rounds of tuning, no run is due.
  experiments = finished;
  experiments[0].design.tuned = {"rate"};
  experiments[0].candidates = finished;
  for (const int tuned : {1, 2}) experiments[0].arms[tuned].tuned = {{Value::Number("rate", 1)}};
  experiments[0].arms[0].runs.clear();
  experiments[0].arms[0].tuning_fault = "tuning is not finished";
  EXPECT_EQ(Outcome(), "confirming");

  experiments.clear();
  EXPECT_EQ(Outcome(), "confirming");
  EXPECT_EQ(CellOf("search.csv", 1, "verdict"), "unfinished");
}

TEST_F(SearchReportTest, ARaceWithNoFinalistsSaysWhy) {
  experiments.clear();
  for (SearchCandidate& candidate : search->candidates) candidate.flags &= UELU_CANDIDATE_RIVAL;
  EXPECT_EQ(Outcome(), "unconfirmed");
  EXPECT_TRUE(Has("tables/search_leaderboard.tex"));
  EXPECT_FALSE(Has("tables/search_finalists.tex"));

  search->candidates.resize(4);
  EXPECT_EQ(Outcome(), "no_survivors");
  EXPECT_THAT(Said(), HasSubstr("every candidate was dropped or diverged"));

  search->flags = 0;
  EXPECT_EQ(Outcome(), "racing");
  search->candidates.clear();
  EXPECT_EQ(Outcome(), "racing");
  EXPECT_EQ(Report("html", {}), UELU_DONE) << host.error;
}

TEST_F(SearchReportTest, ASelectionGivesNoResultForTheWholeSearch) {
  for (const int left_out : {0, 2}) {
    experiments = {Confirming("toy", 0, 0.02)};
    experiments[0].arms.erase(experiments[0].arms.begin() + left_out);
    EXPECT_EQ(Outcome(), "partial");
    EXPECT_THAT(Said(), Not(HasSubstr("is confirmed")));
  }
}

TEST_F(SearchReportTest, AnotherArmIsNeitherTheBaselineNorADiscovery) {
  experiments = {Confirming("toy", 0, 0)};
  experiments[0].arms.push_back(MadeUpArm("gelu", {0.701, 0.72, 0.709}));
  experiments[0].design.comparisons = 6;
  EXPECT_EQ(Outcome(), "nothing_found");
  EXPECT_EQ(CellOf("comparisons.csv", 1, "baseline"), "best");
  EXPECT_THAT(Said(), HasSubstr("shared among 6 tests, since every chance"));
}

TEST_F(SearchReportTest, TheHeadlineCarriesItsCaveats) {
  search->flags |= UELU_SEARCH_NO_TEST_SPLIT;
  search->dataset_flags = UELU_DATASET_SYNTHETIC;
  ASSERT_EQ(Outcome(), "confirmed");
  EXPECT_THAT(Json()["headline"].get<std::string>(),
              HasSubstr("only on the data that chose the finalists. [synthetic data]"));
  EXPECT_THAT(Said(), HasSubstr("There is no test split"));
}

TEST_F(SearchReportTest, TheCsvHasEveryCandidateByRungAndThenByScore) {
  search->candidates.push_back(MadeUpCandidate("next", {}));
  ASSERT_EQ(Outcome(), "confirmed");
  const auto column = [&](const char* name) {
    std::vector<std::string> cells;
    for (std::size_t row = 1; row <= 10; ++row) cells.push_back(CellOf("search.csv", row, name));
    return absl::StrJoin(cells, ",");
  };
  EXPECT_EQ(column("name"), "one,two,best,gelu,middle,lucky,slow,blew_up,next,line");
  EXPECT_EQ(column("rank"), "1,2,3,4,5,6,7,,,");
  EXPECT_EQ(column("status"),
            "finalist,finalist,rival,rival,raced,diverged,raced,diverged,waiting,dropped");
  EXPECT_EQ(column("rung"), "3,3,3,3,2,1,1,,,");
  EXPECT_EQ(column("confirmed"), "0,1,,,,,,,,");
  // On the first rung the best rival is gelu.
  EXPECT_EQ(CellOf("search.csv", 7, "difference"), "0.5");
  EXPECT_EQ(CellOf("search.csv", 5, "difference"), "0.375");
  EXPECT_EQ(CellOf("search.csv", 6, "score_2"), "");
  EXPECT_EQ(CellOf("search.csv", 1, "parents"), "two gelu");
  EXPECT_EQ(CellOf("search.csv", 10, "reason"), "it is linear");

  search->metric.flags = UELU_METRIC_HIGHER_IS_BETTER;
  Outcome();
  EXPECT_THAT(column("name"), StartsWith("gelu,best,two,one,middle,slow,lucky"));
}

TEST_F(SearchReportTest, TheLeaderboardIsShortAndFitsTheTerminal) {
  search = MadeUpSearch(100);
  for (SearchCandidate& candidate : search->candidates) candidate.text += std::string(200, 'z');
  experiments.clear();
  Outcome();
  EXPECT_EQ(Json()["leaders"].size(), 20);
  EXPECT_THAT(Read("tables/search_leaderboard.tex"), HasSubstr("{rlp{19em}rrrrl}"));
  EXPECT_THAT(Said(), HasSubstr("search.csv has the other 82."));
  EXPECT_THAT(host.printed, ContainsRegex("  best  .* best rival\n"));
  for (const std::string_view line : absl::StrSplit(host.printed, '\n'))
    EXPECT_LE(reporters::Length(line), 120) << line;
}

TEST_F(SearchReportTest, AConfirmedFinalistIsShownHoweverFarDownItIs) {
  search->candidates.push_back(MadeUpCandidate("three", {2, 2, 1.5}, UELU_CANDIDATE_FINALIST));
  experiments[0].arms.push_back(ArmAhead("three", 0));
  settings.Set(Value::Integer("most_arms", 2));
  ASSERT_EQ(Outcome(), "confirmed");
  EXPECT_THAT(Read("tables/search_finalists.tex"),
              ContainsRegex("\ntwo &.*\nthree &.*other 1 finalist"));
  EXPECT_THAT(Read("tables/search_leaderboard.tex"), ContainsRegex("\n3 & two &.*\n4 & best &"));
  EXPECT_EQ(Json()["finalists"].size(), 3);
}

TEST_F(SearchReportTest, TheRankCorrelationIsSpearmansWithTies) {
  search = MadeUpRace({MadeUpCandidate("a", {1, 1, 5}), MadeUpCandidate("b", {2, 30, 6}),
                       MadeUpCandidate("c", {2, 2}), MadeUpCandidate("d", {4, 4}),
                       MadeUpCandidate("e", {5, NAN}),
                       MadeUpCandidate("rival", {9, 0, 0}, UELU_CANDIDATE_RIVAL)});
  const std::vector<reporters::RaceRung> rungs = reporters::RungsOf(*search);
  // The ranks are 1, 2.5, 2.5, 4 and 1, 4, 2, 3.
  EXPECT_NEAR(rungs[0].correlation.value(), 3 / std::sqrt(4.5 * 5), 1e-12);
  EXPECT_EQ(rungs[1].correlation, std::nullopt);
  EXPECT_EQ(Drawn("search_rungs").panels.at(0).title, "ρ = 0.63, n = 4");
}

TEST_F(SearchReportTest, ProgressIsTheBestScoreSoFar) {
  const reporters::Panel panel = Drawn("search_progress").panels.at(2);
  std::vector<std::pair<double, double>> steps;
  for (const reporters::Point& point : panel.series.at(0).points)
    steps.emplace_back(point.x, point.y);
  EXPECT_EQ(steps, (decltype(steps){{11, 1.875}, {16, 1.875}, {16, 1.75}, {18, 1.75}}));
  EXPECT_THAT(panel.y.rules, ElementsAre(2));
}

TEST_F(SearchReportTest, ManyCandidatesGiveFewDotsAndTheTerribleOnesNone) {
  search = MadeUpSearch(4000);
  const reporters::Figure figure = Drawn("search_costs");
  const std::vector<reporters::Point>& dots = figure.panels.at(0).series.at(0).points;
  EXPECT_LT(dots.size(), 1500);
  const auto [worst, best] = std::ranges::minmax(dots, {}, &reporters::Point::y);
  EXPECT_GT(worst.y, -1);
  EXPECT_LT(worst.y, -0.2);
  EXPECT_GT(best.y, 0.02);
  EXPECT_THAT(figure.caption, HasSubstr("points far worse than the rest"));
}

TEST_F(SearchReportTest, ShapesShareAScaleHoweverTheyAreWritten) {
  SearchCandidate& one = search->candidates[7];
  one.formula = formula::WithGains(one.formula, {.input = 8, .output = 50});
  const reporters::Panel values = Drawn("search_shapes").panels.at(0);
  ASSERT_EQ(values.series.size(), 3);
  EXPECT_NEAR(values.series[1].points.back().y, values.series[0].points.back().y, 1e-5);
}

}  // namespace
}  // namespace uelu::testing
