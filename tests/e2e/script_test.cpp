// Running a user's own program as an experiment.
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <csignal>

#include "tests/e2e/script_fixture.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

struct Script : ScriptTest {
  void Write(const std::string& script, const std::string& more = "") const {
    dir.Write("my work/train.sh", script);
    WriteProtocol(R"("sh", "train.sh", "{lr}", "$(touch hacked); {note}")",
                  "metric = 'loss'\nbetter = 'lower'\nsettings.note = \"it's `text`\"\n" +
                      (more.empty() ? "settings.lr = 0.5\n" : more));
  }

  // One of cases/scripts, with one seed.
  ProgramOutput RunCase(const std::string& name, const std::string& arguments = "",
                        const std::string& keys = "") const {
    WriteProtocol(
        absl::StrCat("'", OraclePython(), "', '",
                     (SourceDir() / "tests/e2e/cases/scripts" / name).string(), "'", arguments),
        "metric = 'val_loss'\nbetter = 'lower'\n" + keys);
    return Run({"--seeds", "1", "--force"});
  }
};

TEST_F(Script, GetsItsArgumentsAsTheyAreAndIsTuned) {
  Write(R"(echo "$2 $UELU_SETTINGS" > "$UELU_FOLDER/got"; echo chatter
echo "{\"step\": 1, \"loss\": 9, \"note\": \"x\"}"; echo "{\"step\": 2, \"loss\": $1}")",
        "tune.lr = [2, 0.25, 1]\ntune_listed_only = true\n");
  EXPECT_THAT(Run({"--print-only"}), Succeeds());
  EXPECT_THAT(Host({"list", "my work/mine.toml", "mine"}).out, HasSubstr("note"));
  EXPECT_FALSE(Has("out"));

  ASSERT_THAT(Run(), ExitsWith(0, "tuning chose lr = 0.25"));
  const std::string run = "out/mine/runs/gelu/seed-1/";
  EXPECT_EQ(Read(run + "got"),
            "$(touch hacked); it's `text` {\"note\":\"it's `text`\",\"lr\":0.25}\n");
  EXPECT_FALSE(Has("my work/hacked"));
  EXPECT_EQ(Read(run + "run.log"), "chatter\n");
  EXPECT_THAT(Read(run + "uelu_activation.py"), HasSubstr("z * normal_cdf(z)"));
  EXPECT_THAT(Read("out/mine/final_metrics.csv"), HasSubstr("gelu,2,0.25,done"));

  dir.Write("my work/train.sh", "echo edited");
  EXPECT_THAT(Run(), ExitsWith(2, "not comparable"));
}

TEST_F(Script, AFaultAffectsItsRunAloneAndIsNamed) {
  for (const auto& [fault, cause] :
       {std::pair{"echo KeyError >&2; exit 3", "the script exited with status 3: KeyError"},
        {"kill -SEGV $$", "SIGSEGV"},
        {R"(echo '{"loss": tensor(1)}'; sleep 60)",
         "line 1 of the script's output starts as a JSON"},
        {R"(echo '{"step": 1, "loss": 2}'; echo "{'loss': 1}"; exit)", "last gave loss on line 2"},
        {R"(echo '{"loss": 1}{"loss": 3}'; exit)",
         "the final line has two values of loss, 1 and 3"},
        {"echo '{\"loss\": NaN}'; exit", "diverged: loss is nan"},
        {R"(echo '{"step": 1, "train_loss": NaN}')", "diverged: train_loss is nan"},
        {R"(for l in 1 2 2 3; do echo "{\"step\": $l, \"loss\": $((n += 1))}"; done)",
         "step 2 has two values of loss"},
        {"exit", R"(printed no value of loss; print a line such as {"step": 100, "loss": 1.9})"},
        {R"(echo '{"Loss": 1}'; exit)", "no value of loss (it printed Loss); print"},
        {R"(echo '{"step": 1, "loss": 1}'; echo '{"step": 2, "loss": null}'; exit)",
         "`from uelu_activation import report` and `report(step=100, loss=1.9)`"}}) {
    Write(absl::StrCat("if [ $UELU_SEED = 1 ]; then ", fault, "; fi; printf '{\"loss\": 1}'"));
    const ProgramOutput output = Run({"--force", "--no-report"});
    EXPECT_THAT(output, AllOf(ExitsWith(1, cause), ExitsWith(1, "1 of 2 runs done")));
  }
}

