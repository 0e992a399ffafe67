// precision = "auto" is settled once for a study. No test here needs a CPU with bf16: a study that
// is to have begun on one names "bf16" at first, and one that is not has the instructions hidden.
#include <set>

#include "host/store/record.hpp"
#include "sdk/base/status.hpp"
#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kAutoProtocol = R"(
output_root = "out"
seeds = [1]
reporters.paper.settings.figures = false
[activations.gelu]

[experiments.llama]
ladder = [{}, { n_embd = 16 }]
rungs = 1

[experiments.llama.settings]
precision = "auto"
dataset = "synthetic"
n_layer = 1
n_head = 1
n_embd = 8
block_size = 8
batch_size = 4
max_iters = 4
warmup_iters = 1
eval_iters = 1
region_batches = 1
diagnostics = false
)";

// Adds one of each kind of part to that study.
constexpr const char* kLargerProtocol = R"(
extends = "auto.toml"
activations.own = { formula = 'relu(z)', experiment.precision = "auto" }

[experiments.llama]
rungs = 2

[experiments.gpt]
tune.lr = [0.001, 0.002]
length_shares.max_iters = [0.5]

[experiments.gpt.settings]
precision = "auto"
dataset = "synthetic"
n_layer = 1
n_head = 1
n_embd = 8
block_size = 8
batch_size = 4
max_iters = 4
warmup_iters = 1
eval_iters = 1
region_batches = 1
diagnostics = false
)";

class AutoPrecision : public HostTest {
 protected:
  AutoPrecision() {
    dir.Write("auto.toml", kAutoProtocol);
    dir.Write("larger.toml", kLargerProtocol);
  }

  static Words RunOf(const std::string& protocol, const Words& more = {}) {
    return Words{"run", protocol, "--offline", "--no-report", "--jobs", "1", "--threads", "1"} +
           more;
  }

  ProgramOutput HostWithoutBf16(const Words& arguments) const {
    Invocation invocation = HostInvocation(arguments);
    invocation.environment["ONEDNN_MAX_CPU_ISA"] = "AVX2";
    return OrThrow(RunProgram(invocation));
  }

  // What the runs anywhere in the folder trained in.
  std::set<std::string> Precisions(const std::string& folder) const {
    std::set<std::string> found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(dir / folder)) {
      if (entry.path().filename() != "run.json") continue;
      const host::RunRecord record = OrThrow(host::ReadRunRecord(entry));
      const Value* own = record.arm.settings.Find("precision");
      found.insert(own == nullptr ? record.experiment.settings.Text("precision") : own->text);
    }
    return found;
  }
};

TEST_F(AutoPrecision, IsShownRecordedAndPartOfTheIdentity) {
  ASSERT_THAT(HostWithoutBf16(RunOf("auto.toml")),
              ExitsWith(0, "precision = \"auto\" is float32 in this study"));
  EXPECT_THAT(Precisions("out"), ElementsAre("float32"));
  EXPECT_THAT(Host({"report", "out"}).out, HasSubstr("steps, in float32."));
  EXPECT_THAT(Host(RunOf("auto.toml", {"--set", "precision=bf16"})),
              ExitsWith(2, "precision is bf16, but was float32"));
}

TEST_F(AutoPrecision, IsBf16JustWhereThatIsNotEmulated) {
  const ProgramOutput named =
      Host(RunOf("auto.toml", {"--set", "precision=bf16", "--output-root", "named"}));
  ASSERT_THAT(named, Succeeds());
  const bool is_emulated = named.err.find("emulated") != std::string::npos;
  ASSERT_THAT(Host(RunOf("auto.toml")), Succeeds());
  EXPECT_THAT(Precisions("out"), ElementsAre(is_emulated ? "float32" : "bf16"));
  EXPECT_EQ(Metrics("out") == Metrics("named"), !is_emulated);
}

TEST_F(AutoPrecision, StaysFloat32InEveryLaterPartOnACpuThatMayHaveBf16) {
  ASSERT_THAT(HostWithoutBf16(RunOf("auto.toml")), Succeeds());
  ASSERT_THAT(Host(RunOf("larger.toml")), Succeeds());
  EXPECT_THAT(Precisions("out"), ElementsAre("float32"));
}

TEST_F(AutoPrecision, StaysBf16InEveryLaterPartOnACpuWithout) {
  ASSERT_THAT(Host(RunOf("auto.toml", {"--set", "precision=bf16"})), Succeeds());
  ASSERT_THAT(HostWithoutBf16(RunOf("larger.toml", {"--experiments", "gpt"})),
              ExitsWith(0, "is bf16 in this study"));
  ASSERT_THAT(HostWithoutBf16(RunOf("larger.toml")), Succeeds());
  EXPECT_THAT(Precisions("out"), ElementsAre("bf16"));
  EXPECT_TRUE(Has("out/llama_n_embd_16/runs/own"));
  EXPECT_TRUE(Has("out/gpt/tuning/baseline_max_iters_2/runs/gelu"));
}

