// Looking at the results and then choosing buys no verdict.

#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// A script looks up each run's loss. On seeds 1 to 4, `relu` beats `gelu` at p = 0.045, which its
// two rivals raise to 0.135; seed 5 goes the other way; and the later ones are as the first.
class Hindsight : public HostTest {
 protected:
  Hindsight() {
    dir.Write("losses.txt",
              "gelu 10 11 12 13 14 15 16 17 18 19 20 21\n"
              "relu 9.7 10.3 10.9 11.4 17 14.1 15 16.1 17 18.1 19 20.1\n"
              "silu 10.5 10.6 12.3 12.5 14.2 15.1 15.8 17.2 17.9 19.1 19.9 21.1\n"
              "mish 9.5 11.4 11.8 13.4 13.9 14.8 16.1 16.9 18.2 18.9 20.1 20.9\n");
    dir.Write("p.toml", R"toml(output_root = "out"
seeds = [1, 2, 3, 4]
reporters.paper.settings.figures = false
activations = { gelu = {}, relu = {}, silu = {}, mish = {} }
[experiments.e]
plugin = "script"
command = ["sh", "-c", 'set -- $(grep $(basename $(dirname "$UELU_FOLDER")) "$0"); shift $UELU_SEED; echo "{\"loss\": $1}"', "losses.txt"]
metric = "loss"
better = "lower"
)toml");
  }

  ProgramOutput Run(const Words& more = {}) const { return Host(Words{"run", "p.toml"} + more); }
  ProgramOutput RunTwo(const Words& more = {}) const {
    return Run(Words{"--activations", "gelu", "relu"} + more);
  }
  ProgramOutput Report(const Words& more = {}) const { return Host(Words{"report", "out"} + more); }

  std::string OfRelu(const std::string& column, const std::string& root = "out") const {
    return Column(root + "/comparisons.csv", column, "activation", "relu").at(0);
  }
};

// The control for the others.
TEST_F(Hindsight, TheSameChoiceMadeBeforehandGetsItsVerdict) {
  ASSERT_THAT(RunTwo(), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "better");
  EXPECT_EQ(OfRelu("reason"), "");
}

TEST_F(Hindsight, AChoiceAmongFinishedSeedsGetsNoVerdict) {
  ASSERT_THAT(RunTwo({"--seeds", "1-5"}), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "inconclusive");
  ASSERT_THAT(Report({"--seeds", "1-4", "--out", "part"}), Succeeds());
  EXPECT_EQ(OfRelu("verdict", "part"), "withheld");
  EXPECT_THAT(OfRelu("reason", "part"), HasSubstr("dropped or not selected"));
  ASSERT_THAT(Report({"--seeds", "1-5", "--out", "part"}), Succeeds());
  EXPECT_EQ(OfRelu("verdict", "part"), "inconclusive");

  for (const char* removal :
       {"uelu-host drop out --seeds 5", "uelu-host drop out --activations gelu --seeds 5",
        "uelu-host drop out --experiments e", "rm -r out/e/runs/relu/seed-5"}) {
    ASSERT_THAT(Shell(removal), Succeeds());
    ASSERT_THAT(RunTwo(), Succeeds());
    EXPECT_EQ(OfRelu("verdict"), "withheld") << removal;
    ASSERT_THAT(RunTwo({"--seeds", "5"}), Succeeds());
    EXPECT_EQ(OfRelu("verdict"), "inconclusive") << removal;
    EXPECT_EQ(OfRelu("seeds_when_reported"), "") << removal;
  }
}

TEST_F(Hindsight, NorDoTheDroppedSeedsThemselvesOrACopyOfTheRest) {
  ASSERT_THAT(RunTwo({"--seeds", "1-5", "--no-report"}), Succeeds());
  ASSERT_THAT(Shell("uelu-host drop out --seeds 1-4; uelu-host merge out/archive/* --into lucky\n"
                    "uelu-host report lucky --set figures=false"),
              Succeeds());
  EXPECT_EQ(OfRelu("verdict", "lucky"), "withheld");
  ASSERT_THAT(Shell("uelu-host merge out/archive/* --into out; uelu-host report out"), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "inconclusive");
}

TEST_F(Hindsight, NorSeedsThatWereOnlySeenOnTheTerminal) {
  ASSERT_THAT(RunTwo({"--seeds", "1-5", "--no-report"}), Succeeds());
  ASSERT_THAT(Shell("rm -r out/e/runs/*/seed-5; uelu-host report out"), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "withheld");
}

