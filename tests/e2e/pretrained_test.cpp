// Scoring and fine-tuning a model that is already trained, with another activation swapped in.
#include "tests/e2e/pretrained_fixture.hpp"

namespace uelu::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

using Pretrained = WithLlamas;

// The losses are transformers'.
TEST_F(Pretrained, ConfigJsonDecidesHowALlamaIsScored) {
  EXPECT_NEAR(Loss({"llama.toml", "--checkpoint", "theta500k/model.safetensors"}), 1.08708, 1e-5);
  EXPECT_NEAR(Loss({"llama.toml", "--checkpoint", "gqa/"}), 3.25029, 1e-5);
  EXPECT_NEAR(Loss({"llama.toml", "--set", "pretrained=gelu", "--activations", "geglu"}), 0.92964,
              1e-5);
  EXPECT_THAT(Eval({"llama.toml", "--checkpoint", "gelu"}),
              ExitsWith(0, "z * normal_cdf(z) * u, is swapped for z * sigmoid(z) * u"));

  // With no protocol, the model has its own activation.
  const ProgramOutput alone =
      Eval({"--set", "pretrained=gelu", "--set", "train_text_file=train.txt", "--set",
            "val_text_file=val.txt", "--set", "block_size=32", "--set", "n_head=8"});
  EXPECT_THAT(alone, ExitsWith(0, "n_head is that of gelu, and not the one that was set"));
  EXPECT_THAT(alone.err, Not(HasSubstr("swapped")));
  EXPECT_NEAR(nlohmann::json::parse(alone.out)["final_val_loss"], 0.92964, 1e-5);
}

