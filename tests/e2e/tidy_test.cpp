// Watching a study, and keeping its folder in order.
#include <csignal>
#include <nlohmann/json.hpp>

#include "sdk/base/event_files.hpp"
#include "tests/e2e/harness.hpp"
#include "tests/support/oracle.hpp"

namespace uelu::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

struct Tidying : ToyTest {
  static Words Reporters() {
    return {"--plugin-dir", BuildDir() / "lib/uelu/paper.so", "--plugin-dir",
            BuildDir() / "lib/uelu/tensorboard.so"};
  }
  void NameReporters() const {
    dir.Write("toy.toml", Read("toy.toml") + "[reporters.paper]\n[reporters.tensorboard]\n");
  }
  Process StartHalfway(const Words& more) const {
    Process process = StartHost(RunToy(Words{"--set", "gate=gate", "--jobs", "1"} + more));
    EXPECT_TRUE(Eventually(
        [&] { return Host({"status", "out"}).out.find(" at step ") != std::string::npos; }));
    return process;
  }
};

TEST_F(Tidying, ARunningRunsRowsReachStatusTheReportAndTensorBoard) {
  NameReporters();
  Process running = StartHalfway(Reporters());
  const auto status = nlohmann::json::parse(Host({"status", "out", "--json"}).out);
  const auto run =
      std::ranges::find(status["runs"], "running", [](const auto& one) { return one["status"]; });
  EXPECT_THAT((*run)["curve"]["step"], ::testing::SizeIs(5));

  const auto files = [&] { return OwnEventFiles(dir / "out/tensorboard", "first/relu/seed-1"); };
  ASSERT_TRUE(Eventually([&] { return !files().empty(); }));
  const std::filesystem::path events = files().front();
  const std::string early = Read(events);
  ASSERT_THAT(Host({"report", "out", "--reporters", "paper", "--out", "early"}), Succeeds());
  EXPECT_THAT(Files("early/figures"), ::testing::Contains(::testing::Key("first_loss.png")));
  EXPECT_EQ(Lines(Read("early/first/final_metrics.csv")).size(), 1);

  Process watching = StartHost({"status", "out", "--watch"}, "watch.log");
  ASSERT_TRUE(
      Eventually([&] { return Read("watch.log").find(" at step 5") != std::string::npos; }));
  dir.Write("gate", "");
  EXPECT_TRUE(running.Wait().ok());
  EXPECT_TRUE(watching.Wait().ok());
  EXPECT_THAT(Read("watch.log"), ::testing::EndsWith("No runs are left.\n"));
  EXPECT_THAT(Read(events), ::testing::AllOf(::testing::StartsWith(early), Not(early)));
  EXPECT_THAT(Files("out/first"),
              Not(::testing::Contains(::testing::Key(HasSubstr("wall_times")))));

  UELU_SKIP_WITHOUT_PYTHON();
  const auto found = nlohmann::json::parse(AskOracle("events.py", {dir / "out/tensorboard"}));
  EXPECT_EQ(found.size(), 4);
  const auto& losses = found.at("first/relu/seed-1").at("loss");
  ASSERT_EQ(losses.size(), 10);
  EXPECT_EQ(losses[4][0], 5);
  EXPECT_FLOAT_EQ(losses[4][1], (*run)["curve"]["loss"][4]);
}

TEST_F(Tidying, AForgottenSelectionLeavesNoEmptyRowsAndCanBeDropped) {
  NameReporters();
  ASSERT_THAT(
      Host(RunToy(Reporters() + Words{"--activations", "gelu", "silu", "--set", "figures=false"})),
      Succeeds());
  Process running = StartHalfway(Reporters() + Words{"--activations", "relu", "uelu"});
  EXPECT_THAT(Host({"drop", "out", "--activations", "relu"}),
              ExitsWith(2, "another uelu-host is running"));
  EXPECT_THAT(Host({"merge", "out", "--into", "other"}), ExitsWith(2, "is running"));
  running.Signal(SIGTERM);
  running.Wait();

  const Words report = {"report", "out", "--set", "figures=false"};
  EXPECT_THAT(Host(report).out,
              HasSubstr("Left out, since no run of theirs has ended: ReLU, UELU."));
  EXPECT_THAT(Read("out/tables/first_results.tex"), Not(HasSubstr("missing")));
  ASSERT_THAT(Host({"drop", "out", "--pending"}), Succeeds());
  EXPECT_THAT(Host(report).out, Not(HasSubstr("ReLU")));
  EXPECT_THAT(Host({"status", "out"}).out, HasSubstr("No runs are left"));
  EXPECT_THAT(Files("out/archive"),
              ::testing::Contains(::testing::Key(::testing::EndsWith("relu/seed-1/resume-toy"))));
}

