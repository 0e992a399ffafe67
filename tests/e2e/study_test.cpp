// The shipped protocols and experiments, through the host.

#include <absl/strings/match.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "host/store/results.hpp"
#include "sdk/base/status.hpp"
#include "tests/e2e/harness.hpp"
#include "tests/e2e/kill_loop.hpp"

namespace uelu::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::SizeIs;

class Study : public HostTest {
 protected:
  std::vector<ExperimentResults> Results(const fs::path& root) const {
    return OrThrow(host::ReadStudy(dir / root)).experiments;
  }

  nlohmann::json Eval(const Words& arguments) const {
    const ProgramOutput output = Host(Words{"eval", "--offline"} + arguments);
    EXPECT_THAT(output, Succeeds());
    return nlohmann::json::parse(output.out);
  }
};

TEST_F(Study, SmokeLossesFallAndRepeatExactly) {
  const Words smoke = {"run",   "--profile", "smoke",     "--activations",
                       "dgelu", "tuelu",     "--threads", "2"};
  const ProgramOutput output = Host(smoke);
  ASSERT_THAT(output, ExitsWith(0, "10 of 10 runs done"));
  EXPECT_THAT(output.out, ::testing::ContainsRegex("[Ss]ynthetic"));
  EXPECT_FALSE(Has("data/tinyshakespeare"));
  EXPECT_THAT(output.err, ::testing::Not(HasSubstr("warning")));
  for (const ExperimentResults& experiment : Results("smoke_outputs")) {
    for (const Arm& arm : experiment.arms) {
      const Table& curve = *arm.runs.at(0).Find(UELU_TABLE_CURVE);
      EXPECT_LT(*curve.At(curve.rows() - 1, "val_loss"), 0.8 * *curve.At(0, "val_loss"))
          << experiment.name << " " << arm.name;
    }
  }
  ASSERT_THAT(Host(smoke + Words{"--output-root", "again", "--no-report"}), Succeeds());
  EXPECT_EQ(Metrics("again"), Metrics("smoke_outputs"));
}

TEST_F(Study, EveryShippedProtocolPlansItsRunsAndNeedsRealData) {
  for (const auto& [name, runs] : {std::pair{"final", 175},
                                   {"exploratory", 175},
                                   {"quick", 21},
                                   {"future/baselines", 275},
                                   {"future/scopes", 125},
                                   {"future/regions", 150},
                                   {"future/sweep", 200},
                                   {"studies/tuelu_as_published", 6}}) {
    const Words run = {"run", "--profile", name, "--offline"};
    EXPECT_THAT(Lines(Host(run + Words{"--print-only"}).out), SizeIs(runs)) << name;
    EXPECT_THAT(Host(run), ExitsWith(2, (dir / "data").string())) << name;
  }
}

TEST_F(Study, EveryShippedProtocolIsAProfile) {
  const std::filesystem::path folder = SourceDir() / "protocols";
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_directory()) continue;
    const std::string name = entry.path().lexically_relative(folder).replace_extension();
    EXPECT_THAT(Host({"list", "--profile", name}), Succeeds()) << name;
  }
}

TEST_F(Study, TheCatalogueStudyHasEveryShippedActivation) {
  const nlohmann::json listed =
      nlohmann::json::parse(Host({"list", "--profile", "studies/catalogue", "--json"}).out);
  EXPECT_THAT(listed["activations"], SizeIs(68));
  for (const nlohmann::json& activation : listed["activations"])
    EXPECT_EQ(activation["default"], true) << activation["name"];
}

TEST_F(Study, OnlyThePapersProtocolsDivideTheSdByN) {
  dir.Write("old/mixer/final_metrics.csv",
            "activation,seed,best_val_accuracy,test_loss,test_accuracy\n"
            "gelu,1,0.5,2.5,0.4\ngelu,2,0.5,2.5,0.6\n");
  for (const auto& [profile, sd] : {std::pair{"final", "10.00"},
                                    {"exploratory", "10.00"},
                                    {"quick", "10.00"},
                                    {"modern", "14.14"}}) {
    const ProgramOutput output = Host({"run", "--profile", profile, "--skip-runs", "--output-root",
                                       "old", "--set", "figures=false"});
    EXPECT_THAT(output.out, HasSubstr(std::string("50.00 ± ") + sd)) << profile;
  }
}

