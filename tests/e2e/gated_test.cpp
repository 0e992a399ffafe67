// Gated formulas and diagnostics, from the command line to the report.
#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::HasSubstr;
using Gated = HostTest;

Words TinyLlama(const std::string& command) {
  Words words = {command, "--profile", "modern"};
  for (const char* setting :
       {"dataset=synthetic", "n_layer=1", "n_embd=24", "n_head=2", "block_size=16", "batch_size=4",
        "max_iters=6", "eval_iters=1", "region_batches=1"}) {
    words = words + Words{"--set", setting};
  }
  return words;
}

TEST_F(Gated, ATypedFormulaTrainsAsTheShippedOneAndItsSizeIsReported) {
  const Words mine = {"--formula", "mine=F.silu(x) * u", "--set", "match_parameters=false"};
  const ProgramOutput output = Host(TinyLlama("run") + mine +
                                    Words{"--activations", "gelu", "swiglu", "mine", "polynorm",
                                          "--seeds", "1", "--set", "figures=false"});
  ASSERT_THAT(output, Succeeds());
  const std::string runs = "modern_outputs/llama_small/runs/";
  EXPECT_EQ(Read(runs + "mine/seed-1/best.safetensors"),
            Read(runs + "swiglu/seed-1/best.safetensors"));
  EXPECT_THAT(output.out, HasSubstr("Not the size of the model with GELU: SwiGLU ("));
  EXPECT_THAT(Read("modern_outputs/llama_small/final_metrics.csv"),
              HasSubstr(",parameters,step_flops\n"));
  EXPECT_THAT(Read("modern_outputs/comparisons.csv"), HasSubstr("llama_small,test_loss,mine,gelu"));
  EXPECT_THAT(
      Host(TinyLlama("eval") + mine +
           Words{"--activations", "mine", "--checkpoint", runs + "mine/seed-1/best.safetensors"})
          .out,
      HasSubstr("test_loss"));
}

TEST_F(Gated, ValidateBenchAndListTakeThem) {
  EXPECT_THAT(Host({"validate", "--formula", "mine=polynorm(z) * u"}).out,
              HasSubstr("polynorm_a3, trainable"));
  EXPECT_THAT(
      Host({"bench", "--formula", "mine=solu(z) * u", "--activations", "mine", "--repeats", "1"}),
      Succeeds());
  EXPECT_THAT(Host({"list", "swiglu"}).out, HasSubstr("arXiv:2002.05202"));
  EXPECT_THAT(Host({"run", "--formula", "clamp(z, min=0)"}),
              ExitsWith(2, "--formula takes NAME=TEXT"));
}

TEST_F(Gated, AnExperimentOfVersion1RefusesThemBeforeTraining) {
  dir.Write("bowl.toml", "experiments.bowl = {}\n");
  for (const auto& [name, cause] : {std::pair{"swiglu", "is gated"},
                                    {"polynorm", "reduces over channels"},
                                    {"apl", "starts at random"}}) {
    EXPECT_THAT(Host({"run", "bowl.toml", "--plugin-dir", BuildDir() / "tests/toy/bowl",
                      "--activations", name}),
                ExitsWith(2, cause));
  }
  EXPECT_FALSE(Has("study_outputs"));
}

TEST_F(Gated, AProtocolsOwnNamesWinOverTheCatalogue) {
  dir.Write("own.toml",
            "[activations.swiglu]\nformula = 'z * u'\nparameters.u = 2\n"
            "[activations.mine]\nformula = 'swiglu(z) + 1'\naliases = ['selu']\n");
  EXPECT_THAT(Host({"list", "own.toml", "selu"}).out, HasSubstr("z * 2 + 1"));
}

TEST_F(Gated, WithNoUsableGpuTheyRunOnTheCpuAndStillExportAsCuda) {
  const ProgramOutput output = Shell(
      "CUDA_VISIBLE_DEVICES=97 uelu-host " +
      ShellLine(TinyLlama("run") + Words{"--activations", "gelu", "--seeds", "1", "--no-report"}));
  EXPECT_THAT(output, ExitsWith(0, "so the runs will use the CPU"));
  EXPECT_THAT(Host(TinyLlama("run") + Words{"--device", "cpu", "--set", "precision=tf32"}),
              ExitsWith(2, "needs a GPU"));
  EXPECT_THAT(Host({"export", "--activations", "swiglu", "--to", "cuda"}).out,
              HasSubstr("KERNEL backward"));
}

