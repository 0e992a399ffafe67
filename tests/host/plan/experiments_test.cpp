// Sweeps, ladders, inheritance, tuning grids and seeds, as the planner resolves them.
#include <absl/strings/str_cat.h>

#include "host/store/identity.hpp"
#include "host/study/candidates.hpp"
#include "host/study/gains.hpp"
#include "tests/host/plan/planning.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::host {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

class Expanding : public Planning {
 protected:
  Expanding() {
    ExperimentPlugin& fit = catalog.experiments[0].plugin;
    fit.settings.insert(fit.settings.end(), {Setting::Number("min_lr", 0.05, "").Follows("lr"),
                                             Setting::Path("file", "", "")});
    fit.schema.final_metrics[0].flags = UELU_METRIC_LOWER_IS_BETTER;
  }

  // kStudy, with `entry` added to the experiment "first" and `top` to the top level.
  static std::string StudyWith(const std::string& entry, const std::string& top = "") {
    return absl::StrCat(
        top, "\nseeds = [1, 2]\n[activations.relu]\n[experiments.first]\nplugin = 'fit'\n", entry,
        "\n");
  }

  absl::StatusOr<Study> Designed(const std::string& text, PlanOptions options,
                                 const std::vector<std::string>& overrides = {}) const {
    UELU_ASSIGN_OR_RETURN(const Protocol protocol, ReadProtocol(dir.Write("p.toml", text)));
    options.overrides = overrides;
    return PlanStudy(protocol, catalog, options);
  }

  static std::vector<std::string> Names(const absl::StatusOr<Study>& plan) {
    std::vector<std::string> names;
    for (const PlannedExperiment& experiment : OrThrow(plan).experiments)
      names.push_back(experiment.spec.name);
    return names;
  }

  static std::vector<std::pair<double, double>> Schedules(
      const std::vector<PlannedExperiment>& experiments) {
    std::vector<std::pair<double, double>> rates;
    for (const PlannedExperiment& e : experiments) {
      for (const ExperimentSpec& spec : e.candidates.empty() ? std::vector{e.spec} : e.candidates)
        rates.emplace_back(spec.settings.Number("lr"), spec.settings.Number("min_lr"));
    }
    return rates;
  }

  static auto IsRefusedFor(const std::string& cause) {
    return ::testing::ResultOf(
        [](const absl::StatusOr<Study>& plan) { return std::string(plan.status().message()); },
        HasSubstr(cause));
  }
};

TEST_F(Expanding, AListGivesAnExperimentForEachValue) {
  const std::string swept = StudyWith("settings = { steps = [5, 20], lr = [1, 2] }");
  EXPECT_THAT(Names(PlanOf(swept)), ElementsAre("first_lr_1_steps_5", "first_lr_2_steps_5",
                                                "first_lr_1_steps_20", "first_lr_2_steps_20"));
  const Study one = OrThrow(PlanOf(swept, {.experiments = {"first_lr_2_steps_5"}}));
  ASSERT_EQ(one.experiments.size(), 1);
  EXPECT_EQ(one.experiments[0].spec.label, "first (lr = 2, steps = 5)");
  EXPECT_EQ(one.experiments[0].spec.design.sweep, "first_lr_2");
  EXPECT_THAT(PlanOf(swept, {.experiments = {"first_lr_3"}}),
              IsRefusedFor("no experiment \"first_lr_3\""));
  EXPECT_THAT(Names(PlanOf(swept, {}, {"lr=3", "first.steps=64,128"})),
              ElementsAre("first_steps_64", "first_steps_128"));
}

TEST_F(Expanding, ACommaInANumberOrAPathIsNoSweep) {
  for (const char* typed : {"lr=0,5", "lr=1,5", "min_lr=0,001", "steps=10,000"}) {
    EXPECT_THAT(PlanOf(kStudy, {}, {typed}), IsRefusedFor("could be one number or a list"))
        << typed;
  }
  EXPECT_THAT(Names(PlanOf(kStudy, {}, {"lr=[1,5]"})), ElementsAre("first_lr_1", "first_lr_5"));
  EXPECT_EQ(OrThrow(PlanOf(kStudy, {}, {"file=/a,b"})).experiments.at(0).spec.settings.Path("file"),
            "/a,b");
}

