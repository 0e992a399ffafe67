// Tuning, sequential tests and sweeps, from a protocol to its report, with a version 1 plugin.

#include <absl/strings/str_format.h>

#include <nlohmann/json.hpp>

#include "tests/e2e/harness.hpp"
#include "tests/e2e/kill_loop.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

class Adaptive : public HostTest {
 protected:
  Adaptive() {
    const std::string protocol = BowlProtocol();
    dir.Write("bowl.toml", protocol);
    dir.Write("listed.toml", protocol + "tune_listed_only = true\n");
    std::string fixed = protocol.substr(0, protocol.find("tune.lr"));
    dir.Write("fixed.toml", fixed.erase(fixed.find("max_seeds"), std::size("max_seeds = 12")));
  }

  static Words RunBowl(const Words& more = {}) {
    return Words{"run", "bowl.toml", "--threads", "1"} + more;
  }

  static Words RunListed(const Words& more) {
    return Words{"run", "listed.toml", "--threads", "1"} + more;
  }

  void ExpectTheSameStudy(const std::string& root, const std::string& other) const {
    EXPECT_EQ(Metrics(root), Metrics(other));
    for (const std::string file : {"/comparisons.csv", "/bowl/tuning.csv"})
      EXPECT_EQ(Read(root + file), Read(other + file));
  }
};

TEST_F(Adaptive, EachActivationIsComparedAtItsBestUntilItIsDecided) {
  const ProgramOutput output = Host(RunBowl());
  ASSERT_THAT(output, ExitsWith(0, "1 diverged in tuning"));
  EXPECT_THAT(Column("out/bowl/tuning.csv", "lr", "chosen", "1"),
              ElementsAre("1", "2", "1", "0.5"));
  EXPECT_THAT(Column("out/bowl/tuning.csv", "activation", "lr", "0.25"), ElementsAre("close"));
  EXPECT_THAT(Column("out/bowl/tuning.csv", "at_edge"), Each("0"));
  EXPECT_THAT(Column("out/bowl/tuning.csv", "metric"), Each("val_loss"));
  EXPECT_THAT(output.out, Not(HasSubstr("no test split")));
  EXPECT_THAT(output.err, AllOf(ContainsRegex("seed 101: done in [^,]*, val_loss"),
                                Not(ContainsRegex("seed 101: done in [^,]*, test_loss")),
                                ContainsRegex("seed 1: done in [^,]*, test_loss")));

  const std::string runs = "out/bowl/final_metrics.csv";
  EXPECT_THAT(Column(runs, "used_lr", "activation", "ahead"), Each("2"));
  EXPECT_THAT(Column(runs, "used_min_lr", "activation", "ahead"), Each("0.2"));
  EXPECT_THAT(Column(runs, "seed", "activation", "ahead"), ElementsAre("1", "2", "3"));
  EXPECT_THAT(Column("out/comparisons.csv", "verdict"),
              ElementsAre("better", "equivalent", "worse"));
  EXPECT_THAT(Column("out/comparisons.csv", "stopped"), Each("1"));
  EXPECT_THAT(Column("out/comparisons.csv", "missing"), Each("0"));
  EXPECT_THAT(Column("out/comparisons.csv", "seeds_when_reported"), Each(""));
  EXPECT_GT(Column(runs, "seed", "activation", "gelu").size(), 3);
  EXPECT_THAT(Host(RunBowl()).err, Not(HasSubstr("to do")));

  // A selection keeps its share of the error rate.
  ASSERT_THAT(Host({"report", "out", "--activations", "gelu", "twin", "--out", "part"}),
              Succeeds());
  EXPECT_EQ(Column("part/comparisons.csv", "test_level"),
            Column("out/comparisons.csv", "test_level", "activation", "twin"));

  // A wider grid that leads to the same bottoms keeps every choice.
  ASSERT_THAT(Host(RunBowl({"--tune", "lr=0.25,0.5,1,2,4"})), Succeeds());
  EXPECT_THAT(Column("out/comparisons.csv", "verdict"),
              ElementsAre("better", "equivalent", "worse"));
}

