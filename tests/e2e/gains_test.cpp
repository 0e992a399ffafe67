// The host's gains and its runs at other lengths, with a script that shows what it was given.
#include "tests/e2e/script_fixture.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// The loss falls as 1 / steps, and is 0.05 lower with ReLU.
class Gains : public ScriptTest {
 protected:
  void Write(const std::string& keys) const {
    dir.Write("my work/train.sh", R"(echo "$UELU_SETTINGS" > "$UELU_FOLDER/got"
case $UELU_FOLDER in */relu/*) lead=50;; *) lead=0;; esac
noise=$(cksum "$UELU_FOLDER/uelu_activation.py" | cut -c$((UELU_SEED % 5 + 1)))
echo "{\"loss\": $((2000000 + 100000000 / $1 - 1000 * lead + 100 * noise))e-6}")");
    WriteProtocol("'sh', 'train.sh', '{steps}'",
                  "metric = 'loss'\nbetter = 'lower'\nsettings.steps = 100\n" + keys);
  }
};

TEST_F(Gains, AScriptGetsThemInItsModuleAndNotAmongItsSettings) {
  Write("match_output = true\nsettings.input_gain = 0.25\n");
  ASSERT_THAT(Run({"--formula", "sharp=gelu(4 * z) / 8"}), Succeeds());
  EXPECT_EQ(Read("out/mine/runs/gelu/seed-1/got"), "{\"steps\":100}\n");
  EXPECT_THAT(Read("out/mine/runs/gelu/seed-1/uelu_activation.py"), HasSubstr("0.25 * z"));
  EXPECT_EQ(Read("out/mine/runs/sharp/seed-1/uelu_activation.py"),
            Host({"export", "--formula", "plain=gelu(z)"}).out);
  EXPECT_THAT(Column("out/comparisons.csv", "verdict"), ElementsAre("rescaled"));

  EXPECT_EQ(Read("out/mine/runs/gelu/seed-1/uelu_activation.py"),
            Host({"export", "--activations", "gelu", "--set", "input_gain=0.25", "--set",
                  "match_output=true"})
                .out);
  EXPECT_THAT(Host({"export", "my work/mine.toml", "--activations", "gelu"}),
              ExitsWith(0, "without the gains"));

  Write("");
  EXPECT_THAT(Run(), ExitsWith(2, "not comparable"));
}

TEST_F(Gains, AGainThatCannotMatterIsNotTuned) {
  Write("match_output = true\ntune.input_gain = [0.5, 1, 2]\ntune_listed_only = true\n");
  ASSERT_THAT(Run({"--activations", "gelu", "relu"}), Succeeds());
  EXPECT_THAT(Column("out/mine/tuning.csv", "input_gain", "activation", "relu"), ElementsAre("1"));
  EXPECT_THAT(Column("out/mine/tuning.csv", "input_gain", "activation", "gelu"),
              ElementsAre("0.5", "1", "2"));
  EXPECT_THAT(Column("out/comparisons.csv", "reason"), Each(Not(HasSubstr("its "))));
}

TEST_F(Gains, AGainAtWhichTheFormulaOverflowsIsNeverTrainedOrChosen) {
  Write("match_output = true\ntune.input_gain = [1, 64]\ntune_listed_only = true\n");
  ASSERT_THAT(Run({"--formula", "steep=exp(z)", "--activations", "steep"}),
              ExitsWith(0, "1 diverged in tuning"));
  EXPECT_FALSE(Has("out/mine/tuning/input_gain_64/runs/steep/seed-101/got"));
  EXPECT_THAT(Column("out/mine/tuning.csv", "input_gain", "chosen", "1"), ElementsAre("1"));
}

TEST_F(Gains, AScriptsOwnSettingOfThatNameWins) {
  dir.Write("my work/train.sh", "echo \"{\\\"loss\\\": $1}\"");
  WriteProtocol("'sh', 'train.sh', '{input_gain}'",
                "metric = 'loss'\nbetter = 'lower'\nsettings.input_gain = 7\n");
  ASSERT_THAT(Run(), Succeeds());
  EXPECT_THAT(Finals("loss"), Each("7"));
  EXPECT_THAT(Read("out/mine/runs/gelu/seed-1/uelu_activation.py"), Not(HasSubstr("7 * z")));
}

using Lengths = Gains;

TEST_F(Lengths, TheBaselinesShorterRunsSayWhatALeadIsWorth) {
  Write("length_shares.steps = [0.5, 0.75]\n");
  const Words three = {"--seeds", "1-3", "--activations", "gelu", "relu"};
  const ProgramOutput output = Run(three);
  ASSERT_THAT(output, ExitsWith(0, "12 of 12 runs done"));
  EXPECT_THAT(output.out, AllOf(HasSubstr("less compute"), HasSubstr("as set")));
  EXPECT_EQ(Read("out/mine/tuning/baseline_steps_50/runs/gelu/seed-3/got"), "{\"steps\":50}\n");
  // GELU would need 100 / 0.95 steps for ReLU's loss.
  EXPECT_NEAR(std::stod(Column("out/comparisons.csv", "compute_ratio").at(0)), 0.95, 0.01);
  EXPECT_FALSE(Has("out/mine/tuning.csv"));

  // They outlast a command that leaves the baseline out, and they are resumed and merged.
  const std::string comparisons = Read("out/comparisons.csv");
  ASSERT_THAT(Run({"--seeds", "1-3", "--activations", "relu"}), Succeeds());
  EXPECT_EQ(Read("out/comparisons.csv"), comparisons);
  std::filesystem::remove_all(dir / "out/mine/tuning/baseline_steps_75/runs/gelu/seed-2");
  EXPECT_THAT(Host({"resume", "out"}), ExitsWith(0, "1 of 12 runs to do"));
  ASSERT_THAT(Shell("uelu-host merge out --into copy; uelu-host report copy"), Succeeds());
  EXPECT_EQ(Read("copy/comparisons.csv"), comparisons);
}

TEST_F(Lengths, WithNoGeluTheFirstActivationHasThem) {
  Write("length_shares.steps = [0.5]\n");
  ASSERT_THAT(Run({"--activations", "relu", "silu"}), ExitsWith(0, "6 of 6 runs done"));
  EXPECT_TRUE(Has("out/mine/tuning/baseline_steps_50/runs/relu/seed-1/got"));
}

}  // namespace
}  // namespace uelu::testing
