// `uelu-host resume`, which has only the output folder to go by.
#include "tests/e2e/harness.hpp"
#include "tests/e2e/kill_loop.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Resume : public HostTest {
 protected:
  Resume() { dir.Write("bowl.toml", BowlProtocol()); }

  // The bowl's study with fixed seeds, tuned or not.
  void WriteFixed(const std::string& ending = "") const {
    std::string text = BowlProtocol();
    text.erase(text.find("tune.lr"));
    dir.Write("bowl.toml",
              text.erase(text.find("max_seeds"), std::size("max_seeds = 12")) + ending);
  }

  ProgramOutput Run(const Words& more = {}) const {
    return Host(Words{"run", "bowl.toml", "--threads", "1", "--no-report"} + more);
  }
  // With the accident that held the study up taken away.
  ProgramOutput Finish(const Words& more = {}) const {
    return Host(Words{"resume", "out", "--threads", "1", "--set", "failing_seed=-1"} + more);
  }
};

TEST_F(Resume, MakesTheSameDecisionsThroughKillsAndOnTwoHosts) {
  ASSERT_THAT(Host({"run", "bowl.toml", "--threads", "1", "--output-root", "calm"}), Succeeds());
  ASSERT_THAT(Run({"--set", "failing_seed=101", "--fail-fast"}), ExitsWith(1, "pending"));
  std::filesystem::remove(dir / "bowl.toml");

  const Words slow = {"resume",          "out",   "--threads",  "1", "--set",
                      "failing_seed=-1", "--set", "sleep_ms=40"};
  EXPECT_GE(
      KillRepeatedly(
          8, std::chrono::milliseconds(150), [&] { return StartHost(slow); }, [] { return true; }),
      4);
  Process other = StartHost(slow);
  ASSERT_THAT(Host(slow), Succeeds());
  ASSERT_TRUE(other.WaitFor(std::chrono::minutes(1)).value().ok()) << Read("host.log");
  EXPECT_EQ(Metrics("out"), Metrics("calm"));
  for (const std::string file : {"/comparisons.csv", "/bowl/tuning.csv"})
    EXPECT_EQ(Read("out" + file), Read("calm" + file));
}

TEST_F(Resume, GivesEachArmTheSeedsThatWereAskedOfIt) {
  for (const std::string tuning : {"", "tune.lr = [0.5, 1, 2, 4]\n"}) {
    std::filesystem::remove_all(dir / "out");
    WriteFixed(tuning);
    ASSERT_THAT(Run({"--activations", "gelu", "--seeds", "1", "2", "--set", "failing_seed=2"}),
                ExitsWith(1, "1 failed"));
    ASSERT_THAT(Run({"--activations", "gelu", "--seeds", "3"}), Succeeds());
    ASSERT_THAT(Run({"--activations", "twin", "--seeds", "5", "6", "--set",
                     tuning.empty() ? "failing_seed=5" : "failing_seed=101", "--fail-fast"}),
                ExitsWith(1, "failed"));
    ASSERT_THAT(Finish(), Succeeds());
    const std::string runs = "out/bowl/final_metrics.csv";
    EXPECT_THAT(Column(runs, "seed", "activation", "gelu"), ElementsAre("1", "2", "3"));
    EXPECT_THAT(Column(runs, "seed", "activation", "twin"), ElementsAre("5", "6"));
  }
}

TEST_F(Resume, AChoiceThatAWiderGridChangedNeedsForce) {
  WriteFixed("tune.lr = [0.5, 1]\ntune_listed_only = true\n");
  ASSERT_THAT(Run(), Succeeds());
  ASSERT_THAT(Run({"--tune", "lr=0.5,1,2"}), ExitsWith(2, "after tuning, lr is 2, but was 1"));
  EXPECT_THAT(Finish(), ExitsWith(2, "after tuning, lr is 2, but was 1"));
  ASSERT_THAT(Finish({"--force"}), ExitsWith(0, "moved bowl/runs/ahead"));
  EXPECT_THAT(Column("out/bowl/final_metrics.csv", "used_lr", "activation", "ahead"),
              ElementsAre("2", "2", "2"));
}

TEST_F(Resume, KeepsTheSeedsOfEveryCommandThatIsWaitingForItsTuning) {
  WriteFixed("tune.lr = [0.5, 1, 2]\n");
  for (const std::string seeds : {"1-2", "3-4"})
    ASSERT_THAT(Run({"--seeds", seeds, "--set", "failing_seed=101"}), ExitsWith(1, "12 failed"));
  ASSERT_THAT(Finish(), Succeeds());
  EXPECT_THAT(Column("out/bowl/final_metrics.csv", "seed", "activation", "twin"),
              ElementsAre("1", "2", "3", "4"));
}

TEST_F(Resume, SlurmsNextRoundLeavesAnArmThatAWiderGridWasNotFor) {
  WriteFixed("tune.lr = [0.5, 1]\ntune_listed_only = true\n");
  ASSERT_THAT(Run(), Succeeds());
  const auto before = Files("out/bowl/runs/ahead");
  dir.Write("sbatch", "#!/bin/sh\necho >>submitted\nwc -l <submitted\n");
  dir.Write("squeue", "#!/bin/sh\n");
  ASSERT_THAT(
      Shell("chmod +x sbatch squeue; PATH=$PWD:$PATH; uelu-host run bowl.toml --activations twin "
            "--tune lr=0.5,1,2 --force --no-report --executor slurm --set slurm.array_size=9\n"
            "SLURM_ARRAY_TASK_ID=0 sh out/slurm/1.sh; sh out/slurm/2.sh"),
      ExitsWith(0, "There is no further round"));
  EXPECT_FALSE(Has("out/bowl/tuning/lr_2/runs/ahead"));
  EXPECT_THAT(Finish(), ExitsWith(2, "bowl/runs/ahead: after tuning, lr is 2, but was 1"));
  EXPECT_EQ(Files("out/bowl/runs/ahead"), before);
}