TEST_F(Adaptive, TwoEqualActivationsAreEqualWhereverTheirBestRatesLie) {
  // GELU's best rate of 1 is below this grid, and the other's of 5.7 is between two of its values.
  const Words run = {
      "--formula", "lucky=2.001 + 5.7 * z", "--activations", "gelu", "lucky", "--tune",
      "lr=4,8,16"};
  ASSERT_THAT(Host(RunBowl(run)), Succeeds());
  EXPECT_THAT(Column("out/comparisons.csv", "verdict"), ElementsAre("equivalent"));
  const std::string runs = "out/bowl/final_metrics.csv";
  const double rate = std::stod(Column(runs, "used_lr", "activation", "lucky").at(0));
  EXPECT_NEAR(rate, 5.7, 0.5);
  EXPECT_NEAR(std::stod(Column(runs, "used_min_lr", "activation", "lucky").at(0)), rate / 10, 1e-9);

  ASSERT_THAT(Host(RunListed(run + Words{"--output-root", "listed"})), Succeeds());
  EXPECT_THAT(Column("listed/comparisons.csv", "reason"),
              ElementsAre(HasSubstr("the baseline’s best lr = 4 is at the edge of the grid")));
  EXPECT_THAT(Column("listed/bowl/tuning.csv", "at_edge", "activation", "gelu"),
              ElementsAre("1", "0", "0"));
}

TEST_F(Adaptive, AChoiceOutlastsAGridThatMovedAwayAndCameBack) {
  const Words run = RunBowl({"--formula", "odd=1 + 1.4 * z", "--activations", "gelu", "odd",
                             "--max-seeds", "3", "--tune"});
  ASSERT_THAT(Host(run + Words{"lr=0.5,1,2"}), Succeeds());
  const Words chosen = Column("out/bowl/tuning.csv", "lr", "chosen", "1");
  ASSERT_THAT(Host(run + Words{"lr=[1000,1001]"}), ExitsWith(2, "after tuning"));
  ASSERT_THAT(Host(run + Words{"lr=0.6,1.1,2.3"}), Succeeds());
  EXPECT_EQ(Column("out/bowl/tuning.csv", "lr", "chosen", "1"), chosen);
  EXPECT_THAT(Column("out/comparisons.csv", "reason"), ElementsAre(""));
}

TEST_F(Adaptive, ARateThatLeavesItsLimitWithholdsOnlyThatVerdict) {
  ASSERT_THAT(Host(RunBowl({"--formula", "far=1 + 5000 * z", "--activations", "gelu", "ahead",
                            "far", "--max-seeds", "3"})),
              ExitsWith(0, "Its verdicts are withheld"));
  EXPECT_THAT(Column("out/comparisons.csv", "verdict"), ElementsAre("better", "withheld"));
  EXPECT_THAT(Column("out/comparisons.csv", "reason").at(1), HasSubstr("lr = 256 is at the limit"));
}

TEST_F(Adaptive, WhatAChoiceMayCostIsNeverTakenForAWin) {
  // The two are equally good, but no listed rate is near the best of `unlucky`, which costs it
  // 0.02.
  ASSERT_THAT(Host(RunListed({"--formula", "unlucky=2.0001 + 1.37 * z", "--activations", "gelu",
                              "unlucky", "--set", "noise=0.002", "--margin", "0.001"})),
              Succeeds());
  EXPECT_THAT(Column("out/comparisons.csv", "wins"), ElementsAre("0"));
  EXPECT_THAT(Column("out/comparisons.csv", "n"), ElementsAre("12"));
  EXPECT_THAT(Column("out/comparisons.csv", "verdict"), ElementsAre("inconclusive"));
}

TEST_F(Adaptive, ARowsMeanIsOfItsOwnSeeds) {
  // `ahead` is decided at the first look, so `twin` has runs that a comparison with it cannot use.
  ASSERT_THAT(Host(RunBowl({"--activations", "gelu", "ahead", "twin"})), Succeeds());
  const ProgramOutput output = Host({"report", "out", "--set", "baseline=ahead"});
  const Words losses = Column("out/bowl/final_metrics.csv", "test_loss", "activation", "twin");
  const std::size_t n = std::stoul(Column("out/comparisons.csv", "n", "activation", "twin").at(0));
  ASSERT_LT(n, losses.size());
  double sum = 0;
  for (std::size_t i = 0; i < n; ++i) sum += std::stod(losses[i]);
  EXPECT_THAT(output.out, ContainsRegex(absl::StrFormat("twin +1 +%d +%.4f ±", n, sum / n)));
}