TEST_F(AutoPrecision, IsSettledAfreshOnlyIfForceArchivesTheWholeStudy) {
  ASSERT_THAT(Host(RunOf("auto.toml", {"--rungs", "2", "--set", "precision=bf16"})), Succeeds());
  ASSERT_THAT(HostWithoutBf16(RunOf("auto.toml", {"--force", "--set", "lr=0.01"})),
              AllOf(ExitsWith(0, "moved llama"), ExitsWith(0, "is bf16 in this study")));
  const Words afresh = RunOf("auto.toml", {"--rungs", "2", "--force", "--set", "lr=0.03"});
  ASSERT_THAT(HostWithoutBf16(afresh), ExitsWith(0, "is float32 in this study"));
  EXPECT_THAT(Precisions("out/llama"), ElementsAre("float32"));
  EXPECT_THAT(Host(afresh), AllOf(ExitsWith(0, "is float32"), Not(ExitsWith(0, "moved"))));
}

TEST_F(AutoPrecision, IsNotTakenFromAnExperimentThatNamesItsOwn) {
  ASSERT_THAT(Host(RunOf("auto.toml", {"--set", "precision=bf16"})), Succeeds());
  ASSERT_THAT(HostWithoutBf16(RunOf("larger.toml", {"--rungs", "1", "--activations", "gelu",
                                                    "--set", "llama.precision=bf16"})),
              Succeeds());
  EXPECT_THAT(Precisions("out/gpt"), ElementsAre("float32"));
}

TEST_F(AutoPrecision, IsFloat32ForAModelThatCannotTakeTheStudysBf16) {
  ASSERT_THAT(Host(RunOf("auto.toml", {"--set", "precision=bf16"})), Succeeds());
  dir.Write("resnet.toml",
            "extends = 'auto.toml'\n[experiments.resnet.settings]\nprecision = 'auto'\n"
            "dataset = 'synthetic'\nblocks = 1\nepochs = 1\nbatch_size = 4\n"
            "train_size = 4\nval_size = 4\ntest_size = 4\n");
  EXPECT_THAT(Host(RunOf("resnet.toml")), ExitsWith(0, "is bf16 in llama; and float32 in resnet"));
}

TEST_F(AutoPrecision, MayBeSweptButNotTuned) {
  const Words swept = RunOf("auto.toml", {"--set", "precision=auto,bf16"});
  ASSERT_THAT(HostWithoutBf16(swept), Succeeds());
  ASSERT_THAT(Host(swept + Words{"--seeds", "2"}), Succeeds());
  EXPECT_THAT(Precisions("out/llama_precision_auto"), ElementsAre("float32"));
  EXPECT_THAT(Host(RunOf("auto.toml", {"--tune", "precision=auto,bf16"})),
              ExitsWith(2, "cannot be tuned over \"auto\""));
}

TEST_F(AutoPrecision, IsSettledBeforeSlurmsTasksStart) {
  const auto submit = [&](const std::string& root) {
    return SubmitToMockSlurm(
        {"run", "auto.toml", "--offline", "--no-report", "--seeds", "2", "--output-root", root});
  };
  // The login node cannot tell what the compute nodes have.
  ASSERT_THAT(submit("fresh"), ExitsWith(0, "is float32 in this study"));
  EXPECT_THAT(Read("fresh/llama/experiment.json"), HasSubstr("\"precision\": \"float32\""));

  ASSERT_THAT(Host(RunOf("auto.toml", {"--set", "precision=bf16"})), Succeeds());
  ASSERT_THAT(submit("out"), ExitsWith(0, "is bf16 in this study"));
  ASSERT_THAT(HostWithoutBf16({"task", "out", "llama", "gelu", "2", "--offline", "--library",
                               BuildDir() / "lib/uelu/experiments.so"}),
              Succeeds());
  EXPECT_TRUE(Has("out/llama/runs/gelu/seed-2/best.safetensors"));
  EXPECT_THAT(Precisions("out"), ElementsAre("bf16"));
}

TEST_F(AutoPrecision, HoldsForASearchAndTheProtocolOfItsFinalists) {
  dir.Write("search.toml",
            "extends = 'auto.toml'\nseeds = [1, 2]\n"
            "search = { keep = 1, rungs = [{ max_iters = 2 }, {}] }\n");
  dir.Write("ideas.txt", "z * tanh(z)\n");
  const Words search = {"search",    "search.toml", "--offline", "--formulas",
                        "ideas.txt", "--no-report", "--jobs",    "1"};
  ASSERT_THAT(Host(search + Words{"--no-confirm", "--set", "precision=bf16"}), Succeeds());
  dir.Write("ideas.txt", "z * tanh(z)\nz * sin(z)\n");
  ASSERT_THAT(HostWithoutBf16(search), Succeeds());
  EXPECT_TRUE(Has("out/llama/runs/gelu"));
  EXPECT_THAT(Precisions("out"), ElementsAre("bf16"));
  EXPECT_THAT(Read("out/finalists.toml"),
              AllOf(HasSubstr("settings.precision = \"bf16\""), Not(HasSubstr("\"auto\""))));
}

TEST_F(AutoPrecision, IsTheCheckpointsOwnInEval) {
  ASSERT_THAT(Host(RunOf("auto.toml", {"--set", "precision=bf16"})), Succeeds());
  const std::string checkpoint = "out/llama/runs/gelu/seed-1/best.safetensors";
  std::filesystem::copy(dir / checkpoint, dir.path());
  for (const std::string& file : {checkpoint, std::string("best.safetensors")}) {
    EXPECT_THAT(HostWithoutBf16({"eval", "auto.toml", "--offline", "--checkpoint", file}),
                AllOf(ExitsWith(0, "emulated"),
                      Not(AnyOf(ExitsWith(0, "warning"), ExitsWith(0, "earlier release")))));
  }
}

}  // namespace
}  // namespace uelu::testing