TEST_F(Gated, AStudyThatBeganOnAGpuIsNotFinishedOnTheCpuUnasked) {
  const auto run = [&](const Words& more) {
    return Shell(
        "CUDA_VISIBLE_DEVICES= uelu-host " +
        ShellLine(TinyLlama("run") +
                  Words{"--activations", "gelu", "--no-report", "--output-root", "out", "--seeds"} +
                  more));
  };
  ASSERT_THAT(run({"1"}), Succeeds());
  ASSERT_THAT(
      Shell(R"(sed -i -E 's/"device": *"cpu"/"device": "cuda:0"/' $(find out -name run.json))"),
      Succeeds());
  EXPECT_THAT(run({"1"}), Succeeds());
  EXPECT_THAT(run({"1", "2"}), ExitsWith(2, "Give --device cpu"));
  EXPECT_THAT(run({"1", "2", "--device", "cpu"}), Succeeds());
}

using Doctor = HostTest;

TEST_F(Doctor, ChecksAndTimesEveryModel) {
  const ProgramOutput output = Host({"doctor", "--set", "batch_size=4", "--set", "train_size=16",
                                     "--set", "val_size=4", "--set", "test_size=4"});
  EXPECT_THAT(output, Succeeds());
  EXPECT_THAT(output.out, ::testing::ContainsRegex("LibTorch +2\\."));
  for (const std::string model : {"gpt", "llama", "mixer", "vit", "resnet"})
    EXPECT_THAT(output.out,
                ::testing::ContainsRegex("\n" + model + " [^\n]* [0-9]+\\.[0-9]+ +passed"));
  EXPECT_THAT(Host({"doctor", "--device", "cuda:99"}), ExitsWith(2, "--device cuda:99"));
}

using Diagnosed = HostTest;

TEST_F(Diagnosed, RunsHaveTheSameWeightsAndGiveTheirTablesFiguresAndEvents) {
  const Words run =
      TinyLlama("run") + Words{"--activations", "gelu", "snake", "--seeds", "1", "--threads", "2"};
  ASSERT_THAT(Host(run), Succeeds());
  ASSERT_THAT(
      Host(run + Words{"--set", "diagnostics=false", "--output-root", "without", "--no-report"}),
      Succeeds());
  const std::string weights = "/llama_small/runs/snake/seed-1/best.safetensors";
  EXPECT_EQ(Read("modern_outputs" + weights), Read("without" + weights));
  EXPECT_THAT(Host(run + Words{"--output-root", "without", "--no-report"}),
              ExitsWith(0, "2 of 2 runs done"));

  EXPECT_THAT(Read("modern_outputs/llama_small/diagnostics.csv"),
              HasSubstr("activation,seed,step,site,zero_fraction,"));
  EXPECT_THAT(Read("modern_outputs/llama_small/gradients.csv"), HasSubstr("clipped_fraction"));
  for (const char* figure : {"diagnostics", "diagnostics_by_site", "shapes_snake"})
    EXPECT_TRUE(Has(std::string("modern_outputs/figures/llama_small_") + figure + ".png"))
        << figure;
  EXPECT_THAT(Host(TinyLlama("eval") +
                   Words{"--activations", "snake", "--checkpoint", "modern_outputs" + weights})
                  .out,
              ::testing::AllOf(HasSubstr("dead_fraction"), HasSubstr("gradient_norm")));

  const auto figures = Files("modern_outputs/figures");
  ASSERT_THAT(Host(run + Words{"--set", "figures=false"}), Succeeds());
  EXPECT_EQ(Files("modern_outputs/figures"), figures);
  std::filesystem::remove_all(dir / "modern_outputs/figures");
  ASSERT_THAT(Host({"report", "modern_outputs"}), Succeeds());
  EXPECT_EQ(Files("modern_outputs/figures").size(), figures.size());
}

}  // namespace
}  // namespace uelu::testing