TEST_F(Adaptive, KillsChangeNoDecision) {
  ASSERT_THAT(Host(RunBowl({"--output-root", "calm"})), Succeeds());
  const Words slow = RunBowl({"--set", "sleep_ms=40", "--jobs", "2"});
  EXPECT_GE(KillRepeatedly(
                20, std::chrono::milliseconds(150), [&] { return StartHost(slow); },
                [&] { return Has("out"); }),
            5);
  ASSERT_THAT(Host(RunBowl()), Succeeds());
  ExpectTheSameStudy("out", "calm");
}

TEST_F(Adaptive, SeveralHostsShareTheRounds) {
  ASSERT_THAT(Host(RunBowl({"--output-root", "alone"})), Succeeds());
  const Words slow = RunBowl({"--set", "sleep_ms=20", "--jobs", "1"});
  Process other = StartHost(slow);
  ASSERT_THAT(Host(slow), Succeeds());
  ASSERT_TRUE(other.WaitFor(std::chrono::minutes(1)).value().ok()) << Read("host.log");
  ExpectTheSameStudy("out", "alone");
  EXPECT_THAT(Shell("! grep -r '\"attempts\": 2' out"), Succeeds());
}

TEST_F(Adaptive, AFailedRunHoldsUpItsLookAndIsNeverReplaced) {
  ASSERT_THAT(Host(RunBowl({"--output-root", "calm"})), Succeeds());
  const ProgramOutput output = Host(RunBowl({"--set", "failing_seed=2"}));
  ASSERT_THAT(output, ExitsWith(1, "4 failed"));
  EXPECT_THAT(output.out, HasSubstr("inconclusive so far (1 failed)"));
  EXPECT_FALSE(Has("out/bowl/runs/gelu/seed-4"));
  const auto status = nlohmann::json::parse(Host({"status", "out", "--json"}).out);
  const int most = status["total"].get<int>() + 4 * (12 - 3);
  EXPECT_EQ(status["most_total"], most);
  EXPECT_THAT(Host({"status", "out"}).out,
              HasSubstr(absl::StrFormat("at most %d runs in all", most)));

  ASSERT_THAT(Host(RunBowl()), Succeeds());
  ExpectTheSameStudy("out", "calm");
  EXPECT_THAT(Host({"status", "out"}).out,
              AllOf(HasSubstr("No runs are left"), Not(HasSubstr("at most"))));
}

TEST_F(Adaptive, AStudyThatIsStillTuningHasAReport) {
  const ProgramOutput output = Host(RunBowl({"--set", "failing_seed=101"}));
  ASSERT_THAT(output, ExitsWith(1, "16 failed"));
  EXPECT_THAT(output.out, HasSubstr("Tuning is not finished for gelu (4 runs left"));
  EXPECT_THAT(Host({"status", "out"}).out, HasSubstr("at most 168 runs in all"));
  EXPECT_THAT(Column("out/bowl/tuning.csv", "chosen"), Each("0"));
}

TEST_F(Adaptive, PrintsItsGreatestCostAndOneCommand) {
  const Words options = {"--tune", "lr=0.5,1,2", "--max-seeds", "8", "--margin", "0.5"};
  const ProgramOutput printed = Host(RunBowl(options + Words{"--print-only"}));
  ASSERT_THAT(Lines(printed.out), ElementsAre(HasSubstr("At most 148 runs: 12 on the first seeds"),
                                              HasSubstr("uelu-host run")));
  EXPECT_FALSE(Has("out"));
  ASSERT_THAT(Shell("cd /\n" + printed.out), Succeeds());
  ASSERT_THAT(Host(RunBowl(options + Words{"--output-root", "direct"})), Succeeds());
  ExpectTheSameStudy("out", "direct");
}

TEST_F(Adaptive, ItsTermsCannotChangeOnceItHasBegun) {
  ASSERT_THAT(Host(RunBowl({"--activations", "gelu", "ahead"})), Succeeds());
  const auto before = Files("out");
  EXPECT_THAT(Host(RunBowl({"--max-seeds", "20"})), ExitsWith(2, "max_seeds is 20, but was 12"));
  EXPECT_THAT(Host(RunBowl({"--seeds", "7-9"})), ExitsWith(2, "the order of the seeds"));
  EXPECT_THAT(Host(RunBowl({"--margin", "1"})), ExitsWith(2, "margin is 1, but was 0.03"));
  EXPECT_THAT(Host(RunBowl({"--set", "lr=1"})),
              ExitsWith(2, "tuned settings is empty, but was lr"));
  EXPECT_EQ(Files("out"), before);
}