TEST_F(Hindsight, AnEarlierMetricStillCounts) {
  ASSERT_THAT(Shell(R"(sed -i 's/{."loss.": $1/&, \\"other\\": $1/' p.toml)"), Succeeds());
  ASSERT_THAT(RunTwo(), Succeeds());
  ASSERT_THAT(Shell(R"(sed -i 's/^metric = .*/metric = "other"/' p.toml)"), Succeeds());
  ASSERT_THAT(RunTwo(), Succeeds());
  EXPECT_EQ(OfRelu("test_level"), "0.025");
}

TEST_F(Hindsight, AGridThatLosesItsBestCandidateGivesNoVerdict) {
  dir.Write("grid.sh", R"(case $1 in 2) l=2;; 4) l=1;; *) l=3;; esac
echo "{\"loss\": $l.$((UELU_SEED * ${#UELU_FOLDER}))}")");
  ASSERT_THAT(
      Shell(
          R"(sed -i 's/^command = .*/command = ["sh", "grid.sh", "{lr}"]\nsettings.lr = 1\ntune_listed_only = true/' p.toml)"),
      Succeeds());
  ASSERT_THAT(RunTwo({"--tune", "lr=1,2,3,4"}), Succeeds());
  EXPECT_THAT(OfRelu("reason"), HasSubstr("edge of the grid"));
  ASSERT_THAT(RunTwo({"--tune", "lr=1,2,3", "--force"}), Succeeds());
  EXPECT_THAT(OfRelu("reason"), HasSubstr("has left the grid"));
  ASSERT_THAT(RunTwo({"--tune", "lr=1,2,3,4,5", "--force"}), Succeeds());
  EXPECT_THAT(OfRelu("reason"), Not(HasSubstr("grid")));
}

TEST_F(Hindsight, TheFamilyOfTestsNeverShrinks) {
  ASSERT_THAT(Run(), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "inconclusive");
  const std::string p = OfRelu("p_holm");
  ASSERT_THAT(Report({"--activations", "gelu", "relu", "--out", "part"}), Succeeds());
  EXPECT_EQ(OfRelu("p_holm", "part"), p);
  for (const char* removal : {"uelu-host drop out --activations silu mish", "rm -r out/archive",
                              "uelu-host drop out --experiments e"}) {
    ASSERT_THAT(Shell(removal), Succeeds());
    EXPECT_THAT(RunTwo().out, HasSubstr("shared among 3 tests"));
    EXPECT_EQ(OfRelu("p_holm"), p) << removal;
  }
}

TEST_F(Hindsight, AnEarlierFormulaOfTheSameNameStillCounts) {
  ASSERT_THAT(RunTwo({"--formula", "relu=z * z"}), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "better");
  ASSERT_THAT(RunTwo({"--force"}), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "inconclusive");
  EXPECT_EQ(OfRelu("test_level"), "0.025");
}

TEST_F(Hindsight, ABaselineChosenAfterwardsAnswersForEveryPair) {
  ASSERT_THAT(Run(), Succeeds());
  const std::string other = "shared among 6 tests";
  EXPECT_THAT(Report({"--set", "baseline=silu"}).out, HasSubstr(other));
  EXPECT_THAT(Run({"--set", "baseline=silu"}).out, HasSubstr(other));
  EXPECT_THAT(Run().out, Not(HasSubstr("shared among")));
  EXPECT_THAT(Run({"--set", "baseline=silu", "--output-root", "planned"}).out,
              Not(HasSubstr("shared among")));
}

TEST_F(Hindsight, SeedsAddedAfterAnyReportAreJudgedByTheAnytimeTest) {
  const Words first = {"--seeds", "1-3", "--no-report"};
  ASSERT_THAT(RunTwo(first), Succeeds());
  ASSERT_THAT(Report({"--out", "elsewhere"}), Succeeds());
  EXPECT_EQ(OfRelu("verdict", "elsewhere"), "inconclusive");
  EXPECT_THAT(RunTwo().out, HasSubstr("The seeds changed after a report"));
  EXPECT_EQ(OfRelu("verdict"), "inconclusive");
  EXPECT_EQ(OfRelu("seeds_when_reported"), "3");

  ASSERT_THAT(RunTwo({"--seeds", "6-12"}), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "better");
  EXPECT_LT(std::stod(OfRelu("test_level")), 0.001);
  EXPECT_EQ(OfRelu("p_holm"), "");

  // An activation that comes later has had no report yet.
  ASSERT_THAT(Run({"--activations", "silu"}), Succeeds());
  EXPECT_THAT(Column("out/comparisons.csv", "seeds_when_reported"), ElementsAre("3", ""));

  ASSERT_THAT(RunTwo(first + Words{"--output-root", "unseen"}), Succeeds());
  ASSERT_THAT(RunTwo({"--output-root", "unseen"}), Succeeds());
  EXPECT_EQ(OfRelu("verdict", "unseen"), "better");
}

