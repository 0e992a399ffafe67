// `run --formula` with nothing else, on a model that is shrunk to a few milliseconds a run.
#include <nlohmann/json.hpp>

#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class FrontDoor : public HostTest {
 protected:
  FrontDoor() { WriteMadeUpShakespeare(); }

  static Words Shrunk(Words command) {
    for (const char* setting :
         {"max_iters=24", "warmup_iters=2", "n_layer=1", "block_size=8", "batch_size=16"})
      command = command + Words{"--set", setting};
    return command;
  }

  ProgramOutput Run(const Words& more) const {
    return Host(Shrunk({"run", "--set", "figures=false", "--seeds", "1-3", "--max-seeds", "3"}) +
                more);
  }
};

TEST_F(FrontDoor, TunesAnIdeaBesideItsRivalsAndKeepsThemForTheNext) {
  const Words narrow = {"--set", "n_embd=8"};
  ASSERT_THAT(Run(narrow + Words{"--formula", "mine=gelu(4 * z) / 2"}), Succeeds());
  const std::string comparisons = "compare_outputs/comparisons.csv";
  EXPECT_THAT(Column(comparisons, "activation"), ElementsAre("squared_relu", "swiglu", "mine"));
  EXPECT_THAT(Column(comparisons, "basis"), Each("tuned"));
  EXPECT_THAT(Column(comparisons, "verdict", "activation", "mine"), ElementsAre("rescaled"));
  const std::string tuning = "compare_outputs/llama_tiny/tuning.csv";
  EXPECT_THAT(Column(tuning, "input_gain", "activation", "squared_relu"), Each("1"));
  const Words scores = Column(tuning, "score", "activation", "mine");

  const ProgramOutput second = Run(narrow + Words{"--formula", "next=z * sigmoid(z + 1)"});
  ASSERT_THAT(second, Succeeds());
  EXPECT_THAT(second.err, Not(ContainsRegex("(gelu|relu|swiglu|mine) seed")));
  EXPECT_THAT(Column(comparisons, "activation"), ::testing::SizeIs(4));
  EXPECT_EQ(Column(tuning, "score", "activation", "mine"), scores);
  EXPECT_THAT(Host({"resume", "compare_outputs", "--no-report"}).err, Not(HasSubstr("to do")));
}

TEST_F(FrontDoor, ACheckpointKeepsItsGainsWhereverItIs) {
  const Words mine = {"--formula", "mine=tanh(z)", "--activations", "mine", "--set", "lr=0.02"};
  ASSERT_THAT(Run(mine + Words{"--tune", "input_gain=3"}), Succeeds());
  std::filesystem::copy(dir / "compare_outputs/llama_tiny/runs/mine/seed-1/best.safetensors",
                        dir.path());
  const Words checkpoint = {"--checkpoint", "best.safetensors"};
  for (const Words& named : {Words{}, Words{"--formula", "mine=tanh(z)"}})
    EXPECT_THAT(Host(Words{"export"} + checkpoint + named).out,
                ContainsRegex("0\\.7[0-9]* \\* .*tanh\\(3"));

  const ProgramOutput scored = Host(Shrunk({"eval", "--profile", "compare"}) + mine + checkpoint);
  ASSERT_THAT(scored, Succeeds());
  EXPECT_NEAR(nlohmann::json::parse(scored.out)["test_loss"],
              std::stod(Column("compare_outputs/llama_tiny/final_metrics.csv", "test_loss").at(0)),
              1e-5);
}

TEST_F(FrontDoor, LargerRungsAreOneOptionAway) {
  const Words run = {"--formula", "mine=tanh(z)", "--activations", "gelu",        "mine",
                     "--set",     "lr=0.02",      "--set",         "input_gain=1"};
  ASSERT_THAT(Run(run), Succeeds());
  const ProgramOutput output = Run(run + Words{"--rungs", "2"});
  ASSERT_THAT(output, ExitsWith(0, "12 of 24 runs to do"));
  EXPECT_THAT(Column("compare_outputs/comparisons.csv", "experiment"),
              ElementsAre("llama_tiny", "llama_tiny_n_embd_128_n_head_4"));
  EXPECT_THAT(output.out, ContainsRegex("grows|fades|reverses"));
}

}  // namespace
}  // namespace uelu::testing