// Release 2 wrote it, with a script whose folder is no longer there.
TEST_F(Resume, NamesWhatAFolderOfRelease2Lacks) {
  std::filesystem::copy(SourceDir() / "tests/e2e/format-1-scripts", dir.path(),
                        std::filesystem::copy_options::recursive);
  ASSERT_THAT(Shell("cd out/died; rm runs/relu/seed-3/run.json; sed -i s,/tmp/study,$PWD/gone, "
                    "experiment.json"),
              Succeeds());
  const Words resume = {"resume", "out", "--experiments", "died", "--no-report"};
  EXPECT_THAT(Host(resume + Words{"--executor", "slurm"}),
              ExitsWith(2, "has recorded no settings for Slurm"));
  EXPECT_THAT(Host(resume), ExitsWith(2, "say where it is now with --set directory=DIR"));
  EXPECT_THAT(Host(resume + Words{"--set", "directory=.", "--results-unchanged"}).err,
              HasSubstr("1 of 6 runs to do"));
}

TEST_F(Resume, LeavesWhatWasDropped) {
  WriteFixed();
  ASSERT_THAT(Run({"--set", "failing_seed=2"}), ExitsWith(1, "4 failed"));
  ASSERT_THAT(Shell("uelu-host drop out --seeds 3; uelu-host drop out --activations gelu close"),
              Succeeds());
  EXPECT_THAT(Finish(), ExitsWith(0, "4 of 4 runs done"));
  EXPECT_FALSE(Has("out/bowl/runs/gelu") || Has("out/bowl/runs/twin/seed-3"));
}

TEST_F(Resume, NeedsThePluginOnlyIfRunsAreLeft) {
  WriteFixed();
  ASSERT_THAT(Shell("cp -r '" + (BuildDir() / "tests/toy/bowl").string() +
                    "' mine; sed -i \"1c plugin_dirs = ['mine']\" bowl.toml"),
              Succeeds());
  ASSERT_THAT(Run({"--set", "failing_seed=2"}), ExitsWith(1, "4 failed"));
  std::filesystem::rename(dir / "mine", dir / "moved");
  EXPECT_THAT(Finish(), ExitsWith(2, "say where its library is with --plugin-dir"));
  ASSERT_THAT(Finish({"--plugin-dir", "moved"}), Succeeds());
  std::filesystem::remove_all(dir / "moved");
  const ProgramOutput output = Host({"resume", "out"});
  EXPECT_THAT(output, ExitsWith(0, "12 of 12 runs done"));
  EXPECT_THAT(output.out, HasSubstr("ahead"));
}

TEST_F(Resume, RefusesWhatItCannotFinishAndChangesNothing) {
  ASSERT_THAT(Run({"--set", "failing_seed=1"}), ExitsWith(1, "failed"));
  const auto before = Files("out");
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"resume", "nowhere"}, "nowhere does not exist"},
      {{"resume", "."}, "holds no runs"},
      {{"resume", "out", "--experiments", "bowel"}, "did you mean \"bowl\""},
      {{"resume", "out", "--activations", "twine"}, "did you mean \"twin\""},
      {{"resume", "out", "--set", "width=4"}, "--set width would change the results of bowl"},
      {{"resume", "out", "--set", "bowl.min_lr=1"}, "would change the results"},
      {{"resume", "out", "--set", "sleep_ms=soon"}, "must be a whole number"},
      {{"resume", "out", "--set", "figurs=false"}, "did you mean \"figures\""}};
  for (const auto& [command, cause] : cases) EXPECT_THAT(Host(command), ExitsWith(2, cause));
  EXPECT_EQ(Files("out"), before);

  ASSERT_THAT(Shell("sed -i 's/\"version\": 1/\"version\": 0/' out/bowl/experiment.json"),
              Succeeds());
  EXPECT_THAT(Finish(), ExitsWith(2, "was begun with version 0"));
  dir.Write("out/bowl/tuning/lr_2/experiment.json", "{");
  EXPECT_THAT(Finish(), ExitsWith(2, "lr_2/experiment.json is damaged"));
}

TEST_F(Resume, SubmitsWithTheSlurmSettingsThatWereRecorded) {
  dir.Write("bowl.toml",
            BowlProtocol() + "[slurm]\npartition = 'long'\noptions = ['--account=lab']\n");
  ASSERT_THAT(Run({"--set", "failing_seed=2"}), ExitsWith(1, "4 failed"));
  dir.Write("sbatch", "#!/bin/sh\necho \"$@\" >>submitted\nwc -l <submitted\n");
  ASSERT_THAT(Shell("chmod +x sbatch; PATH=$PWD:$PATH uelu-host resume out --executor slurm --set "
                    "slurm.array_size=9 --set slurm.time=90"),
              Succeeds());
  EXPECT_THAT(Lines(Read("submitted")),
              ElementsAre(AllOf(HasSubstr("--partition=long --time=90 --array=0-3"),
                                HasSubstr("--account=lab")),
                          HasSubstr("uelu-next-round")));
}

}  // namespace
}  // namespace uelu::testing
