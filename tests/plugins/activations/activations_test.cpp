#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <numbers>
#include <uelu/scalar.hpp>

#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/inspect/audit.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "tests/plugins/activations/shipped.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::testing {
namespace {

using formula::Sample;
using formula::Sampler;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

Sampler Shipped(const std::string& name) { return Sampler(ShippedActivation(name).formula); }

TEST(Activations, AreCitedAndPassTheirAudit) {
  EXPECT_EQ(ShippedActivations().size(), 68);
  for (const auto& [name, activation] : ShippedActivations()) {
    SCOPED_TRACE(name);
    EXPECT_NE(activation.citation, "");
    ASSERT_THAT(formula::Check(activation.formula), IsOk());
    const formula::Findings findings = formula::Audit(activation.formula);
    EXPECT_THAT(findings.faults, IsEmpty());
    EXPECT_THAT(findings.warnings, IsEmpty());
  }
}

TEST(Activations, ForOtherRolesAreRefusedByAHostThatWouldTrainThemInTheMlp) {
  EXPECT_EQ(ShippedActivation("dyt").role, UELU_ROLE_NORM);
  RecordingHost earlier;
  earlier.abi.get_extension = [](void*, const char*) -> const void* { return nullptr; };
  EXPECT_THAT(
      [&] { LoadPlugin(BuildDir() / "lib/uelu/catalogue.so", earlier); },
      ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("needs a later release")));
  EXPECT_EQ(LoadPlugin(BuildDir() / "lib/uelu/gelu.so", earlier).activation_count, 1);
}

TEST(Activations, HaveNoNanOnLargeInputs) {
  // A power of the input overflows within these, or meets a factor of 0, long before float32 ends.
  const std::set<std::string> limited = {
      "pau",        "polynorm", "poly_relu", "solu",  "smu1",    "squareplus",       "snake",
      "snake_beta", "acon_c",   "smu",       "xielu", "xiprelu", "statistical_top_k"};
  for (const auto& [name, activation] : ShippedActivations()) {
    const Sampler sampler(activation.formula);
    for (const float size :
         {30.0F, 95.0F, 1e3F, 1e5F, 1e10F, 1e20F, std::numeric_limits<float>::max()}) {
      if (size > 1e5F && limited.contains(name)) break;
      for (const float z : {size, -size}) {
        const Sample sample = sampler.InKernel(z);
        std::vector<double> results = sample.by_parameter;
        results.insert(results.end(), {sample.value, sample.by_input, sample.by_second_input});
        for (const double result : results)
          EXPECT_TRUE(size > 1e5F ? !std::isnan(result) : std::isfinite(result))
              << name << " at " << z;
      }
    }
  }
}

TEST(Activations, MatchTransformersAndTimm) {
  UELU_SKIP_WITHOUT_PYTHON();
  const auto cases = nlohmann::json::parse(AskOracle("activations.py"));
  EXPECT_GT(cases.size(), 200);
  for (const auto& one : cases) {
    const Sample sample = Shipped(one.at("name")).InKernel(one.at("z"));
    for (const auto& [ours, key] : {std::pair{sample.value, "value"}, {sample.by_input, "slope"}}) {
      const double theirs = one.at(key);
      EXPECT_NEAR(ours, theirs, 2e-6 * std::max(1.0, std::abs(theirs))) << one;
    }
  }
}

TEST(Activations, HaveThePapersFormulas) {
  const auto pdf = [](double z) { return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi); };
  for (const double z : {-3.0, -1.0, -0.2, 0.0, 0.7, 1.2, 4.0}) {
    const double gelu = z * (1 + std::erf(z / std::numbers::sqrt2)) / 2;
    const double uelu = z * std::clamp(0.5 + z / 2.5, 0.0, 1.0);
    for (const auto& [name, expected] : std::vector<std::pair<const char*, double>>{
             {"relu", std::max(z, 0.0)},
             {"silu", z / (1 + std::exp(-z))},
             {"gelu", gelu},
             {"dgelu", gelu + pdf(z) - pdf(0)},
             {"uelu", uelu},
             {"tuelu", uelu},
             {"aqulu", uelu},
             {"expelu", z > 0 ? z * (1 - std::exp(-z)) : 0}}) {
      EXPECT_NEAR(Shipped(name).InDouble(z).value, expected, 1e-14) << name << " at " << z;
    }
  }
}

