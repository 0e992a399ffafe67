// Running a study, growing it, and the commands around it.
#include <absl/strings/str_replace.h>

#include "host/executor/machine.hpp"
#include "sdk/base/status.hpp"
#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;

using Running = ToyTest;
using Growing = ToyTest;
using Plugins = ToyTest;
using Commands = ToyTest;

TEST_F(Running, DoesEveryRunAndReports) {
  const ProgramOutput output = Host(RunToy());
  EXPECT_THAT(output, ExitsWith(0, "4 of 4 runs done"));
  EXPECT_EQ(output.out, "");
  EXPECT_THAT(Lines(Read("out/tally.csv")),
              ElementsAre(StartsWith("first,relu,1,0.0456"), StartsWith("first,relu,2,0.045"),
                          StartsWith("first,gelu,1,0.0"), StartsWith("first,gelu,2,0.0")));
  EXPECT_FALSE(Has("out/first/runs/relu/seed-1/resume-toy"));
}

TEST_F(Running, ShowsProgressAsPlainLinesOffATerminal) {
  const ProgramOutput output = Host(RunToy({"--seeds", "1", "--set", "step_ms=30"}));
  EXPECT_THAT(output.err, ContainsRegex("\\[2/2\\] first gelu seed 1: training step [0-9]+/10, "
                                        "loss [0-9.]+, [0-9.]+ step/s, [0-9.]+ s left\n"));
  EXPECT_THAT(output.err, AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\r"))));
}

TEST_F(Running, GivesTheSameFilesWithAnyNumberOfJobs) {
  ASSERT_THAT(Host(RunToy({"--jobs", "1"})), Succeeds());
  ASSERT_THAT(Host(RunToy({"--jobs", "3", "--output-root", "wide"})), Succeeds());
  EXPECT_EQ(Files("out"), Files("wide"));
}

TEST_F(Running, PrintsCommandsThatWorkWhenPastedAndTouchesNothing) {
  dir.Write("two.toml", "extends = 'toy.toml'\n[experiments.\"it's two\"]\nplugin = 'toy'\n");
  const Words command = {
      "run",     "two.toml",      "--seeds", "3",     "--threads",     "1",     "--set",
      "steps=4", "--activations", "uelu",    "--set", "uelu.beta=1,2", "--set", "one.lr=0.2"};
  const ProgramOutput printed = Host(command + Words{"--print-only", "--output-root", "a $b 'c'"});
  ASSERT_THAT(Lines(printed.out), SizeIs(4));
  EXPECT_FALSE(Has("a $b 'c'"));

  ASSERT_THAT(Shell("cd /\n" + printed.out), Succeeds());
  ASSERT_THAT(Host(command), Succeeds());
  EXPECT_EQ(Metrics("a $b 'c'"), Metrics("out"));
}

TEST_F(Running, WorksInOddFoldersAndACommaLocale) {
  const std::string folder = "my \"r\xE9sults\" %d;\n*";
  Invocation invocation = HostInvocation(RunToy({"--output-root", folder, "--set", "lr=0.1"}));
  invocation.environment["LC_ALL"] = "de_DE.UTF-8";
  ASSERT_THAT(OrThrow(RunProgram(invocation)), Succeeds());
  EXPECT_THAT(Read(fs::path(folder) / "tally.csv"), StartsWith("first,relu,1,0.0456"));
}

TEST_F(Running, RefusesBadUsageBeforeTouchingAnything) {
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"rnu"}, "did you mean \"run\"?"},
      {{}, "a command is needed"},
      {RunToy({"--seed", "1"}), "did you mean \"--seeds\"?"},
      {RunToy({"--seeds", "1", "1"}), "seed 1 is repeated"},
      {RunToy({"--seeds", "-1"}), "whole numbers from 0"},
      {RunToy({"--jobs", "0"}), "--jobs takes a whole number from 1"},
      {RunToy({"--device", "cudda"}), "did you mean \"cuda\"?"},
      {RunToy({"--executor", "slurn"}), "did you mean \"slurm\"?"},
      {RunToy({"--activations", "gleu"}), "did you mean \"gelu\"?"},
      {RunToy({"--experiments", "frist"}), "did you mean \"first\"?"},
      {RunToy({"--profile", "final"}), "give only one"},
      {RunToy({"--set", "uelu.beta=0"}), "above 0"},
      {RunToy({"--set", "data=absent.txt"}), "absent.txt"},
      {RunToy({"--set", "megabytes=1000000000"}), "does not fit"},
      {RunToy({"--plugin-dir", "absent"}), "cannot read the plugin folder"},
      {RunToy({"--output-root", "toy.toml/out"}), "Not a directory"},
      {RunToy({"--output-root", ""}), "--output-root is empty"},
      {RunToy({"--skip-runs", "--set", "nonsense=1"}), "of any experiment or reporter"},
      {RunToy({"extra"}), "one too many"},
      {{"run", "--seeds", "1", "toy.toml"}, "give the protocol first"},
      {{"run", "tyo.toml"}, "did you mean \"toy.toml\"?"},
      {{"status", "out"}, "out does not exist"},
      {{"eval", "toy.toml"}, "say what to score, with --checkpoint"}};
  for (const auto& [arguments, text] : cases) EXPECT_THAT(Host(arguments), ExitsWith(2, text));
  EXPECT_FALSE(Has("out"));
}

