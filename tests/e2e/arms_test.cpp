// Arms with other roles or settings of their own: their verdicts, their folders, and a search for
// one.
#include "tests/e2e/search_fixture.hpp"

namespace uelu::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

struct Arms : SearchTest {
  // Runs gelu and the entry `mine`, with `keys` in the experiment's table.
  ProgramOutput RunMine(const std::string& mine, const Words& more = {},
                        const std::string& keys = "") const {
    dir.Write("search.toml", PlantedProtocol(keys));
    dir.Write(
        "mine.toml",
        "extends = 'search.toml'\nactivations.soft.default = false\n[activations.mine]\n" + mine);
    return Host(Words{"run", "mine.toml"} + more);
  }
};

TEST_F(Arms, ASettingIsTunedAndJudgedAndTheTablesSayWhatDiffers) {
  const ProgramOutput output =
      RunMine("experiment.steps = 200\n", {}, "tune.lr = [0.5, 1, 2]\nsettings.noise = 1e-4\n");
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(Verdicts(), ElementsAre("better"));
  EXPECT_NEAR(std::stod(Column("out/comparisons.csv", "mean_difference").at(0)),
              1.0 / 200 - 1.0 / 100, 5e-4);
  EXPECT_THAT(Column("out/planted/tuning.csv", "lr", "activation", "mine"),
              ::testing::Contains("2"));
  EXPECT_THAT(output.out, HasSubstr("What differs from GELU: mine (steps = 200, not 100)."));
  EXPECT_THAT(output.out, HasSubstr("mine (100.0% more steps)"));
  EXPECT_THAT(Read("out/comparisons.csv"), HasSubstr("\"steps = 200, not 100\""));
}

TEST_F(Arms, OneThatChangesNothingIsTheBaseline) {
  const ProgramOutput output = RunMine("experiment.steps = 100\n");
  EXPECT_THAT(Verdicts(), ElementsAre("rescaled"));
  EXPECT_THAT(output.out, HasSubstr("mine (nothing)"));
}

TEST_F(Arms, TheTablesSayHowTheParametersOfOneFormulaDiffer) {
  ASSERT_THAT(
      RunMine("plugin = 'dyt'\nsettings = { alpha = 2, weight_decay = true }\n[activations.dyt]\n",
              {"--set", "baseline=dyt"}),
      Succeeds());
  EXPECT_THAT(Read("out/comparisons.csv"),
              HasSubstr("\"norm = tanh(alpha * z) with alpha = 2, alpha_weight_decay = true\""));
}

TEST_F(Arms, ListAndExportDoNotHideAnOwnGain) {
  dir.Write(
      "mine.toml",
      "extends = 'final.toml'\n[activations.mine]\nplugin = 'silu'\nexperiment.input_gain = 3\n");
  EXPECT_THAT(Host({"list", "mine.toml", "mine"}).out, HasSubstr("experiment.input_gain"));
  const Words command = {"export", "mine.toml", "--to", "latex", "--activations"};
  EXPECT_THAT(Host(command + Words{"mine"}), ExitsWith(0, "without the gains"));
  EXPECT_THAT(Host(command + Words{"silu"}).err, Not(HasSubstr("without the gains")));
}

TEST_F(Arms, AGainMayBeOnesOwnWhereTheExperimentHasNone) {
  ASSERT_THAT(RunMine("experiment.input_gain = 2.5\n"), Succeeds());
  const Words own = Column("out/planted/final_metrics.csv", "test_loss", "activation", "mine");
  ASSERT_THAT(RunMine("formula = 'gelu(2.5 * z)'\n", {"--output-root", "written"}), Succeeds());
  EXPECT_EQ(Column("written/planted/final_metrics.csv", "test_loss", "activation", "mine"), own);
}

TEST_F(Arms, AChangeOfDataIsRefusedThoughThePluginDoesNotDeclareIt) {
  EXPECT_THAT(RunMine("experiment.corpus = 'other'\n"),
              ExitsWith(2, "planted mine reads other data or files with corpus = other"));
  EXPECT_FALSE(Has("out/planted/runs"));
}