TEST_F(Adaptive, AnActivationAddedLaterGetsItsBaselineAndItsShare) {
  ASSERT_THAT(Host(RunBowl({"--activations", "gelu", "ahead"})), Succeeds());
  ASSERT_THAT(Host(RunBowl({"--activations", "twin", "close"})), Succeeds());
  ASSERT_THAT(Host(RunBowl({"--output-root", "at once"})), Succeeds());
  ExpectTheSameStudy("out", "at once");
}

TEST_F(Adaptive, AWiderGridKeepsItsRunsAndNeverMixesChoices) {
  const Words two = {"--activations", "gelu", "ahead", "--tune"};
  ASSERT_THAT(Host(RunListed(two + Words{"lr=0.5,1"})), Succeeds());
  const ProgramOutput refused = Host(RunListed(two + Words{"lr=0.5,1,2"}));
  EXPECT_THAT(refused, ExitsWith(2, "bowl/runs/ahead: after tuning, lr is 2, but was 1"));
  EXPECT_THAT(refused.err, HasSubstr("2 of 6 runs to do"));
  EXPECT_THAT(Host({"report", "out"}).out,
              HasSubstr("Withheld for ahead: its best candidate is now lr = 2"));
  ASSERT_THAT(Host(RunListed(two + Words{"lr=0.5,1,2", "--force"})),
              ExitsWith(0, "moved bowl/runs/ahead"));
  EXPECT_THAT(Column("out/bowl/final_metrics.csv", "used_lr", "activation", "ahead"), Each("2"));
}

TEST_F(Adaptive, AnUnstableRunIsMarkedEverywhereAndNeverWins) {
  // At this rate `close` spikes, after the best loss of all.
  const Words run = {"run", "fixed.toml", "--activations", "gelu", "close", "--set", "lr=2"};
  const ProgramOutput output = Host(run + Words{"--set", "html.figures=false"});
  ASSERT_THAT(output, ExitsWith(0, "but unstable"));
  for (const std::string& text :
       {output.out, Read("out/tables/bowl_results.tex"), Read("out/tables/bowl_comparisons.tex"),
        Read("out/tables/overview.tex"), Read("out/report.html")}) {
    EXPECT_THAT(text,
                AllOf(HasSubstr("(3 unstable)"), HasSubstr("Scored at an early checkpoint: close"),
                      Not(HasSubstr("\\textbf")), Not(HasSubstr("<strong>"))));
  }
  for (const char* file : {"comparisons.csv", "aggregate_final_metrics.csv"}) {
    EXPECT_THAT(Column(std::string("out/") + file, "unstable", "activation", "close"),
                ElementsAre("3"));
  }
  EXPECT_THAT(Column("out/bowl/final_metrics.csv", "activation", "unstable", "1"),
              AllOf(SizeIs(3), Each("close")));
  EXPECT_THAT(Read("out/bowl/summary.json"), HasSubstr("\"unstable\": true"));
  EXPECT_THAT(Host({"status", "out"}).out, ContainsRegex("unstable +bowl close seed 1"));

  ASSERT_THAT(Host(run + Words{"--max-seeds", "12", "--output-root", "sequential"}), Succeeds());
  EXPECT_THAT(Column("sequential/comparisons.csv", "verdict"), ElementsAre("worse"));
}

TEST_F(Adaptive, ASweepIsReportedInOrderWithItsFigures) {
  ASSERT_THAT(Host(RunBowl({"--activations", "gelu", "ahead", "--set", "width=4,16,8", "--set",
                            "figures=true"})),
              Succeeds());
  EXPECT_THAT(Column("out/comparisons.csv", "experiment"),
              ElementsAre("bowl_width_4", "bowl_width_8", "bowl_width_16"));
  for (const char* figure : {"bowl_sweep_width", "bowl_width_4_tuning", "bowl_width_4_val_loss"}) {
    EXPECT_TRUE(Has(std::string("out/figures/") + figure + ".pdf")) << figure;
  }
  ASSERT_THAT(
      Host({"report", "out", "--experiments", "bowl", "--out", "all", "--set", "figures=false"}),
      Succeeds());
  EXPECT_THAT(Column("all/comparisons.csv", "experiment"), SizeIs(3));
}

}  // namespace
}  // namespace uelu::testing