TEST_F(Running, TakesFewerJobsForAModelThatNeedsTheWholeMachine) {
  const std::int64_t megabytes = (host::ThisMachine().memory_bytes >> 20) * 3 / 4;
  const Words large = RunToy({"--set", "megabytes=" + std::to_string(megabytes)});
  EXPECT_THAT(Host(large + Words{"--jobs", "2"}), ExitsWith(2, "does not fit"));
  EXPECT_THAT(Host(large), ExitsWith(0, "1 at a time"));
}

TEST_F(Running, ASweepsNameStandsForItsArmsWhateverIsSwept) {
  ASSERT_THAT(Host(RunToy({"--seeds", "1", "--activations", "relu", "tuelu", "--set",
                           "tuelu.scope=model,layer", "--set", "tuelu.beta=10,2"})),
              Succeeds());
  ASSERT_THAT(Host({"report", "out", "--activations", "tuelu", "--out", "part"}), Succeeds());
  EXPECT_THAT(Lines(Read("part/tally.csv")),
              ElementsAre(HasSubstr("beta_2_scope_layer"), HasSubstr("beta_2_scope_model"),
                          HasSubstr("beta_10_scope_layer"), HasSubstr("beta_10_scope_model")));
}

TEST_F(Running, RefusesAFolderOfThePythonStudy) {
  dir.Write("out/mixer/final_metrics.csv", "activation,seed\n");
  EXPECT_THAT(Host(RunToy({"--force"})), ExitsWith(2, "Python study"));
  EXPECT_THAT(Files("out"), SizeIs(1));
}

TEST_F(Growing, AddsOnlyWhatIsMissingAndReportsOnAll) {
  ASSERT_THAT(Host(RunToy({"--activations", "GELU"})), Succeeds());
  ASSERT_THAT(Host(RunToy({"--seeds", "2,10", "--activations", "swish", "gelu", "relu"})),
              Succeeds());
  EXPECT_THAT(Lines(Read("journal")), SizeIs(7));
  EXPECT_THAT(Lines(Read("out/tally.csv")),
              ElementsAre(StartsWith("first,relu,2,"), StartsWith("first,relu,10,"),
                          StartsWith("first,gelu,1,"), StartsWith("first,gelu,2,"),
                          StartsWith("first,gelu,10,"), StartsWith("first,silu,2,"),
                          StartsWith("first,silu,10,")));
}

TEST_F(Growing, RefusesWhatIsNotComparableAndNamesIt) {
  dir.Write("corpus", "one");
  dir.Write("other", "two");
  dir.Write("mine.toml", "extends = 'toy.toml'\n[activations.relu]\nformula = 'z * z'\n");
  const Words base = {"--set", "data=corpus", "--activations", "relu", "tuelu"};
  ASSERT_THAT(Host(RunToy(base)), Succeeds());
  const auto before = Files("out");
  const auto with = [&](const Words& more) { return Host(RunToy(base + more)); };
  EXPECT_THAT(with({"--set", "lr=0.2", "--seeds", "9"}), ExitsWith(2, "lr is 0.2, but was 0.1"));
  EXPECT_THAT(with({"--set", "tuelu.beta=2"}), ExitsWith(2, "beta is 2, but was 1.25"));
  EXPECT_THAT(with({"--set", "tuelu.scope=layer"}), ExitsWith(2, "scope is layer, but was model"));
  EXPECT_THAT(with({"--set", "data=other"}), ExitsWith(2, "the dataset is"));
  EXPECT_THAT(with({"--dry-run-modules"}), ExitsWith(2, "--dry-run-modules is on, but was off"));
  EXPECT_THAT(Host(Words{"run", "mine.toml"} + base),
              ExitsWith(2, "the formula is z * z, but was"));
  dir.Write("case.toml", "output_root = 'out'\nexperiments.First.plugin = 'toy'\n");
  EXPECT_THAT(Host(Words{"run", "case.toml"} + base), ExitsWith(2, "only in letter case"));
  EXPECT_EQ(Files("out"), before);
}