TEST_F(Expanding, ALadderSetsSeveralSettingsTogether) {
  const Study plan =
      OrThrow(PlanOf(StudyWith("ladder = [{ steps = 5, lr = 1 }, { steps = 20, lr = 0.25 }]")));
  EXPECT_THAT(Names(plan), ElementsAre("first_steps_5_lr_1", "first_steps_20_lr_0.25"));
  EXPECT_THAT(Schedules(plan.experiments), ElementsAre(Pair(1, 0.1), Pair(0.25, 0.025)));
  EXPECT_EQ(plan.experiments[1].spec.design.sweep, "first");
  EXPECT_EQ(plan.experiments[1].spec.design.sweep_setting, "steps");
}

TEST_F(Expanding, AnEntryInheritsAllButItsNames) {
  const std::string text = StudyWith(R"(label = "First"
aliases = ["one"]
default = false
margin = 0.5
settings = { steps = 7, lr = 2, min_lr = 1 }
[experiments.second]
extends = "one"
settings.lr = [1, 4])");
  const Study plan = OrThrow(PlanOf(text));
  EXPECT_THAT(Schedules(plan.experiments), ElementsAre(Pair(1, 0.5), Pair(4, 2)));
  EXPECT_EQ(plan.experiments[0].spec.label, "second (lr = 1)");
  EXPECT_EQ(plan.experiments[0].spec.settings.Integer("steps"), 7);
  EXPECT_EQ(plan.experiments[0].spec.design.margin, 0.5);
}

TEST_F(Expanding, TheFinalRateKeepsItsShare) {
  const auto schedules = [&](const std::string& text,
                             const std::vector<std::string>& overrides = {}) {
    return Schedules(OrThrow(PlanOf(text, {}, overrides)).experiments);
  };
  EXPECT_THAT(schedules(kStudy, {"lr=2e-3,3e-3"}), ElementsAre(Pair(2e-3, 2e-4), Pair(3e-3, 3e-4)));
  EXPECT_THAT(schedules(kStudy, {"lr=2"}), ElementsAre(Pair(2, 0.05)));  // only a sweep moves it
  EXPECT_THAT(schedules(StudyWith("settings = { lr = [2, 4], min_lr = 1 }")),
              ElementsAre(Pair(2, 1), Pair(4, 2)));
  dir.Write("base.toml", StudyWith("settings = { lr = 8, min_lr = 2 }"));
  EXPECT_THAT(schedules("extends = 'base.toml'\nexperiments.first.settings.lr = [2, 4]"),
              ElementsAre(Pair(2, 0.5), Pair(4, 1)));
  EXPECT_THAT(Schedules(OrThrow(PlanOf(StudyWith("tune.lr = [1, 2]"))).experiments),
              ElementsAre(Pair(1, 0.1), Pair(2, 0.2)));

  // Only the declaration says so, and not the name.
  *std::ranges::find(catalog.experiments[0].plugin.settings, "min_lr", &Setting::name) =
      Setting::Number("min_lr", 0.05, "");
  EXPECT_THAT(schedules(kStudy, {"lr=[1,2]"}), ElementsAre(Pair(1, 0.05), Pair(2, 0.05)));
}

TEST_F(Expanding, TheCommandLineTunesASettingOrPinsIt) {
  const std::string tuned = StudyWith("tune.lr = [1, 2]");
  EXPECT_THAT(
      OrThrow(Designed(tuned, {.tune = {"first.steps=5,6"}})).experiments[0].spec.candidates,
      ElementsAre("lr_1_steps_5", "lr_2_steps_5", "lr_1_steps_6", "lr_2_steps_6"));
  EXPECT_FALSE(OrThrow(Designed(tuned, {}, {"lr=3"})).experiments[0].spec.design.IsTuned());
}