TEST_F(Arms, RunsAreNotPooledAcrossAChangeAndResumeNeedsNoProtocol) {
  const std::string mine = "norm = 'tanh(a * z)'\nparameters.a = 2\nexperiment.width = 2\n";
  ASSERT_THAT(RunMine(mine), Succeeds());
  const std::string metrics = Metrics("out");
  std::filesystem::remove(dir / "out/planted/runs/mine/seed-2/run.json");
  ASSERT_THAT(Host({"resume", "out"}), Succeeds());
  EXPECT_EQ(Metrics("out"), metrics);

  EXPECT_THAT(RunMine(mine, {"--set", "mine.a=3"}), ExitsWith(2, "norm_a is 3, but was 2"));
  EXPECT_THAT(RunMine("experiment.width = 2\n"),
              ExitsWith(2, "is nothing, but was norm = tanh(a * z)"));
  EXPECT_THAT(RunMine("norm = 'tanh(a * z)'\nparameters.a = 2\n"),
              ExitsWith(2, "is nothing, but was width = 2"));
  // The arm that is replaced still counts among the comparisons.
  EXPECT_THAT(RunMine("norm = 'erf(z)'\n", {"--force"}).out, HasSubstr("shared among 2 tests"));
}

TEST_F(Arms, ASearchForANormRacesTheLinesAsWrittenBesideTheBaselinesMlp) {
  const std::string best = "silu(2.5 * z) + sin(2.5 * z) / 2";
  const ProgramOutput output =
      SearchAmong("tanh = " + best + "\nsoftsign(z)\nz * u\n", {"--role", "norm"});
  ASSERT_THAT(
      output,
      ExitsWith(0, "not rivals, since they differ from the baseline in more than norm: soft"));
  EXPECT_THAT(output.err, HasSubstr("ideas.txt:3: passing over this line: it reads u"));
  EXPECT_THAT(Verdicts(), ElementsAre("better"));
  EXPECT_NEAR(Candidate("tanh_2").scores.back().score, 2.01, 0.005);

  // The finalist's name must not bring the activation tanh into its MLP.
  ASSERT_THAT(Host({"run", "out/finalists.toml", "--output-root", "again"}), Succeeds());
  EXPECT_EQ(Column("again/planted/final_metrics.csv", "test_loss"),
            Column("out/planted/final_metrics.csv", "test_loss"));
  EXPECT_THAT(Read("again/comparisons.csv"), Not(HasSubstr("mlp = ")));

  EXPECT_THAT(SearchAmong("softsign(z)\n"), ExitsWith(2, "the role is mlp, but was norm"));
  EXPECT_THAT(SearchAmong("softsign(z)\n", {"--role", "logits"}),
              ExitsWith(2, "no such place, but only mlp, norm"));
}

TEST_F(Arms, ASearchForANormRacesEachScaleThatItIsGivenOnce) {
  ASSERT_THAT(SearchAmong("one = tanh(z)\nfour = tanh(4 * z)\nagain = softsign(z)\n",
                          {"--role", "norm", "--no-confirm", "--activations", "gelu", "rival",
                           "--formula", "rival.norm=softsign(z)"}),
              Succeeds());
  EXPECT_EQ(Candidate("one").published, "");
  EXPECT_EQ(Candidate("one").dropped, "");
  EXPECT_EQ(Candidate("four").dropped, "");
  EXPECT_EQ(Candidate("again").dropped, "it is rival");
}

TEST_F(LongEvolutionSearch, ForANormStartsFromThePublishedNormsAndGivesTextsThatRaceAlike) {
  ASSERT_THAT(Host(Search({"--runs", "70", "--role", "norm", "--no-confirm"})), Succeeds());
  EXPECT_EQ(Candidate("dyt").origin, "catalogue");
  const std::vector<SearchCandidate> candidates = Race().candidates;
  EXPECT_EQ(std::ranges::count(candidates, "catalogue", &SearchCandidate::origin), 2);
  const auto evolved = std::ranges::find(candidates, "evolved", &SearchCandidate::origin);
  ASSERT_NE(evolved, candidates.end());
  ASSERT_THAT(
      SearchAmong(evolved->text, {"--role", "norm", "--no-confirm", "--output-root", "given"}),
      Succeeds());
  EXPECT_NEAR(Race("given").candidates.back().scores.at(0).score, evolved->scores.at(0).score,
              0.01);
}

}  // namespace
}  // namespace uelu::testing
