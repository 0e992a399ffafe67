// Runs of a user's edited code are never pooled, and what a script writes stops no study.
#include <absl/strings/str_cat.h>

#include "tests/e2e/script_fixture.hpp"

namespace uelu::testing {
namespace {

using ::testing::ElementsAre;

constexpr const char* kPrintsALoss = "\necho \"{\\\"loss\\\": $UELU_SEED}\"\n";

struct ScriptEdits : ScriptTest {
  void Edit(const std::string& file) const { dir.Write(file, Read(file) + "\n"); }

  // Each of them in turn is refused by its name, and accepted once it is put back.
  void ExpectToRefuseEditsOf(const Words& files) const {
    std::filesystem::remove_all(dir / "out");
    ASSERT_THAT(Run({"--no-report"}), Succeeds());
    for (const std::string& file : files) {
      const std::string before = Read(file);
      Edit(file);
      const std::string name = std::filesystem::path(file).filename();
      EXPECT_THAT(Run({"--seeds", "3"}), ExitsWith(2, name + " has been edited")) << file;
      dir.Write(file, before);
    }
    EXPECT_THAT(Run({"--seeds", "3", "--no-report"}), Succeeds());
  }
};

// The commands only name Python's files, so this needs no Python.
TEST_F(ScriptEdits, AreFoundWhereverTheCodeIsImportedFrom) {
  const std::string python = R"('sh', '-c', 'echo {\"loss\": $UELU_SEED}')";
  dir.Write("my work/train.py",
            "from model import GPT\nexec(open('configurator.py').read())\n"
            "import nets\nopen('config.yaml')\nsys.path.append('../common')\nimport shared");
  for (const char* file :
       {"my work/model.py", "my work/configurator.py", "my work/config.yaml",
        "my work/nets/__init__.py", "my work/nets/by_name.py", "common/shared.py",
        "my work/plots.py", "my work/src/tool/fit.py", "elsewhere/model.py"})
    dir.Write(file, "# nothing");
  dir.Write("elsewhere/main.py", "import model");

  WriteProtocol(python + ", 'train.py'");
  ExpectToRefuseEditsOf({"my work/train.py", "my work/model.py", "my work/configurator.py",
                         "my work/config.yaml", "my work/nets/by_name.py", "common/shared.py"});
  Edit("my work/plots.py");
  Edit("my work/mine.toml");
  EXPECT_THAT(Run({"--no-report"}), Succeeds());

  WriteProtocol(python + ", '-m', 'train'");
  ExpectToRefuseEditsOf({"my work/train.py", "my work/model.py"});
  WriteProtocol(python + ", '-m', 'tool.fit'");
  ExpectToRefuseEditsOf({"my work/src/tool/fit.py"});
  WriteProtocol(absl::StrCat(python, ", '", (dir / "elsewhere/main.py").string(), "'"));
  ExpectToRefuseEditsOf({"elsewhere/main.py", "elsewhere/model.py"});
}

TEST_F(ScriptEdits, AreFoundInAConfigurationThatExtendsAnotherButNotInAProtocol) {
  dir.Write("my work/run.sh",
            absl::StrCat("true small.toml configs/wide.toml longer.toml tiny.toml", kPrintsALoss));
  dir.Write("my work/configs/wide.toml",
            "extends = 'configs/base.toml'");  // from the project's root
  dir.Write("my work/configs/base.toml", "width = 16");
  dir.Write("my work/small.toml", "extends = 'base.toml'");
  dir.Write("my work/base.toml", "width = 8");
  dir.Write("my work/longer.toml", "extends = 'mine.toml'");
  dir.Write("my work/tiny.toml", "extends = 'compare.toml'");
  WriteProtocol("'sh', 'run.sh'");
  ExpectToRefuseEditsOf({"my work/small.toml", "my work/base.toml", "my work/configs/wide.toml",
                         "my work/configs/base.toml"});
  Edit("my work/longer.toml");
  Edit("my work/tiny.toml");
  EXPECT_THAT(Run({"--no-report"}), Succeeds());
}

TEST_F(ScriptEdits, AreFoundThroughAWrappersVariablesAndLinks) {
  dir.Write("my work/run.sh", absl::StrCat(R"(# plots.py draws them
. ./params
PROJECT=../one
true $PROJECT/fit.py --config config.toml
(cd "$(dirname "$0")/../two" && true score.py))",
                                           kPrintsALoss));
  dir.Write("library/net.py", "import layers");
  dir.Write("one/fit.py", "import net, local_settings");
  std::filesystem::create_symlink("../library/net.py", dir / "one/net.py");
  for (const char* file : {"my work/params", "my work/config.toml", "my work/plots.py",
                           "two/score.py", "library/layers.py"})
    dir.Write(file, "");
  WriteProtocol("'sh', 'run.sh'");
  ExpectToRefuseEditsOf(
      {"my work/params", "my work/config.toml", "one/fit.py", "two/score.py", "library/layers.py"});
  Edit("my work/plots.py");
  EXPECT_THAT(Run({"--no-report"}), Succeeds());
  dir.Write("one/local_settings.py", "");
  EXPECT_THAT(Run(), ExitsWith(2, "local_settings.py has been added"));
}

TEST_F(ScriptEdits, AreFoundInAProjectThatIsInstalledAsEditable) {
  dir.Write("env/pyvenv.cfg", "");
  const auto program = dir.Write("env/bin/python", absl::StrCat("#!/bin/sh", kPrintsALoss));
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  dir.Write("env/lib/python3.12/site-packages/tool-1.dist-info/direct_url.json",
            absl::StrCat(R"({"dir_info": {"editable": true}, "url": "file://)",
                         (dir / "repo").string(), "\"}"));
  dir.Write("repo/tool/fit.py", "");
  WriteProtocol("'../env/bin/python', '-m', 'tool.fit'");
  ExpectToRefuseEditsOf({"repo/tool/fit.py"});
  Edit("env/bin/python");  // which is the machine's
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  EXPECT_THAT(Run({"--no-report"}), Succeeds());
}

TEST_F(ScriptEdits, IncludeNamedFilesAndSettingsThatComeOrGo) {
  dir.Write("my work/train.sh", kPrintsALoss);
  dir.Write("my work/rate.txt", "1");
  const std::string keys = "metric = 'loss'\nbetter = 'lower'\n";
  const std::string command = "'sh', 'train.sh', '--config=rate.txt'";
  WriteProtocol(command, keys + "settings.depth = 2");
  ExpectToRefuseEditsOf({"my work/rate.txt"});
  WriteProtocol(command, keys + "settings = { depth = 2, width = 3 }");
  EXPECT_THAT(Run(), ExitsWith(2, "the setting width has been added"));
  WriteProtocol(command, keys);
  EXPECT_THAT(Run(), ExitsWith(2, "the setting depth has been removed"));
}

TEST_F(ScriptEdits, AreKeptOutOfAMergeUnlessResultsAreUnchanged) {
  dir.Write("my work/train.sh", kPrintsALoss);
  dir.Write("my work/rate.txt", "1");
  WriteProtocol("'sh', 'train.sh', 'rate.txt'");
  ASSERT_THAT(Run(), Succeeds());
  Edit("my work/rate.txt");
  ASSERT_THAT(Run({"--seeds", "3", "--output-root", "theirs"}), Succeeds());
  EXPECT_THAT(Host({"merge", "theirs", "--into", "out"}), ExitsWith(2, "another rate.txt"));

  Edit("my work/train.sh");
  EXPECT_THAT(Run({"--seeds", "1-3", "--results-unchanged"}), ExitsWith(0, "1 of 3 runs to do"));
  EXPECT_THAT(Run({"--seeds", "4"}), Succeeds());
}

TEST_F(ScriptEdits, DuringAStudyFailItsRunsAndLeaveNoCheckpoint) {
  // The first run stands for the user. The model's text is the loss, which a checkpoint keeps.
  dir.Write("my work/model.py", "1");
  dir.Write("my work/train.sh", R"([ -e "$UELU_FOLDER/saved" ] || cp model.py "$UELU_FOLDER/saved"
[ -e ../ran ] || printf 2 | tee model.py >"$UELU_FOLDER/saved"
echo $UELU_SEED >>../ran; echo "{\"loss\": $(cat "$UELU_FOLDER/saved")}")");
  WriteProtocol("'sh', 'train.sh'");
  const Words run = {"--seeds", "1-3", "--jobs", "1"};
  EXPECT_THAT(Run(run), ExitsWith(1, "seed 3 failed: model.py has been edited"));
  EXPECT_THAT(Finals("status"), ElementsAre("failed", "failed"));
  EXPECT_THAT(Lines(Read("ran")), ElementsAre("1", "2"));
  EXPECT_THAT(Run(run), ExitsWith(2, "model.py has been edited"));

  dir.Write("my work/model.py", "1");
  ASSERT_THAT(Run(run), Succeeds());
  EXPECT_THAT(Finals("loss"), ElementsAre("1", "1", "1"));
}

TEST_F(ScriptEdits, DuringAStudyIncludeTheFileThatTuningChose) {
  dir.Write("my work/a.txt", "1");
  dir.Write("my work/b.txt", "0");
  dir.Write("my work/train.sh", R"(echo "{\"loss\": $(($(cat $1) + UELU_SEED))}"
[ $UELU_SEED != 1 ] || echo 5 >$1)");
  WriteProtocol("'sh', 'train.sh', '{config}'",
                "metric = 'loss'\nbetter = 'lower'\ntune.config = ['a.txt', 'b.txt']");
  EXPECT_THAT(Run({"--jobs", "1"}), ExitsWith(1, "seed 2 failed: b.txt has been edited"));
}

TEST_F(ScriptEdits, DoNotIncludeWhatTheScriptWrites) {
  dir.Write("my work/train.sh", R"(mkdir -p logs/seed$UELU_SEED
for file in "$1" log_$2.txt results.json generated.py logs/config.yaml logs/seed$UELU_SEED/train.sh; do
  echo "$UELU_FOLDER" >"$file"
done
echo "{\"loss\": $((($2 - 2) * ($2 - 2) + UELU_SEED))}")");
  dir.Write("my work/named.txt", "from a run by hand");
  WriteProtocol("'sh', 'train.sh', 'named.txt', '{lr}', 'log_{lr}.txt'",
                "metric = 'loss'\nbetter = 'lower'\ntune.lr = [1, 2, 4]");
  for (const char* seeds : {"1-2", "1-4", "1-5"})
    ASSERT_THAT(Run({"--seeds", seeds, "--jobs", "2", "--no-report"}), Succeeds()) << seeds;
  EXPECT_THAT(Run({"--activations", "relu", "--output-root", "again"}), Succeeds());
  EXPECT_THAT(Run({"--activations", "relu"}), Succeeds());
  Edit("my work/train.sh");
  EXPECT_THAT(Run(), ExitsWith(2, "train.sh has been edited"));
}

TEST_F(ScriptEdits, NorWhatOnlySomeRunsWrite) {
  dir.Write("my work/results.json", "from a run by hand");
  dir.Write("my work/train.sh",
            absl::StrCat(R"([ $UELU_SEED = 2 ] && { echo '{"loss": NaN}'; exit; }
[ $((UELU_SEED % 2)) = 1 ] && echo $UELU_SEED >best.json
echo $UELU_SEED >results.json)",
                         kPrintsALoss));
  WriteProtocol("'sh', 'train.sh'");
  for (const char* seeds : {"1-3", "1-6"}) Run({"--seeds", seeds, "--jobs", "1"});
  EXPECT_THAT(Finals("status"), ElementsAre("done", "diverged", "done", "done", "done", "done"));
}

// Release 2 found ReLU better twice: GELU's trainer died, and tuning chose the worst rate.
TEST_F(ScriptEdits, AFolderOfRelease2LosesItsWrongVerdicts) {
  std::filesystem::copy(SourceDir() / "tests/e2e/format-1-scripts", dir / "old",
                        std::filesystem::copy_options::recursive);
  const auto reason = [&](const std::string& experiment) {
    return Column("old/out/comparisons.csv", "reason", "experiment", experiment).at(0);
  };
  ASSERT_THAT(Host({"report", "old/out"}), Succeeds());
  EXPECT_THAT(reason("died"), ::testing::HasSubstr("its trainer may have died"));
  EXPECT_THAT(reason("tuned"), ::testing::HasSubstr("best candidate is now lr = 3"));

  const Words run = {"run", "old/p.toml", "--experiments", "died", "--output-root", "old/out"};
  ASSERT_THAT(Shell("touch -d tomorrow old/model.py"), Succeeds());
  EXPECT_THAT(Host(run), ExitsWith(2, "model.py is newer than the runs"));
  ASSERT_THAT(Shell("touch -d yesterday old/model.py"), Succeeds());
  EXPECT_THAT(Host(run), ExitsWith(0, "6 of 6 runs done"));
}

TEST_F(ScriptEdits, AStrayActivationModuleIsRefused) {
  dir.Write("my work/run.sh",
            absl::StrCat("true $HERE/../code/train.py; PYTHONPATH=$PWD/lib", kPrintsALoss));
  dir.Write("code/train.py", "from uelu_activation import Activation");
  WriteProtocol("'sh', 'run.sh'");
  for (const char* stray : {"my work/uelu_activation.py", "code/uelu_activation.py",
                            "my work/lib/uelu_activation.py"}) {
    dir.Write(stray, "");
    EXPECT_THAT(Run(), ExitsWith(2, std::string(stray) + " would be imported"));
    std::filesystem::remove(dir / stray);
  }
  EXPECT_THAT(Run(), Succeeds());
}

}  // namespace
}  // namespace uelu::testing
