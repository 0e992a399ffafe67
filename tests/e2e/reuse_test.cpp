// Which runs share a worker's process, and what becomes of them when it dies.
#include <absl/strings/str_cat.h>

#include <csignal>
#include <filesystem>

#include "host/store/record.hpp"
#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::ElementsAre;

class Reuse : public ToyTest {
 protected:
  Reuse() {
    std::filesystem::copy(BuildDir() / "tests/toy/counter/counter.so", dir / "counter.so");
    WriteProtocol("seeds = [1, 2, 3, 4]\n[experiments.counter]\n");
  }

  void WriteProtocol(const std::string& text) const {
    dir.Write("counter.toml", "output_root = 'out'\n" + text + "[activations.relu]\n");
  }

  static Words RunCounter(const Words& more = {}, const char* jobs = "1") {
    return Words{"run", "counter.toml", "--plugin-dir", "counter.so", "--no-report", "--jobs",
                 jobs} +
           more;
  }

  static std::string Folder(int seed, const std::string& experiment = "counter") {
    return absl::StrCat("out/", experiment, "/runs/relu/seed-", seed);
  }

  // Empty if the run has not recorded it.
  std::string Fact(const std::string& name, const std::string& folder) const {
    const auto record = host::ReadRunRecord(dir / folder / "run.json");
    const Settings facts{record.ok() ? record->result.facts : std::vector<Value>()};
    return facts.Find(name) == nullptr ? "" : facts.Text(name);
  }

  // For each seed, how many runs its process had had, with its own.
  Words Counts() const {
    Words counts;
    for (int seed = 1; seed <= 4; ++seed) counts.push_back(Fact("runs", Folder(seed)));
    return counts;
  }

  // Starts four tuning runs at once. Returns when the workers of seed 1 are idle, and gives their
  // ids. Those of seed 2 wait for the file "go", and the next round then has four runs too.
  Process StartWithIdleWorkers(std::vector<int>& idle) const {
    WriteProtocol(
        "seeds = [3, 4, 5, 6]\ntune_seeds = [1, 2]\n[experiments.counter]\ntune.lr = [1, 2]\n"
        "tune_listed_only = true\n");
    Process running = StartHost(RunCounter({"--set", "event=wait"}, "4"));
    for (const std::string candidate : {"lr_1", "lr_2"}) {
      const std::string folder = Folder(1, "counter/tuning/" + candidate);
      EXPECT_TRUE(Eventually([&] { return !Fact("pid", folder).empty(); })) << Read("host.log");
      idle.push_back(std::stoi(Fact("pid", folder)));
    }
    return running;
  }
};

TEST_F(Reuse, RunsShareAProcessButNotALog) {
  ASSERT_THAT(Host(RunCounter()), Succeeds());
  EXPECT_THAT(Counts(), ElementsAre("1", "2", "3", "4"));
  for (int seed = 1; seed <= 4; ++seed)
    EXPECT_EQ(Read(Folder(seed) + "/run.log"), absl::StrCat("seed ", seed, "\n"));
  EXPECT_FALSE(IsAlive(std::stoi(Fact("pid", Folder(4)))));
}

TEST_F(Reuse, APluginThatDoesNotAskHasAProcessForEachRun) {
  ASSERT_THAT(Host(RunCounter({"--set", "reuse=false"})), Succeeds());
  EXPECT_THAT(Counts(), ElementsAre("1", "1", "1", "1"));
}

TEST_F(Reuse, ACrashCostsOneRun) {
  EXPECT_THAT(Host(RunCounter({"--set", "event=crash"})),
              ExitsWith(1, "3 of 4 runs done, 1 failed"));
  EXPECT_THAT(Counts(), ElementsAre("1", "", "1", "2"));
}

TEST_F(Reuse, AFailureEndsTheProcess) {
  EXPECT_THAT(Host(RunCounter({"--set", "event=throw"})), ExitsWith(1, "the counter broke"));
  EXPECT_THAT(Counts(), ElementsAre("1", "2", "1", "2"));
}

TEST_F(Reuse, ADivergenceLeavesTheProcess) {
  EXPECT_THAT(Host(RunCounter({"--set", "event=diverge"})), ExitsWith(1, "1 diverged"));
  EXPECT_THAT(Counts(), ElementsAre("1", "2", "3", "4"));
}

TEST_F(Reuse, AProcessThatKeepsHalfOfItsMemoryIsReplaced) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer cannot start under ulimit -d";
#endif
  ASSERT_THAT(Shell("ulimit -d 200000; uelu-host " + ShellLine(RunCounter({"--set", "leak=0.3"}))),
              Succeeds());
  EXPECT_THAT(Counts(), ElementsAre("1", "2", "1", "2"));
}

TEST_F(Reuse, AProcessLastsFromOneRoundToTheNext) {
  ASSERT_THAT(Host(RunCounter({"--tune", "lr=[1,2]"})), Succeeds());
  // The loss falls with the rate, so tuning takes the two rates and six more, one in each round.
  EXPECT_THAT(Counts(), ElementsAre("9", "10", "11", "12"));
}

TEST_F(Reuse, AnIdleWorkerThatIsKilledOrSignalledCostsNoRun) {
  for (const int signal : {SIGKILL, SIGTERM}) {
    std::filesystem::remove_all(dir / "out");
    std::filesystem::remove(dir / "go");
    std::vector<int> idle;
    Process running = StartWithIdleWorkers(idle);
    for (const int worker : idle) ASSERT_EQ(kill(worker, signal), 0);
    dir.Write("go", "");
    EXPECT_TRUE(running.Wait().ok()) << Read("host.log");
    EXPECT_EQ(Fact("runs", Folder(3)), "1");
  }
}

TEST_F(Reuse, ALibraryThatWasReplacedGetsANewProcess) {
  Process running = StartHost(RunCounter({"--set", "event=wait"}));
  ASSERT_TRUE(Eventually([&] { return !Read(Folder(2) + "/run.log").empty(); }));
  std::filesystem::copy(dir / "counter.so", dir / "rebuilt");
  std::filesystem::rename(dir / "rebuilt", dir / "counter.so");
  dir.Write("go", "");
  EXPECT_TRUE(running.Wait().ok()) << Read("host.log");
  EXPECT_THAT(Counts(), ElementsAre("1", "2", "1", "2"));
}

TEST_F(Reuse, AnIdleWorkerDiesWithItsHost) {
  std::vector<int> idle;
  const Process running = StartWithIdleWorkers(idle);
  ASSERT_TRUE(IsAlive(idle[0]));
  running.Signal(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return !IsAlive(idle[0]); }));
}

}  // namespace
}  // namespace uelu::testing