TEST_F(Expanding, FurtherSeedsFollowTheFirstAndSkipThoseThatTune) {
  const Study plan = OrThrow(
      Designed(StudyWith("tune.lr = [1, 2]\ntune_listed_only = true", "tune_seeds = [4, 9]"),
               {.max_seeds = "5"}));
  EXPECT_THAT(plan.experiments[0].spec.design.seeds, ElementsAre(1, 2, 3, 5, 6));
  EXPECT_EQ(CountRuns(plan).Most(), 5 + 2 * 2);
  EXPECT_THAT(OrThrow(ParseSeeds({"7", "1-3"})), ElementsAre(7, 1, 2, 3));
  for (const char* typed : {"3-1", "1-", "-1", "1--2", "0-9223372036854775807"})
    EXPECT_FALSE(ParseSeeds({typed}).ok()) << typed;
}

TEST_F(Expanding, AGridGoesOnPastItsEdgesWithinTheSettingsRange) {
  const auto beyond = [&](const std::string& entry) {
    return OrThrow(PlanOf(StudyWith(entry))).experiments[0].spec.grid.axes.at(0).beyond;
  };
  EXPECT_THAT(beyond("tune.lr = [4, 1, 2]"),
              ElementsAre(0.5, 0.25, 0.125, 0.0625, 0.0312, 0.0156, 8, 16, 32, 64, 128, 256));
  EXPECT_THAT(beyond("tune.min_lr = [0, 1, 10]"), ElementsAre(100, 1e3, 1e4, 1e5, 1e6, 1e7));
  EXPECT_THAT(beyond("tune.steps = [2, 4, 6]"), ElementsAre(1, 8, 10, 12, 14, 16, 18));
  EXPECT_THAT(beyond("tune.input_gain = [1e4, 1e5]"), ElementsAre(1e3, 100, 10, 1, 0.1, 0.01, 1e6));
  EXPECT_THAT(beyond("tune.lr = [1, 2]\ntune_listed_only = true"), ElementsAre());
}

TEST_F(Expanding, ACandidateThatIsNotListedHasItsFollowers) {
  const PlannedExperiment experiment =
      OrThrow(PlanOf(StudyWith("tune.lr = [1, 2]"))).experiments[0];
  const ExperimentSpec candidate = CandidateAt(experiment, {Value::Number("lr", 3)});
  EXPECT_EQ(candidate.name, "first/tuning/lr_3");
  EXPECT_EQ(candidate.settings.Number("min_lr"), 0.3);
}

TEST_F(Expanding, OnlyTheFirstRungsRunAndTheOthersHaveNoSay) {
  const std::string text = StudyWith("ladder = [{}, { steps = 20 }, { steps = 80 }]\nrungs = 1");
  const Study first = OrThrow(PlanOf(text, {}, {"steps=7"}));
  EXPECT_THAT(Names(first), ElementsAre("first"));
  const Study two = OrThrow(Designed(text, {.rungs = "2"}));
  EXPECT_THAT(Names(two), ElementsAre("first", "first_steps_20"));
  for (const PlannedExperiment& rung :
       {first.experiments[0], two.experiments[0], two.experiments[1]}) {
    EXPECT_EQ(rung.spec.design.sweep, "first");
    EXPECT_EQ(rung.spec.design.sweep_setting, "steps");
  }
  EXPECT_THAT(Designed(text, {.rungs = "4"}), IsRefusedFor("have at most 3"));
  EXPECT_THAT(Designed(kStudy, {.rungs = "2"}), IsRefusedFor("have no ladder"));
}

TEST_F(Expanding, ASettingWinsOverAnInheritedGridOrKey) {
  const std::string anew = "settings = { lr = 3, match_output = false }";
  dir.Write("base.toml", StudyWith("tune.lr = [1, 2]\nmatch_output = true"));
  for (const char* entry : {"[experiments.first]", "[experiments.second]\nextends = 'first'"}) {
    const ExperimentSpec spec =
        OrThrow(PlanOf(absl::StrCat("extends = 'base.toml'\n", entry, "\n", anew)))
            .experiments.back()
            .spec;
    EXPECT_FALSE(spec.design.IsTuned() || spec.has_gains) << entry;
    EXPECT_EQ(spec.settings.Number("lr"), 3) << entry;
  }
}

