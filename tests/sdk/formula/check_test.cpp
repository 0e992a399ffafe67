#include "sdk/formula/graph/check.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "sdk/formula/graph/parameters.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::formula {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Check, NamesWhatIsMalformed) {
  // Nodes 0 to 4 are z, k, their product, 2, and the sum.
  const Formula sound = Parsed("z * k + 2", {{"k", UELU_PARAMETER_TRAINABLE, 1, 0, 0.0}});
  const std::vector<std::pair<void (*)(Formula&), const char*>> cases{
      {[](Formula& f) { f.nodes[2].op = 99; }, "node 2 of the formula: unknown operation 99"},
      {[](Formula& f) { f.nodes[2].operands[1] = 2; }, "operand 2 is not an earlier node"},
      {[](Formula& f) { f.nodes[2].operands[2] = 1; }, "does not use must be 0"},
      {[](Formula& f) { f.nodes[0].operands[0] = 2; }, "only input 0"},
      {[](Formula& f) { f.parameters[0].spread = 1; }, "with no bound can start at random"},
      {[](Formula& f) { f.nodes[1].operands[0] = 1; }, "reads parameter 1"},
      {[](Formula& f) { f.nodes[3].constant = std::nan(""); }, "a constant is nan"},
      {[](Formula& f) { f.nodes.resize(kMaxNodes + 1); }, "the limit is 1024"},
      {[](Formula& f) { f.nodes.clear(); }, "the output is node 4"},
      {[](Formula& f) { f.regions = {1, 9}; }, "bound is node 9"},
      {[](Formula& f) { f.parameters[0].value = 0; }, "\"k\": its value is 0, but must be above 0"},
      {[](Formula& f) { f.parameters[0].kind = UELU_PARAMETER_SCHEDULED; }, "its end value is 0"},
      {[](Formula& f) { f.parameters[0].kind = 3; }, "unknown kind 3"},
      {[](Formula& f) { f.parameters[0].scope = 3; }, "unknown scope 3"},
      {[](Formula& f) { f.parameters[0].name = "z"; }, "z is the input"},
      {[](Formula& f) { f.parameters[0].name = "../k"; }, "letters, digits and underscores"},
      {[](Formula& f) { f.parameters[0].weight_name = "a b"; }, "a weight's name"},
      {[](Formula& f) { f.parameters.push_back({"k"}); }, "two settings named \"k\""},
      {[](Formula& f) { f.parameters.push_back({"scope"}); }, "two settings named \"scope\""},
      {[](Formula& f) { f.parameters.resize(kMaxParameters + 1); }, "the limit is 32"}};
  for (const auto& [spoil, cause] : cases) {
    Formula formula = sound;
    spoil(formula);
    EXPECT_THAT(Check(formula),
                testing::StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr(cause)));
  }
}

Formula OfEachKind() {
  return Parsed("f + s + a + b", {{"f", UELU_PARAMETER_FIXED, 2, 0, 1.0},
                                  {"s", UELU_PARAMETER_SCHEDULED, 1, 0},
                                  Trainable("a", 3),
                                  Trainable("b", 4)});
}

TEST(ParameterSettings, CoverEachKind) {
  const std::vector<Setting> settings = ParameterSettings(OfEachKind());
  std::vector<std::string> names(settings.size());
  std::ranges::transform(settings, names.begin(), &Setting::name);
  EXPECT_THAT(names, ElementsAre("f", "s", "s_end", "s_schedule", "a", "a_scope", "a_weight_decay",
                                 "b", "b_scope", "b_weight_decay", "scope", "weight_decay"));
  EXPECT_EQ(settings[0].minimum, 1);
  EXPECT_EQ(settings[0].flags, UELU_SETTING_HAS_MINIMUM | UELU_SETTING_EXCLUDES_MINIMUM);
  EXPECT_EQ(WithSettings(OfEachKind(), Settings::Defaults(settings)).parameters,
            OfEachKind().parameters);
}

TEST(WithSettings, LetsAParametersOwnSettingWin) {
  Settings settings;
  for (const Value& value :
       {Value::Number("f", 5), Value::Number("s_end", 0.5), Value::Text("s_schedule", "cosine"),
        Value::Text("scope", "layer"), Value::Text("b_scope", "channel"),
        Value::Bool("a_weight_decay", false)}) {
    settings.Set(value);
  }
  const std::vector<Parameter> p = WithSettings(OfEachKind(), settings).parameters;
  EXPECT_EQ(p[0].value, 5);
  EXPECT_EQ(p[1].end_value, 0.5);
  EXPECT_EQ(p[1].schedule, UELU_SCHEDULE_COSINE);
  EXPECT_EQ(p[2].scope, UELU_SCOPE_LAYER);
  EXPECT_EQ(p[3].scope, UELU_SCOPE_CHANNEL);
  EXPECT_FALSE(p[2].weight_decay);
  EXPECT_TRUE(p[3].weight_decay);

  settings.Set(Value::Text("b_scope", "model"));
  EXPECT_EQ(WithSettings(OfEachKind(), settings).parameters[3].scope, UELU_SCOPE_MODEL);
}

TEST(ScheduledValue, GoesFromTheFirstStepToTheLast) {
  Parameter gamma{"gamma", UELU_PARAMETER_SCHEDULED, 1, 0};
  EXPECT_EQ(ScheduledValue(gamma, 1, 1), 1);
  EXPECT_EQ(ScheduledValue(gamma, 1, 5), 1);
  EXPECT_EQ(ScheduledValue(gamma, 2, 5), 0.75);
  EXPECT_EQ(ScheduledValue(gamma, 5, 5), 0);
  gamma.schedule = UELU_SCHEDULE_COSINE;
  EXPECT_NEAR(ScheduledValue(gamma, 2, 4), 0.75, 1e-15);
  gamma.schedule = UELU_SCHEDULE_CONSTANT;
  EXPECT_EQ(ScheduledValue(gamma, 5, 5), 1);
}

}  // namespace
}  // namespace uelu::formula
