// The property is seeded by RC_PARAMS, which CMakeLists.txt sets.
#include "sdk/formula/scale/shape.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cmath>

#include "sdk/formula/scale/gains.hpp"
#include "sdk/formula/scale/nearest.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/formula/random_formula.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::formula {
namespace {

Shape ShapeOfLine(std::string_view line) { return OrThrow(ShapeOf(FromLine(line))); }

TEST(Shapes, HaveGainsThatPutTheBendOnOrdinaryInputs) {
  for (const char* line :
       {"gelu(z)", "gelu(z) * u", "relu(3 * z)", "relu(z)^2", "z * u", "max(z, u)"})
    EXPECT_EQ(ShapeOfLine(line).gain, 1) << line;
  EXPECT_NEAR(ShapeOfLine("silu(z)").gain, 1.7, 0.1);
  EXPECT_NEAR(ShapeOfLine("silu(z) * u").gain, 1.7, 0.1);
  EXPECT_EQ(ShapeOfLine("gelu(-1000 * z)").gain, 0.001);
  // Each of these bends at inputs of about 1.
  for (const char* line :
       {"tanh(z)", "sigmoid(2 * z)", "softplus(2 * z)", "sin(z)", "cos(z)", "exp(z)", "exp(-z^2)",
        "clamp(z, -1, 1)", "relu(z - 1)", "z + z^2", "gelu(z) + 3 * z", "gelu(z) + 100",
        "gelu(z) + 1e-9", "gelu(z) - 0.3 * z", "z * tanh(z) + 0.01 * z", "min(gelu(z), 50)"}) {
    EXPECT_THAT(ShapeOfLine(line).gain, ::testing::AllOf(::testing::Gt(0.5), ::testing::Lt(2.5)))
        << line;
  }
}

TEST(Shapes, AreTheSameForOtherSpellings) {
  for (const auto& [a, b] : std::vector<std::pair<std::string, std::string>>{
           {"silu(z)", "z / (1 + exp(-z))"},
           {"silu(z)", "z * exp(z) / (1 + exp(z))"},
           {"gelu(z)", "z * (1 + erf(0.7071068 * z))"},
           {"gelu(z)", "a * gelu(b * z); a = 1; b = 2"},
           {"tanh(z)", "2 * sigmoid(z) - 1"},
           {"relu(z)", "z - abs(z)"},
           {"sin(z)^2", "1 - cos(z)"},
           {"z * tanh(softplus(z))", "z * tanh(log(1 + exp(z)))"},
           {"where(z > 0, z, expm1(z))", "relu(z) + exp(min(z, 0)) - 1"},
           {"a * z + tanh(b * z); a = 1; b = 2", "p * z + tanh(q * z); q = 2; p = 1"},
           {"tanh(z) * expm1(u)", "tanh(u) * (exp(z) - 1)"}}) {
    EXPECT_NEAR(ShapeOfLine(a).fingerprint, ShapeOfLine(b).fingerprint, kFingerprintTolerance) << b;
    EXPECT_TRUE(IsRescaling(FromLine(a), FromLine(b))) << b;
    EXPECT_TRUE(IsRescaling(FromLine(b), FromLine(a))) << b;
  }
}

TEST(Shapes, AreTheSameForRescalingsThatIsRescalingFindsBothWays) {
  for (const char* line :
       {"0.4 * z + expm1(z)", "z - tanh(z)", "z * (z > 1)", "gelu(z) + 1e-6", "max(z, u)",
        "tanh(z * u)", "gelu(z) + 1.5 * u", "gelu(z) * (z - u)", "silu(z) * tanh(u)",
        "gelu(relu(z)) * min(z, u)", "gelu(z) * u + 0.5 * z", "sigmoid(z) * u + z",
        "max(softplus(z) * u, z)", "z^2 * sin(u) + u"}) {
    const Formula formula = FromLine(line);
    for (const Formula& other : {Rescaled(formula, -800, 0.03, 0.01),
                                 Rescaled(formula, 0.0013, -70, -900, IsGated(formula))}) {
      EXPECT_NEAR(OrThrow(ShapeOf(other)).fingerprint, ShapeOfLine(line).fingerprint, 1e-9)
          << ToLine(other);
      EXPECT_TRUE(IsRescaling(formula, other)) << ToLine(other);
      EXPECT_TRUE(IsRescaling(other, formula)) << ToLine(other);
    }
  }
}

TEST(Shapes, TellNearFunctionsApart) {
  std::vector<double> fingerprints;
  for (const char* line : {"gelu(z)",
                           "gelu(z) + 0.001 * z",
                           "gelu(z) + 0.001 * sin(z)",
                           "gelu(z + 0.001)",
                           "min(gelu(z), 10)",
                           "z * normal_cdf(z + 0.001 * z^3)",
                           "gelu(z) * u",
                           "gelu(z) * tanh(u)",
                           "gelu(z) * abs(u)",
                           "gelu(z) + 0.1 * sin(z)",
                           "gelu(z) + a * sin(z); a = 0.1",
                           "relu(z)",
                           "abs(z)",
                           "relu(z)^2",
                           "z * abs(z)",
                           "gelu(z) * u + z",
                           "silu(z) * u + z",
                           "sigmoid(z) * u + z",
                           "relu(z - 0.2) * u + z",
                           "gelu(z) * u - 0.1 * u + z"}) {
    const double fingerprint = ShapeOfLine(line).fingerprint;
    for (const double other : fingerprints)
      EXPECT_GT(std::abs(fingerprint - other), kFingerprintTolerance) << line;
    fingerprints.push_back(fingerprint);
  }
}

TEST(Shapes, AreRefusedIfTrainingWouldBeInVain) {
  for (const auto& [line, reason] : std::vector<std::pair<std::string, std::string>>{
           {"3", "it is constant"},
           {"sin(z)^2 + cos(z)^2", "it is constant"},
           {"sigmoid(z) + sigmoid(-z) - 1", "it is constant"},
           {"2 * z + 1", "it is linear"},
           {"a * z - u; a = 2", "it is linear"},
           {"softplus(z) - softplus(-z)", "it is linear"},
           {"z - mean(z)", "it is linear"},
           {"sign(z)", "it has no gradient"},
           {"stop_gradient(gelu(z))", "it has no gradient"},
           {"gelu(u)", "no gradient by z"},
           {"z * (u > 0)", "no gradient by u"},
           {"log(z)", "it is not finite"},
           {"sqrt(z)", "it is not finite at z = -"},
           {"sqrt(z * z)", "its gradient is not finite at z = 0"},
           {"1 / z", "it is not finite at z = 0"},
           {"1 / (z - 0.3)", "it is not finite at z = 0.3"},
           {"(z + 0.7)^-2", "it is not finite at z = -0.7"},
           {"log(abs(z - 1.1))", "it is not finite at z = 1.1"},
           {"z / (1 + cos(z))", "it is not finite"},
           {"z / (u - 0.3)", "u = 0.3"},
           {"exp(z * z)", "it is not finite"},
           {"a * gelu(z); a = 0", "it is zero"}}) {
    EXPECT_THAT(ShapeOf(FromLine(line)),
                testing::StatusIs(testing::kInvalid, ::testing::HasSubstr(reason)))
        << line;
  }
}

TEST(Shapes, AreNotRefusedForWhatOnlyLooksLikeAFlaw) {
  for (const char* line :
       {"z + a * sin(z); a = 0", "z + sign(z)", "clamp(z, -1, 1)", "sqrt(relu(z))",
        "where(z > 1, 1 / (z - 0.5), 2 * z)", "z / (z^2 - z + 1)", "z + stop_gradient(sign(z) - z)",
        "z / sqrt(mean(z^2))"})
    EXPECT_THAT(ShapeOf(FromLine(line)), testing::IsOk()) << line;
}

TEST(Shapes, AreGivenOnlyToFormulasWhoseOutputCanBeMatched) {
  EXPECT_TRUE(rc::check([] {
    const Formula formula = AnyFormula();
    const absl::StatusOr<Shape> shape = ShapeOf(formula);
    RC_SUCCEED_IF(shape.status().code() == testing::kInvalid);
    RC_ASSERT(std::isfinite(shape->fingerprint));
    RC_ASSERT(Distance(*shape, *shape) == 0.0);
    RC_ASSERT(GainsOf(formula, Settings({Value::Number(kInputGain, shape->gain),
                                         Value::Bool(kMatchOutput, true)}))
                  .ok());
  }));
}

TEST(Shapes, AreAsFarApartAsTheirFunctions) {
  const auto distance = [](const char* a, const char* b) {
    return Distance(ShapeOfLine(a), ShapeOfLine(b));
  };
  EXPECT_LT(distance("gelu(z)", "3 * gelu(-0.07 * z)"), 1e-6);
  EXPECT_LT(distance("silu(z) * relu(u)", "-silu(-3 * u) * relu(3 * z)"), 1e-6);
  EXPECT_LT(distance("gelu(z)", "silu(z)"), 0.03);
  // The two have a correlation of sqrt(1 / 2).
  EXPECT_NEAR(distance("relu(z)", "abs(z)"), std::sqrt(2 - std::sqrt(2)), 1e-6);
  EXPECT_EQ(distance("gelu(z)", "gelu(z) * u"), 1);
}

}  // namespace
}  // namespace uelu::formula
