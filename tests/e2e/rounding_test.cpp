// A study in an earlier release's bf16 opens whole, and is never pooled with today's rounding.
#include "tests/e2e/stored_bf16_fixture.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

auto RefusesForRounding(const std::string& folder) {
  return AllOf(ExitsWith(2, folder + ": bf16 now rounds activations, but an earlier release"),
               ExitsWith(2, "add --force"));
}

struct EarlierRounding : StoredBf16Test {
  static Words RunRounded(const std::string& root, const Words& more = {}) {
    return RunStored(root, Words{"--experiments", "rounded"} + more);
  }

  // The records of earlier releases differ from today's in lacking this fact.
  void MakeEarlier(const std::string& root) const {
    ASSERT_THAT(Shell("sed -i s/bf16_rounding/other_fact/ $(find " + root + " -name run.json)"),
                Succeeds());
  }
};

TEST_F(EarlierRounding, OpensForStatusReportExportAndEval) {
  EXPECT_THAT(Host({"status", "old/outputs"}).out,
              ::testing::ContainsRegex("rounded +3 +0 +0 +0 +1"));
  EXPECT_THAT(Host({"report", "old/outputs", "--set", "figures=false"}).out,
              AllOf(HasSubstr("in an earlier release’s bf16."), HasSubstr("in float32.")));
  const std::string checkpoint = "old/outputs/rounded/runs/swiglu/seed-1/best.safetensors";
  EXPECT_THAT(Host({"export", "--to", "huggingface", "--checkpoint", checkpoint, "--dir", "model"}),
              Succeeds());
  // The run's own loss, which is scored again with more rounding: bf16 has 8 bits.
  EXPECT_NEAR(ScoredLoss("rounded", checkpoint), 2.90275408, 2.9 / 256);
  EXPECT_THAT(Host({"eval", "old/protocol.toml", "--offline", "--experiments", "rounded",
                    "--activations", "swiglu", "--checkpoint", checkpoint}),
              ExitsWith(0, "an earlier release trained the checkpoint"));
}

TEST_F(EarlierRounding, LeavesNothingToDoWhereItIsComplete) {
  const auto runs = Files("old/outputs/rounded/runs");
  for (const char* precision : {"precision=bf16", "precision=auto"}) {
    EXPECT_THAT(Host(RunRounded("old/outputs", {"--seeds", "1", "--set", precision})),
                ExitsWith(0, "2 of 2 runs done"));
  }
  EXPECT_THAT(Host({"resume", "old/outputs", "--experiments", "rounded", "--activations", "gelu",
                    "--no-report"}),
              ExitsWith(0, "2 of 2 runs done"));
  EXPECT_EQ(Files("old/outputs/rounded/runs"), runs);
  // The folder has been entered again, which must not make its runs count as today's.
  EXPECT_THAT(Host(RunRounded("old/outputs")), RefusesForRounding("rounded"));
}

TEST_F(EarlierRounding, TakesNoFurtherWorkInBf16) {
  const auto files = Files("old/outputs");
  for (const Words& command : {Words{"resume", "old/outputs", "--offline"},
                               RunRounded("old/outputs", {"--activations", "gelu", "--seeds", "3"}),
                               RunRounded("old/outputs", {"--set", "precision=auto"}),
                               RunRounded("old/outputs", {"--set", "n_embd=4,6"}),
                               Words{"task", "old/outputs", "rounded", "swiglu", "2", "--offline",
                                     "--library", BuildDir() / "lib/uelu/experiments.so"}})
    EXPECT_THAT(Host(command), RefusesForRounding("rounded")) << ShellLine(command);
  EXPECT_EQ(Files("old/outputs"), files);
}

TEST_F(EarlierRounding, GoesToTheArchiveWithForceAndCannotComeBack) {
  ASSERT_THAT(Host(RunRounded("old/outputs", {"--seeds", "3", "--force"})),
              ExitsWith(0, "2 of 2 runs done"));
  EXPECT_FALSE(Has("old/outputs/rounded/runs/gelu/seed-1"));
  EXPECT_TRUE(Has("old/outputs/exact/runs/gelu/seed-1"));
  EXPECT_THAT(Shell("uelu-host merge old/outputs/archive/* --into old/outputs"),
              ExitsWith(2, "its bf16 rounds only linear layers' factors, but theirs"));
  EXPECT_THAT(Shell("uelu-host merge old/outputs/archive/* --into apart"), Succeeds());
  EXPECT_THAT(Host({"merge", "old/outputs", "--into", "apart"}),
              ExitsWith(2, "its bf16 rounds activations, but theirs"));

  // Nor can it be copied back by hand, as a run or as a checkpoint.
  ASSERT_THAT(
      Shell("cd old/outputs/rounded/runs/swiglu; cp -r seed-3 seed-2\n"
            "sed -i -e 's/\"seed\": 3/\"seed\": 2/' -e 's/\"done\"/\"pending\"/' seed-2/run.json\n"
            "cp ../../../archive/*/rounded/runs/swiglu/seed-2/resume-latest.* seed-2"),
      Succeeds());
  EXPECT_THAT(Host(RunRounded("old/outputs", {"--activations", "swiglu", "--seeds", "2"})),
              ExitsWith(0, "is another run's: what bf16 rounds is activations"));
  EXPECT_THAT(Shell("cp -r apart/rounded/runs/gelu/seed-1 old/outputs/rounded/runs/gelu\n"
                    "uelu-host report old/outputs"),
              ExitsWith(2, "is not comparable with the runs beside it: its bf16 rounds"));
}

