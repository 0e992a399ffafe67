// Writing a plugin outside the tree, against the build and against an installation.
#include <absl/strings/str_cat.h>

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
    ASSERT_THAT(Shell(ShellLine({"cmake", "--install", BuildDir(), "--prefix", dir / "installed"}) +
                      " && mv installed 'moved here'"),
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

// In a conda package, that is where the environment's compiler is.
TEST_F(Authoring, NewPrefersTheToolsBesideTheHost) {
  ASSERT_NO_FATAL_FAILURE(Install());
  dir.Write("moved here/bin/c++", "");
  EXPECT_THAT(Host({"new", "experiment", "mine"}).out, HasSubstr("moved here/bin/c++"));
}

}  // namespace
}  // namespace uelu::testing
