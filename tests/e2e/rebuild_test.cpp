// Runs from two builds of an experiment's plugin are pooled only if someone answers for them.
#include <absl/strings/str_replace.h>

#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

// Has its own copy of the toy installation, in which toy.so is shipped.
struct Rebuilding : ToyTest {
  Rebuilding() {
    fs::copy(BuildDir() / "tests/toy", dir / "toy", fs::copy_options::recursive);
    host = dir / "toy/bin/uelu-host";
  }

  // By a new file, as a linker does it.
  void Rebuild(const fs::path& file) const {
    ASSERT_THAT(
        Shell(absl::StrReplaceAll("cp F new; echo >>new; mv new F", {{"F", file.string()}})),
        Succeeds());
  }

  Words Verdicts() const {
    EXPECT_THAT(Host({"report", "out", "--reporters", "paper", "--set", "figures=false",
                      "--plugin-dir", BuildDir() / "lib/uelu/paper.so"}),
                Succeeds());
    return Column("out/comparisons.csv", "verdict");
  }

  const fs::path library = "toy/lib/uelu/toy.so";
};

TEST_F(Rebuilding, IsRefusedUnlessTheUserSaysThatResultsAreUnchanged) {
  ASSERT_THAT(Host(RunToy({"--seeds", "1"})), Succeeds());
  const auto before = Files("out");
  Rebuild(library);
  EXPECT_THAT(Host(RunToy()), ExitsWith(2, "toy.so has been rebuilt"));
  EXPECT_EQ(Files("out"), before);

  ASSERT_THAT(Host(RunToy({"--results-unchanged"})), Succeeds());
  EXPECT_THAT(Lines(Read("journal")), SizeIs(4));
  EXPECT_THAT(Verdicts(), ElementsAre(::testing::Ne("withheld")));
  EXPECT_THAT(Host(RunToy()), Succeeds());
  Rebuild(library);
  EXPECT_THAT(Host(RunToy()), ExitsWith(2, "--results-unchanged"));
  ASSERT_THAT(Host(RunToy({"--force"})), Succeeds());
  EXPECT_THAT(Lines(Read("journal")), SizeIs(8));
}

TEST_F(Rebuilding, AnUpgradeAnswersForItsOwnPluginsAndNotTheUsers) {
  dir.Write("mine/toy.so", Read(library));
  const Words mine = RunToy({"--plugin-dir", "mine", "--output-root", "with mine"});
  ASSERT_THAT(Host(RunToy()), Succeeds());
  ASSERT_THAT(Host(mine), Succeeds());
  for (const fs::path& file : {library, fs::path("mine/toy.so"), fs::path("toy/bin/uelu-host")})
    Rebuild(file);
  EXPECT_THAT(Host(RunToy({"--seeds", "3"})), Succeeds());
  EXPECT_THAT(Verdicts(), ElementsAre(::testing::Ne("withheld")));
  EXPECT_THAT(Host(mine), ExitsWith(2, "has been rebuilt"));
}

TEST_F(Rebuilding, DuringAStudyFailsTheLaterRuns) {
  Process running = StartHost(RunToy({"--jobs", "1", "--set", "gate=gate"}));
  ASSERT_TRUE(Eventually([&] { return Has("out/first/runs/relu/seed-1/resume-toy"); }));
  Rebuild(library);
  dir.Write("gate", "");
  EXPECT_EQ(running.Wait().code, 1);
  EXPECT_THAT(Read("host.log"), HasSubstr("1 of 4 runs done, 3 failed"));
}

TEST_F(Rebuilding, AfterFailuresThatLeftNothingIsNoConflict) {
  ASSERT_THAT(Host(RunToy({"--seeds", "1", "--set", "accident=throw"})), ExitsWith(1, "2 failed"));
  ASSERT_THAT(Shell("rm out/first/runs/*/*/resume-toy"), Succeeds());
  Rebuild(library);
  EXPECT_THAT(Host(RunToy()), Succeeds());
  EXPECT_THAT(Host(RunToy()), Succeeds());
}

TEST_F(Rebuilding, IsSeenByMergeAndByAReport) {
  ASSERT_THAT(Host(RunToy()), Succeeds());
  Rebuild(library);
  ASSERT_THAT(Host(RunToy({"--seeds", "3", "--output-root", "theirs"})), Succeeds());
  EXPECT_THAT(Host({"merge", "theirs", "--into", "out"}), ExitsWith(2, "another build"));
  EXPECT_THAT(Host({"merge", "theirs", "out", "--into", "both", "--results-unchanged"}),
              Succeeds());
  ASSERT_THAT(Shell("cp -r theirs/first/runs out/first"), Succeeds());
  EXPECT_THAT(Verdicts(), ElementsAre("withheld"));
}

}  // namespace
}  // namespace uelu::testing