TEST_F(Script, IsStoppedAndKeepsTheCurveOfItsEarlierAttempt) {
  Write(R"(cd "$UELU_FOLDER"
if [ -e saved ]; then echo '{"step": 2, "loss": 2}'; exit; fi
trap 'touch saved; exit' TERM
echo '{"step": 1, "loss": 3, "seed": 5, "note": "a: NaN"}'
(trap 'sleep 0.5; touch child; exit' TERM
echo '{"step": 2, "loss": 7}'; echo '{"step": 3}'
while :; do sleep 0.1; done) &
while :; do sleep 0.1; done)");
  Process running = StartHost({"run", "my work/mine.toml", "--seeds", "1"});
  ASSERT_TRUE(Eventually(
      [&] { return Host({"status", "out"}).out.find("loss 7 at step 2") != std::string::npos; }));
  running.Signal(SIGTERM);
  EXPECT_EQ(running.Wait().code, 128 + SIGTERM);
  EXPECT_TRUE(Has("out/mine/runs/gelu/seed-1/child"));
  ASSERT_THAT(Run({"--seeds", "1"}), Succeeds());
  EXPECT_THAT(Read("out/mine/step_metrics.csv"),
              ::testing::EndsWith("\ngelu,1,1,3,done,,0\ngelu,1,2,2,done,,0\n"));
}

TEST_F(Script, ReadsMetricsAsTrainersPrintThem) {
  for (
      const char* script :
      {R"(printf '....{"loss": 0.5}\n')", R"(printf '\r\033[2K 9/9 {"loss": 0.5} done\n')",
       R"(echo '[rank0]: {"step": 1, "loss": 0.5}'; echo '[rank1]: {"step": 1, "loss": 0.5}')",
       R"(printf '{\n  "lr": 3\n}\n{"loss": 0.5}\n'; echo 'worst: {"loss": 9}')",
       R"(for row in '1, "loss": 2' '2, "loss": 1' '2, "loss": 0.5'; do echo "{\"step\": $row}"; done)",
       R"(echo '{"epoch": 1, "loss": 2}'; echo '{"epoch": 2, "loss": 0.5}')",
       R"(echo '{"step": 1, "t": 1}'; echo '{"step": 1, "t": 2, "loss": 0.5}'; echo "{'loss': 0.5001}")"}) {
    Write(script);
    ASSERT_THAT(Run({"--force"}), Succeeds()) << script;
    EXPECT_THAT(Finals("loss"), ElementsAre("0.5", "0.5")) << script;
  }
}

