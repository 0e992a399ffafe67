// No accident loses a finished run, or passes for a result.
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <csignal>

#include "tests/e2e/harness.hpp"
#include "tests/e2e/kill_loop.hpp"

namespace uelu::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

constexpr const char* kFirstRun = "out/first/runs/relu/seed-1";

class Accidents : public ToyTest {
 protected:
  // Leaves the first run waiting halfway, until the file "gate" exists.
  Process StartAndHold(const Words& arguments) {
    Process process = StartHost(arguments + Words{"--set", "gate=gate"});
    EXPECT_TRUE(Eventually([&] { return Has(fs::path(kFirstRun) / "resume-toy"); }));
    return process;
  }

  void ExpectToEndAsACleanStudy(const Words& arguments = RunToy()) {
    ASSERT_THAT(Host(arguments), Succeeds());
    ASSERT_THAT(Host(arguments + Words{"--output-root", "clean"}), Succeeds());
    EXPECT_EQ(Metrics("out"), Metrics("clean"));
    EXPECT_EQ(Files("out"), Files("clean"));
  }
};

struct Failure {
  const char* accident;
  const char* cause;
};

class Failures : public Accidents, public ::testing::WithParamInterface<Failure> {};

TEST_P(Failures, FailOneRunWhichThenResumes) {
  const ProgramOutput output =
      Host(RunToy({"--set", std::string("accident=") + GetParam().accident}));
  EXPECT_THAT(output, ExitsWith(1, "2 of 4 runs done, 2 failed\n  first relu seed 1 failed: "));
  EXPECT_THAT(output.err, HasSubstr(GetParam().cause));
  EXPECT_THAT(Read("out/tally.csv"), HasSubstr("first,relu,1,none\nfirst,relu,2,0."));
  EXPECT_THAT(Read(fs::path(kFirstRun) / "run.log"), HasSubstr("the toy's last words"));
  EXPECT_THAT(Host({"status", "out"}).out, HasSubstr(GetParam().cause));
  ExpectToEndAsACleanStudy();
  EXPECT_THAT(Lines(Read("journal")), Contains("relu 1 from 5"));
}

INSTANTIATE_TEST_SUITE_P(, Failures,
                         ::testing::Values(Failure{"crash", "SIGSEGV"},
                                           Failure{"throw", "the toy broke"},
                                           Failure{"exit", "exited with status 0"},
                                           Failure{"kill", "out of memory"},
                                           Failure{"full", "File too large"}),
                         [](const auto& test) { return test.param.accident; });

TEST_F(Accidents, ADivergedRunStaysSoAndHasNoResult) {
  for (const std::string accident : {"diverge", "nan"}) {
    const Words run = RunToy({"--output-root", accident, "--set", "accident=" + accident});
    EXPECT_THAT(Host(run), ExitsWith(1, "first relu seed 1 diverged: "));
    EXPECT_THAT(Host(run), ExitsWith(1, "2 of 4 runs done, 2 diverged"));
    EXPECT_THAT(Read(accident + "/tally.csv"), HasSubstr("first,relu,1,none"));
  }
  EXPECT_THAT(Lines(Read("journal")), SizeIs(8));
}

TEST_F(Accidents, FailFastLeavesTheRestPending) {
  EXPECT_THAT(Host(RunToy({"--fail-fast", "--jobs", "1", "--set", "accident=throw"})),
              ExitsWith(1, "0 of 4 runs done, 1 failed, 3 pending"));
}

TEST_F(Accidents, ARecordThatCannotBeWrittenFailsItsRunAndKeepsTheOthers) {
  ASSERT_THAT(Host(RunToy({"--seeds", "1", "--set", "steps=2000"})), Succeeds());
  // There is room for a checkpoint, but not for a record with its curve.
  EXPECT_THAT(
      Shell("ulimit -f 48; uelu-host " + absl::StrJoin(RunToy(), " ") + " --set steps=2000"),
      ExitsWith(1, "run.json: File too large"));
  EXPECT_THAT(Read("out/tally.csv"), ContainsRegex("relu,1,[0-9].*relu,2,none"));
  ExpectToEndAsACleanStudy(RunToy({"--set", "steps=2000"}));
  EXPECT_THAT(Lines(Read("journal")), Contains("relu 2 from 1000"));
}

class Signals : public Accidents, public ::testing::WithParamInterface<int> {};

TEST_P(Signals, LeaveNoWorkerAndTheRunResumes) {
  Process process = StartAndHold(RunToy({"--jobs", "2"}));
  const std::vector<int> workers = ChildrenOf(process.pid());
  ASSERT_THAT(workers, Not(SizeIs(0)));
  process.Signal(GetParam());
  EXPECT_EQ(process.Wait().code, 128 + GetParam());
  EXPECT_TRUE(Eventually([&] { return std::ranges::none_of(workers, IsAlive); }));
  EXPECT_THAT(Host({"status", "out", "--json"}).out, HasSubstr("\"pending\": 4"));
  ExpectToEndAsACleanStudy();
  EXPECT_THAT(Lines(Read("journal")), Contains("relu 1 from 5"));
}

