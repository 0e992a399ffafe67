// `uelu-host search`: what it races, what it confirms, and what it refuses.
#include <absl/strings/match.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/e2e/search_fixture.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

// The number that a refusal gives as the least budget.
int LeastBudgetIn(const ProgramOutput& refusal) {
  constexpr std::string_view kBefore = "the least that would do is --runs ";
  return std::stoi(refusal.err.substr(refusal.err.find(kBefore) + kBefore.size()));
}

using Searching = SearchTest;

TEST_F(LongEvolutionSearch, EvolvesAWinnerWithinItsBudgetAndConfirmsItOnFreshSeeds) {
  const ProgramOutput output = Host(Search({"--runs", "300", "--activations", "soft"}));
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(Verdicts(), ElementsAre("better"));
  EXPECT_THAT(Column("out/comparisons.csv", "basis"), ElementsAre("tuned"));
  EXPECT_THAT(output.err, AllOf(HasSubstr("Round 5 of the race: "), HasSubstr(" are left, or "),
                                HasSubstr("Confirming ")));
  EXPECT_THAT(Race().candidates, Contains(::testing::Field(&SearchCandidate::origin, "evolved")));
  EXPECT_THAT(Race().rungs, ElementsAre("steps = 25, 1 seed", "steps = 50, 2 seeds",
                                        "steps = 100, tuned, 3 seeds"));

  const Words runs = Find("out", "run.json");
  EXPECT_THAT(runs, SizeIs(AllOf(::testing::Le(300), ::testing::Gt(240))));
  for (const std::string& run : runs) {
    const bool is_of_race = absl::StrContains(run, "/race/");
    EXPECT_EQ(absl::StrContains(run, "/seed-2000"), is_of_race) << run;
    EXPECT_FALSE(is_of_race && absl::StrContains(Read(run), "test_loss")) << run;
  }
  EXPECT_THAT(Find("out", "weights"),
              AllOf(SizeIs(10), Each(::testing::StartsWith("out/planted/runs/"))));
  const auto status = nlohmann::json::parse(Host({"status", "out", "--json"}).out);
  EXPECT_EQ(status["total"], runs.size());
  EXPECT_EQ(status["most_total"], runs.size());
  EXPECT_THAT(Host({"status", "out"}).out,
              AllOf(HasSubstr("No runs are left"), Not(HasSubstr("missing"))));
}

TEST_F(Searching, TrainsEachFunctionOnceAndNoneInVain) {
  const ProgramOutput output = SearchAmong(R"(# ideas
mine = z * sigmoid(z) + sin(z) / 2
twin = -3 * (silu(z / 8) + sin(z / 8) / 2)   # the same, at another scale

sharp = gelu(4 * z)
flat = z - z + 1
line = 2 * z + 1
pole = log(z)
z * tanh(softplus(z))
z * (
wide = z * sigmoid(u)
learned = z * sigmoid(a * z) + a * sin(z); a = 0.3
a/b = z * z
)"
                                           "z / (1 + exp(-3 * z))\rquick_gelu = quick_gelu(z)");
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(output.err,
              AllOf(HasSubstr("ideas.txt:10: passing over this line"),
                    HasSubstr("ideas.txt:11: passing over this line: it is gated"),
                    HasSubstr("ideas.txt:13: passing over this line: \"a/b\" cannot be a name")));
  EXPECT_EQ(Candidate("twin").dropped, "it is mine, up to scale");
  EXPECT_EQ(Candidate("sharp").dropped, "it is gelu, up to scale");
  EXPECT_THAT(Candidate("flat").dropped, HasSubstr("constant"));
  EXPECT_THAT(Candidate("line").dropped, HasSubstr("linear"));
  EXPECT_THAT(Candidate("pole").dropped, HasSubstr("not finite"));
  EXPECT_EQ(Candidate("quick_gelu_2").dropped, "it is silu, up to scale");
  EXPECT_EQ(Candidate("mish").text, "z * tanh(softplus(z))");
  EXPECT_THAT(host::Subfolders(dir / "out/planted/race/round-1/rung-1/runs"),
              ElementsAre("gelu", "learned", "mine", "mish", "silu", "soft"));
  EXPECT_THAT(Column("out/comparisons.csv", "activation"), ElementsAre("mine"));
}