TEST_F(Tidying, SeedsThatNeverRanAreNotLateOnceTheyAreDropped) {
  NameReporters();
  ASSERT_THAT(Host(RunToy(Reporters() + Words{"--set", "figures=false"})), Succeeds());
  Process running = StartHalfway(Reporters() + Words{"--seeds", "1-3", "--no-report"});
  running.Signal(SIGTERM);
  running.Wait();
  const auto seeds_when_reported = [&] {
    EXPECT_THAT(Host({"report", "out", "--set", "figures=false"}), Succeeds());
    return Column("out/comparisons.csv", "seeds_when_reported");
  };
  EXPECT_THAT(seeds_when_reported(), ElementsAre("2"));
  ASSERT_THAT(Host({"drop", "out", "--pending"}), Succeeds());
  EXPECT_THAT(seeds_when_reported(), ElementsAre(""));
}

TEST_F(Tidying, DroppedRunsMergeBackFromTheArchive) {
  ASSERT_THAT(Host(RunToy()), Succeeds());
  const std::string whole = Metrics("out");
  EXPECT_THAT(Host({"drop", "out"}), ExitsWith(2, "say what to drop"));
  for (const Words& part :
       {Words{"--seeds", "2"}, {"--activations", "relu"}, {"--experiments", "one"}})
    ASSERT_THAT(Host(Words{"drop", "out"} + part), Succeeds());
  EXPECT_FALSE(Has("out/first"));
  ASSERT_THAT(Shell("uelu-host merge out/archive/* --into out"), ExitsWith(0, "Runs copied: 4."));
  EXPECT_THAT(Host(RunToy()), ExitsWith(0, "4 of 4 runs done"));
  EXPECT_EQ(Lines(Read("journal")).size(), 4);
  EXPECT_EQ(Metrics("out"), whole);
}

TEST_F(Tidying, MergeTakesOnlyComparableRunsAndPrefersFinishedOnes) {
  ASSERT_THAT(Host(RunToy({"--output-root", "theirs", "--seeds", "1-3"})), Succeeds());
  ASSERT_THAT(Host(RunToy({"--output-root", "faster", "--seeds", "4", "--set", "lr=0.2"})),
              Succeeds());
  ASSERT_THAT(Host(RunToy({"--set", "accident=throw"})), ExitsWith(1, "2 failed"));
  const auto before = Files("out");
  EXPECT_THAT(Host({"merge", "theirs", "faster", "--into", "out"}),
              ExitsWith(2, "lr is 0.2, but was 0.1"));
  EXPECT_EQ(Files("out"), before);

  dir.Write("out/.merging/run.json", "what a killed merge left");
  EXPECT_THAT(Host({"merge", "theirs", "--into", "out"}),
              ExitsWith(0, "Runs copied: 4. Already there, and kept: 2."));
  EXPECT_EQ(Files("out/first/runs"), Files("theirs/first/runs"));
  EXPECT_THAT(Files("out/archive"),
              ::testing::Contains(::testing::Key(::testing::EndsWith("gelu/seed-1/run.json"))));
  EXPECT_FALSE(Has("out/.merging"));
  EXPECT_THAT(Host({"merge", "theirs", "--into", "out"}), ExitsWith(0, "Runs copied: 0."));
}

