// The gated arms of an earlier release keep their width, which was not aligned. With mlp_dim = 100
// it was 67, and is 64 in a new study. The losses are those of the release that wrote the folder.
#include "host/store/identity.hpp"
#include "sdk/weights/safetensors.hpp"
#include "tests/e2e/stored_bf16_fixture.hpp"

namespace uelu::testing {
namespace {

struct StoredGatedWidth : StoredBf16Test {
  static Words RunExact(const std::string& root, const Words& more = {}) {
    return RunStored(root, Words{"--experiments", "exact"} + more);
  }

  std::int64_t Width(const std::string& root, const std::string& seed) const {
    const auto file = dir / root / "exact/runs/swiglu" / ("seed-" + seed) / "best.safetensors";
    const weights::File weights = OrThrow(weights::ReadSafetensors(file));
    return weights.arrays.at("model.layers.0.mlp.up_proj.weight").shape.front();
  }
};

TEST_F(StoredGatedWidth, HoldsForAResumedRunAndForMoreSeeds) {
  ASSERT_THAT(Host({"resume", "old/outputs", "--experiments", "exact", "--no-report", "--offline"}),
              ExitsWith(0, "1 of 4 runs to do"));
  EXPECT_NEAR(*Record("old/outputs/exact/runs/swiglu/seed-2").result.Final("test_loss"), 2.91445173,
              1e-5);
  ASSERT_THAT(Host(RunExact("old/outputs", {"--seeds", "3"})), ExitsWith(0, "2 of 2 runs done"));
  EXPECT_EQ(Width("old/outputs", "3"), 67);
}

TEST_F(StoredGatedWidth, HoldsForASlurmTask) {
  ASSERT_THAT(SubmitToMockSlurm(RunExact("old/outputs")), Succeeds());
  ASSERT_THAT(Host({"task", "old/outputs", "exact", "swiglu", "2", "--offline", "--library",
                    BuildDir() / "lib/uelu/experiments.so"}),
              Succeeds());
  EXPECT_NEAR(*Record("old/outputs/exact/runs/swiglu/seed-2").result.Final("test_loss"), 2.91445173,
              1e-5);
}

TEST_F(StoredGatedWidth, IsFoundInTheRunsIfTheExperimentsRecordIsLost) {
  std::filesystem::remove_all(dir / "old/outputs/rounded");
  std::filesystem::remove(dir / "old/outputs/exact/experiment.json");
  ASSERT_THAT(Host(RunExact("old/outputs")), ExitsWith(0, "1 of 4 runs to do"));
  EXPECT_EQ(Width("old/outputs", "2"), 67);
}

TEST_F(StoredGatedWidth, HoldsForEvalAndExportOfALoneCheckpointToo) {
  const std::string checkpoint = "old/outputs/exact/runs/swiglu/seed-1/best.safetensors";
  EXPECT_NEAR(ScoredLoss("exact", checkpoint), 2.91812937, 1e-5);
  std::filesystem::copy(dir / checkpoint, dir.path());
  EXPECT_NEAR(ScoredLoss("exact", "best.safetensors"), 2.91812937, 1e-5);
  ASSERT_THAT(Host({"export", "--to", "huggingface", "--checkpoint", checkpoint, "--dir", "model"}),
              Succeeds());
  EXPECT_EQ(nlohmann::json::parse(Read("model/config.json"))["intermediate_size"], 67);
}

TEST_F(StoredGatedWidth, IsNeverPooledWithTheAlignedOne) {
  ASSERT_THAT(Host(RunExact("new", {"--seeds", "3"})), Succeeds());
  EXPECT_EQ(Width("new", "3"), 64);
  const std::string run = "new/exact/runs/swiglu/seed-3";
  std::filesystem::copy(dir / run / "best.safetensors", dir.path());
  EXPECT_NEAR(ScoredLoss("exact", "best.safetensors", {"--seeds", "3"}),
              *Record(run).result.Final("test_loss"), 1e-5);

  const char* cause = "gated_width is aligned, but was unaligned";
  EXPECT_THAT(Host({"merge", "new", "--into", "old/outputs"}), ExitsWith(2, cause));
  EXPECT_THAT(Host(RunExact("old/outputs", {"--set", "gated_width=aligned"})), ExitsWith(2, cause));
}

TEST_F(StoredGatedWidth, DoesNotBindAFolderWithNoGatedArm) {
  ASSERT_THAT(
      Shell("cd old/outputs; rm -r rounded exact/runs/swiglu exact/*.json; cp -r . ../copy"),
      Succeeds());
  ASSERT_THAT(Host(RunExact("old/outputs")), ExitsWith(0, "2 of 4 runs to do"));
  EXPECT_EQ(Width("old/outputs", "1"), 64);
  // What is merged keeps the width that the new runs have.
  ASSERT_THAT(Host({"merge", "old/outputs", "--into", "old/copy"}), Succeeds());
  EXPECT_THAT(Host(RunExact("old/copy")), ExitsWith(0, "4 of 4 runs done"));
}

TEST_F(StoredGatedWidth, CountsOnlyWhereAGatedRunExists) {
  ASSERT_THAT(Shell("cp -r old/outputs plain; cd plain; rm -r rounded exact/runs/swiglu "
                    "exact/*.json"),
              Succeeds());
  const Words gelu = {"--activations", "gelu"};
  ASSERT_THAT(Host(RunExact("plain", gelu + Words{"--seeds", "3"})), Succeeds());
  EXPECT_FALSE(host::IdentityOfCheckpoint(dir / "plain/exact/runs/gelu/seed-3/best.safetensors")
                   .contains("setting.gated_width"));
  ASSERT_THAT(Host({"merge", "plain", "--into", "old/outputs"}), Succeeds());
  EXPECT_TRUE(Has("old/outputs/exact/runs/gelu/seed-3"));
  ASSERT_THAT(Host(RunExact("old/outputs", {"--seeds", "3"})), ExitsWith(0, "1 of 2 runs to do"));
  EXPECT_EQ(Width("old/outputs", "3"), 67);

  ASSERT_THAT(Host(RunExact("plain", {"--seeds", "3", "--set", "gated_width=unaligned"})),
              ExitsWith(0, "1 of 2 runs to do"));
  EXPECT_EQ(Width("plain", "3"), 67);
}

TEST_F(StoredGatedWidth, IsTheLoneCheckpointsWhenAPlainFormulaIsSwappedIn) {
  const std::string checkpoint = "old/outputs/exact/runs/swiglu/seed-1/best.safetensors";
  std::filesystem::copy(dir / checkpoint, dir.path());
  const auto loss_with_gelu = [&](const std::string& file) {
    const ProgramOutput output = Host({"eval", "old/protocol.toml", "--offline", "--experiments",
                                       "exact", "--activations", "gelu", "--checkpoint", file});
    EXPECT_THAT(output, Succeeds());
    return nlohmann::json::parse(output.out)["test_loss"];
  };
  EXPECT_EQ(loss_with_gelu("best.safetensors"), loss_with_gelu(checkpoint));
}

}  // namespace
}  // namespace uelu::testing
