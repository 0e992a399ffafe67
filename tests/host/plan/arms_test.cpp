// Planning arms that have formulas in other roles, or settings of their own.
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "host/store/identity.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "tests/host/plan/planning.hpp"

namespace uelu::host {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The plugin fit has norms and logits, and no attention. The plugin squash is for norms.
struct PlanningArms : Planning {
  PlanningArms() {
    ExperimentPlugin& fit = catalog.experiments.front().plugin;
    fit.takes = UELU_TAKES_NORM | UELU_TAKES_LOGITS;
    fit.schema.final_metrics.front().flags = UELU_METRIC_LOWER_IS_BETTER;
    fit.settings.push_back(Setting::Text("corpus", "a", "").ChangesDataOrMetric());
    fit.settings.push_back(Setting::Path("file", "", ""));
    catalog.activations.push_back(ShippedActivation("squash", formula::Parsed("tanh(z)")));
    catalog.activations.back().plugin.role = UELU_ROLE_NORM;
    catalog.reporters = {
        {{.name = "paper", .help = "", .settings = {Setting::Text("baseline", "gelu", "")}},
         {.file = "/shipped/paper.so", .shipped = true}}};
  }

  // The arms that follow relu and leaky, when `entries` follow the study's text.
  std::vector<ArmSpec> Arms(const std::string& entries,
                            const std::vector<std::string>& overrides = {}) const {
    const std::vector<ArmSpec> arms =
        OrThrow(PlanOf(kStudy + entries, {}, overrides)).experiments.at(0).arms;
    return {arms.begin() + 2, arms.end()};
  }
  std::string Text(const std::string& entries,
                   const std::vector<std::string>& overrides = {}) const {
    return formula::ToText(Arms(entries, overrides).back().Formulas());
  }
  std::string Error(const std::string& entries,
                    const std::vector<std::string>& overrides = {}) const {
    return std::string(PlanOf(kStudy + entries, {}, overrides).status().message());
  }
};

TEST_F(PlanningArms, OneWithNoMlpHasTheBaselinesWithItsSettings) {
  const std::string mine = "[activations.mine]\nlogits = 'sin(z)'\n";
  EXPECT_EQ(Text(mine), "max(z, 0); logits = sin(z)");
  EXPECT_EQ(Text("[activations.squash]\n"), "max(z, 0); norm = tanh(z)");
  EXPECT_EQ(Text("[activations.mine]\nexperiment.steps = 3\n"), "max(z, 0)");
  EXPECT_EQ(Text("[activations.gelu]\nformula = 'erf(z)'\n" + mine), "erf(z); logits = sin(z)");
  EXPECT_EQ(Arms(mine, {"baseline=leaky", "leaky.slope=0.5"}).back().formula.parameters.at(0).value,
            0.5);
  EXPECT_EQ(Arms(mine, {"baseline=leaky_slope_0.5", "leaky.slope=0.25,0.5"})
                .back()
                .formula.parameters.at(0)
                .value,
            0.5);
  // Which arms a command selects must not change what they are.
  const Study alone = OrThrow(PlanOf(kStudy + mine, {.activations = {"leaky", "mine"}}));
  EXPECT_EQ(formula::ToText(alone.experiments.at(0).arms.at(1).Formulas()), Text(mine));
  EXPECT_THAT(Error("[activations.mine]\nplugin = 'rleu'\nlogits = 'sin(z)'\n"),
              HasSubstr("did you mean \"relu\""));
}

TEST_F(PlanningArms, AnEntrysRolesLieOverThoseOfItsPlugin) {
  EXPECT_EQ(Text("[activations.squash]\nnorm = 'erf(z)'\n"), "max(z, 0); norm = erf(z)");
  EXPECT_EQ(Text("[activations.a]\nformula = 'abs(z)'\nlogits = 'sin(z)'\n[activations.b]\nplugin "
                 "= 'a'\nnorm = 'erf(z)'\n"),
            "abs(z); norm = erf(z); logits = sin(z)");
  EXPECT_EQ(Text("[activations.a]\nplugin = 'squash'\nlogits = 'sin(z)'\n"),
            "max(z, 0); norm = tanh(z); logits = sin(z)");
  EXPECT_THAT(Error("[activations.a]\nplugin = 'b'\nnorm = 'sin(z)'\n[activations.b]\nplugin = "
                    "'a'\nnorm = 'sin(z)'\n"),
              HasSubstr("makes a cycle"));
}

TEST_F(PlanningArms, AParameterServesTheFormulasThatReadIt) {
  const ArmSpec arm = Arms(R"([activations.mine]
formula = 'a * z * z'
norm = 'tanh(b * z) + a'
parameters = { a = 2, b = { value = 0.5, trainable = true } }
)",
                           {"mine.a=3"})
                          .back();
  EXPECT_THAT(
      formula::NamedParameters(arm.Formulas()),
      ElementsAre(Parameter{.name = "a", .value = 3}, Parameter{.name = "norm_a", .value = 3},
                  Parameter{.name = "norm_b",
                            .kind = UELU_PARAMETER_TRAINABLE,
                            .value = 0.5,
                            .scope = UELU_SCOPE_LAYER}));
  EXPECT_THAT(Error("[activations.mine]\nnorm = 'tanh(z)'\nparameters.a = 1\n"),
              HasSubstr("parameters.a is in no formula"));
  EXPECT_THAT(
      Error(
          "[activations.mine]\nplugin = 'leaky'\nnorm = 'tanh(slope * z)'\nparameters.slope = 1\n"),
      HasSubstr("has a parameter \"slope\", and so has \"leaky\""));
}

