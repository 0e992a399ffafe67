// TensorBoard's events through a study's life: resuming, merging, dropping and starting again.
#include <chrono>
#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/e2e/harness.hpp"
#include "tests/support/oracle.hpp"

namespace uelu::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

struct Events : ToyTest {
  Events() { dir.Write("toy.toml", Read("toy.toml") + "[reporters.tensorboard]\n"); }

  static Words Plugin() { return {"--plugin-dir", BuildDir() / "lib/uelu/tensorboard.so"}; }
  static double UnixSeconds() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch())
        .count();
  }

  // The folder of each file in a report's tensorboard/.
  Words RunsIn(const std::string& report) const {
    Words runs;
    for (const auto& [name, digest] : Files(report + "/tensorboard"))
      runs.push_back(std::filesystem::path(name).parent_path());
    return runs;
  }
  // The contents of those files.
  Words EventsIn(const std::string& report) const {
    Words contents;
    for (const auto& [name, digest] : Files(report + "/tensorboard"))
      contents.push_back(Read(std::filesystem::path(report) / "tensorboard" / name));
    return contents;
  }
};

TEST_F(Events, KeepTheirTimesThroughAKillAMergeAndALaterReport) {
  const Words one_run = Plugin() + Words{"--activations", "relu", "--seeds", "1"};
  const double began = UnixSeconds();
  Process running = StartHost(RunToy(one_run + Words{"--set", "gate=gate"}));
  ASSERT_TRUE(Eventually([&] {
    return Has("out/tensorboard") && !EventsIn("out").empty() &&
           Host({"status", "out"}).out.find(" at step 5") != std::string::npos;
  }));
  running.Signal(SIGKILL);
  running.Wait();
  ASSERT_THAT(Host({"report", "out"}), Succeeds());
  const auto files = Files("out/tensorboard");
  const std::string early = EventsIn("out").at(0);

  const double resumed = UnixSeconds();
  ASSERT_THAT(Host(RunToy(one_run)), Succeeds());
  const double ended = UnixSeconds();
  const Words whole = EventsIn("out");
  EXPECT_THAT(whole, ElementsAre(::testing::StartsWith(early)));
  EXPECT_EQ(Files("out/tensorboard").begin()->first, files.begin()->first);

  ASSERT_THAT(Host({"merge", "out", "--into", "copy"}), Succeeds());
  ASSERT_THAT(Host(Words{"report", "copy", "--reporters", "tensorboard"} + Plugin()), Succeeds());
  EXPECT_EQ(EventsIn("copy"), whole);

  UELU_SKIP_WITHOUT_PYTHON();
  const auto found = nlohmann::json::parse(AskOracle("events.py", {dir / "out/tensorboard"}));
  const auto& losses = found.at("first/relu/seed-1").at("loss");
  ASSERT_EQ(losses.size(), 10);
  for (int i = 0; i < 10; ++i) {
    EXPECT_EQ(losses[i][0], i + 1);
    EXPECT_GT(losses[i][2], i < 5 ? began : resumed) << i;
    EXPECT_LT(losses[i][2], i < 5 ? resumed : ended) << i;
  }
}

TEST_F(Events, GoWithTheirRunsAndNoOtherFileDoes) {
  ASSERT_THAT(Host(RunToy(Plugin())), Succeeds());
  ASSERT_THAT(Host({"report", "out", "--activations", "relu"}), Succeeds());
  ASSERT_THAT(Host({"report", "out", "--out", "shared"}), Succeeds());
  ASSERT_THAT(Host({"report", "out", "--out", "shared", "--seeds", "1"}), Succeeds());
  EXPECT_EQ(RunsIn("out").size(), 4);
  EXPECT_EQ(EventsIn("shared"), EventsIn("out"));

  ASSERT_THAT(Shell("cd out/tensorboard; mkdir kept; cp -r first/relu kept"), Succeeds());
  dir.Write("out/tensorboard/first/relu/seed-2/events.out.tfevents.5.laptop", "the user's");
  ASSERT_THAT(Host({"drop", "out", "--activations", "relu"}), Succeeds());
  EXPECT_THAT(RunsIn("out"),
              ElementsAre("first/gelu/seed-1", "first/gelu/seed-2", "first/relu/seed-2",
                          "kept/relu/seed-1", "kept/relu/seed-2"));
  EXPECT_EQ(EventsIn("out").at(2), "the user's");
  EXPECT_FALSE(Has("out/tensorboard/first/relu/seed-1"));
  EXPECT_THAT(RunsIn("out/selections/relu"), IsEmpty());
  ASSERT_THAT(Host({"report", "out", "--out", "shared", "--seeds", "1"}), Succeeds());
  EXPECT_THAT(RunsIn("shared"), ElementsAre("first/gelu/seed-1", "first/gelu/seed-2"));

  ASSERT_THAT(
      Shell("rm -r out/tensorboard/kept out/tensorboard/first/relu out/first/runs/gelu/seed-2"),
      Succeeds());
  ASSERT_THAT(Host({"report", "out"}), Succeeds());
  EXPECT_THAT(RunsIn("out"), ElementsAre("first/gelu/seed-1"));
  ASSERT_THAT(Host(RunToy(Plugin() + Words{"--set", "lr=0.2", "--force", "--no-report"})),
              Succeeds());
  EXPECT_THAT(RunsIn("out"), IsEmpty());
}

TEST_F(Events, OfATunedStudyAreKeptUntilTheirArmIsDropped) {
  dir.Write("bowl.toml", BowlProtocol());
  ASSERT_THAT(
      Host({"run", "bowl.toml", "--no-report", "--plugin-dir", BuildDir() / "lib/uelu/paper.so"}),
      Succeeds());
  ASSERT_THAT(Host(Words{"report", "out", "--reporters", "tensorboard"} + Plugin()), Succeeds());
  Words runs = RunsIn("out");
  EXPECT_THAT(runs, ::testing::Contains(::testing::ContainsRegex("^bowl/tuning/.*/close/")));
  ASSERT_THAT(Host({"drop", "out", "--activations", "close"}), Succeeds());
  std::erase_if(runs, [](const std::string& run) { return run.find("/close/") != run.npos; });
  EXPECT_EQ(RunsIn("out"), runs);
}

}  // namespace
}  // namespace uelu::testing
