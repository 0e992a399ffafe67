// Models that go from transformers to uelu, and back.
#include "tests/e2e/pretrained_fixture.hpp"
#include "tests/support/oracle.hpp"

namespace uelu::testing {
namespace {

constexpr double kSameLoss = 1e-5;

class HuggingFace : public WithLlamas {
 protected:
  nlohmann::json Ask(const std::string& action, const Words& models = {}) const {
    return nlohmann::json::parse(AskOracle("huggingface.py", Words{action, dir.path()} + models));
  }

  void ExpectTheSameLossOnceExported(const Words& experiments) const {
    std::map<std::string, double> ours;
    Words folders;
    for (const std::string& experiment : experiments) {
      for (const std::string& arm :
           Column("out/" + experiment + "/final_metrics.csv", "activation")) {
        folders.push_back(absl::StrCat(experiment, "_", arm));
        ASSERT_THAT(
            Host({"export", "--to", "huggingface", "--dir", folders.back(), "--checkpoint",
                  absl::StrCat("out/", experiment, "/runs/", arm, "/seed-1/best.safetensors")}),
            Succeeds());
        ours[folders.back()] = Final(experiment, arm, "final_val_loss");
      }
    }
    const nlohmann::json theirs = Ask("score", folders);
    ASSERT_GT(ours.size(), experiments.size());
    for (const auto& [folder, loss] : ours)
      EXPECT_NEAR(theirs.at(folder), loss, kSameLoss) << folder;
  }
};

TEST_F(HuggingFace, FoldersScoreAsInTransformersBeforeAndAfterFineTuning) {
  UELU_SKIP_WITHOUT_PYTHON();
  const nlohmann::json made = Ask("make");
  ASSERT_EQ(made["losses"].size(), 7);
  const Words text = {"--set", "train_text_file=train.txt",
                      "--set", "val_text_file=val.txt",
                      "--set", "block_size=32"};
  for (const auto& [name, loss] : made["losses"].items())
    EXPECT_NEAR(Loss(text + Words{"--checkpoint", name}), loss, kSameLoss) << name;
  EXPECT_THAT(Eval(text + Words{"--checkpoint", "gpt2", "--set", "block_size=41"}),
              ExitsWith(2, "n_positions is 40, so block_size cannot be 41"));

  const Words run = {"run", "--offline", "--activations", "relu", "tuelu", "geglu", "dyt", "--set"};
  ASSERT_THAT(Host(run + Words{"pretrained=gpt2", "gpt2.toml"}), Succeeds());
  ASSERT_THAT(Host(run + Words{"pretrained=llama", "tune.toml"}), Succeeds());
  for (const auto& [name, loss] : made["with_relu"].items())
    EXPECT_NEAR(Final(name, "relu", "swap_val_loss"), loss, kSameLoss) << name;
  // GPT-2 gets a u that starts as 1, and its own GELU is within 1e-3 of the exact one.
  EXPECT_NEAR(Final("gpt2", "geglu", "swap_val_loss"), made["losses"]["gpt2"], 1e-3);
  const Words widths = Column("out/gpt2/parameters.csv", "mean", "activation", "tuelu");
  for (int site = 0; site < 2; ++site)
    EXPECT_NEAR(std::stod(widths.at(site)), made["widths"][site], 0.015);

  ExpectTheSameLossOnceExported({"gpt2", "llama"});
  EXPECT_FALSE(Has("llama_relu/modeling_uelu.py"));
  EXPECT_FALSE(Has("gpt2_relu/modeling_uelu.py"));
}

TEST_F(HuggingFace, AnExportedModelHasOurLossWhateverItsFormulas) {
  UELU_SKIP_WITHOUT_PYTHON();
  const std::string settings =
      ".settings]\ntrain_text_file = 'train.txt'\nval_text_file = 'val.txt'\ntest_fraction = "
      "0\nblock_size = 32\n"
      "batch_size = 4\nn_layer = 2\nn_head = 2\nn_embd = 16\nmax_iters = 20\nwarmup_iters = "
      "2\neval_iters = 1\nregion_batches = 1\n";
  dir.Write("own.toml", "seeds = [1]\noutput_root = 'out'\n[experiments.gpt" + settings +
                            "lr = 0.01\n[experiments.llama" + settings + R"(
encoding = 'bpe8k'
[activations.gelu]
[activations.swiglu]
experiment.qk_norm = false
[activations.tuelu]
experiment = { input_gain = 2, match_output = true, qk_norm = true }
[activations.dgelu]
[activations.polynorm]
[activations.all]
formula = 'where(z > 0, z, slope * z) * u'
norm = 'tanh(alpha * z)'
attention_gate = 'z * sigmoid(alpha * u)'
logits = 'tanh(alpha * z) / alpha'
parameters.slope = { value = 0.25, trainable = true }
settings.slope_scope = 'channel'
parameters.alpha = { value = 0.5, trainable = true }
[reporters.paper.settings]
figures = false
)");
  ASSERT_THAT(Host({"run", "own.toml", "--offline"}), Succeeds());
  ExpectTheSameLossOnceExported({"gpt", "llama"});
  EXPECT_FALSE(Has("llama_swiglu/modeling_uelu.py"));
  EXPECT_TRUE(Has("llama_gelu/modeling_uelu.py"));

  // A folder that needs no code of its own is read back, with its tokenizer of characters.
  EXPECT_NEAR(Loss({"own.toml", "--activations", "gelu", "--checkpoint", "gpt_gelu"}),
              Final("gpt", "gelu", "final_val_loss"), kSameLoss);
}

}  // namespace
}  // namespace uelu::testing