TEST_F(EarlierRounding, LetsAFloat32ExperimentGoOnInFloat32WithAuto) {
  ASSERT_THAT(Host(RunStored("old/outputs", {"--experiments", "exact", "--set", "precision=auto"})),
              AllOf(ExitsWith(0, "is float32 in this study"), ExitsWith(0, "1 of 4 runs to do")));
  EXPECT_NEAR(*Record("old/outputs/exact/runs/swiglu/seed-2").result.Final("test_loss"), 2.91445173,
              1e-5);
}

TEST_F(EarlierRounding, OfOneArmStopsOnlyWorkInBf16) {
  dir.Write("own.toml",
            "extends = 'old/protocol.toml'\noutput_root = 'out'\n"
            "activations.swiglu.experiment.precision = 'bf16'\n");
  const Words run = {"run",       "own.toml",    "--experiments", "exact", "--set",   "max_iters=6",
                     "--offline", "--no-report", "--jobs",        "1",     "--seeds", "1"};
  ASSERT_THAT(Host(run), Succeeds());
  MakeEarlier("out");
  EXPECT_THAT(Host(run + Words{"2", "--activations", "gelu"}), Succeeds());
  EXPECT_THAT(Host(run + Words{"2"}), RefusesForRounding("exact/runs/swiglu"));
  EXPECT_THAT(Host(run + Words{"2", "--force"}), ExitsWith(0, "2 of 4 runs to do"));
}

TEST_F(EarlierRounding, OfATuningCandidateStopsAnotherArmsTuning) {
  const Words run = RunStored("out", {"--experiments", "exact", "--set", "max_iters=6", "--seeds",
                                      "1", "--jobs", "1", "--tune", "precision=float32,bf16"});
  ASSERT_THAT(Host(run + Words{"--activations", "gelu"}), Succeeds());
  MakeEarlier("out");
  EXPECT_THAT(Host(run + Words{"--activations", "gelu"}),
              AllOf(Succeeds(), Not(ExitsWith(0, "to do"))));
  EXPECT_THAT(Host(run), RefusesForRounding("exact"));
}

TEST_F(EarlierRounding, OfARaceStopsItsNextHeatsAndItsConfirmation) {
  dir.Write("search.toml",
            "extends = 'old/protocol.toml'\noutput_root = 'out'\n"
            "search = { keep = 1, rungs = [{ max_iters = 6 }, {}] }\n");
  dir.Write("ideas.txt", "z * tanh(z)\n");
  const Words search = {"search",    "search.toml", "--experiments", "rounded", "--activations",
                        "gelu",      "--formulas",  "ideas.txt",     "--set",   "max_iters=8",
                        "--offline", "--no-report", "--jobs",        "1"};
  ASSERT_THAT(Host(search + Words{"--no-confirm"}), Succeeds());
  MakeEarlier("out");
  EXPECT_THAT(Host(search + Words{"--no-confirm"}), Succeeds());
  EXPECT_THAT(Host(search), RefusesForRounding("rounded"));
  dir.Write("ideas.txt", "z * tanh(z)\nz * sin(z)\n");
  EXPECT_THAT(Host(search + Words{"--no-confirm"}), RefusesForRounding("rounded"));
}

TEST_F(EarlierRounding, IsNothingToAScriptWithAPrecisionOfItsOwn) {
  dir.Write("train.sh", "echo '{\"loss\": 1}'\n");
  dir.Write("script.toml", R"(
[activations.gelu]
[experiments.mine]
plugin = "script"
command = ["sh", "train.sh", "{precision}", "{kernels}", "{region_batches}"]
metric = "loss"
better = "lower"
settings = { precision = "bf16", kernels = "tuned", region_batches = 1 })");
  for (const char* seed : {"1", "2"}) {
    EXPECT_THAT(Host({"run", "script.toml", "--offline", "--output-root", "old/outputs",
                      "--no-report", "--seeds", seed}),
                Succeeds());
  }
}

}  // namespace
}  // namespace uelu::testing