TEST_F(PlanningArms, AFormulaForAPlaceOrAnInputThatIsNotThereIsRefused) {
  EXPECT_THAT(Error("[activations.mine]\nattention_gate = 'z * sigmoid(u)'\n"),
              HasSubstr("cannot train \"mine\", which has a formula for attention_gate: the plugin "
                        "\"fit\" has no such place, but only mlp, norm, logits"));
  EXPECT_THAT(Error("[activations.mine]\nnorm = 'z * u'\n"),
              HasSubstr("p.toml:7: activations.mine.norm: it reads u"));
  EXPECT_THAT(Error("", {"norm=squash"}), HasSubstr("it is a role"));
}

TEST_F(PlanningArms, AListOfOwnSettingsGivesAnArmForEachValue) {
  const std::vector<ArmSpec> arms =
      Arms("[activations.mine]\nplugin = 'relu'\nexperiment = { steps = [5, 20], lr = 1 }\n",
           {"mine.experiment.lr=2"});
  ASSERT_EQ(arms.size(), 2);
  EXPECT_EQ(arms[1].name, "mine_steps_20");
  EXPECT_EQ(FormatValues(arms[1].settings.values), "lr = 2, steps = 20");
  EXPECT_EQ(Difference(arms[0], arms[1]),
            "what it sets of its own is lr = 2, steps = 20, but was lr = 2, steps = 5");
}

TEST_F(PlanningArms, AnEntryThatStartsFromAnotherHasItsOwnSettingsToo) {
  const std::string first = "[activations.a]\nexperiment = { steps = 3, lr = 1 }\n";
  const std::string others =
      "[activations.b]\nplugin = 'a'\nexperiment.lr = 2\n[activations.c]\nplugin = 'b'\n";
  for (const char* formula : {"", "norm = 'sin(z)'\n", "plugin = 'leaky'\n"}) {
    const std::vector<ArmSpec> arms = Arms(absl::StrCat(first, formula, others));
    EXPECT_EQ(FormatValues(arms.at(2).settings.values), "lr = 2, steps = 3") << formula;
    EXPECT_EQ(formula::ToText(arms.at(2).Formulas()), formula::ToText(arms.at(0).Formulas()));
  }
}

TEST_F(PlanningArms, ALaterFormulaReplacesOnlyTheMlp) {
  dir.Write("base.toml", std::string(kStudy) + R"([activations.a]
experiment.steps = 3
[activations.b]
plugin = 'leaky'
logits = 'sin(c * z)'
parameters.c = 2
)");
  const Study study =
      OrThrow(PlanOf("extends = 'base.toml'\nactivations.a.formula = "
                     "'abs(z)'\nactivations.b.formula = 'abs(z)'\n"));
  const std::vector<ArmSpec>& arms = study.experiments.at(0).arms;
  EXPECT_EQ(FormatValues(arms.at(2).settings.values), "steps = 3");
  EXPECT_EQ(formula::ToText(arms.at(3).Formulas()), "abs(z); logits = sin(c * z)");
}

TEST_F(PlanningArms, ATypedRoleThatIsMisspeltDoesNotGoIntoTheMlp) {
  const auto read = [&](const char* typed) {
    return ReadProtocol(dir.Write("p.toml", kStudy), {typed}).status();
  };
  EXPECT_THAT(read("mine.nrom=tanh(z)").message(), HasSubstr("did you mean \"norm\""));
  EXPECT_THAT(read("mine.attention=z").message(), HasSubstr("did you mean \"attention_gate\""));
  EXPECT_TRUE(read("mine_0.5=tanh(z)").ok());
}

TEST_F(PlanningArms, AFixedParameterIsPartOfTheIdentityWhateverItsName) {
  for (const std::string name : {"scope", "weight_decay"}) {
    const std::string mine = absl::StrCat("[activations.mine]\nformula = 'sin(", name,
                                          " * z)'\nparameters.", name, " = ");
    EXPECT_EQ(Difference(Arms(mine + "2").back(), Arms(mine + "3").back()),
              name + " is 3, but was 2");
  }
}

TEST_F(PlanningArms, AnOwnSettingThatCannotBeComparedIsRefused) {
  const std::string mine = "[activations.mine]\n";
  EXPECT_THAT(Error(mine + "experiment.corpus = 'b'\n"),
              HasSubstr("p.toml:7: activations.mine.experiment.corpus changes the data"));
  EXPECT_THAT(Error(mine + "experiment.file = 'b'\n"), HasSubstr("changes the data"));
  EXPECT_THAT(Error(mine + "experiment.lr = 1\n[experiments.first.tune]\nlr = [1, 2]\n"),
              HasSubstr("is tuned for each arm"));
  EXPECT_THAT(Error(mine + "experiment.stesp = 1\n"), HasSubstr("did you mean \"steps\""));
  EXPECT_THAT(Error(mine + "experiment.lr = 0\n"), HasSubstr("above 0"));
  EXPECT_THAT(Error(mine + "experiment = 'first'\n"), HasSubstr("a table"));
  EXPECT_THAT(Error("", {"relu.steps=3"}), HasSubstr("write experiment.steps"));
  EXPECT_THAT(Error(mine + "settings.steps = 3\n"), HasSubstr("write experiment.steps"));
  EXPECT_THAT(Error("", {"experiment.steps=3"}), HasSubstr("NAME.experiment.steps=VALUE"));
  EXPECT_THAT(Error(mine + "experiment.steps = 3\n", {"steps=5,6"}),
              HasSubstr("is what differs between first_steps_5 and first_steps_6"));
}

}  // namespace
}  // namespace uelu::host
