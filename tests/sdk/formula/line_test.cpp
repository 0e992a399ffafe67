// The properties are seeded by RC_PARAMS, which CMakeLists.txt sets.
#include "sdk/formula/text/line.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cmath>
#include <uelu/scalar.hpp>

#include "sdk/formula/graph/identity.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/formula/random_formula.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::formula {
namespace {

TEST(Lines, DeclareTrainableParametersAfterTheExpression) {
  const std::vector<Parameter> both = {Trainable("a", 1), Trainable("b", -0.25)};
  for (const char* line : {"a * tanh(b * z); a = 1; b = -0.25", " a*tanh(b*x) ;a=+1;b=-2.5e-1; \r",
                           "t = b * z; a * tanh(t); a = 1; b = -.25  # a note; c = 2",
                           "y = a * tanh(b * z); a = 1; b = -0.25"}) {
    EXPECT_EQ(FromLine(line).parameters, both) << line;
    EXPECT_EQ(ToText(FromLine(line)), "a * tanh(b * z)") << line;
  }
  EXPECT_EQ(ToText(FromLine("k = 2; z == k")), "z == 2");
}

TEST(Lines, SayWhatIsWrongWithThem) {
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {" ; # nothing", "has no formula"},
           {"z * tnah(z)", "column 5"},
           {"a * z", "nor a declared parameter"},
           {"tanh(z); a = 1", "does not use parameter \"a\""},
           {"a * z; a = 1; a = 2", "\"a\" is named twice"},
           {"a * z; a", "as in \"; a = 1\", but found \"a\""},
           {"a * b * z; a = 1, b = 2", "but found \"a = 1, b = 2\""},
           {"a * z; a = \x1b[0m", "\\x1b"},
           {"a * z; a = nan", "must be finite"},
           {"z; z = 1", "z is the input"},
           {std::string(1 << 20, ';'), "the limit is 8192"},
           {std::string(2000, '(') + "z", "nests more than"}}) {
    EXPECT_THAT(ParseLine(line), testing::StatusIs(testing::kInvalid, ::testing::HasSubstr(cause)));
  }
}

TEST(Lines, AreWrittenAsPeopleWriteThem) {
  for (const char* line : {"relu(z)^2 + 0.5 * silu(z)", "gelu(z - 1) * u", "exp(-z^2)", "(-z)^3",
                           "(z^2)^a; a = 1.5", "z / (2 * sin(z))", "z - (z - 1)", "2^(-z)"})
    EXPECT_EQ(ToLine(FromLine(line)), line);
  EXPECT_EQ(ToLine(Parsed("sigmoid(z) * z * (pi * (z * z))")), "silu(z) * 3.1415927 * z^2");
  EXPECT_EQ(ToLine(Parsed("k * tanh(s * z) / k",
                          {{"k", UELU_PARAMETER_FIXED, 1}, {"s", UELU_PARAMETER_SCHEDULED, 3, 0}})),
            "tanh(3 * z)");
}

TEST(Lines, NameWhatIsSharedOrDeepAsSteps) {
  std::string doubling = "t = t1 * z; ";
  std::string nested = "t = t1 * z; ";
  for (int i = 0; i < 100; ++i) {
    doubling += "t = sin(t) + cos(t); ";
    nested += "t = sin(t); ";
  }
  for (const std::string& steps : {doubling, nested}) {
    const Formula formula = FromLine(steps + "t; t1 = 2");
    EXPECT_EQ(Hash(FromLine(ToLine(formula))), Hash(formula));
  }
}

TEST(Lines, ReadBackAsTheSameFunction) {
  EXPECT_TRUE(rc::check([] {
    const Formula formula = AnyFormula();
    const Formula read = FromLine(ToLine(formula));
    const double z = testing::Below(9) * 0.53 - 2.2;
    const double wanted = EvaluateNodes(formula.nodes, z, std::vector{2.0})[formula.output];
    const double found = EvaluateNodes(read.nodes, z, InitialValues(read))[read.output];
    RC_LOG() << ToText(formula) << " became " << ToLine(formula);
    RC_ASSERT(!std::isfinite(wanted) || std::abs(found - wanted) <= 1e-9 * (1 + std::abs(wanted)));
  }));
}

}  // namespace
}  // namespace uelu::formula