TEST_F(Study, ASweepAndPerLayerWidthsGetTheirFigures) {
  ASSERT_THAT(Host({"run", "--profile", "smoke", "--experiments", "gpt", "--activations", "uelu",
                    "tuelu", "--set", "uelu.beta=0.5,2", "--set", "tuelu.scope=layer"}),
              ExitsWith(0, "3 of 3 runs done"));
  for (const std::string figure :
       {"sweep_uelu", "learned_beta_by_site", "regions_by_site", "preactivations"}) {
    EXPECT_TRUE(Has("smoke_outputs/figures/tiny_gpt_text_" + figure + ".pdf")) << figure;
  }
}

TEST_F(Study, ATestSplitDecidesAndTuningNeverSeesIt) {
  const Words tuned = {"run",          "--profile",     "smoke",        "--experiments",
                       "gpt",          "--activations", "relu",         "--tune",
                       "lr=1e-5,3e-3", "--set",         "figures=false"};
  EXPECT_THAT(Host(tuned + Words{"--output-root", "without"}).out,
              HasSubstr("There is no test split"));
  EXPECT_THAT(Read("without/tiny_gpt_text/final_metrics.csv"), ::testing::Not(HasSubstr("test_")));

  const ProgramOutput output = Host(tuned + Words{"--set", "test_fraction=0.1"});
  ASSERT_THAT(output, Succeeds());
  const Words chosen = Column("smoke_outputs/tiny_gpt_text/tuning.csv", "lr", "chosen", "1");
  EXPECT_GE(std::stod(chosen.at(0)), 3e-3);
  EXPECT_THAT(output.out,
              ::testing::AllOf(HasSubstr("Test loss"), ::testing::Not(HasSubstr("no test split"))));
  EXPECT_THAT(Read("smoke_outputs/tiny_gpt_text/tuning.csv"), HasSubstr(",final_val_loss,"));
  const RunResult run = Results("smoke_outputs").at(0).arms.at(0).runs.at(0);
  EXPECT_NE(run.Final("test_loss").value(), run.Final("final_val_loss").value());
  EXPECT_GT(std::stod(Settings{run.facts}.Text(UELU_FACT_STEP_SECONDS)), 0);
  const nlohmann::json scores =
      Eval({"--profile", "smoke", "--experiments", "gpt", "--activations", "relu", "--set",
            "test_fraction=0.1", "--checkpoint",
            "smoke_outputs/tiny_gpt_text/runs/relu/seed-1/best.safetensors"});
  EXPECT_NEAR(scores["test_loss"], *run.Final("test_loss"), 1e-6);
}

TEST_F(Study, AUsersFormulaTakesNothingFromTheShippedEntryOfItsName) {
  dir.Write("mine.toml", R"(extends = "smoke.toml"
[activations]
uelu.formula = "z * z"
uelu2.formula = "z"
tuelu = { formula = "beta * z", parameters.beta = 0.5 })");
  const auto listed = [&](const char* name) {
    const ProgramOutput output = Host({"list", "mine.toml", name, "--json"});
    EXPECT_THAT(output, ExitsWith(0, "\"uelu\" in " + (dir / "mine.toml").string() + " replaces"));
    return nlohmann::json::parse(output.out)["activations"][0];
  };
  EXPECT_EQ(listed("tuelu")["settings"][0]["value"], 0.5);
  EXPECT_THAT(listed("uelu3")["formula"].get<std::string>(), HasSubstr("clamp"));
  EXPECT_EQ(listed("uelu2")["label"], "uelu2");
}

TEST_F(Study, OneReportersBaselineIsTheOthersToo) {
  ASSERT_THAT(Host({"run", "--profile", "smoke", "--experiments", "gpt", "--activations", "gelu",
                    "relu", "--set", "paper.baseline=relu", "--set", "figures=false"}),
              Succeeds());
  EXPECT_THAT(Read("smoke_outputs/report.html"), HasSubstr("against ReLU"));
}

