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
    std::string fixed = protocol.substr(0, protocol.find("tune.lr"));
    dir.Write("fixed.toml", fixed.erase(fixed.find("max_seeds"), std::size("max_seeds = 12")));
  }

  static Words RunBowl(const Words& more = {}) {
    return Words{"run", "bowl.toml", "--threads", "1"} + more;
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
  EXPECT_THAT(Column("out/bowl/tuning.csv", "activation", "at_edge", "1"), ElementsAre("close"));
  EXPECT_THAT(Column("out/bowl/tuning.csv", "metric"), AllOf(SizeIs(16), Each("val_loss")));
  EXPECT_THAT(output.out,
              AllOf(HasSubstr("Withheld for close: its best lr = 0.5 is at the edge of the grid"),
                    Not(HasSubstr("no test split"))));
  EXPECT_THAT(output.err, AllOf(ContainsRegex("seed 101: done in [^,]*, val_loss"),
                                Not(ContainsRegex("seed 101: done in [^,]*, test_loss")),
                                ContainsRegex("seed 1: done in [^,]*, test_loss")));

  const std::string runs = "out/bowl/final_metrics.csv";
  EXPECT_THAT(Column(runs, "used_lr", "activation", "ahead"), Each("2"));
  EXPECT_THAT(Column(runs, "used_min_lr", "activation", "ahead"), Each("0.2"));
  EXPECT_THAT(Column(runs, "seed", "activation", "ahead"), ElementsAre("1", "2", "3"));
  EXPECT_THAT(Column("out/comparisons.csv", "verdict"),
              ElementsAre("better", "equivalent", "withheld"));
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

  ASSERT_THAT(Host(RunBowl({"--tune", "lr=0.25,0.5,1,2,4"})), Succeeds());
  EXPECT_THAT(Column("out/comparisons.csv", "verdict"),
              ElementsAre("better", "equivalent", "worse"));
}

TEST_F(Adaptive, AWinOverABaselineAtTheEdgeIsWithheld) {
  // The two are equally good, but GELU's best rate of 1 is not on this grid.
  const Words run =
      RunBowl({"--formula", "lucky=2.001 + 4 * z", "--activations", "gelu", "lucky", "--tune"});
  ASSERT_THAT(Host(run + Words{"lr=2,4,8"}), ExitsWith(0, "That is at the edge of the grid"));
  EXPECT_THAT(Column("out/comparisons.csv", "verdict"), ElementsAre("withheld"));
  EXPECT_THAT(Column("out/comparisons.csv", "reason"),
              ElementsAre(HasSubstr("the baseline’s best lr = 2")));
  ASSERT_THAT(Host(run + Words{"lr=0.5,1,2,4,8", "--force"}), Succeeds());
  EXPECT_THAT(Column("out/comparisons.csv", "verdict"), ElementsAre("equivalent"));
}

TEST_F(Adaptive, ARowsMeanIsOfItsOwnSeeds) {
  // Against a baseline at a worse rate the test stops sooner, and `fast` keeps its further runs.
  const Words run = RunBowl(
      {"--formula", "fast=2.001 + 4 * z", "--activations", "gelu", "fast", "--force", "--tune"});
  ASSERT_THAT(Host(run + Words{"lr=0.5,1,2,4,8"}), Succeeds());
  const ProgramOutput output = Host(run + Words{"lr=2,4,8"});
  const Words losses = Column("out/bowl/final_metrics.csv", "test_loss", "activation", "fast");
  const std::size_t n = std::stoul(Column("out/comparisons.csv", "n").at(0));
  ASSERT_LT(n, losses.size());
  double sum = 0;
  for (std::size_t i = 0; i < n; ++i) sum += std::stod(losses[i]);
  EXPECT_THAT(output.out, ContainsRegex(absl::StrFormat("fast +4 +%d +%.4f ±", n, sum / n)));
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
  EXPECT_EQ(status["total"], 16 + 4 * 3);
  EXPECT_EQ(status["most_total"], 16 + 4 * 12);
  EXPECT_THAT(Host({"status", "out"}).out, HasSubstr("at most 64 runs in all"));

  ASSERT_THAT(Host(RunBowl()), Succeeds());
  ExpectTheSameStudy("out", "calm");
  EXPECT_THAT(Host({"status", "out"}).out,
              AllOf(HasSubstr("No runs are left"), Not(HasSubstr("at most"))));
}

TEST_F(Adaptive, AStudyThatIsStillTuningHasAReport) {
  const ProgramOutput output = Host(RunBowl({"--set", "failing_seed=101"}));
  ASSERT_THAT(output, ExitsWith(1, "16 failed"));
  EXPECT_THAT(output.out, HasSubstr("Tuning is not finished for gelu (4 of 4 candidates left)"));
  EXPECT_THAT(Column("out/bowl/tuning.csv", "chosen"), Each("0"));
}

TEST_F(Adaptive, PrintsItsGreatestCostAndOneCommand) {
  const Words options = {"--tune", "lr=0.5,1,2", "--max-seeds", "8", "--margin", "0.5"};
  const ProgramOutput printed = Host(RunBowl(options + Words{"--print-only"}));
  ASSERT_THAT(Lines(printed.out),
              ElementsAre(HasSubstr("At most 44 runs: 12 to tune"), HasSubstr("uelu-host run")));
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
  ASSERT_THAT(Host(RunBowl(two + Words{"lr=0.5,1"})), Succeeds());
  const ProgramOutput refused = Host(RunBowl(two + Words{"lr=0.5,1,2"}));
  EXPECT_THAT(refused, ExitsWith(2, "bowl/runs/ahead: after tuning, lr is 2, but was 1"));
  EXPECT_THAT(refused.err, HasSubstr("2 of 6 runs to do"));
  EXPECT_THAT(Host({"report", "out"}).out,
              HasSubstr("Withheld for ahead: its best candidate is now lr = 2"));
  ASSERT_THAT(Host(RunBowl(two + Words{"lr=0.5,1,2", "--force"})),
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