TEST_F(Tidying, ATunedSequentialStudyMergesWholeAndKeepsCountingADroppedArm) {
  dir.Write("bowl.toml", BowlProtocol());
  ASSERT_THAT(Host(Words{"run", "bowl.toml", "--no-report"} + Reporters()), Succeeds());
  ASSERT_THAT(Host({"merge", "out", "--into", "copy"}), Succeeds());
  EXPECT_EQ(Host({"status", "copy"}).out, Host({"status", "out"}).out);
  ASSERT_THAT(Host({"drop", "copy", "--activations", "close"}), Succeeds());
  EXPECT_THAT(Host({"status", "copy", "--json"}).out, Not(HasSubstr("close")));
  EXPECT_THAT(Read("copy/bowl/experiment.json"), HasSubstr("\"comparisons\": 3"));
  EXPECT_EQ(Read("copy/study.json"), Read("out/study.json"));

  std::filesystem::create_directories(dir / "copy/bowl/runs/close/seed-1");
  ASSERT_THAT(Host({"drop", "copy", "--pending"}), Succeeds());
  ASSERT_THAT(Host({"merge", "copy", "--into", "third"}), Succeeds());
  for (const std::string root : {"copy", "third"})
    EXPECT_THAT(Read(root + "/bowl/experiment.json"), HasSubstr("\"comparisons\": 3")) << root;
}

TEST_F(Tidying, ADropThatWasKilledAndGivenAgainMergesBackWhole) {
  dir.Write("bowl.toml", BowlProtocol());
  ASSERT_THAT(Host(Words{"run", "bowl.toml", "--no-report"} + Reporters()), Succeeds());
  const auto runs = Files("out/bowl/runs");
  const auto tuning = Files("out/bowl/tuning");
  const Words drop = {"drop", "out", "--activations", "close"};
  // The first is undone to where a kill could leave it: the arm has moved, and its tuning has not.
  const std::string record = Read("out/bowl/experiment.json");
  ASSERT_THAT(Host(drop), Succeeds());
  ASSERT_THAT(Shell("cd out/archive/*/bowl; for arm in tuning/*/runs/close; do mv $arm "
                    "../../../bowl/$arm; done\n"
                    "mkdir ../../killed-at-once"),
              Succeeds());
  dir.Write("out/bowl/experiment.json", record);
  ASSERT_THAT(Host(drop), Succeeds());

  ASSERT_THAT(Shell("uelu-host merge out/archive/* --into out"), Succeeds());
  EXPECT_EQ(Files("out/bowl/runs"), runs);
  EXPECT_EQ(Files("out/bowl/tuning"), tuning);
  EXPECT_THAT(Host(Words{"run", "bowl.toml", "--no-report"} + Reporters()).err,
              Not(HasSubstr("to do")));
}

TEST_F(Tidying, BashCompletesCommandsOptionsNamesAndSettings) {
  const auto complete = [&](const std::string& line) {
    dir.Write("complete.bash",
              "source <(uelu-host completion bash)\nCOMP_LINE=$1 COMP_POINT=${#1}\n_uelu\nprintf "
              "'%s\\n' \"${COMPREPLY[@]}\"");
    return Lines(Shell("bash complete.bash " + ShellLine({line})).out);
  };
  EXPECT_THAT(complete("./uelu r"), ElementsAre("report", "resume", "run"));
  EXPECT_THAT(complete("uelu-host status --w"), ElementsAre("--watch"));
  EXPECT_THAT(complete("uelu-host run toy.toml --experiments "), ElementsAre("first", "one"));
  EXPECT_THAT(complete("uelu-host run toy.toml --force --activations gelu t"),
              ElementsAre("tuelu"));
  EXPECT_THAT(complete("uelu-host run toy.toml --set tu"), ElementsAre("tuelu."));
  EXPECT_THAT(complete("uelu-host run toy.toml --set first.step"),
              ElementsAre("first.step_ms=", "first.steps="));
  EXPECT_THAT(complete("uelu-host run toy.toml --set lr=1 "), ElementsAre());
}

TEST_F(Tidying, ZshCompletesNames) {
  if (FindProgram("zsh").empty()) GTEST_SKIP() << "there is no zsh";
  dir.Write("complete.zsh",
            "compdef() {}\ncompadd() { print -l -- ${@[${@[(i)--]}+1,-1]} }\nsource <(uelu-host "
            "completion zsh)\n"
            "words=(uelu-host run toy.toml --experiments '') CURRENT=5 PREFIX=\n_uelu");
  EXPECT_THAT(Lines(Shell("zsh -f complete.zsh").out), ElementsAre("first", "one"));
}

}  // namespace
}  // namespace uelu::testing