TEST_F(Study, AMisspeltBaselineIsRefusedBeforeAnythingTrains) {
  dir.Write("mine.toml", "extends = 'smoke.toml'\nreporters.html.settings.baseline = 'rleu'\n");
  const std::string cause = "baseline: there is no activation \"rleu\"; did you mean \"relu\"";
  EXPECT_THAT(Host({"run", "mine.toml"}),
              ExitsWith(2, "mine.toml:2: reporters.html.settings." + cause));
  const Words run = {"run", "--profile", "smoke", "--set"};
  EXPECT_THAT(Host(run + Words{"baseline=rleu"}), ExitsWith(2, "--set " + cause));
  for (const std::string name :
       {"uelu_bta_2", "uelu_beta_two", "uelu_beta_2_", "UELU (beta = -1)"}) {
    EXPECT_THAT(Host(run + Words{"baseline=" + name}), ExitsWith(2, "no activation")) << name;
  }
  EXPECT_FALSE(Has("smoke_outputs"));
  for (const std::string name :
       {"MISH", "Hard swish", "uelu_beta_2", "TUELU (beta = 2, scope = layer)"}) {
    EXPECT_THAT(Host(run + Words{"baseline=" + name, "--print-only"}), Succeeds()) << name;
  }
}

TEST_F(Study, ABaselineMayBeASweepsArmOrOnlyInTheResults) {
  dir.Write("old/mixer/final_metrics.csv",
            "activation,seed,best_val_accuracy,test_loss,test_accuracy\n"
            "gelu,1,0.5,2.5,0.5\nmine,1,0.5,2.25,0.625\nuelu_beta_2,1,0.5,2.75,0.25\n");
  const Words report = {"run",   "--skip-runs",   "--output-root", "old",
                        "--set", "figures=false", "--set"};
  ASSERT_THAT(Host(report + Words{"baseline=mine"}), Succeeds());
  EXPECT_THAT(Read("old/comparisons.csv"), HasSubstr(",gelu,mine,1,-0.125,"));
  ASSERT_THAT(Host(report + Words{"baseline=uelu_beta_2.0"}), Succeeds());
  EXPECT_THAT(Read("old/comparisons.csv"), HasSubstr(",gelu,uelu_beta_2,1,0.25,"));
  EXPECT_THAT(Host(report + Words{"baseline=mien"}), ExitsWith(2, "did you mean \"mine\""));
}

TEST_F(Study, ABaselineMayBeAnAlias) {
  const Words alias = {"--set", "baseline=swish", "--set", "figures=false"};
  const Words run = {"run", "--profile",     "smoke", "--experiments",
                     "gpt", "--activations", "relu",  "silu"};
  EXPECT_THAT(Host(run + alias).out, HasSubstr("against SiLU"));
  EXPECT_THAT(Host(run + Words{"--set", "figures=false"}).out, HasSubstr("against ReLU"));
  EXPECT_THAT(Host(Words{"report", "smoke_outputs"} + alias).out, HasSubstr("against SiLU"));
  EXPECT_THAT(Host({"report", "smoke_outputs", "--set", "baseline=mish"}),
              ExitsWith(2, "the results have no activation \"mish\""));
}

TEST_F(Study, RefusesAModelThatCannotFitAndTooManyRuns) {
  const Words smoke = {"run", "--profile", "smoke", "--experiments", "gpt"};
  EXPECT_THAT(Host(smoke + Words{"--set", "n_embd=65536", "--set", "n_layer=1000"}),
              ExitsWith(2, "GB to train"));
  std::string values = "1";
  for (int value = 2; value <= 400; ++value) values += "," + std::to_string(value);
  EXPECT_THAT(Host(smoke + Words{"--seeds", values, "--set", "uelu.beta=" + values}),
              ExitsWith(2, "more runs than the limit of 100000"));
  EXPECT_FALSE(Has("smoke_outputs"));
}

