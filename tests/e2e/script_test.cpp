// Running a user's own program as an experiment.
#include <absl/strings/str_replace.h>

#include <csignal>

#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

struct Script : HostTest {
  void Write(const std::string& script, const std::string& more = "") const {
    dir.Write("my work/train.sh", script);
    dir.Write("my work/mine.toml", R"toml(output_root = "out"
seeds = [1, 2]
reporters.paper.settings.figures = false
activations.gelu = {}
[experiments.mine]
plugin = "script"
command = ["sh", "train.sh", "{lr}", "$(touch hacked); {note}"]
metric = "loss"
better = "lower"
settings.note = "it's `text`"
)toml" + (more.empty() ? "settings.lr = 0.5\n" : more));
  }
  ProgramOutput Run(const Words& more = {}) const {
    return Host(Words{"run", "my work/mine.toml"} + more);
  }
};

TEST_F(Script, GetsItsArgumentsAsTheyAreAndIsTuned) {
  Write(R"(echo "$2 $UELU_SETTINGS" > "$UELU_FOLDER/got"; echo chatter
echo "{\"step\": 1, \"loss\": 9, \"note\": \"x\"}"; echo "{\"step\": 2, \"loss\": $1}")",
        "tune.lr = [2, 0.25, 1]\n");
  EXPECT_THAT(Run({"--print-only"}), Succeeds());
  EXPECT_THAT(Host({"list", "my work/mine.toml", "mine"}).out, HasSubstr("note"));
  EXPECT_FALSE(Has("out"));

  ASSERT_THAT(Run(), ExitsWith(0, "tuning chose lr = 0.25"));
  const std::string run = "out/mine/runs/gelu/seed-1/";
  EXPECT_EQ(Read(run + "got"),
            "$(touch hacked); it's `text` {\"note\":\"it's `text`\",\"lr\":0.25}\n");
  EXPECT_FALSE(Has("my work/hacked"));
  EXPECT_EQ(Read(run + "run.log"), "chatter\n");
  EXPECT_THAT(Read(run + "uelu_activation.py"), HasSubstr("z * normal_cdf(z)"));
  EXPECT_THAT(Read("out/mine/final_metrics.csv"), HasSubstr("gelu,2,0.25,done"));

  dir.Write("my work/train.sh", "echo edited");
  EXPECT_THAT(Run(), ExitsWith(2, "not comparable"));
}

TEST_F(Script, AFaultAffectsItsRunAloneAndIsNamed) {
  for (const auto& [fault, cause] :
       {std::pair{"echo KeyError >&2; exit 3", "the script exited with status 3: KeyError"},
        {"kill -SEGV $$", "SIGSEGV"},
        {"echo \"{'loss': 1}\"; sleep 60", "line 1 of the script's output starts with \"{\""},
        {"echo '{\"loss\": NaN}'; exit", "diverged: loss is nan"},
        {"exit", "recorded no final loss"},
        {R"(echo '{"step": 1, "loss": 1}'; echo '{"step": 2, "loss": null}'; exit)",
         "recorded no final loss"}}) {
    Write(absl::StrCat("if [ $UELU_SEED = 1 ]; then ", fault, "; fi; printf '{\"loss\": 1}'"));
    const ProgramOutput output = Run({"--force", "--no-report"});
    EXPECT_THAT(output, AllOf(ExitsWith(1, cause), ExitsWith(1, "1 of 2 runs done")));
  }
}

TEST_F(Script, IsStoppedAndKeepsTheCurveOfItsEarlierAttempt) {
  Write(R"(cd "$UELU_FOLDER"
if [ -e saved ]; then echo '{"step": 2, "loss": 2}'; exit; fi
trap 'touch saved; exit' TERM
echo '{"step": 1, "loss": 3, "seed": 5, "note": "a: NaN"}'
(trap 'sleep 0.5; touch child; exit' TERM
echo '{"step": 2, "loss": 7}'; echo '{"step": 3}'
while :; do sleep 0.1; done) &
while :; do sleep 0.1; done)");
  Process running = StartHost({"run", "my work/mine.toml", "--seeds", "1"});
  ASSERT_TRUE(Eventually(
      [&] { return Host({"status", "out"}).out.find("loss 7 at step 2") != std::string::npos; }));
  running.Signal(SIGTERM);
  EXPECT_EQ(running.Wait().code, 128 + SIGTERM);
  EXPECT_TRUE(Has("out/mine/runs/gelu/seed-1/child"));
  ASSERT_THAT(Run({"--seeds", "1"}), Succeeds());
  EXPECT_THAT(Read("out/mine/step_metrics.csv"),
              ::testing::EndsWith("\ngelu,1,1,3,done,,0\ngelu,1,2,2,done,,0\n"));
}

TEST_F(Script, TheFilesOfItsOptionsAndSettingsArePartOfItsIdentity) {
  Write("echo '{\"loss\": 1}'", "settings.lr = '--config=rate.txt'\n");
  dir.Write("my work/rate.txt", "1");
  ASSERT_THAT(Run({"--no-report"}), Succeeds());
  dir.Write("my work/rate.txt", "2");
  EXPECT_THAT(Run({"--no-report"}), ExitsWith(2, "not comparable"));
  dir.Write("my work/train.sh", "echo 3 >rate.txt; echo '{\"loss\": 1}'");
  EXPECT_THAT(Run({"--no-report", "--force", "--seeds", "1"}),
              ExitsWith(0, "name it as {folder}/NAME"));
}

TEST_F(Script, AMistakeInItsEntryIsNamed) {
  for (const auto& [keys, cause] :
       {std::pair{"plugin = 'script'", "needs command, metric and better"},
        {"plugin = 'script'\ncommand = 'python train.py'\nmetric = 'a'\nbetter = 'lower'",
         "no shell reads it"},
        {"plugin = 'script'\ncommand = ['python train.py']\nmetric = 'a'\nbetter = 'lower'",
         "is not in PATH"},
        {"command = ['sh']\nmetric = 'a'\nbetter = 'lower'", "needs plugin = \"script\""}}) {
    dir.Write("bad.toml", absl::StrCat("activations.gelu = {}\n[experiments.mine]\n", keys));
    EXPECT_THAT(Host({"run", "bad.toml"}), ExitsWith(2, cause));
  }
}

TEST_F(Script, TheExampleTrainsInPyTorch) {
  UELU_SKIP_WITHOUT_PYTHON();
  dir.Write("train.py", Read(SourceDir() / "sdk/examples/train.py"));
  dir.Write("script.toml", absl::StrReplaceAll(Read(SourceDir() / "sdk/examples/script.toml"),
                                               {{"python3", OraclePython()}}));
  const ProgramOutput output =
      Host({"run", "script.toml", "--activations", "tuelu", "swiglu", "--seeds", "1", "--set",
            "lr=0.01", "--set", "steps=300", "--set", "figures=false"});
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(output.out, ::testing::ContainsRegex("SwiGLU +1 +0\\.[0-3]"));  // chance is 0.69
}

}  // namespace
}  // namespace uelu::testing
