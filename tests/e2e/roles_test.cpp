// The shipped models with formulas in other roles, from the command line to the report and back.
#include <nlohmann/json.hpp>

#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct RolesOfALlama : HostTest {
  RolesOfALlama() {
    dir.Write("p.toml", R"toml(seeds = [1]
output_root = "out"
[experiments.llama.settings]
dataset = "synthetic"
n_layer = 2
n_embd = 24
n_head = 2
block_size = 16
batch_size = 4
max_iters = 6
warmup_iters = 1
eval_iters = 1
region_batches = 1
[activations.gelu]
[activations.dyt]
[activations.mine]
plugin = "tuelu"
attention_gate = "z * sigmoid(u)"
logits = "cap * tanh(z / cap)"
parameters.cap = { value = 2, trainable = true }
experiment.optimizer = "adamw"
[reporters.paper]
)toml");
  }
};

TEST_F(RolesOfALlama, TheReportEvalAndExportKnowEachSitesRole) {
  const ProgramOutput output = Host({"run", "p.toml", "--threads", "1"});
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(output.out, AllOf(HasSubstr("DyT (norm = tanh(alpha * z) with alpha = 0.5)"),
                                HasSubstr("more FLOPs")));
  EXPECT_THAT(Column("out/llama/parameters.csv", "site", "role", "norm"),
              ElementsAre("0", "1", "2", "3", "4", "0", "1", "2", "3", "4"));
  EXPECT_THAT(Column("out/llama/parameters.csv", "parameter", "role", "logits"),
              ElementsAre("cap", "cap"));
  EXPECT_THAT(Column("out/llama/diagnostics.csv", "site", "role", "attention_gate"),
              ElementsAre("0", "1", "0", "1"));
  for (const char* figure : {"llama_norm_shapes_dyt", "llama_logits_shapes_mine",
                             "llama_attention_gate_diagnostics", "norm_activations"})
    EXPECT_TRUE(Has("out/figures/" + std::string(figure) + ".pdf")) << figure;

  const Words checkpoint = {"--checkpoint", "out/llama/runs/mine/seed-1/best.safetensors"};
  const ProgramOutput scored =
      Host(Words{"eval", "p.toml", "--threads", "1", "--activations", "mine"} + checkpoint);
  EXPECT_THAT(scored.err, ::testing::Not(HasSubstr("warning")));
  const auto scores = nlohmann::json::parse(scored.out);
  EXPECT_EQ(
      scores.at("test_loss"),
      std::stod(Column("out/llama/final_metrics.csv", "test_loss", "activation", "mine").at(0)));
  EXPECT_EQ(scores.at("diagnostics").back().at("role"), "logits");

  EXPECT_THAT(Host(Words{"export"} + checkpoint),
              ExitsWith(2, "has one for mlp, attention_gate, logits"));
  EXPECT_THAT(Host(Words{"export", "--role", "logits"} + checkpoint).out,
              AllOf(HasSubstr("ROLE = \"logits\""), HasSubstr("{\"cap\": ")));
  EXPECT_THAT(Host({"export", "--activations", "dyt", "--checkpoint",
                    "out/llama/runs/gelu/seed-1/best.safetensors"}),
              ExitsWith(2, "it records no formula for norm"));
}

TEST_F(RolesOfALlama, CommandsThatTrainNothingKnowThemToo) {
  EXPECT_THAT(Host({"validate", "p.toml"}).out, HasSubstr("logits: it goes on the logits"));
  EXPECT_THAT(Host({"validate", "--formula", "mine.norm=log(z)"}),
              ExitsWith(2, "would spoil training"));
  EXPECT_THAT(Host({"export", "--activations", "derf"}).out, HasSubstr("ROLE = \"norm\""));
  EXPECT_THAT(Host({"export", "--formula", "mine.logits=sin(z)", "--to", "latex"}).out,
              HasSubstr("% It goes on the logits"));
  EXPECT_THAT(Host({"list", "soft_cap"}).out, HasSubstr("logits = cap * tanh(z / cap)"));
  EXPECT_THAT(Host({"run", "--profile", "roles", "--print-only"}), Succeeds());
  EXPECT_THAT(
      Host({"run", "--experiments", "mixer", "--activations", "gated_attention", "--print-only"}),
      ExitsWith(2, "no such place, but only mlp, norm, logits"));
  for (const std::string setting : {"dataset=tinystories", "block_size=8", "test_fraction=0.1"})
    EXPECT_THAT(Host({"run", "p.toml", "--set", "dyt.experiment." + setting}),
                ExitsWith(2, "changes the data or what is measured"));
}

}  // namespace
}  // namespace uelu::testing
