#include "sdk/formula/graph/derivative.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/audit.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "tests/sdk/formula/formulas.hpp"

namespace uelu::formula {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

double Slope(const char* text, float z) { return Sampler(Parsed(text)).InKernel(z).by_input; }

TEST(Derivative, OfEveryOperationMatchesFiniteDifferences) {
  const std::vector<std::string> operands{"(1 + k * sin(z))", "(1.1 + k * z)", "(1.3 + k * z^2)"};
  for (const Operation& operation : Operations()) {
    if (operation.arity == 0 || operation.op == UELU_OP_STOP_GRADIENT) continue;
    std::string text = std::string(operation.spelling) + "(" + operands[0];
    for (std::size_t i = 1; i < operation.arity; ++i) text += ", " + operands[i];
    text += ")";
    if (operation.precedence < Precedence::kSign) {
      text = operands[0] + std::string(operation.spelling) + operands[1];
    }
    const auto at = [&](double z, double k) {
      return Sampler(Parsed(text, {Trainable("k", k)})).InDouble(z);
    };
    constexpr double kK = 0.4, kH = 1e-6;
    for (const double z : {-2.1, -0.6, 0.3, 1.7}) {
      EXPECT_NEAR(at(z, kK).by_input, (at(z + kH, kK).value - at(z - kH, kK).value) / (2 * kH),
                  1e-7)
          << text << " at " << z;
      EXPECT_NEAR(at(z, kK).by_parameter[0],
                  (at(z, kK + kH).value - at(z, kK - kH).value) / (2 * kH), 1e-7)
          << text << " at " << z;
    }
  }
}

TEST(Derivative, FollowsTheConventionsAtKinks) {
  EXPECT_EQ(Slope("max(z, 0)", 0), 0);
  EXPECT_EQ(Slope("max(0, z)", 0), 1);
  EXPECT_EQ(Slope("min(z, 0)", 0), 0);
  EXPECT_EQ(Slope("abs(z)", 0), 0);
  EXPECT_EQ(Slope("abs(z)", -2), -1);
  EXPECT_EQ(Slope("clamp(z, -1, 1)", -1), 1);
  EXPECT_EQ(Slope("clamp(z, -1, 1)", 1), 1);
  EXPECT_EQ(Slope("clamp(0, z, 2 * z + 9)", 1), 1);
  EXPECT_EQ(Slope("clamp(0, z - 9, 2 * z)", -1), 2);
  EXPECT_EQ(Slope("z^0", 0), 0);
}

TEST(Derivative, LeavesANanOnTheBranchNotTaken) {
  EXPECT_EQ(Slope("where(z > 0, sqrt(z), z)", -4), 1);
  EXPECT_EQ(Slope("where(z > 0, z, exp(z) - 1)", 200), 1);
  EXPECT_EQ(Slope("sqrt(max(z, 0))", -4), 0);
  EXPECT_EQ(Slope("max(z, 0)^0.5", -4), 0);
  EXPECT_EQ(Slope("sqrt(max(z, 0) * max(z, 0) + max(z, 0))", -4), 0);
}

TEST(Derivative, StaysFiniteWhereAFunctionSaturates) {
  EXPECT_EQ(Slope("z / (1 + exp(-z))", -200), 0);
  EXPECT_EQ(Slope("tanh(z^3)", 1e30F), 0);
  EXPECT_EQ(Slope("exp(-z^2)", 3e38F), 0);
}

TEST(Derivative, StopsAtStopGradient) {
  EXPECT_EQ(Slope("z * stop_gradient(z)", 3), 3);
  EXPECT_EQ(Slope("z + stop_gradient((z > 0) - z)", -3), 1);
}

TEST(Derivative, IsTakenOnlyByTrainableParameters) {
  const Derivatives d = Differentiate(Parsed("a * z + b", {{"a"}, Trainable("b", 1)}));
  ASSERT_EQ(d.by_parameter.size(), 2);
  EXPECT_FALSE(d.by_parameter[0]);
  EXPECT_EQ(d.nodes[*d.by_parameter[1]].constant, 1);
}

TEST(Audit, AcceptsKinksJumpsAndStraightThroughGradients) {
  for (const char* text : {"max(z, 0) + min(z, 0)", "z * (z > 1)", "abs(z) * sin(9 * z)",
                           "z + stop_gradient(tanh(z) - z)", "z^7"}) {
    const Findings findings = Audit(Parsed(text));
    EXPECT_THAT(findings.faults, IsEmpty()) << text;
    EXPECT_THAT(findings.warnings, IsEmpty()) << text;
  }
}

TEST(Audit, FindsWhatWouldSpoilARun) {
  EXPECT_THAT(Audit(Parsed("log(z)")).faults, Contains(HasSubstr("value is not finite at z = 0")));
  EXPECT_THAT(Audit(Parsed("sqrt(z * z)")).faults,
              ElementsAre(HasSubstr("gradient by z is not finite at z = 0")));
  EXPECT_THAT(Audit(Parsed("z^k", {Trainable("k", 2)})).faults,
              ElementsAre(HasSubstr("gradient by k is not finite")));
  EXPECT_THAT(Audit(Parsed("z / t", {{"t", UELU_PARAMETER_SCHEDULED, 1, 0}})).faults,
              Contains(HasSubstr("value is not finite")));
}

TEST(Audit, WarnsOfWhatMightSpoilARun) {
  EXPECT_THAT(Audit(Parsed("log(1 + exp(z))")).warnings, Contains(HasSubstr("finite at z = 100")));
  EXPECT_THAT(Audit(Parsed("where(z > 0, z, 0)")).warnings, ElementsAre(HasSubstr("NaN input")));
  EXPECT_THAT(Audit(Parsed("z * (z > k)", {Trainable("k", 0)})).warnings,
              ElementsAre("the gradient by k is 0 on every ordinary input"));
  EXPECT_THAT(Audit(Parsed("z + 1e6 - 1e6")).warnings, ElementsAre(HasSubstr("its precision")));
}

TEST(Audit, FindsTheGradientsOfGatesAndReductionsRight) {
  for (const char* text : {"z * sigmoid(k * u)", "z / (k + amax(abs(z * u)))",
                           "softmax(k * z) * mean(u * mean(z))", "z * sum(k * k)"}) {
    const Findings findings = Audit(Parsed(text, {Trainable("k", 0.75)}));
    EXPECT_THAT(findings.faults, ::testing::IsEmpty()) << text;
  }
  EXPECT_THAT(Audit(Parsed("z * log(u)")).faults,
              ::testing::Contains(::testing::HasSubstr("at z = 0, u = -1.3")));
}

}  // namespace
}  // namespace uelu::formula