TEST_F(Study, SaysThatBf16IsEmulatedOnACpuWithoutItsInstructions) {
  Invocation run =
      HostInvocation({"run", "--profile", "smoke", "--experiments", "mixer", "--activations",
                      "gelu", "--set", "precision=bf16", "--no-report"});
  run.environment["ONEDNN_MAX_CPU_ISA"] = "AVX2";
  ASSERT_THAT(OrThrow(RunProgram(run)), ExitsWith(0, "this CPU has no bf16 instructions"));
  const Settings facts{Results("smoke_outputs").at(0).arms.at(0).runs.at(0).facts};
  EXPECT_THAT(facts.Text("kernels"), HasSubstr("emulated bf16"));

  // Like a Slurm task, this prepares its data without choosing a device.
  Invocation eval = HostInvocation(
      {"eval", "--profile", "smoke", "--experiments", "mixer", "--activations", "gelu", "--set",
       "precision=bf16", "--checkpoint", "smoke_outputs/mixer/runs/gelu/seed-1/best.safetensors"});
  eval.environment = run.environment;
  EXPECT_THAT(OrThrow(RunProgram(eval)), ExitsWith(0, "this CPU has no bf16 instructions"));
}

// A checkpoint follows every step, so most kills land in a write.
TEST_F(Study, FiftyKillsEndWithTheWeightsOfACleanStudy) {
  dir.Write("often.toml", "extends = 'smoke.toml'\ncheckpoint_seconds = 0\n");
  const Words run = {"run",           "often.toml", "--experiments", "gpt",           "mixer",
                     "--activations", "tuelu",      "dgelu",         "--threads",     "2",
                     "--jobs",        "1",          "--set",         "max_iters=300", "--set",
                     "dropout=0.1",   "--no-report"};
  const auto saves = [&] {
    fs::file_time_type latest = fs::file_time_type::min();
    std::error_code gone;
    for (const char* runs : {"mixer/runs/dgelu", "mixer/runs/tuelu", "tiny_gpt_text/runs/dgelu",
                             "tiny_gpt_text/runs/tuelu"}) {
      const fs::path file = dir / "smoke_outputs" / runs / "seed-1/resume-latest.safetensors";
      latest = std::max(latest, fs::last_write_time(file, gone));
    }
    return latest;
  };
  fs::file_time_type seen;
  const auto start = [&] {
    seen = saves();
    return StartHost(run);
  };
  const auto has_saved = [&] {
    if (saves() <= seen) return false;
    seen = saves();
    return true;
  };
  EXPECT_EQ(KillRepeatedly(50, std::chrono::milliseconds(20), start, has_saved), 50);
  dir.Write("often.toml", "extends = 'smoke.toml'\n");
  ASSERT_THAT(Host(run), Succeeds());
  ASSERT_THAT(Host(run + Words{"--output-root", "clean"}), Succeeds());
  EXPECT_EQ(Metrics("smoke_outputs"), Metrics("clean"));
  EXPECT_EQ(Files("smoke_outputs"), Files("clean"));
}

TEST_F(Study, ARunResumesUnderAnySettingThatIsNotItsIdentity) {
  dir.Write("often.toml", "extends = 'smoke.toml'\ncheckpoint_seconds = 0\n");
  const Words run = {"run",  "often.toml", "--experiments",  "gpt",        "--activations",
                     "gelu", "--set",      "max_iters=2000", "--no-report"};
  Process first = StartHost(run);
  ASSERT_TRUE(Eventually([&] {
    return absl::StrContains(Read("smoke_outputs/tiny_gpt_text/runs/gelu/seed-1/run.json"),
                             "\"rows\"");
  }));
  first.Signal(SIGTERM);
  ASSERT_EQ(first.Wait().code, 128 + SIGTERM);
  const auto first_seconds = [&] {
    return Results("smoke_outputs")[0].arms[0].runs[0].Find(UELU_TABLE_CURVE)->At(0, "seconds");
  };
  const double before = first_seconds().value();

  dir.Write("often.toml", "extends = 'smoke.toml'\n");
  const ProgramOutput output = Host(run + Words{"--set", "full_check=true", "--set",
                                                "diagnostics=false", "--set", "kernels=eager"});
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(output.err, ::testing::Not(HasSubstr("passing over")));
  EXPECT_EQ(first_seconds(), before);  // It did not start afresh.
}