TEST_F(Hindsight, SoAreSeedsThatTheBaselineAlreadyHadOrThatAreMerged) {
  ASSERT_THAT(Run({"--activations", "gelu"}), Succeeds());
  ASSERT_THAT(RunTwo({"--seeds", "1-3"}), Succeeds());
  ASSERT_THAT(RunTwo({"--seeds", "4", "--output-root", "theirs"}), Succeeds());
  ASSERT_THAT(Shell("for root in merged planned; do cp -r out $root; done\n"
                    "uelu-host merge theirs --into merged; uelu-host report merged\n"
                    "uelu-host merge theirs --into planned --part; uelu-host report planned"),
              Succeeds());
  EXPECT_EQ(OfRelu("verdict", "merged"), "inconclusive");
  EXPECT_EQ(OfRelu("verdict", "planned"), "better");
  ASSERT_THAT(RunTwo(), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "inconclusive");
}

TEST_F(Hindsight, ASequentialTestThatFollowsALookIsAsStrict) {
  ASSERT_THAT(RunTwo({"--seeds", "1-3"}), Succeeds());
  EXPECT_THAT(RunTwo({"--seeds", "1", "2", "4", "--max-seeds", "4"}),
              ExitsWith(2, "seed 3 has a result"));
  ASSERT_THAT(RunTwo({"--max-seeds", "4"}), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "inconclusive");

  const Words again = {"--output-root", "again", "--force", "--seeds"};
  ASSERT_THAT(RunTwo(again + Words{"1-3", "--max-seeds", "3"}), Succeeds());
  ASSERT_THAT(RunTwo(again + Words{"1-4", "--max-seeds", "4"}), Succeeds());
  EXPECT_EQ(OfRelu("verdict", "again"), "inconclusive");
  ASSERT_THAT(RunTwo({"--output-root", "fresh", "--max-seeds", "4"}), Succeeds());
  EXPECT_EQ(OfRelu("verdict", "fresh"), "better");
}

TEST_F(Hindsight, StoppingAtALuckyLookIsNoVerdict) {
  ASSERT_THAT(RunTwo({"--no-report"}), Succeeds());
  ASSERT_THAT(Shell("mkdir out/e/runs/gelu/seed-5 out/e/runs/relu/seed-5"), Succeeds());
  ASSERT_THAT(Report(), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "withheld");
  ASSERT_THAT(Shell("uelu-host drop out --pending; uelu-host report out"), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "inconclusive");
}

TEST_F(Hindsight, PrintedCommandsOfOneStudyAreNoAddition) {
  ASSERT_THAT(Shell(RunTwo({"--print-only"}).out), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "better");
  ASSERT_THAT(Shell(RunTwo({"--seeds", "6", "--print-only"}).out), Succeeds());
  EXPECT_EQ(OfRelu("seeds_when_reported"), "4");
}

// Release 2 wrote it: seeds 1 to 3, a report, seeds 4 and 5, and a drop of `silu`, `mish` and
// seed 5.
TEST_F(Hindsight, AFolderOfRelease2GetsItsHistoryFromItsFiles) {
  std::filesystem::copy(SourceDir() / "tests/e2e/format-1-dropped", dir / "out",
                        std::filesystem::copy_options::recursive);
  ASSERT_THAT(Report(), Succeeds());
  EXPECT_EQ(OfRelu("verdict"), "withheld");
  const ProgramOutput output = RunTwo({"--seeds", "1-5"});
  EXPECT_THAT(output, ExitsWith(0, "2 of 10 runs to do"));
  EXPECT_THAT(output.out, HasSubstr("shared among 3 tests"));
  EXPECT_EQ(OfRelu("seeds_when_reported"), "3");

  std::filesystem::copy(SourceDir() / "tests/e2e/format-1-dropped", dir / "edited",
                        std::filesystem::copy_options::recursive);
  dir.Write("losses.txt", Read("losses.txt") + "\n");
  EXPECT_THAT(RunTwo({"--output-root", "edited"}), ExitsWith(2, "losses.txt has been edited"));
}

}  // namespace
}  // namespace uelu::testing