TEST_F(Expanding, AnExperimentHasGainsOnlyIfItUsesThem) {
  const auto spec = [&](const std::string& entry) {
    return OrThrow(PlanOf(StudyWith(entry))).experiments[0].spec;
  };
  EXPECT_EQ(spec("match_output = false").settings.Find("input_gain"), nullptr);
  EXPECT_TRUE(spec("match_output = true").has_gains);
  EXPECT_THAT(Difference(spec("settings.input_gain = 2"), spec("")), HasSubstr("is 1, but was 2"));
  EXPECT_THAT(Difference(spec(""), spec("match_output = true")), HasSubstr("true, but was false"));

  catalog.experiments[0].plugin.settings.push_back(Setting::Number("input_gain", 1, "Its own"));
  EXPECT_EQ(SettingsForPlugin(spec("settings.input_gain = 2")).Number("input_gain"), 2);
}

TEST_F(Expanding, RefusesWhatCannotBeValid) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {StudyWith("tune.lr = []"), "p.toml:6: experiments.first.tune.lr is an empty list"},
      {StudyWith("tune = {}"), "has no candidates"},
      {StudyWith("settings.lr = []"), "is an empty list"},
      {StudyWith("tune.lr = [1, 1.0]"), "has 1 repeated"},
      {StudyWith("tune.lr = [1, -1]"), "above 0"},
      {StudyWith("tune.rl = [1]"), "is not a setting"},
      {StudyWith("tune.lr = [1]\nsettings.lr = [1, 2]"), "both tuned and swept"},
      {StudyWith("tune.lr = [1]", "tune_seeds = [2]"),
       "p.toml:1: tune_seeds has seed 2, which is also a seed of the comparison"},
      {StudyWith("", "max_seeds = 1"), "max_seeds is 1, but the first look already has 2"},
      {StudyWith("", "max_seeds = 201"), "at most 200"},
      {StudyWith("margin = 0"), "margin must be a number (above 0)"},
      {StudyWith("margin = -1"), "margin must be a number (above 0)"},
      {StudyWith("match_output = 3"),
       "p.toml:6: experiments.first.match_output must be true or false"},
      {StudyWith("match_output = true\n[activations.nil]\nformula = '0 * z'"), "first nil: "},
      {StudyWith("tune.input_gain = [0, 1]"), "at least 1e-06"},
      {StudyWith("length_shares.stepz = [0.5]"), "did you mean \"steps\""},
      {StudyWith("length_shares.steps = 0.5"), "a list of shares"},
      {StudyWith("length_shares.steps = [240]"), "at most 100"},
      {StudyWith("length_shares.steps = [0.5]\ntune.steps = [1, 2]"), "is also tuned"},
      {StudyWith("ladder = [{ steps = 1 }, {}]"), "must be a list of tables"},
      {StudyWith("ladder = [{}, { stepz = 1 }]\nrungs = 1"), "is not a setting"},
      {StudyWith("ladder = []"), "must be a list of tables"},
      {StudyWith("ladder = [{ steps = 1 }, { steps = 1 }]"), "has a rung repeated"},
      {StudyWith("extends = 'frist'"), "did you mean \"first\""},
      {StudyWith("extends = 'b'\n[experiments.b]\nextends = 'first'"), "first -> b -> first"},
      {StudyWith("settings.steps = [1]\n[experiments.first_steps_1]\nplugin = 'fit'"),
       "a second experiment named"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(PlanOf(text), IsRefusedFor(cause)) << text;
  EXPECT_THAT(Designed(kStudy, {.margin = "0"}),
              IsRefusedFor("--margin must be a number (above 0)"));
  EXPECT_THAT(Designed(kStudy, {.tune = {"lr="}}), IsRefusedFor("--tune lr must be a number"));
  EXPECT_THAT(Designed(kStudy, {.tune = {"leaky.slope=1,2"}}), IsRefusedFor("the same candidates"));
  EXPECT_THAT(Designed(kStudy, {.tune = {"stepz=1,2"}}), IsRefusedFor("did you mean \"steps\""));
}

}  // namespace
}  // namespace uelu::host