// Rounding differs between processors, so the resumed run is held to its recorded end, and not to
// the bit.
TEST_F(Study, AFolderOfFormatOneIsReportedOnAndResumed) {
  fs::copy(SourceDir() / "tests/e2e/format-1", dir / "old", fs::copy_options::recursive);
  const auto finished = Files("old/outputs/text/runs/gelu");
  ASSERT_THAT(Host({"report", "old/outputs", "--set", "figures=false"}), Succeeds());
  EXPECT_THAT(Read("old/outputs/text/final_metrics.csv"), HasSubstr("2.812049728638346"));

  const double trained =
      *Results("old/outputs")[0].arms.at(1).runs.at(0).Find(UELU_TABLE_CURVE)->At(0, "seconds");
  fs::copy(dir / "old/outputs", dir / "by protocol", fs::copy_options::recursive);
  ASSERT_THAT(Host({"run", "old/protocol.toml", "--output-root", "by protocol", "--no-report"}),
              ExitsWith(0, "2 of 4 runs to do"));
  ASSERT_THAT(Host({"resume", "old/outputs", "--no-report"}), ExitsWith(0, "2 of 4 runs to do"));
  EXPECT_EQ(Metrics("old/outputs"), Metrics("by protocol"));
  const std::vector<ExperimentResults> results = Results("old/outputs");
  const RunResult& text = results.at(0).arms.at(1).runs.at(0);
  EXPECT_EQ(*text.Find(UELU_TABLE_CURVE)->At(0, "seconds"), trained);  // It did not start afresh.
  EXPECT_NEAR(*text.Final("final_val_loss"), 2.81189457, 1e-5);
  EXPECT_NEAR(*results.at(1).arms.at(1).runs.at(0).Final("test_loss"), 3.80412543, 1e-5);
  EXPECT_EQ(Files("old/outputs/text/runs/gelu"), finished);
  EXPECT_NEAR(
      Eval({"old/protocol.toml", "--experiments", "text", "--activations", "gelu", "--checkpoint",
            "old/outputs/text/runs/gelu/seed-1/best.safetensors"})["final_val_loss"],
      2.81204973, 1e-5);
}

// Release 2, left to finish it, chose lr = 0.03 throughout and went on to all four seeds.
TEST_F(Study, AHalfFinishedTunedFolderOfRelease2IsFinishedWithNoProtocol) {
  const fs::path stored = SourceDir() / "tests/e2e/format-1-tuned";
  fs::copy(stored / "outputs", dir / "old", fs::copy_options::recursive);
  const std::string finished = Read("old/looking/runs/silu/seed-2/run.json");
  const ProgramOutput output = Host({"resume", "old", "--threads", "1", "--set", "figures=false"});
  ASSERT_THAT(output, ExitsWith(0, "28 of 28 runs done"));
  EXPECT_THAT(output.err,
              AllOf(HasSubstr("6 of 18 runs to do"), ::testing::Not(HasSubstr("passing over"))));
  EXPECT_EQ(Read("old/looking/runs/silu/seed-2/run.json"), finished);
  EXPECT_THAT(Read("old/looking/runs/gelu/seed-3/run.json"), HasSubstr("\"attempts\": 2"));
  for (const std::string experiment : {"looking", "tuned_later"})
    EXPECT_EQ(Column("old/" + experiment + "/tuning.csv", "lr", "chosen", "1"), Words(2, "0.03"));
  EXPECT_EQ(Column("old/comparisons.csv", "n"), Words(2, "4"));

  // Its protocol still fits the folder, and gives a later run the same weights.
  const Words run = {"run",         stored / "protocol.toml", "--threads", "1",
                     "--no-report", "--output-root"};
  EXPECT_THAT(Host(run + Words{"old"}).err,
              AllOf(HasSubstr("28 of 28"), ::testing::Not(HasSubstr("to do"))));
  ASSERT_THAT(Host(run + Words{"new", "--experiments", "tuned_later"}), Succeeds());
  EXPECT_EQ(Files("old/tuned_later/runs"), Files("new/tuned_later/runs"));
}

