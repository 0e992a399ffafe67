#include "host/plan/plan.hpp"

#include <absl/strings/str_cat.h>

#include "sdk/formula/graph/identity.hpp"
#include "tests/host/plan/planning.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::host {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> ArmNames(const PlannedExperiment& experiment) {
  std::vector<std::string> names;
  names.reserve(experiment.arms.size());
  for (const ArmSpec& arm : experiment.arms) names.push_back(arm.name);
  return names;
}

std::string MessageOf(const absl::StatusOr<Study>& plan) {
  return std::string(plan.status().message());
}

constexpr const char* kSecondExperiment = "[experiments.second]\nplugin = 'fit'\n";

TEST_F(Planning, RunsEveryArmWithEverySeed) {
  const Study plan = OrThrow(PlanOf(absl::StrCat(kStudy, kSecondExperiment)));
  ASSERT_EQ(plan.experiments.size(), 2);
  EXPECT_THAT(ArmNames(plan.experiments[1]), ElementsAre("relu", "leaky"));
  EXPECT_EQ(CountRuns(plan).first, 8);
}

TEST_F(Planning, SelectsByNameInAnyCase) {
  const Study plan =
      OrThrow(PlanOf(absl::StrCat(kStudy, kSecondExperiment), {{"SECOND"}, {"Leaky"}, {"7"}}));
  ASSERT_EQ(plan.experiments.size(), 1);
  EXPECT_EQ(plan.experiments[0].spec.name, "second");
  EXPECT_THAT(ArmNames(plan.experiments[0]), ElementsAre("leaky"));
  EXPECT_THAT(plan.experiments[0].arms[0].seeds, ElementsAre(7));
}

TEST_F(Planning, AnExperimentSkipsActivationsUnlessTheyAreNamed) {
  const std::string text = absl::StrCat(kStudy, kSecondExperiment, "skip = ['ReLU']");
  const Study plan = OrThrow(PlanOf(text));
  EXPECT_THAT(ArmNames(plan.experiments[0]), ElementsAre("relu", "leaky"));
  EXPECT_THAT(ArmNames(plan.experiments[1]), ElementsAre("leaky"));
  EXPECT_THAT(ArmNames(OrThrow(PlanOf(text, {.activations = {"relu"}})).experiments[1]),
              ElementsAre("relu"));
}

TEST_F(Planning, NamesWhatIsWrongWithASkip) {
  const std::string start = absl::StrCat(kStudy, kSecondExperiment);
  EXPECT_THAT(MessageOf(PlanOf(start + "skip = ['leeky']", {.experiments = {"first"}})),
              AllOf(HasSubstr("p.toml:8"), HasSubstr("did you mean \"leaky\"")));
  EXPECT_THAT(MessageOf(PlanOf(start + "skip = ['relu', 'leaky']")),
              AllOf(HasSubstr("second"), HasSubstr("skips every activation")));
}

TEST_F(Planning, AnOverrideForOneExperimentWinsWhereverItStands) {
  const Study plan = OrThrow(PlanOf(absl::StrCat(kStudy, kSecondExperiment, "settings.lr = 4"), {},
                                    {"first.lr=2", "lr=3"}));
  EXPECT_EQ(plan.experiments[0].spec.settings.Number("lr"), 2);
  EXPECT_EQ(plan.experiments[1].spec.settings.Number("lr"), 3);
  EXPECT_EQ(plan.experiments[1].spec.settings.Integer("steps"), 10);
}

TEST_F(Planning, ASweepGivesAnArmForEachValue) {
  const std::string swept = absl::StrCat(kStudy, "settings.slope = [0.25, 0.5]");
  const Study plan = OrThrow(PlanOf(swept));
  EXPECT_THAT(ArmNames(plan.experiments[0]),
              ElementsAre("relu", "leaky_slope_0.25", "leaky_slope_0.5"));
  EXPECT_EQ(plan.experiments[0].arms[2].formula.parameters[0].value, 0.5);
  EXPECT_THAT(ArmNames(OrThrow(PlanOf(swept, {.activations = {"leaky_slope_0.5"}})).experiments[0]),
              ElementsAre("leaky_slope_0.5"));
  EXPECT_THAT(MessageOf(PlanOf(swept, {.activations = {"leaky_slope_9"}})),
              HasSubstr("no activation \"leaky_slope_9\""));
}

TEST_F(Planning, NamesThePlaceOfABadSettingInAnExperimentThatIsNotSelected) {
  EXPECT_THAT(MessageOf(PlanOf(absl::StrCat(kStudy, kSecondExperiment, "settings.stepz = 1"),
                               {.experiments = {"first"}})),
              AllOf(HasSubstr("p.toml:8"), HasSubstr("did you mean \"steps\"")));
  EXPECT_THAT(MessageOf(PlanOf(kStudy, {}, {"slope=1"})), HasSubstr("write leaky.slope"));
}

TEST_F(Planning, AMissingPluginMattersOnlyIfItIsSelected) {
  const std::string text = absl::StrCat(kStudy, "[experiments.absent]");
  EXPECT_THAT(PlanOf(text, {.experiments = {"first"}}), testing::IsOk());
  EXPECT_THAT(MessageOf(PlanOf(text)), HasSubstr("no experiment plugin \"absent\""));
}

TEST_F(Planning, RefusesMoreRunsThanTheLimit) {
  Selection selection;
  for (std::size_t seed = 0; seed <= kMostRuns / 2; ++seed) {
    selection.seeds.push_back(absl::StrCat(seed));
  }
  EXPECT_THAT(MessageOf(PlanOf(kStudy, selection)), HasSubstr("limit of 100000"));
}

TEST_F(Planning, AProtocolsFormulaShadowsAShippedPluginButNotAUsers) {
  const std::string text = absl::StrCat(kStudy, "formula = 'tanh(z)'");
  EXPECT_EQ(formula::ToText(OrThrow(PlanOf(text)).experiments[0].arms[1].formula), "tanh(z)");
  catalog.activations[1].origin = {.file = "/mine/leaky.so"};
  EXPECT_THAT(MessageOf(PlanOf(text)),
              AllOf(HasSubstr("is in both"), HasSubstr("/mine/leaky.so"), HasSubstr("p.toml")));
}

}  // namespace
}  // namespace uelu::host