TEST_F(Pretrained, WhatDoesNotFitIsRefusedByName) {
  EXPECT_THAT(Eval({"llama.toml"}), ExitsWith(2, "--checkpoint or --set pretrained=FOLDER"));
  EXPECT_THAT(Eval({"--checkpoint", "."}), ExitsWith(2, "has no config.json"));
  EXPECT_THAT(Eval({"--checkpoint", "gqa", "--formula", "a=silu(z)", "--formula", "b=relu(z)"}),
              ExitsWith(2, "one name to --activations"));
  EXPECT_THAT(Host({"run", "tune.toml", "--offline"}), ExitsWith(2, "FOLDER does not exist"));
  EXPECT_THAT(Host({"run", "gpt2.toml", "--offline", "--set", "pretrained=gqa"}),
              ExitsWith(2, "needs plugin = \"llama\", as in --profile pretrained_llama"));
  EXPECT_THAT(Host({"run", "tune.toml", "--offline", "--set", "pretrained=gqa", "--set",
                    "relu.experiment.n_layer=2"}),
              ExitsWith(2, "cannot have its own n_layer"));
  EXPECT_THAT(Eval({"llama.toml", "--checkpoint", "gqa", "--set", "encoding=bpe8k"}),
              ExitsWith(2, "has no tokenizer, and its vocab_size is 38"));
  dir.Write("gelu/model.safetensors", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_THAT(Eval({"--checkpoint", "gelu"}), ExitsWith(2, "git lfs pull"));
  ASSERT_THAT(Shell("sed -i s/default/yarn/ gqa/config.json"), Succeeds());
  EXPECT_THAT(Eval({"llama.toml", "--checkpoint", "gqa/model.safetensors"}),
              ExitsWith(2, "config.json: rope_parameters.rope_type is \"yarn\""));
}

TEST_F(Pretrained, AStudyReportsTheLossAtTheSwapAndAfterAndKnowsItsWeights) {
  const Words run = {"run",           "tune.toml",     "--offline", "--formula",
                     "same.logits=z", "--activations", "silu",      "tuelu",
                     "relu",          "same",          "--set"};
  const ProgramOutput output = Host(run + Words{"pretrained=theta500k"});
  ASSERT_THAT(output, ExitsWith(0, "is swapped for max(z, 0) * u"));
  EXPECT_THAT(output.out, ::testing::ContainsRegex("At the swap.*\n *SiLU +1 +1.0871 "));
  EXPECT_NEAR(Final("llama", "silu", "swap_val_loss"), 1.08708, 1e-5);
  // An arm with no MLP formula of its own keeps the model's.
  EXPECT_NEAR(Final("llama", "same", "swap_val_loss"), 1.08708, 1e-5);
  // SiLU is wider than TUELU's first value, 1.25, and far from ReLU.
  EXPECT_GT(Final("llama", "tuelu", "trainable_beta"), 2);
  EXPECT_NEAR(Final("llama", "tuelu", "swap_val_loss"), 1.08708, 0.01);
  EXPECT_GT(Final("llama", "relu", "swap_val_loss"), 1.1);
  EXPECT_LT(Final("llama", "relu", "final_val_loss"), Final("llama", "relu", "swap_val_loss"));

  const Words tuelu = {"tune.toml", "--activations", "tuelu"};
  const Words tuned = tuelu + Words{"--checkpoint", "out/llama/runs/tuelu/seed-1/best.safetensors"};
  EXPECT_NEAR(Loss(tuelu + Words{"--set", "pretrained=theta500k"}),
              Final("llama", "tuelu", "swap_val_loss"), 1e-6);
  EXPECT_NEAR(Loss(tuned), Final("llama", "tuelu", "final_val_loss"), 1e-6);
  EXPECT_THAT(Eval(tuned + Words{"--set", "pretrained=gelu"}),
              ExitsWith(2, "whose config.json differs in hidden_act"));

  // The folder may move, but its weights may not change.
  ASSERT_THAT(Shell("mv theta500k moved"), Succeeds());
  EXPECT_THAT(Eval(tuned), ExitsWith(2, "name that with --set pretrained=FOLDER"));
  const auto files = Files("out/llama/runs");
  EXPECT_THAT(Host(run + Words{"pretrained=moved"}), ExitsWith(0, "4 of 4 runs done"));
  EXPECT_EQ(Files("out/llama/runs"), files);
  ASSERT_THAT(Shell("cp gelu/model.safetensors moved"), Succeeds());
  EXPECT_THAT(Host(run + Words{"pretrained=moved"}), ExitsWith(2, "pretrained weights"));
}

TEST_F(Pretrained, EvalSwapsATrainableFormulaIntoOurOwnCheckpoint) {
  const Words model = {"llama.toml",     "--set", "max_iters=40",    "--set",
                       "warmup_iters=2", "--set", "region_batches=8"};
  ASSERT_THAT(Host(Words{"run", "--offline"} + model +
                   Words{"--output-root", "out", "--no-report", "--formula",
                         "wide=z * clamp(0.5 + z / 6, 0, 1)", "--activations", "wide"}),
              Succeeds());
  const Words checkpoint =
      model + Words{"--checkpoint", "out/llama/runs/wide/seed-1/best.safetensors"};
  const ProgramOutput swapped = Eval(checkpoint + Words{"--activations", "tuelu"});
  ASSERT_THAT(swapped, ExitsWith(0, "whose parameters are fitted to it"));
  const auto scores = nlohmann::json::parse(swapped.out);
  EXPECT_NEAR(scores["trainable_beta"], 3, 1e-3);
  EXPECT_NEAR(scores["final_val_loss"], Loss(checkpoint + Words{"--activations", "hardswish"}),
              1e-5);
  EXPECT_THAT(
      Eval(checkpoint + Words{"--formula", "n=hardswish(z)", "--formula", "n.norm=dyt(z)"}),
      ExitsWith(0, "is swapped for tanh(dyt_alpha * z), whose parameters are fitted to it"));
  EXPECT_THAT(Eval(checkpoint + Words{"--activations", "swiglu"}),
              ExitsWith(2, "its MLPs are not gated"));
}

TEST_F(Pretrained, AnEarlierReleasesCheckpointIsExportedAndReadBack) {
  std::filesystem::copy(SourceDir() / "tests/e2e/format-1", dir / "old",
                        std::filesystem::copy_options::recursive);
  const std::string checkpoint = "old/outputs/text/runs/gelu/seed-1/best.safetensors";
  const Words write = {"export", "--to", "huggingface", "--dir", "model", "--checkpoint"};
  EXPECT_THAT(Host(write + Words{"old/outputs/images/runs/gelu/seed-1/best.safetensors"}),
              ExitsWith(2, "not a checkpoint of `gpt` or `llama`"));
  EXPECT_FALSE(Has("model"));
  ASSERT_THAT(Host(write + Words{checkpoint}), ExitsWith(0, "no tokenizer"));
  EXPECT_THAT(Host(write + Words{checkpoint}), ExitsWith(2, "is not an empty folder"));
  const Words eval = {"old/protocol.toml", "--experiments", "text",
                      "--activations",     "gelu",          "--checkpoint"};
  // Another program's config.json beside a checkpoint is not read.
  dir.Write("old/outputs/text/runs/gelu/seed-1/config.json", R"({"best_val_loss": Infinity})");
  EXPECT_EQ(Loss(eval + Words{"model"}), Loss(eval + Words{checkpoint}));
}

}  // namespace
}  // namespace uelu::testing