// The losses are release 2's, when it was left to finish.
TEST_F(Study, ALlamaOfRelease2KeepsItsRecipe) {
  fs::copy(SourceDir() / "tests/e2e/format-1-llama", dir / "old", fs::copy_options::recursive);
  fs::copy(dir / "old/outputs/llama/runs/gelu/seed-1/best.safetensors", dir.path());
  const Words eval = {"old/protocol.toml", "--checkpoint", "best.safetensors"};
  EXPECT_NEAR(Eval(eval)["test_loss"], 2.49970535, 1e-5);
  EXPECT_THAT(Host(Words{"eval"} + eval), ExitsWith(0, "qk_norm = false"));
  EXPECT_NE(Eval(eval + Words{"--set", "qk_norm=true"})["test_loss"], Eval(eval)["test_loss"]);

  Words run = {"run", "old/protocol.toml", "--output-root", "old/outputs", "--no-report"};
  EXPECT_THAT(Host(run), AllOf(ExitsWith(2, "optimizer is muon, but was adamw"),
                               ExitsWith(2, "which suits AdamW")));
  ASSERT_THAT(Host({"resume", "old/outputs", "--threads", "1", "--no-report"}), Succeeds());
  const std::vector<RunResult> runs = Results("old/outputs").at(0).arms.at(0).runs;
  ASSERT_EQ(runs.size(), 2);
  EXPECT_NEAR(*runs[1].Final("test_loss"), 2.77577891, 1e-5);

  // The changelog's upgrade step.
  for (const char* setting :
       {"optimizer=adamw", "beta2=0.999", "schedule=cosine", "min_lr_fraction=0.1", "init=standard",
        "qk_norm=false", "sampling=random", "split=end"})
    run = run + Words{"--set", setting};
  ASSERT_THAT(Host(run), ExitsWith(0, "1 of 3 runs to do"));
  // Trained afresh, the first seed has release 2's loss. In the third, rounding errors grow to
  // 1e-4.
  fs::remove_all(dir / "old/outputs/llama/runs/gelu/seed-1");
  ASSERT_THAT(Host(run), ExitsWith(0, "1 of 3 runs to do"));
  EXPECT_NEAR(*Results("old/outputs").at(0).arms.at(0).runs.at(0).Final("test_loss"), 2.49970535,
              1e-5);
}

// The losses are those of the release that wrote the folder.
TEST_F(Study, AnEarlierStudyOfOwnImagesKeepsItsPixelsStatisticsAndFlips) {
  fs::copy(SourceDir() / "tests/e2e/format-1-images", dir / "old", fs::copy_options::recursive);
  fs::copy(dir / "old/outputs/mixer/runs/gelu/seed-1/best.safetensors", dir.path());
  const Words eval = {"old/protocol.toml", "--checkpoint", "best.safetensors"};
  EXPECT_NEAR(Eval(eval)["test_loss"], 0.54559346, 1e-5);

  Words run = {"run", "old/protocol.toml", "--output-root", "old/outputs", "--no-report"};
  EXPECT_THAT(Host(run), ExitsWith(2, "flip is false, but was true"));
  ASSERT_THAT(Host({"resume", "old/outputs", "--set", "image_dir=old/pets", "--threads", "1",
                    "--data-dir", "data", "--no-report"}),
              ExitsWith(0, "1 of 2 runs to do"));
  EXPECT_NEAR(*Results("old/outputs").at(0).arms.at(0).runs.at(1).Final("test_loss"), 0.61311108,
              1e-5);
  // The changelog's upgrade step.
  EXPECT_THAT(Host(run + Words{"--set", "flip=true", "--set", "image_statistics=cifar100"}),
              Succeeds());

  // A new study's checkpoint is scored with the images' own statistics.
  ASSERT_THAT(
      Host({"run", "old/protocol.toml", "--output-root", "new", "--seeds", "1", "--no-report"}),
      Succeeds());
  const double loss = *Results("new").at(0).arms.at(0).runs.at(0).Final("test_loss");
  EXPECT_GT(std::abs(loss - 0.54559346), 1e-3);
  EXPECT_NEAR(Eval({"old/protocol.toml", "--checkpoint",
                    "new/mixer/runs/gelu/seed-1/best.safetensors"})["test_loss"],
              loss, 1e-5);
  // It has them itself, whatever those of the images that it is given.
  EXPECT_NEAR(Eval({"old/protocol.toml", "--set", "image_statistics=cifar100", "--checkpoint",
                    "new/mixer/runs/gelu/seed-1/best.safetensors"})["test_loss"],
              loss, 1e-5);
}