TEST_F(Searching, ReadsLinesAsPeopleWriteThemOrSaysWhyNot) {
  const ProgramOutput output = SearchAmong(
      "f(z) = z * tanh(z)\nmine(x) = x * atan(x)\n'-z * abs(z)\n- tanh(z) + z * z\nrelu(z) == z",
      {"--no-confirm"});
  ASSERT_THAT(output,
              ExitsWith(0, "ideas.txt:4: passing over this line: its dash could mark an item"));
  EXPECT_EQ(Candidate("f2").text, "z * tanh(z)");
  EXPECT_EQ(Candidate("mine").text, "x * atan(x)");
  EXPECT_EQ(Candidate("f4").text, "-z * abs(z)");
  EXPECT_EQ(Candidate("f5").text, "relu(z) == z");
}

TEST_F(Searching, GivesAFinalistNoBetterScaleThanItsRivalWhereTheGainIsFixed) {
  const ProgramOutput output = SearchAmong("near = silu(z) + 0.001 * gelu(z)",
                                           {"--activations", "silu", "--set", "input_gain=1"});
  ASSERT_THAT(output, ExitsWith(0, "may win by its scale"));
  EXPECT_NEAR(std::stod(Column("out/comparisons.csv", "mean_difference").at(0)), 0, 0.002);
}

TEST_F(Searching, IsBlindToTheScaleAtWhichAFormulaIsWritten) {
  ASSERT_THAT(SearchAmong("mine = silu(z) + sin(z) / 2", {"--output-root", "plain"}), Succeeds());
  ASSERT_THAT(SearchAmong("mine = 100 * (silu(z / 50) + sin(z / 50) / 2)"), Succeeds());
  EXPECT_NEAR(Candidate("mine").scores.at(0).score,
              Race("plain").candidates.back().scores.at(0).score, 0.006);
  EXPECT_THAT(Verdicts(), ElementsAre("better"));
}

TEST_F(Searching, ConfirmsAgainstTheBestRivalAndNotTheFirst) {
  const Words rivals = {"--formula", absl::StrCat("best=", kPlanted)};
  const ProgramOutput output = SearchAmong("near = silu(z) + sin(z) / 5", rivals);
  ASSERT_THAT(output, Succeeds());
  EXPECT_LT(Candidate("near").scores.back().score, Candidate("gelu").scores.back().score);
  EXPECT_THAT(Column("out/comparisons.csv", "baseline"), ElementsAre("best"));
  EXPECT_THAT(Verdicts(), ElementsAre("worse"));
  EXPECT_THAT(output.out, HasSubstr("Nothing beat the rivals"));
}

TEST_F(Searching, ConfirmsOnEveryRungOfALadder) {
  dir.Write("search.toml", PlantedProtocol("ladder = [{}, { width = 4 }]\n"));
  ASSERT_THAT(SearchAmong(kPlanted), Succeeds());
  EXPECT_THAT(Column("out/comparisons.csv", "experiment"),
              ElementsAre("planted", "planted_width_4"));
  EXPECT_THAT(Verdicts(), ElementsAre("better", "better"));
  EXPECT_FALSE(Has("out/planted_width_4/race"));
  // A win on one rung alone is never reported as the search's result.
  EXPECT_THAT(Host({"report", "out", "--experiments", "planted"}), ExitsWith(2, "holds a search"));
  ASSERT_THAT(Host({"drop", "out", "--experiments", "planted_width_4"}), Succeeds());
  EXPECT_THAT(Host({"report", "out"}), ExitsWith(2, "has lost its runs of planted_width_4"));
  EXPECT_THAT(SearchAmong(kPlanted, {"--rungs", "1"}),
              ExitsWith(2, "must also win on planted_width_4"));
  EXPECT_THAT(Host({"resume", "out"}), ExitsWith(2, "give `search` again"));
}