TEST_F(Growing, IgnoresPathsLabelsThreadsAndSettingsAddedLater) {
  dir.Write("corpus", "one");
  ASSERT_THAT(Host(RunToy({"--set", "data=corpus"})), Succeeds());
  fs::rename(dir / "corpus", dir / "moved");
  fs::rename(dir / "out", dir / "elsewhere");
  dir.Write("new.toml", "extends = 'toy.toml'\nactivations.gelu.label = 'Renamed'\n");
  const Words later = {"run",
                       "new.toml",
                       "--set",
                       "data=moved",
                       "--threads",
                       "3",
                       "--output-root",
                       "elsewhere",
                       "--plugin-dir",
                       BuildDir() / "tests/toy/later",
                       "--results-unchanged"};
  EXPECT_THAT(Host(later), ExitsWith(0, "replaces the shipped one"));
  EXPECT_THAT(Lines(Read("journal")), SizeIs(4));
  EXPECT_THAT(Host(later + Words{"--set", "momentum=0.9"}),
              ExitsWith(2, "momentum is 0.9, but was 0"));
}

TEST_F(Growing, ForceArchivesOnlyTheRunsInConflict) {
  ASSERT_THAT(Host(RunToy({"--activations", "relu", "uelu"})), Succeeds());
  const auto old_runs = Files("out/first/runs/uelu");
  ASSERT_THAT(Host(RunToy({"--activations", "relu", "uelu", "--set", "uelu.beta=3", "--force"})),
              ExitsWith(0, "moved first/runs/uelu to"));
  EXPECT_THAT(Lines(Read("journal")), SizeIs(6));
  const fs::path archive = *fs::directory_iterator(dir / "out/archive");
  EXPECT_EQ(Files(archive / "first/runs/uelu"), old_runs);
  EXPECT_NE(Files("out/first/runs/uelu"), old_runs);
  EXPECT_THAT(Host({"status", archive}), Succeeds());

  ASSERT_THAT(Host(RunToy({"--set", "lr=0.05", "--seeds", "1", "--force"})), Succeeds());
  EXPECT_THAT(Lines(Read("out/tally.csv")), SizeIs(2));
}

TEST_F(Growing, RefusesAFolderOfALaterFormat) {
  ASSERT_THAT(Host(RunToy()), Succeeds());
  const std::string record = "out/first/runs/relu/seed-1/run.json";
  dir.Write(record, absl::StrReplaceAll(Read(record), {{"\"format\": 1", "\"format\": 2"}}));
  EXPECT_THAT(Host(RunToy({"--force"})), ExitsWith(2, "use a later release"));
}

TEST_F(Plugins, ABrokenLibraryIsAWarningUnlessItIsNeeded) {
  const std::string whole = Read(BuildDir() / "lib/uelu/expelu.so");
  dir.Write("plugins/expelu.so", whole.substr(0, whole.size() / 2));
  const Words plugins = {"--plugin-dir", "plugins"};
  EXPECT_THAT(Host(RunToy(plugins)), ExitsWith(0, "expelu.so: it is truncated"));
  EXPECT_THAT(Host(RunToy(plugins + Words{"--activations", "expelu"})),
              ExitsWith(2, "expelu.so, which did not load"));
}

TEST_F(Plugins, TwoOfTheUsersWithOneNameClashButOneFileByTwoPathsDoesNot) {
  dir.Write("a/expelu.so", Read(BuildDir() / "lib/uelu/expelu.so"));
  dir.Write("b/copy.so", Read("a/expelu.so"));
  fs::create_directory_symlink("a", dir / "link");
  Invocation invocation =
      HostInvocation(RunToy({"--activations", "expelu", "--plugin-dir", "link"}));
  invocation.environment["UELU_PLUGIN_PATH"] = dir / "a";
  EXPECT_THAT(OrThrow(RunProgram(invocation)), Succeeds());
  invocation.environment["UELU_PLUGIN_PATH"] = dir / "b";
  EXPECT_THAT(OrThrow(RunProgram(invocation)),
              AllOf(ExitsWith(2, "b/copy.so"), ExitsWith(2, "link/expelu.so")));
}