TEST_F(Study, EachImageModelTrainsAtAnotherSize) {
  fs::copy(SourceDir() / "tests/e2e/format-1-images/pets", dir / "pets",
           fs::copy_options::recursive);
  dir.Write("sizes.toml",
            "seeds = [1]\n[activations.gelu]\n"
            "[experiments.mixer.settings]\ndepth = 1\nimage_size = 28\n"
            "[experiments.vit.settings]\ndepth = 1\nimage_size = 48\npatch_size = 16\n"
            "[experiments.resnet.settings]\nblocks = 1\nimage_size = 21\n");
  EXPECT_THAT(Host({"run", "sizes.toml", "--set", "dataset=folder", "--set", "image_dir=pets",
                    "--set", "epochs=1", "--no-report"}),
              ExitsWith(0, "3 of 3 runs done"));
}

TEST_F(Study, ACheckpointOfAnotherTrialIsSetAsideAndNamedByEval) {
  fs::copy(SourceDir() / "tests/e2e/format-1-tuned", dir / "old", fs::copy_options::recursive);
  // One of release 2's, from another experiment.
  const fs::path run = dir / "old/outputs/looking/runs/gelu/seed-3";
  fs::copy(
      dir / "old/outputs/tuned_later/tuning/lr_0.03/runs/gelu/seed-101/resume-latest.safetensors",
      run, fs::copy_options::overwrite_existing);
  EXPECT_THAT(
      Host({"resume", "old/outputs", "--experiments", "looking", "--no-report"}),
      ExitsWith(
          0,
          "resume-latest.safetensors, which is another run's: weight_decay is 0.1, but was 0.05"));

  // The weights fit any number of heads, and there is no run.json beside them.
  fs::copy(run / "best.safetensors", dir.path());
  const Words eval = {"eval",  "old/protocol.toml", "--experiments",    "looking", "--activations",
                      "gelu",  "--checkpoint",      "best.safetensors", "--set",   "lr=0.03",
                      "--set", "min_lr=0.003"};
  EXPECT_THAT(Host(eval), AllOf(Succeeds(), ::testing::Not(ExitsWith(0, "warning"))));
  EXPECT_THAT(Host(eval + Words{"--set", "n_head=2"}), ExitsWith(0, "n_head is 2, but was 1"));
}

TEST_F(Study, EvalReproducesThePythonStudysScores) {
  UELU_SKIP_WITHOUT_REFERENCE_DATA();
  fs::create_directory(dir / "data");
  fs::copy(ReferenceDir() / "data/cifar-100-sample", dir / "data/cifar-100-binary");
  fs::copy(ReferenceDir() / "data/tinyshakespeare", dir / "data/tinyshakespeare");
  const fs::path outputs = ReferenceDir() / "reference/study_outputs";

  const nlohmann::json mixer = Eval({"--experiments", "mixer", "--activations", "tuelu",
                                     "--checkpoint", outputs / "mixer/best_tuelu_seed1.pt"});
  EXPECT_NEAR(mixer["test_accuracy"], 0.502, 0.00101);
  EXPECT_NEAR(mixer["test_loss"], 2.405603, 1e-5);
  EXPECT_NEAR(mixer["trainable_beta"], 1.131094, 1e-6);
  EXPECT_NEAR(
      Eval({"--experiments", "gpt", "--activations", "dgelu", "--set", "eval_iters=1",
            "--checkpoint", outputs / "tiny_gpt_text/best_dgelu_seed1.pt"})["final_val_loss"],
      1.583948, 1e-5);
}

}  // namespace
}  // namespace uelu::testing