INSTANTIATE_TEST_SUITE_P(, Signals, ::testing::Values(SIGINT, SIGTERM, SIGKILL));

TEST_F(Accidents, ASecondInterruptEndsAWorkerThatHangs) {
  Process process = StartAndHold(RunToy({"--jobs", "1", "--set", "accident=hang"}));
  ASSERT_TRUE(Eventually([&] { return !Read(fs::path(kFirstRun) / "run.log").empty(); }));
  while (!process.WaitFor(std::chrono::milliseconds(300))) process.Signal(SIGINT);
  EXPECT_EQ(process.Wait().code, 130);
  EXPECT_THAT(Read("host.log"), HasSubstr("0 of 4 runs done, 4 pending"));
}

TEST_F(Accidents, AResumedRunKeepsItsThreadsUnlessTheUserChooses) {
  const Words one_run = {"run", "toy.toml", "--activations", "relu", "--seeds", "1"};
  StartAndHold(one_run + Words{"--threads", "77"});
  fs::copy(dir / "out", dir / "copy", fs::copy_options::recursive);
  ASSERT_THAT(Host(one_run), Succeeds());
  EXPECT_THAT(Metrics("out"), HasSubstr("threads 77\n"));
  ASSERT_THAT(Host(one_run + Words{"--output-root", "copy", "--threads", "3"}), Succeeds());
  EXPECT_THAT(Metrics("copy"), HasSubstr("threads 3\n"));
}

TEST_F(Accidents, DamagedFilesOfTheHostCostOnlyTheirRun) {
  ASSERT_THAT(Host(RunToy()), Succeeds());
  const fs::path record = fs::path(kFirstRun) / "run.json";
  dir.Write(record, Read(record).substr(0, 500));
  dir.Write("out/first/experiment.json", "");
  dir.Write("out/study.json", "[");
  EXPECT_THAT(Host({"status", "out"}).out, HasSubstr("run.json is damaged"));
  ASSERT_THAT(Host(RunToy()), Succeeds());
  EXPECT_THAT(Lines(Read("journal")), SizeIs(5));
  ExpectToEndAsACleanStudy();
}

TEST_F(Accidents, DataEditedDuringAStudyFailsTheLaterRuns) {
  dir.Write("corpus", "before");
  Process process = StartAndHold(RunToy({"--jobs", "1", "--set", "data=corpus"}));
  dir.Write("corpus", "after");
  dir.Write("gate", "");
  EXPECT_EQ(process.Wait().code, 1);
  EXPECT_THAT(Read("host.log"),
              AllOf(HasSubstr("1 of 4 runs done, 3 failed"), HasSubstr("the data has changed")));
}

TEST_F(Accidents, StatusSeesARunningStudyAndForceLeavesItAlone) {
  Process process = StartAndHold(RunToy({"--jobs", "1", "--set", "step_ms=40"}));
  EXPECT_TRUE(Eventually([&] {
    return absl::StrContains(Host({"status", "out"}).out,
                             "running  first relu seed 1  training step");
  }));
  EXPECT_THAT(Host({"status", "out", "--json"}).out,
              AllOf(HasSubstr("\"running\": 1"), HasSubstr("\"pending\": 3")));
  EXPECT_THAT(Host(RunToy({"--set", "lr=0.5", "--force"})), ExitsWith(2, "stop that one first"));
}

TEST_F(Accidents, HostsOnOneFolderNeverDoARunTwice) {
  const Words run = RunToy({"--jobs", "2", "--seeds", "1,2,3,4,5,6,7,8", "--set", "step_ms=5",
                            "--set", "accident=throw"});
  std::vector<Process> hosts;
  hosts.reserve(3);
  for (int i = 0; i < 3; ++i)
    hosts.push_back(StartHost(run + Words{"--set", "gate=gate", "--set", "unlucky_seed=8"}));
  ASSERT_TRUE(Eventually([&] { return Lines(Read("journal")).size() == 6; }));
  dir.Write("gate", "");
  for (Process& process : hosts) EXPECT_EQ(process.Wait().code, 1);
  EXPECT_THAT(Lines(Read("journal")), AllOf(SizeIs(16), Each(EndsWith("from 0"))));
  EXPECT_THAT(Lines(Read("host.log")), Contains("error: 14 of 16 runs done, 2 failed").Times(3));
}

