// Writing a plugin outside the tree, against the build and against an installation.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <nlohmann/json.hpp>

#include "tests/e2e/harness.hpp"

namespace uelu::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::SizeIs;

class Authoring : public HostTest {
 protected:
  // Leaves an installation in "moved here" that was made elsewhere, and uses its host.
  void Install() {
    ASSERT_THAT(
        Shell(absl::StrCat(ShellLine({"cpack", "--config", BuildDir() / "CPackConfig.cmake"}),
                           " -B . && tar -xf uelu-*.tar.gz && mv uelu-*/ 'moved here'")),
        Succeeds());
    host = dir / "moved here/bin/uelu-host";
  }
};

TEST_F(Authoring, NewWritesAPluginThatBuildsEitherWay) {
  const ProgramOutput made = Host({"new", "activation", "mine", "--dir", "it's $here"});
  ASSERT_THAT(Lines(made.out), SizeIs(1));
  ASSERT_THAT(Shell(made.out), Succeeds());
  ASSERT_THAT(Host({"new", "activation", "other"}), Succeeds());
  ASSERT_THAT(Shell("cmake -G Ninja -S other -B other && cmake --build other"), Succeeds());
  for (const char* library : {"it's $here/mine.so", "other/other.so"}) {
    const ProgramOutput checked = Host({"validate", library});
    EXPECT_THAT(checked, Succeeds());
    EXPECT_THAT(checked.out, HasSubstr("z * sigmoid(slope * z)"));
  }
  EXPECT_THAT(Host({"list", "--plugin-dir", "other"}).out, ContainsRegex("other .*other/other.so"));

  dir.Write("other/other.cpp", "my work");
  EXPECT_THAT(Host({"new", "activation", "other"}), ExitsWith(2, "already exists"));
  EXPECT_EQ(Read("other/other.cpp"), "my work");
  EXPECT_THAT(Host({"new", "activation", "a-b"}), ExitsWith(2, "cannot name a plugin"));
}

TEST_F(Authoring, AUsersPluginTakesNothingFromTheShippedEntryOfItsName) {
  const ProgramOutput made = Host({"new", "activation", "uelu"});
  dir.Write("uelu/uelu.cpp", R"(#include <uelu/activation.hpp>
UELU_ACTIVATION(uelu, "Mine", [](uelu::Definition& a, const uelu::Expr& z) {
  return a.Fixed("beta", 0.5) * tanh(z);
}))");
  ASSERT_THAT(Shell(made.out), Succeeds());
  const auto listed = [&](const std::string& activations, const char* name) {
    dir.Write("mine.toml", "extends = 'smoke.toml'\n[activations]\n" + activations);
    const ProgramOutput output =
        Host({"list", "mine.toml", name, "--plugin-dir", "uelu", "--json"});
    EXPECT_THAT(output, ExitsWith(0, "replaces the shipped one"));
    return nlohmann::json::parse(output.out)["activations"][0];
  };
  EXPECT_EQ(listed("", "uelu")["settings"][0]["value"], 0.5);
  EXPECT_EQ(listed("uelu.plugin = 'uelu'", "uelu")["settings"][0]["value"], 0.5);
  EXPECT_EQ(listed("uelu.settings.beta = 0.75", "uelu")["settings"][0]["value"], 0.75);
  EXPECT_THAT(listed("", "uelu3")["formula"].get<std::string>(), HasSubstr("clamp"));
  EXPECT_EQ(listed("", "uelu3")["settings"][0]["value"], 3);
  for (const char* name : {"uelu3", "other"}) {
    EXPECT_THAT(listed(absl::StrCat(name, ".plugin = 'uelu'"), name)["formula"].get<std::string>(),
                HasSubstr("tanh"));
  }

  const Words plan = {"run", "--print-only", "--plugin-dir", "uelu"};
  EXPECT_THAT(Host(plan + Words{"--profile", "future/sweep"}).out, HasSubstr("uelu_beta_0.25"));
  ASSERT_THAT(Shell("cp uelu/uelu.so copy.so"), Succeeds());
  const Words clash = plan + Words{"--plugin-dir", "copy.so", "--activations"};
  EXPECT_THAT(Host(clash + Words{"uelu"}), ExitsWith(2, "is in both"));
  EXPECT_THAT(Host(clash + Words{"uelu3"}), Succeeds());
}

TEST_F(Authoring, BenchGivesEachArmItsSpread) {
  const ProgramOutput output = Host({"bench", "--activations", "gelu", "uelu", "--set",
                                     "uelu.beta=1,2", "--repeats", "3", "--json"});
  EXPECT_THAT(output.out, AllOf(HasSubstr("\"name\": \"uelu_beta_2\""), HasSubstr("backward_ns"),
                                HasSubstr("upper_quartile")));
}