TEST(Activations, HaveThePapersSlopesAtTheirKinks) {
  EXPECT_EQ(Shipped("relu").InKernel(0).by_input, 0);
  for (const char* name : {"uelu", "tuelu"}) {
    EXPECT_EQ(Shipped(name).InKernel(-1.25).by_input, -0.5);
    EXPECT_EQ(Shipped(name).InKernel(1.25).by_input, 1.5);
  }
}

TEST(Activations, DeclareThePapersParametersAndRegions) {
  EXPECT_THAT(ShippedActivation("silu").aliases, ElementsAre("swish"));
  EXPECT_THAT(ShippedActivation("dgelu").formula.parameters,
              ElementsAre(Parameter{"gamma", UELU_PARAMETER_SCHEDULED, 1, 0}));
  EXPECT_THAT(ShippedActivation("tuelu").formula.parameters,
              ElementsAre(Parameter{.name = "beta",
                                    .kind = UELU_PARAMETER_TRAINABLE,
                                    .value = 1.25,
                                    .lower_bound = 1e-3,
                                    .weight_name = "raw_uelu_beta"}));
  for (const char* name : {"uelu", "tuelu", "aqulu"}) {
    const Formula f = ShippedActivation(name).formula;
    const std::vector<double> values =
        formula::EvaluateNodes(f.nodes, 0, formula::InitialValues(f));
    ASSERT_TRUE(f.regions) << name;
    EXPECT_EQ(values[f.regions->closed_below], -1.25) << name;
    EXPECT_EQ(values[f.regions->open_above], 1.25) << name;
  }
}

TEST(Activations, HaveTheirAuthorsScopesBoundsAndDecay) {
  const auto first = [](const char* name) { return ShippedActivation(name).formula.parameters[0]; };
  EXPECT_EQ(first("prelu").scope, UELU_SCOPE_CHANNEL);
  EXPECT_FALSE(first("prelu").weight_decay);
  EXPECT_EQ(first("tswish").scope, UELU_SCOPE_CHANNEL);
  EXPECT_EQ(first("jump_relu").lower_bound, 0);
}

// Run folders store these. If one changes, users' finished runs of that activation look stale.
TEST(Activations, KeepTheirHashes) {
  for (const auto& [name, start] :
       std::vector<std::pair<const char*, const char*>>{{"aqulu", "dc44fdb6747829e0"},
                                                        {"dgelu", "7a97402c3c37b69c"},
                                                        {"elu", "5d94efa36419743b"},
                                                        {"expelu", "a596a777d94d420e"},
                                                        {"gelu", "3799545a20e3be4d"},
                                                        {"gelu_tanh", "e500e6a1a66b2fed"},
                                                        {"leaky_relu", "248abc03f46dfedb"},
                                                        {"mish", "15eb773683ec4fc9"},
                                                        {"prelu", "7abc75c6ee2afcfe"},
                                                        {"relu", "2e60c30a115563e0"},
                                                        {"silu", "1b9b2b484e57b85f"},
                                                        {"squared_relu", "2dc4b1c41114d0e0"},
                                                        {"tswish", "5bbc375c8d088f7f"},
                                                        {"tuelu", "48d009358532eec1"},
                                                        {"uelu", "e72562ab60ee36b3"}}) {
    EXPECT_EQ(formula::Hash(ShippedActivation(name).formula).substr(0, 16), start) << name;
  }
}

}  // namespace
}  // namespace uelu::testing