TEST_F(Searching, GivesAVerdictThoughTheGainMakesNoDifference) {
  dir.Write(
      "train.sh",
      R"sh(echo "{\"loss\": 1.$UELU_SEED$(grep -c tanh "$UELU_FOLDER/uelu_activation.py")}")sh");
  dir.Write("search.toml", R"(output_root = "out"
seeds = [1, 2]
reporters.paper.settings.figures = false
activations.gelu = {}
experiments.mine = { plugin = "script", command = ["sh", "train.sh"], metric = "loss", better = "lower" }
)");
  const ProgramOutput output = SearchAmong("z * tanh(z)");
  ASSERT_THAT(output, ExitsWith(0, "has no test split"));
  EXPECT_THAT(Verdicts(), ElementsAre("inconclusive"));
}

TEST_F(Searching, TakesDivergenceAndCrashesOfCandidatesInItsStride) {
  dir.Write("search.toml", PlantedProtocol("settings.is_fragile = true\n"));
  const ProgramOutput output =
      SearchAmong("wave = z + cos(z)\ncrash = z * atan(z)\nlate = z * erf(z) + z / 3");
  ASSERT_THAT(output, Succeeds());
  for (const char* name : {"wave", "crash"}) {
    ASSERT_THAT(Candidate(name).scores, SizeIs(1));
    EXPECT_TRUE(std::isnan(Candidate(name).scores[0].score));
  }
  EXPECT_THAT(Column("out/planted/final_metrics.csv", "status", "activation", "late"),
              Each("diverged"));
  EXPECT_THAT(Verdicts(), Not(Contains("better")));
  EXPECT_THAT(Find("out/planted/race", "weights"), IsEmpty());
  EXPECT_THAT(Host({"status", "out"}).out, HasSubstr("No runs are left"));
}

TEST_F(Searching, EndsInAReportIfNoCandidateSurvives) {
  dir.Write("search.toml", PlantedProtocol("settings.is_fragile = true\n"));
  ASSERT_THAT(SearchAmong("z + cos(z)\n2 * z"), Succeeds());
  EXPECT_THAT(Lines(Read("out/search.csv")), SizeIs(5));
  EXPECT_THAT(Verdicts(), IsEmpty());
  EXPECT_FALSE(Has("out/finalists.toml"));
}

TEST_F(Searching, WritesFinalistsThatRunAndExportAsTheyWereConfirmed) {
  const Words options = {"--keep", "3",     "--set",       "noise=0.002", "--activations",
                         "uelu",   "--set", "uelu.beta=2", "--seeds",     "1-4"};
  ASSERT_THAT(
      SearchAmong(
          "it's \"odd\" = silu(30 * z) + a * sin(30 * z); a = 0.4\nmish(2 * z)\nsilu(z) + sin(z)",
          options),
      Succeeds());
  ASSERT_THAT(Host({"run", "out/finalists.toml", "--threads", "1", "--set", "paper.baseline=uelu"}),
              Succeeds());
  EXPECT_EQ(Metrics("finalists_outputs"), Metrics("out"));
  const ProgramOutput exported =
      Host({"export", "out/finalists.toml", "--activations", "it's \"odd\""});
  EXPECT_THAT(exported.out, HasSubstr("class Activation")) << exported.err;
}

TEST_F(Searching, RefusesABudgetTooSmallAndNamesTheLeastThatWouldDo) {
  const ProgramOutput refusal = Host(Search({"--runs", "20"}));
  ASSERT_THAT(refusal, ExitsWith(2, "20 runs are too few"));
  EXPECT_FALSE(Has("out"));
  const int least = LeastBudgetIn(refusal);
  EXPECT_THAT(Host(Search({"--runs", absl::StrCat(least - 1)})), ExitsWith(2, "too few"));
  ASSERT_THAT(Host(Search({"--runs", absl::StrCat(least)})), Succeeds());
  EXPECT_THAT(Verdicts(), SizeIs(1));
  EXPECT_THAT(Find("out", "run.json"), SizeIs(::testing::Le(least)));

  const ProgramOutput further = Host(Search({"--runs", absl::StrCat(least + 1)}));
  ASSERT_THAT(further, ExitsWith(2, "too few to race anything more"));
  const std::size_t before = Race().candidates.size();
  ASSERT_THAT(Host(Search({"--runs", absl::StrCat(LeastBudgetIn(further))})), Succeeds());
  EXPECT_GT(Race().candidates.size(), before);
}

TEST_F(Searching, SaysWhichLinesItsBudgetLeavesOut) {
  std::string lines;
  for (int i = 1; i <= 40; ++i) absl::StrAppend(&lines, "silu(z) + sin(z) / ", i, "\n");
  const ProgramOutput output = SearchAmong(lines, {"--runs", "100"});
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(output.err, HasSubstr("the budget had no room for "));
  EXPECT_THAT(Find("out", "run.json"), SizeIs(::testing::Le(100)));
  EXPECT_THAT(SearchAmong(lines, {"--runs", "100"}), Succeeds());
  EXPECT_THAT(SearchAmong(lines + "z * tanh(z)", {"--runs", "100"}), ExitsWith(2, "too few"));
}

TEST_F(Searching, RefusesWhatItCannotSearchBeforeAnyTraining) {
  const auto with = [&](const std::string& text) {
    dir.Write("other.toml", "extends = 'search.toml'\n" + text);
    return Host({"search", "other.toml", "--runs", "500"});
  };
  EXPECT_THAT(Host(Search()), ExitsWith(2, "--runs N"));
  EXPECT_THAT(with("search.rungs = [{ stepz = 1 }]"),
              ExitsWith(2, "other.toml:2: search.rungs.stepz"));
  EXPECT_THAT(with("search.rungs = [125, 250]"), ExitsWith(2, "must be a list of tables"));
  EXPECT_THAT(with("search.rungs = [{ input_gain = 2 }]"), ExitsWith(2, "a rung cannot set it"));
  EXPECT_THAT(with("search.gated = true"), ExitsWith(2, "UELU_TAKES_GATES"));
  EXPECT_THAT(with("search.keep = 0"), ExitsWith(2, "search.keep"));
  EXPECT_THAT(with("seeds = [1]"), ExitsWith(2, "one seed cannot confirm"));
  EXPECT_THAT(with("experiments.second.plugin = 'planted'"),
              ExitsWith(2, "choose one with --experiments"));
  EXPECT_THAT(Host(Search({"--runs", "500", "--set", "baseline=soft"})),
              ExitsWith(2, "takes its best rival"));
  EXPECT_THAT(Host(Search({"--formulas", "absent.txt"})), ExitsWith(2, "absent.txt"));
  EXPECT_THAT(SearchAmong("# nothing yet\n"), ExitsWith(2, "has no formula to race"));
  EXPECT_FALSE(Has("out"));
}

TEST_F(Searching, PutsOutAScriptsRunThatEndsEarlyBesideOthersOrAlone) {
  dir.Write("train.sh", R"sh(echo '{"step": 1, "loss": 0.1}'
grep -q torch.sin "$UELU_FOLDER/uelu_activation.py" || echo '{"step": 2, "loss": 0.11}')sh");
  dir.Write("search.toml", R"(output_root = "out"
reporters.paper.settings.figures = false
activations.gelu = {}
experiments.mine = { plugin = "script", command = ["sh", "train.sh"], metric = "loss", better = "lower" }
)");
  const std::string lines = "z * tanh(z)\nbeside = z + sin(z)\n";
  ASSERT_THAT(SearchAmong(lines, {"--no-confirm"}), Succeeds());
  ASSERT_THAT(SearchAmong(lines + "alone = z * sin(z)", {"--no-confirm"}), Succeeds());
  for (const char* name : {"beside", "alone"})
    EXPECT_TRUE(std::isnan(Candidate(name).scores.at(0).score)) << name;
}

TEST_F(Searching, WorksWithAScriptAndNoticesItsEdits) {
  // It prefers a formula with a sine, and reports an accuracy.
  const std::string script = R"(
sines=$(grep -c 'torch.sin' "$UELU_FOLDER/uelu_activation.py" || true)
noise=$( (cat "$UELU_FOLDER/uelu_activation.py"; echo "$UELU_SEED") | cksum | cut -c2-3)
echo weights > "$UELU_FOLDER/weights"
[ "$sines" = 0 ] && score=0.50$noise || score=0.70$noise
echo "{\"val_acc\": $score, \"test_acc\": $score}"
)";
  dir.Write("train.sh", script);
  dir.Write("search.toml", R"(output_root = "out"
seeds = [1, 2, 3, 4]
reporters.paper.settings.figures = false
activations.gelu = {}
search = { keep = 1, rungs = [{ steps = 10 }, {}] }
[experiments.mine]
plugin = "script"
command = ["sh", "train.sh", "{steps}"]
metric = "test_acc"
validation_metric = "val_acc"
better = "higher"
settings = { steps = 100, input_gain = 1 }
)");
  const std::string lines = "z * tanh(z)\nwavy = z + sin(z)\nrelu(z)\n";
  ASSERT_THAT(SearchAmong(lines, {"--no-confirm"}), Succeeds());
  dir.Write("train.sh", script + "# edited\n");
  EXPECT_THAT(SearchAmong(lines), ExitsWith(2, "train.sh has been edited"));
  ASSERT_THAT(SearchAmong(lines, {"--results-unchanged"}), Succeeds());
  EXPECT_THAT(Column("out/comparisons.csv", "activation"), ElementsAre("wavy"));
  EXPECT_THAT(Verdicts(), ElementsAre("better"));
  EXPECT_NEAR(Candidate("wavy").scores.back().score, 0.705, 0.005);
  EXPECT_THAT(Find("out", "weights"), SizeIs(8));
}

}  // namespace
}  // namespace uelu::testing