TEST_F(Authoring, TheExamplesBuildAndRunAgainstAMovedInstallation) {
  ASSERT_NO_FATAL_FAILURE(Install());
  ASSERT_THAT(Shell("cmake -G Ninja -S 'moved here/share/uelu/examples' -B built "
                    "\"-DCMAKE_PREFIX_PATH=$PWD/moved here\" && cmake --build built"),
              Succeeds());
  const ProgramOutput output =
      Host({"run", "moved here/share/uelu/examples/curve_fit.toml", "--plugin-dir", "built"});
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(output.out, ContainsRegex("Cauchy +3 "));
  EXPECT_THAT(Read("curve_fit_outputs/means.md"),
              ContainsRegex("Cauchy \\| 0\\.[0-9]+ \\| 3 of 3"));
  EXPECT_THAT(Read("curve_fit_outputs/tables/sine_results.tex"), HasSubstr("Test error"));
  EXPECT_TRUE(Has("curve_fit_outputs/figures/sine_error.png"));
  EXPECT_THAT(Host({"list", "gelu"}).out, HasSubstr("moved here/lib/uelu/gelu.so"));
}

TEST_F(Authoring, NewWritesAnExperimentThatTrainsFromAMovedInstallation) {
  ASSERT_NO_FATAL_FAILURE(Install());
  const ProgramOutput made = Host({"new", "experiment", "mine"});
  EXPECT_LT(std::ranges::count(Read("mine/mine.cpp"), '\n'), 50);
  EXPECT_THAT(Read("mine/mine.cpp"), HasSubstr("\nstruct Net"));
  ASSERT_THAT(Shell(made.out), Succeeds());
  const Words small = {"--seeds", "1",        "--set", "dataset=synthetic", "--set", "val_size=100",
                       "--set",   "epochs=1", "--set", "figures=false"};
  ASSERT_THAT(Host(Words{"run", "mine/mine.toml", "--activations", "tuelu", "swiglu", "--set",
                         "tuelu.scope=layer"} +
                   small),
              Succeeds());
  EXPECT_THAT(Read("mine_outputs/mine/diagnostics.csv"), HasSubstr("swiglu,1,1,2,"));

  // The checkpoint is understood alone.
  ASSERT_THAT(Shell("cp mine_outputs/mine/runs/tuelu/seed-1/best.safetensors alone"), Succeeds());
  EXPECT_THAT(Host({"export", "--checkpoint", "alone"}).out,
              ContainsRegex("LEARNED = \\[\n(    \\{\"beta\": 1\\.[0-9]+\\},\n){3}\\]"));
  EXPECT_THAT(Host({"export", "--checkpoint", "alone", "--set", "tuelu.beta=2"}),
              ExitsWith(2, "--set cannot change"));
  EXPECT_THAT(Host({"export", "--checkpoint", "alone", "--activations", "gelu"}),
              ExitsWith(2, "trained with another activation"));

  const Words resnet = Words{"run",   "--profile", "convolutional", "--dry-run-modules",
                             "--set", "width=2",   "--set",         "blocks=1"} +
                       small;
  EXPECT_THAT(Host(resnet + Words{"--activations", "polynorm"}), Succeeds());
  EXPECT_THAT(Host(resnet + Words{"--activations", "swiglu"}), ExitsWith(2, "is gated"));
}

TEST_F(Authoring, AnInstallationTrainsWithNoEnvironment) {
  ASSERT_NO_FATAL_FAILURE(Install());
  ASSERT_THAT(Shell("env -i 'moved here/bin/uelu-host' run --profile smoke --experiments gpt "
                    "--activations gelu --offline --data-dir data"),
              Succeeds());
  EXPECT_TRUE(Has("smoke_outputs/figures/tiny_gpt_text_perplexity.png"));
}

// Its `sh` blocks, as they stand, on a made-up text in the place of Tiny Shakespeare.
TEST_F(Authoring, TheTutorialsCommandsWork) {
  std::string text;
  for (int line = 0; line < 1000; ++line)
    absl::StrAppend(&text, "To be ", line, ", or not to be.\n");
  dir.Write("data/tinyshakespeare/input.txt", text);
  std::string script;
  bool inside = false;
  for (const std::string& line : Lines(Read(SourceDir() / "docs/tutorial.md"))) {
    if (line.starts_with("```")) {
      inside = line == "```sh";
    } else if (inside) {
      absl::StrAppend(&script, line, "\n");
    }
  }
  // The same commands, with few runs of a fraction of a second.
  const ProgramOutput output = Shell(absl::StrReplaceAll(
      script, {{"uelu-host run ",
                "uelu-host run --set max_iters=8 --set n_embd=8 --set lr=0.05 --tune input_gain=2 "
                "--max-seeds 6 --set figures=false "}}));
  ASSERT_THAT(output, Succeeds());
  EXPECT_THAT(output.out, ContainsRegex("Learned ramp +2 +6 +[0-9.]+ ± [0-9.]+ +[-+][0-9.]+ +\\["));
  EXPECT_THAT(Read("ramp.py"), ContainsRegex("\\{\"w\": 1\\.[0-9]+\\}"));
  EXPECT_THAT(output.out, HasSubstr("\\frac{z}{2 \\, w}"));
  // The plugin is the protocol's formula, so their runs are the same.
  EXPECT_THAT(output.err.substr(output.err.rfind("At most ")), ::testing::Not(HasSubstr("to do")));
}

}  // namespace
}  // namespace uelu::testing