TEST_F(Commands, ListShowsNamesAliasesFilesAndSettings) {
  EXPECT_THAT(Host({"list", "toy.toml"}).out,
              AllOf(ContainsRegex("\\* first +\\(one\\) .*toy.so"),
                    ContainsRegex("  silu +\\(swish\\) +SiLU .*silu.so"), HasSubstr("* tally")));
  EXPECT_THAT(Host({"list", "toy.toml", "one"}).out,
              ContainsRegex("steps +10 +Of gradient descent"));
  EXPECT_THAT(Host({"list", "toy.toml", "uelu", "--json"}).out,
              AllOf(HasSubstr("\"default\": 1.25"), Not(HasSubstr("gelu"))));
  EXPECT_THAT(Host({"list", "toy.toml", "tulu"}), ExitsWith(2, "did you mean \"tuelu\"?"));
}

TEST_F(Commands, ListNamesASettingThatRunWouldRefuse) {
  dir.Write("sweep.toml", "extends = 'toy.toml'\nactivations.uelu.settings.beta = [1, 2]\n");
  EXPECT_THAT(Host({"list", "sweep.toml"}), Succeeds());
  dir.Write("bad.toml", "extends = 'toy.toml'\nexperiments.first.settings.steps = '1000'\n");
  EXPECT_THAT(Host({"list", "bad.toml", "first"}), ExitsWith(2, "bad.toml:2"));
  for (const std::string line :
       {"activations.uelu.settings.beta = [1, 1]", "experiments.first.activations.uelu.beta = 0"}) {
    dir.Write("bad.toml", "extends = 'toy.toml'\n" + line);
    EXPECT_THAT(Host({"list", "bad.toml"}), ExitsWith(2, "bad.toml:2")) << line;
  }
}

TEST_F(Commands, DataPreparesWithoutADeviceAndWritesNoRuns) {
  EXPECT_THAT(Host({"data", "toy.toml", "--offline", "--mirror", "/m"}).out,
              StartsWith("first: toy data, device '', mirror '/m', offline"));
  EXPECT_THAT(Host({"data", "toy.toml"}).out, HasSubstr((dir / "mirror").string() + "', online"));
  EXPECT_FALSE(Has("out"));
}

TEST_F(Commands, EvalScoresACheckpointAndWarnsOfAnotherActivation) {
  ASSERT_THAT(Host(RunToy()), Succeeds());
  const Words eval = {"eval", "toy.toml", "--checkpoint", "out/first/runs/relu/seed-2/best.txt"};
  const std::string row = Lines(Read("out/tally.csv"))[1];
  EXPECT_EQ(Host(eval + Words{"--activations", "relu"}).out,
            "{\n  \"activation\": \"relu\",\n  \"seed\": 2,\n  \"final_loss\": " +
                row.substr(row.rfind(',') + 1) + "\n}\n");
  EXPECT_THAT(Host(eval + Words{"--activations", "gelu"}), ExitsWith(0, "another activation"));
  EXPECT_THAT(Host(eval + Words{"--activations", "relu", "--set", "lr=1"}),
              ExitsWith(0, "other settings or data: lr is 1, but was 0.1"));
  EXPECT_THAT(Host(eval), ExitsWith(2, "one name to --activations"));
}

TEST_F(Commands, SkipRunsOnlyReportsAndAFailedReportKeepsTheRuns) {
  EXPECT_THAT(Host(RunToy({"--set", "tally.fail=true"})), ExitsWith(1, "the tally broke"));
  ASSERT_THAT(Host(RunToy({"--no-report"})), Succeeds());
  EXPECT_FALSE(Has("out/tally.csv"));
  ASSERT_THAT(Host(RunToy({"--skip-runs"})), Succeeds());
  EXPECT_THAT(Lines(Read("out/tally.csv")), SizeIs(4));
  EXPECT_THAT(Host(RunToy({"--skip-runs", "--set", "lr=1", "--set", "fail=true"})),
              ExitsWith(1, "the tally broke"));
  EXPECT_THAT(Lines(Read("journal")), SizeIs(4));
}

}  // namespace
}  // namespace uelu::testing