TEST_F(Accidents, AWaitingHostTakesOverFromOneThatDies) {
  Process first = StartAndHold(RunToy({"--jobs", "1"}));
  Process second = StartHost(RunToy(), "second.log");
  ASSERT_TRUE(Eventually([&] { return absl::StrContains(Read("second.log"), "Waiting for"); }));
  first.Signal(SIGKILL);
  EXPECT_TRUE(second.Wait().ok());
  EXPECT_THAT(Lines(Read("journal")), Contains("relu 1 from 5"));
}

TEST_F(Accidents, AWorkerLeavesAFolderThatIsNoLongerItsOwn) {
  Process process = StartAndHold(RunToy({"--jobs", "1"}));
  const std::vector<int> workers = ChildrenOf(process.pid());
  process.Signal(SIGSTOP);
  fs::rename(dir / "out", dir / "moved");
  ASSERT_THAT(Host(RunToy({"--set", "lr=0.3"})), Succeeds());
  const auto files = Files("out");
  const std::string metrics = Metrics("out");
  dir.Write("gate", "");
  EXPECT_TRUE(Eventually([&] { return std::ranges::none_of(workers, IsAlive); }));
  process.Signal(SIGCONT);
  EXPECT_FALSE(process.Wait().ok());
  EXPECT_EQ(Files("out"), files);
  EXPECT_EQ(Metrics("out"), metrics);
}

TEST_F(Accidents, ACheckpointWithoutARecordIsNotResumed) {
  dir.Write(fs::path(kFirstRun) / "resume-toy", "7\n7\n");
  EXPECT_THAT(Host(RunToy()), ExitsWith(0, "which no run of that folder wrote"));
  EXPECT_THAT(Lines(Read("journal")), Each(EndsWith("from 0")));
}

TEST_F(Accidents, AFinishedRunThatLostAFileIsNamedAndStaysDone) {
  ASSERT_THAT(Host(RunToy()), Succeeds());
  fs::remove(dir / kFirstRun / "best.txt");
  dir.Write("out/first/runs/gelu/seed-2/best.txt", "1");
  EXPECT_THAT(Host(RunToy()),
              ExitsWith(0, "first relu seed 1: best.txt is missing, and `status` lists 1 more"));
  EXPECT_THAT(Host({"status", "out"}).out, HasSubstr("best.txt has 1 bytes in place of"));
  EXPECT_THAT(Lines(Read("journal")), SizeIs(4));
}

TEST_F(Accidents, APluginsOutputIsBounded) {
  const ProgramOutput output =
      Host(RunToy({"--seeds", "1", "--activations", "relu", "--set", "accident=chatter"}));
  EXPECT_THAT(output, ExitsWith(0, "its further notices are not shown"));
  EXPECT_THAT(output.err, Not(HasSubstr("chatter 101")));
  EXPECT_LE(fs::file_size(dir / kFirstRun / "run.log"), 16 << 20);
}

TEST_F(Accidents, AWaitInACopiedFolderSaysForWhom) {
  const Process first = StartAndHold(RunToy({"--jobs", "1"}));
  fs::copy(dir / "out", dir / "copy", fs::copy_options::recursive);
  const Process second = StartHost(RunToy({"--output-root", "copy"}), "second.log");
  EXPECT_TRUE(Eventually([&] {
    return absl::StrContains(Read("second.log"),
                             absl::StrCat("is with process ", first.pid(), " on this machine"));
  }));
}

TEST_F(Accidents, NoLibraryIsLoadedFromTheWorkingFolder) {
  dir.Write("libstdc++.so.6", "junk");
  dir.Write("libgcc_s.so.1", "junk");
  EXPECT_THAT(Host(RunToy()), Succeeds());
  host = BuildDir() / "bin/uelu-host";
  EXPECT_THAT(Host({"--help"}), Succeeds());
}

// The kills land in probing, planning, training and writing alike.
TEST_F(Accidents, SixtyKillsEndWithTheFilesOfACleanStudy) {
  dir.Write("often.toml",
            "extends = 'toy.toml'\ncheckpoint_seconds = 0\nseeds = [1, 2, 3, 4, 5]\n");
  const Words run = {"run", "often.toml", "--threads", "1", "--jobs", "2", "--set", "steps=20"};
  const auto start = [&] { return StartHost(run + Words{"--set", "step_ms=100"}); };
  std::size_t journal = 0;
  const auto has_begun = [&] {
    const std::size_t before = std::exchange(journal, Read("journal").size());
    return journal > before;
  };
  EXPECT_EQ(KillRepeatedly(30, std::chrono::milliseconds(100), start, [] { return true; }), 30);
  EXPECT_EQ(KillRepeatedly(30, std::chrono::milliseconds(150), start, has_begun), 30);
  ExpectToEndAsACleanStudy(run);
}

}  // namespace
}  // namespace uelu::testing
