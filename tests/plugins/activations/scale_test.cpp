// Gains and rescalings, over every shipped activation.
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include <numbers>
#include <numeric>
#include <random>
#include <set>
#include <uelu/scalar.hpp>

#include "sdk/formula/emit/cuda_source.hpp"
#include "sdk/formula/emit/pytorch_source.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "sdk/formula/scale/nearest.hpp"
#include "sdk/formula/text/latex_source.hpp"
#include "tests/plugins/activations/shipped.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::testing {
namespace {

using formula::InitialValues;
using formula::Trainable;
using formula::WithGains;
using ::testing::HasSubstr;

constexpr double kGeluRms = 0.6520901;

// The text may call the shipped activations.
Formula Written(const std::string& text, std::vector<Parameter> parameters = {}) {
  static const std::vector<Activation> kShipped = [] {
    std::vector<Activation> all;
    for (const auto& entry : ShippedActivations()) all.push_back(entry.second);
    return all;
  }();
  return OrThrow(formula::Parse({text, std::move(parameters), {}, {}, kShipped}));
}

absl::StatusOr<formula::Gains> Matched(const Formula& f, double input_gain = 1) {
  return formula::GainsOf(f, Settings({Value::Number(formula::kInputGain, input_gain),
                                       Value::Bool(formula::kMatchOutput, true)}));
}

Formula AsTrained(const Formula& f, double input_gain) {
  return WithGains(f, OrThrow(Matched(f, input_gain)));
}

// By Monte Carlo, on rows of 256 channels.
double SampledRms(const Formula& f) {
  constexpr std::size_t kChannels = 256;
  static const std::vector<formula::Channels> kRows = [] {
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    std::vector<formula::Channels> rows(1600);
    for (formula::Channels& row : rows) {
      while (row.z.size() < kChannels) {
        row.z.push_back(normal(random));
        row.u.push_back(normal(random));
      }
    }
    return rows;
  }();
  // A top-k keeps one channel in twenty, so it needs many more rows for the same error.
  const std::span rows =
      std::span(kRows).first(formula::Reduces(f) && formula::IsGated(f) ? kRows.size() : 100);
  double sum = 0;
  for (const formula::Channels& row : rows) {
    const std::vector<double> values = formula::EvaluateChannels(f.nodes, row, InitialValues(f));
    const double* outputs = values.data() + f.output * kChannels;
    sum += std::inner_product(outputs, outputs + kChannels, outputs, 0.0);
  }
  return std::sqrt(sum / (rows.size() * kChannels));
}

std::optional<formula::Rescaling> Nearest(const Formula& f, const Formula& baseline) {
  return formula::NearestRescaling(f, InitialValues(f), baseline, InitialValues(baseline));
}

TEST(GainsTest, ScaleEveryActivationsInputsOutputAndRegions) {
  const formula::Channels inputs{{-2.1, -0.4, 0.3, 1.7}, {0.5, -1.1, 2.3, -0.2}};
  for (const auto& [name, activation] : ShippedActivations()) {
    SCOPED_TRACE(name);
    const Formula& f = activation.formula;
    EXPECT_EQ(formula::Hash(WithGains(f, {})), formula::Hash(f));
    for (const double gain : {0.25, 1.7}) {
      const Formula scaled = WithGains(f, {gain, 3});
      ASSERT_THAT(formula::Check(scaled), IsOk());
      EXPECT_EQ(scaled.parameters, f.parameters);
      formula::Channels moved = inputs;
      for (auto* side : {&moved.z, &moved.u}) {
        for (double& x : *side) x *= gain;
      }
      const std::vector<double> values = formula::TypicalValues(f);
      const auto got = formula::EvaluateChannels(scaled.nodes, inputs, values);
      const auto plain = formula::EvaluateChannels(f.nodes, moved, values);
      for (std::size_t c = 0; c < 4; ++c)
        EXPECT_EQ(got[4 * scaled.output + c], 3 * plain[4 * f.output + c]);
      ASSERT_EQ(scaled.regions.has_value(), f.regions.has_value());
      if (!f.regions) continue;
      EXPECT_EQ(got[4 * scaled.regions->closed_below], plain[4 * f.regions->closed_below] / gain);
      EXPECT_EQ(got[4 * scaled.regions->open_above], plain[4 * f.regions->open_above] / gain);
    }
  }
}

TEST(GainsTest, AreWrittenOutInEveryExport) {
  const Formula f = WithGains(Written("silu(z) * u"), {2, 0.75});
  EXPECT_EQ(formula::ToText(f), "0.75 * (2 * z * sigmoid(2 * z) * (2 * u))");
  EXPECT_THAT(formula::LatexSource(f), IsOkAndHolds(HasSubstr(R"(0.75 \cdot 2 \, z \, \sigma)")));
  EXPECT_THAT(formula::PyTorchSource({f}), HasSubstr("0.75 * "));
  EXPECT_THAT(formula::CudaKernelsOf(f).functions, HasSubstr("0.75"));
  EXPECT_EQ(formula::ToText(WithGains(Written("tanh(3 * z) / 2"), {0.5, 3})),
            "1.5 * tanh(1.5 * z)");
}

TEST(GainsTest, AreOneUnlessSetAndForGelu) {
  const formula::Gains unset = OrThrow(formula::GainsOf(Written("3 * z"), {}));
  EXPECT_EQ(unset.input, 1);
  EXPECT_EQ(unset.output, 1);
  EXPECT_EQ(OrThrow(Matched(Written("gelu(z)"))).output, 1);
  EXPECT_EQ(
      OrThrow(formula::GainsOf(Written("z"), Settings({Value::Integer("input_gain", 2)}))).input,
      2);
}

TEST(GainsTest, GiveEveryActivationTheRmsOfGelu) {
  for (const auto& [name, activation] : ShippedActivations()) {
    SCOPED_TRACE(name);
    for (const double gain : {1.0 / 8, 1.0, 64.0}) {
      const double output = OrThrow(Matched(activation.formula, gain)).output;
      EXPECT_EQ(output, static_cast<float>(output));
    }
    if ((formula::NeedsOf(activation.formula) & UELU_TAKES_RANDOM_STARTS) != 0) continue;
    // The sample's own error is up to 3%, for a cube.
    EXPECT_NEAR(SampledRms(AsTrained(activation.formula, 2)) / kGeluRms, 1, 0.06);
  }
}

TEST(GainsTest, MatchRmsValuesThatAreKnownInClosedForm) {
  Parameter normal = Trainable("a", 0);
  normal.spread = 2;
  Parameter uniform = normal;
  uniform.uniform = true;
  const auto rms = [](const Formula& f, double gain = 1) {
    return kGeluRms / OrThrow(Matched(f, gain)).output;
  };
  EXPECT_NEAR(rms(Written("relu(z)")), std::sqrt(0.5), 1e-6);
  EXPECT_NEAR(rms(Written("squared_relu(z)"), 64), 64 * 64 * std::sqrt(1.5), 1e-2);
  EXPECT_NEAR(rms(Written("geglu(z, u)")), kGeluRms, 1e-6);
  EXPECT_NEAR(rms(Written("exp(z)"), 2), std::exp(4), 1e-2);
  EXPECT_NEAR(rms(Written("z - mean(z)")), 1, 5e-3);
  EXPECT_NEAR(rms(Written("a * z", {normal})), 2, 0.02);
  EXPECT_NEAR(rms(Written("a * z", {uniform})), 2 / std::numbers::sqrt3, 0.01);
  // It is infinity over infinity past z = 5.5.
  EXPECT_NEAR(rms(Written("z * exp(z) / (1 + exp(z))"), 128), 128 * std::sqrt(0.5), 1e-2);
}

TEST(GainsTest, MakeOneFormulaOfRescalingsByPowersOfTwo) {
  EXPECT_EQ(formula::Hash(AsTrained(Written("gelu(2 * z) / 2"), 0.5)),
            formula::Hash(Written("gelu(z)")));
  for (const auto& [name, activation] : ShippedActivations()) {
    SCOPED_TRACE(name);
    const Formula& f = activation.formula;
    const formula::Sampler plain(AsTrained(f, 1.5));
    const formula::Sampler rescaled(AsTrained(WithGains(f, {4, 0.125}), 0.375));
    for (const float z : {-2.3F, -0.1F, 0.7F, 3.1F}) {
      EXPECT_EQ(plain.InKernel(z, 0.3F).value, rescaled.InKernel(z, 0.3F).value);
      EXPECT_EQ(plain.InKernel(z, 0.3F).by_input, rescaled.InKernel(z, 0.3F).by_input);
    }
  }
}

TEST(GainsTest, SayWhyAnOutputCannotBeMatched) {
  const auto refused = [](const char* text, double gain, const char* cause) {
    EXPECT_THAT(Matched(Written(text), gain), StatusIs(kInvalid, HasSubstr(cause))) << text;
  };
  refused("0 * z", 1, "match_output cannot give the formula GELU's RMS: it is zero");
  refused("sqrt(z)", 1, "nan at z = -");
  refused("exp(z * z)", 1, "grows so fast");
  refused("exp(z)", 64, "at an input gain of 64: it grows so fast");
  refused("1e-30 * z * 1e-30", 1, "no gain in float32");
  refused("z", 0, "input_gain is 0, but must be above 0");
}

TEST(GainsTest, AnInputGainMattersUnlessTheFormulaIsHomogeneous) {
  std::set<std::string> homogeneous;
  for (const auto& [name, activation] : ShippedActivations()) {
    if (!formula::InputGainMatters(activation.formula, true)) homogeneous.insert(name);
    EXPECT_TRUE(formula::InputGainMatters(activation.formula, false)) << name;
  }
  EXPECT_THAT(homogeneous, ::testing::ElementsAre("bilinear", "drelu", "identity", "leaky_relu",
                                                  "maxout", "prelu", "reglu", "relu",
                                                  "squared_leaky_relu", "squared_relu"));
  EXPECT_FALSE(formula::InputGainMatters(Written("relu(z) ^ 1.5"), true));
  EXPECT_FALSE(formula::InputGainMatters(Written("z / sqrt(mean(z * z))"), false));
  EXPECT_TRUE(formula::InputGainMatters(Written("relu(z) ^ p", {Trainable("p", 2)}), true));
  EXPECT_TRUE(formula::InputGainMatters(Written("relu(z) + a", {Trainable("a", 0)}), true));
  EXPECT_TRUE(formula::InputGainMatters(
      Written("relu(z) + a * tanh(z)", {{"a", UELU_PARAMETER_SCHEDULED, 0, 1}}), true));
  EXPECT_TRUE(
      formula::InputGainMatters(Written("silu(z) + stop_gradient(relu(z) - silu(z))"), true));
}

TEST(RescalingTest, EveryActivationIsFoundInItsRescalings) {
  for (const auto& [name, activation] : ShippedActivations()) {
    for (const double gain : {1.0 / 200, 0.7, 200.0}) {
      SCOPED_TRACE(absl::StrCat(name, " at ", gain));
      const Formula scaled = WithGains(activation.formula, {gain, -3});
      EXPECT_TRUE(formula::IsRescaling(scaled, activation.formula));
      const std::vector<double> values = formula::TypicalValues(scaled);
      const auto nearest = formula::NearestRescaling(scaled, values, activation.formula, values);
      if (name == "hardshrink" || name == "softshrink") {
        EXPECT_EQ(nearest.has_value(), gain > 0.1);  // they are zero near 0
      } else {
        ASSERT_TRUE(nearest);
        EXPECT_LT(nearest->distance, 1e-6);
      }
    }
  }
}

TEST(RescalingTest, FewShippedActivationsAreRescalingsOfTheUsualBaselines) {
  std::vector<std::string> found;
  for (const char* baseline : {"gelu", "relu", "silu", "squared_relu", "swiglu", "tanh", "uelu"}) {
    for (const auto& [name, activation] : ShippedActivations()) {
      if (name != baseline && activation.role == UELU_ROLE_MLP &&
          formula::IsRescaling(activation.formula, ShippedActivation(baseline).formula))
        found.push_back(absl::StrCat(name, " is ", baseline));
    }
  }
  EXPECT_THAT(found, ::testing::ElementsAre("quick_gelu is silu", "tswish is silu",
                                            "hardswish is uelu", "tuelu is uelu"));
}

TEST(RescalingTest, SeesThroughOtherSpellings) {
  const auto is = [](const char* text, const char* baseline) {
    return formula::IsRescaling(Written(text), Written(baseline));
  };
  EXPECT_TRUE(is("gelu(2 * z) / 2", "gelu(z)"));
  EXPECT_TRUE(is("0.5 * z * (1 + erf(z))", "gelu(z)"));
  EXPECT_TRUE(is("z * (1 + erf(100 * z))", "gelu(z)"));
  EXPECT_TRUE(is("gelu(z) - z", "gelu(z)"));
  EXPECT_TRUE(is("z + abs(z)", "relu(z)"));
  EXPECT_TRUE(is("z * exp(z) / (1 + exp(z))", "silu(z)"));
  EXPECT_TRUE(is("z * (1 + tanh(z / 77))", "silu(z)"));
  EXPECT_TRUE(is("clamp(z, 0, 700)", "relu6(z)"));
  EXPECT_TRUE(is("z * (abs(z) > 1.3)", "hardshrink(z)"));
  EXPECT_TRUE(is("silu(4 * z) * 4 * u", "swiglu(z, u)"));
  EXPECT_TRUE(is("z * u * (1 + tanh(-0.3 * u))", "swiglu(z, u)"));
  EXPECT_TRUE(is("min(z, 0) * min(u, 0)", "drelu(z, u)"));
  EXPECT_TRUE(is("tanh(z) * sigmoid(z) * tanh(u)", "situ_glu(z, u, beta=1)"));

  EXPECT_FALSE(is("gelu(256 * z)", "relu(z)"));
  EXPECT_FALSE(is("relu(z)", "gelu(z)"));
  EXPECT_FALSE(is("relu(z)", "relu6(z)"));
  EXPECT_FALSE(is("gelu(z) + 1e-4", "gelu(z)"));
  EXPECT_FALSE(is("gelu(z) * u", "gelu(z)"));
  EXPECT_FALSE(is("0 * z", "gelu(z)"));
  EXPECT_FALSE(is("sqrt(z)", "sqrt(relu(z))"));
  EXPECT_FALSE(is("z * stop_gradient(normal_cdf(z))", "gelu(z)"));
}

TEST(RescalingTest, MustHoldAllThroughTraining) {
  const auto is = [](const char* text, const Parameter& a, const char* baseline) {
    return formula::IsRescaling(Written(text, {a}), Written(baseline));
  };
  EXPECT_TRUE(is("gelu(a * z)", Trainable("a", 1), "gelu(z)"));
  EXPECT_TRUE(is("a * gelu(z)", Trainable("a", 0), "gelu(z)"));
  EXPECT_TRUE(is("gelu(a * z)", {"a", UELU_PARAMETER_SCHEDULED, 1, 3}, "gelu(z)"));
  EXPECT_FALSE(is("gelu(z) + a * z", Trainable("a", 0), "gelu(z)"));
  EXPECT_FALSE(is("gelu(z) + a * z", {"a", UELU_PARAMETER_SCHEDULED, 0, 1}, "gelu(z)"));

  Parameter slope = ShippedActivation("prelu").formula.parameters[0];
  EXPECT_TRUE(is("2 * relu(z) + 2 * slope * min(z, 0)", slope, "prelu(z)"));
  EXPECT_FALSE(is("relu(z) + stop_gradient(slope) * min(z, 0)", slope, "prelu(z)"));
  EXPECT_FALSE(
      is("relu(z) + slope * min(z, 0)", {"slope", UELU_PARAMETER_FIXED, 0.25}, "prelu(z)"));
  EXPECT_FALSE(is("relu(z) + slope * min(z, 0)", Trainable("slope", 0.25), "prelu(z)"));  // shared

  const std::vector<Parameter> both = {Trainable("a", 1), Trainable("b", 0.5)};
  EXPECT_TRUE(formula::IsRescaling(Written("tanh(3 * z + a) + b * z * 3", {both[1], both[0]}),
                                   Written("tanh(z + a) + b * z", both)));
}

TEST(RescalingTest, TheNearestHasItsGainsAndDistance) {
  const auto exact = Nearest(Written("z * (1 + erf(-3 * z))"), Written("gelu(z)")).value();
  EXPECT_NEAR(exact.input, -3 * std::numbers::sqrt2, 1e-6);
  EXPECT_NEAR(exact.output, 2 / exact.input, 1e-6);

  const auto relu = Nearest(Written("3 * relu(2 * z)"), Written("relu(z)")).value();
  EXPECT_EQ(relu.input, 1);
  EXPECT_NEAR(relu.output, 6, 1e-12);

  const auto swapped = Nearest(Written("silu(5 * u) * z"), Written("swiglu(z, u)")).value();
  EXPECT_TRUE(swapped.swapped);
  EXPECT_EQ(swapped.input, 5);
  EXPECT_EQ(swapped.second_input, 1);

  // The nearest line to ReLU is z / 2, which leaves |z| / 2.
  EXPECT_NEAR(Nearest(Written("relu(z)"), Written("z"))->distance, std::sqrt(0.5), 1e-6);
  const auto silu = Nearest(Written("silu(z)"), Written("gelu(z)")).value();
  EXPECT_NEAR(silu.input, 0.6, 0.02);
  EXPECT_THAT(silu.distance, ::testing::AllOf(::testing::Gt(0.001), ::testing::Lt(0.02)));

  const Formula tswish = ShippedActivation("tswish").formula;
  const std::vector<double> learned = {2.5};
  EXPECT_EQ(formula::NearestRescaling(tswish, learned, Written("silu(z)"), {})->input, 2.5);
  EXPECT_FALSE(Nearest(Written("swiglu(z, u)"), Written("gelu(z)")));
  EXPECT_FALSE(Nearest(Written("sqrt(z)"), Written("gelu(z)")));
}

}  // namespace
}  // namespace uelu::testing