// Each line waits until the one before it has been read, so no load can make them arrive together.
TEST_F(Script, IsTimedByItsLinesUnlessItPrintsItsOwnTimes) {
  const auto record_of = [&](const std::string& more_keys, const std::string& pause) {
    Write(absl::StrCat(R"(for step in $(seq 6); do echo "{\"step\": $step, \"loss\": 1)", more_keys,
                       R"(}"; )", pause, " done"));
    EXPECT_THAT(Run({"--force", "--seeds", "1", "--no-report"}), Succeeds());
    return Read("out/mine/runs/gelu/seed-1/run.json");
  };
  const std::string pause =
      R"(until grep -q "step.:$step" "$UELU_FOLDER/resume-curve.jsonl"; do sleep 0.01; done; sleep 0.2;)";
  EXPECT_THAT(record_of("", pause), HasSubstr("step_seconds"));
  EXPECT_THAT(record_of(R"(, \"seconds\": 5)", pause), Not(HasSubstr("step_seconds")));
  EXPECT_THAT(record_of(R"(, \"total_seconds\": 5)", pause), Not(HasSubstr("step_seconds")));
}

TEST_F(Script, OrdinaryPythonScriptsGiveTheirRightResults) {
  UELU_SKIP_WITHOUT_PYTHON();
  ASSERT_THAT(RunCase("counter.py"), Succeeds());
  EXPECT_THAT(Finals("val_loss"), ElementsAre("0.5"));
  EXPECT_THAT(Column("out/mine/step_metrics.csv", "step"), SizeIs(5));
  EXPECT_THAT(RunCase("ranks.py"), ExitsWith(1, "step 1 has two values of val_loss"));
  ASSERT_THAT(RunCase("vars_args.py"), Succeeds());
  EXPECT_THAT(Finals("val_loss"), ElementsAre("1.5"));
  EXPECT_THAT(RunCase("last_words.py"), ExitsWith(1, "status 1: ValueError: width must be even"));
  ASSERT_THAT(
      RunCase("flags_argparse.py", ", '--augment={augment:python}'", "settings.augment = true"),
      Succeeds());
  EXPECT_THAT(Finals("val_loss"), ElementsAre("1"));
}

TEST_F(Script, AValuePastTheEdgeThatItRefusesStopsNothing) {
  Write(
      R"(awk -v x=$1 -v s=$UELU_SEED 'BEGIN { if (x > 1) exit 1; print "{\"loss\": " 2 - x + s % 7 / 100 "}" }')",
      "tune.lr = [0.9, 0.95, 0.99]\n");
  ASSERT_THAT(Run({"--activations", "gelu", "relu"}),
              ExitsWith(0, "it failed past the edge of the grid"));
  EXPECT_THAT(Column("out/comparisons.csv", "reason").at(0),
              HasSubstr("a run failed at lr = 1.03"));
  EXPECT_THAT(Run({"--activations", "gelu", "relu"}).err, Not(HasSubstr("to do")));
}

TEST_F(Script, IsTunedByItsValidationMetricInThatMetricsDirection) {
  // A rate of 2 is the best by every metric.
  dir.Write("my work/train.sh", R"(loss=$((($1 - 2) * ($1 - 2)))
echo "{\"loss\": $loss, \"val_loss\": $loss, \"dev\": $loss, \"accuracy\": $((9 - loss))}")");
  const auto tune = [&](const std::string& keys) {
    WriteProtocol("'sh', 'train.sh', '{lr}'", "tune.lr = [1, 2, 4]\n" + keys);
    std::filesystem::remove_all(dir / "out");
    return Run();
  };
  const std::string accuracy = "metric = 'accuracy'\nbetter = 'higher'\n";
  for (const std::string& keys :
       {std::string("metric = 'loss'\nbetter = 'lower'"), accuracy,
        accuracy + "validation_metric = 'val_loss'",
        accuracy + "validation_metric = 'dev'\nvalidation_better = 'lower'"}) {
    EXPECT_THAT(tune(keys), ExitsWith(0, "tuning chose lr = 2 in")) << keys;
  }
  WriteProtocol("'sh', 'train.sh', '2'", "tune.lr = [2, 1, 4]\n" + accuracy);
  EXPECT_THAT(Run({"--force", "--activations", "gelu", "relu"}).out,
              HasSubstr("the tuned setting seems unused"));
  WriteProtocol("'sh', 'train.sh', '{lr}'", "tune.lr = ['2', '3', '4']\n" + accuracy);
  EXPECT_THAT(Run({"--force"}), ExitsWith(0, "at the edge of the grid"));
  EXPECT_THAT(tune(accuracy + "validation_metric = 'dev'"),
              ExitsWith(2, "needs validation_better"));
  const ProgramOutput unscored =
      tune(accuracy + "validation_metric = 'val/acc'\nvalidation_better = 'higher'");
  EXPECT_THAT(unscored, ExitsWith(1, "recorded no val/acc, by which tuning chooses"));
  EXPECT_THAT(unscored.err, HasSubstr(R"(`report(step=100, **{"val/acc": 1.9})`)"));
  EXPECT_THAT(unscored.err, Not(HasSubstr("tuning chose")));
}

TEST_F(Script, ATrainerThatDiesBehindAWrapperIsNotDone) {
  dir.Write("my work/train.sh", R"sh(for step in 100 200 900 1000; do
  echo "{\"step\": $step, \"loss\": $((2000 - step + UELU_SEED))}"
  [ $step = 200 ] && [ -e "../dies-$UELU_SEED" ] && eval "$(cat ../dies-$UELU_SEED)"
done; true)sh");
  const auto run = [&](const std::string& wrapper, const std::string& keys,
                       const Words& more = {}) {
    WriteProtocol("'sh', '-c', '" + wrapper + "'", "metric = 'loss'\nbetter = 'lower'\n" + keys);
    std::filesystem::remove_all(dir / "out");
    return Run(Words{"--jobs", "1"} + more);
  };
  const std::string tee = "sh train.sh 2>&1 | tee log";
  const std::string steps = "settings.max_steps = 1000";
  ASSERT_THAT(run(tee, steps), Succeeds());

  dir.Write("dies-1", "exit 1");
  EXPECT_THAT(run(tee, steps, {"--seeds", "1"}),
              ExitsWith(1, "died after step 200 (max_steps is 1000)"));
  EXPECT_THAT(run("sh train.sh; echo over", ""),
              ExitsWith(1, "seed 1 failed: it ended at step 200"));
  EXPECT_THAT(Finals("status"), ElementsAre("failed", "done"));
  std::filesystem::remove(dir / "dies-1");
  ASSERT_THAT(Run(), ExitsWith(0, "1 of 2 runs to do"));
  EXPECT_THAT(Finals("loss"), ElementsAre("1001", "1002"));

  dir.Write("dies-1",
            R"(printf 'Traceback (most recent call last):\n  File\nOSError: full\n' >&2; exit 1)");
  EXPECT_THAT(run(tee, "", {"--seeds", "1"}), ExitsWith(1, "(OSError: full)"));
  EXPECT_THAT(run("sh train.sh; echo over # pipefail", "", {"--seeds", "1"}),
              ExitsWith(1, "(OSError: full)"));
  dir.Write("dies-1",
            R"(printf 'Traceback (most recent call last):\nImportError: caught\nKilled\n')");
  EXPECT_THAT(run(tee, steps), Succeeds());

  dir.Write("dies-1", "exit 1");
  const std::string by_epoch = "sh train.sh | sed s/step/epoch/";
  EXPECT_THAT(run(by_epoch, ""), ExitsWith(1, "seed 1 failed: it ended at step 200"));
  EXPECT_THAT(run(by_epoch, "settings.epochs = 1000"), ExitsWith(1, "died after epoch 200"));
  dir.Write("dies-1", R"(echo '{"loss": 5}'; exit)");  // It stops early on purpose.
  EXPECT_THAT(run(tee, steps), Succeeds());
}

TEST_F(Script, NothingThatItStartedOutlivesItsRun) {
  Write(R"(sleep 600 & echo $! >>../pids
(setsid sleep 600 & echo $! >>../pids)
[ -e ../kill-keeper ] || (env -i setsid sleep 600 & echo $! >>../pids)
echo $PPID >../keeper; [ -e ../quick ] || wait; echo '{"loss": 1}')");
  const auto start = [&] {
    dir.Write("pids", "");
    dir.Write("keeper", "");
    Process running = StartHost(RunMine({"--seeds", "1"}));
    EXPECT_TRUE(Eventually([&] { return !Read("keeper").empty(); }));
    return running;
  };
  const auto all_have_gone = [](const Words& pids) {
    return std::ranges::none_of(pids,
                                [](const std::string& pid) { return IsAlive(std::stoi(pid)); });
  };
  for (const bool kills_worker : {false, true}) {
    Process running = start();
    kill(kills_worker ? ChildrenOf(running.pid()).at(0) : running.pid(), SIGKILL);
    running.Wait();
    EXPECT_THAT(Lines(Read("pids")), SizeIs(3));
    EXPECT_TRUE(Eventually([&] { return all_have_gone(Lines(Read("pids"))); }));
  }

  // With nobody left to clean up, the next attempt does.
  dir.Write("kill-keeper", "");
  Process running = start();
  const int keeper = std::stoi(Read("keeper"));
  kill(keeper, SIGSTOP);
  kill(ChildrenOf(running.pid()).at(0), SIGSTOP);
  kill(keeper, SIGKILL);
  running.Signal(SIGKILL);
  running.Wait();
  EXPECT_FALSE(all_have_gone(Lines(Read("pids"))));
  dir.Write("quick", "");
  ASSERT_THAT(Run({"--seeds", "1"}), Succeeds());
  EXPECT_THAT(Lines(Read("pids")), SizeIs(4));
  EXPECT_TRUE(all_have_gone(Lines(Read("pids"))));
}

TEST_F(Script, EverNewKeysAreReadUpToALimit) {
  Write(R"(seq $1 | sed 's/.*/{"step": &, "loss": 1, "key&": &}/')", "settings.lr = 998\n");
  ASSERT_THAT(Run({"--seeds", "1"}), Succeeds());
  EXPECT_THAT(Column("out/mine/step_metrics.csv", "key7", "step", "7"), ElementsAre("7"));
  EXPECT_THAT(Run({"--force", "--set", "lr=2000"}),
              ExitsWith(1, "more columns than the limit of 1000"));
}

TEST_F(Script, ItsReportsHoldNothingPrivate) {
  dir.Write("my work/train.sh", R"([ $UELU_SEED = 1 ] && { echo "denied: s3cret $PWD" >&2; exit 1; }
echo '{"loss": 1}')");
  WriteProtocol(absl::StrCat("'sh', '", (dir / "my work/train.sh").string(), "', '--token=s3cret'"),
                "metric = 'loss'\nbetter = 'lower'\nsettings = { key = 's3cret', width = 77 "
                "}\n[reporters.html]\n[activations.other_key]\nexperiment.key = 's3cret too'");
  ASSERT_THAT(Run(), ExitsWith(1, "denied: s3cret"));
  ASSERT_THAT(
      Shell(R"(sed -i 's/"machine": .*/"machine": "lab-node-7",/' out/mine/runs/gelu/*/run.json
uelu-host report out --out shared)"),
      Succeeds());
  EXPECT_THAT(Read("shared/comparisons.csv"),
              HasSubstr("key = (value 2, not shown), not (not shown)"));
  EXPECT_THAT(Read("shared/report.html"), HasSubstr("<td>width</td><td>77</td>"));
  EXPECT_THAT(Read("shared/mine/summary.json"), HasSubstr("\"width\": 77"));
  for (const auto& [name, digest] : Files("shared")) {
    for (const std::string& secret :
         Words{"s3cret", "lab-node-7", dir.path().filename(), "my work"})
      EXPECT_THAT(Read("shared/" + name), Not(HasSubstr(secret))) << name;
  }
}

TEST_F(Script, AMistakeInItsEntryIsNamed) {
  for (const auto& [keys, cause] :
       {std::pair{"plugin = 'script'", "needs command, metric and better"},
        {"plugin = 'script'\ncommand = 'python train.py'\nmetric = 'a'\nbetter = 'lower'",
         "no shell reads it"},
        {"plugin = 'script'\ncommand = ['python train.py']\nmetric = 'a'\nbetter = 'lower'",
         "is not in PATH"},
        {"command = ['sh']\nmetric = 'a'\nbetter = 'lower'", "needs plugin = \"script\""}}) {
    dir.Write("bad.toml", absl::StrCat("activations.gelu = {}\n[experiments.mine]\n", keys));
    EXPECT_THAT(Host({"run", "bad.toml"}), ExitsWith(2, cause));
  }
}

TEST_F(Script, TheExampleTrainsInPyTorch) {
  UELU_SKIP_WITHOUT_PYTHON();
  dir.Write("train.py", Read(SourceDir() / "sdk/examples/train.py"));
  dir.Write("script.toml", absl::StrReplaceAll(Read(SourceDir() / "sdk/examples/script.toml"),
                                               {{"python3", OraclePython()}}));
  const ProgramOutput output =
      Host({"run", "script.toml", "--activations", "tuelu", "swiglu", "--seeds", "1", "--set",
            "lr=0.01", "--set", "steps=300", "--set", "figures=false"});
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(output.out, ::testing::ContainsRegex("SwiGLU +1 +0\\.[0-3]"));  // chance is 0.69
}

}  // namespace
}  // namespace uelu::testing
