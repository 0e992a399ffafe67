#include "sdk/formula/parse.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <set>
#include <uelu/definition.hpp>

#include "sdk/formula/identity.hpp"
#include "sdk/formula/sampler.hpp"
#include "tests/sdk/formula/formulas.hpp"

namespace uelu::formula {
namespace {

using ::testing::HasSubstr;

std::string ErrorOf(const Source& source) {
  const absl::Status status = Parse(source).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status)) << source.expression;
  return std::string(status.message());
}

TEST(Parse, FollowsTheUsualPrecedence) {
  for (const auto& [text, at_three] :
       std::vector<std::pair<const char*, double>>{{"1 + 2 * z", 7},
                                                   {"z - 1 - 1", 1},
                                                   {"12 / z / 2", 2},
                                                   {"-z^2", -9},
                                                   {"2^z^2", 512},
                                                   {"z ** -1 * 3", 1},
                                                   {"z + 1 > 3", 1},
                                                   {"z >= 4", 0},
                                                   {"z<=3", 1},
                                                   {"z == 3", 1},
                                                   {"z != 3", 0},
                                                   {"- -+z", 3},
                                                   {".5e1 * z", 15},
                                                   {"\tmax (z,\r\n 4.)", 4}}) {
    EXPECT_DOUBLE_EQ(Sampler(Parsed(text)).InDouble(3).value, at_three) << text;
  }
}

TEST(Parse, PointsAtTheColumn) {
  EXPECT_EQ(ErrorOf({"z * tanh(softpls(z))"}),
            "column 10: \"softpls\" is not a function; did you mean \"softplus\"?\n"
            "  z * tanh(softpls(z))\n"
            "           ^");
  EXPECT_EQ(
      ErrorOf({"z +\n  * 2"}),
      "line 2, column 3: expected a number, a name or \"(\", but found \"*\"\n    * 2\n    ^");
}

TEST(Parse, NamesTheCause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {"", "column 1: expected a number"},
           {"2z", "column 2: expected an operator such as \"*\""},
           {"z(1 + z)", "write \"*\" to multiply"},
           {"(z", "column 3: expected an operator or \")\", but the formula ends"},
           {"x * z", "column 1: \"x\" is neither z nor a declared parameter"},
           {"max(z)", "max takes 2 arguments, not 1"},
           {"0,5 * z", "column 2"},
           {"0 < z < 1", "column 7: comparisons do not chain"},
           {"z \u2212 1",
            "column 3: expected an operator such as \"*\", or the end, but found the "
            "character U+2212"},
           {"z * 1e39", "column 5: this number is out of float32's range"},
           {"z + 1 / 0", "must be finite"},
           {std::string(100, '(') + "z", "nests more than 64 deep"},
           {std::string(100, '-') + "z", "nests more than 64 deep"},
           {std::string(5000, ' ') + "z", "the limit is 4096"}}) {
    EXPECT_THAT(ErrorOf({text}), HasSubstr(cause));
  }
  EXPECT_THAT(ErrorOf({"z", {}, {{"-1", "1 +"}}}), HasSubstr("second bound: column 4"));
  EXPECT_THAT(ErrorOf({"z", {}, {{"-z", "1"}}}), HasSubstr("may use parameters, but not z"));
}

TEST(Hash, IsTheSameForTextAndCode) {
  const Activation code = Define("f", "F", [](Definition& a, const Expr& z) {
    const Expr beta = a.Trainable("beta", 2, Above(0));
    const Expr shared = z / (a.Fixed("k", 1) * beta);
    a.Regions(-beta, beta);
    return where(z > -1, shared * shared, std::sqrt(2 / std::numbers::pi) * pow(z, 3));
  });
  const Source text{"where(z > -1, z / (k * beta) * (z / (k * beta)), sqrt(2 / pi) * z^3)",
                    {{"k", UELU_PARAMETER_FIXED, 5}, {"beta", UELU_PARAMETER_TRAINABLE, 1, 0, 0.0}},
                    {{"-beta", "beta"}}};
  EXPECT_EQ(Hash(code.formula), Hash(OrThrow(Parse(text))));
}

TEST(Hash, TellsFormulasApart) {
  const Parameter fixed{"k", UELU_PARAMETER_FIXED, 1};
  const std::set<std::string> hashes{
      Hash(Parsed("z - k", {fixed})),
      Hash(Parsed("k - z", {fixed})),
      Hash(Parsed("z - 1", {fixed})),
      Hash(Parsed("z - 1.0000000001", {fixed})),
      Hash(Parsed("z - k", {Trainable("k", 1)})),
      Hash(Parsed("z - k", {{"k", UELU_PARAMETER_FIXED, 1, 0, 0.0}})),
      Hash(OrThrow(Parse({"z - k", {fixed}, {{"-k", "k"}}})))};
  EXPECT_EQ(hashes.size(), 7);
}

TEST(ToText, BracketsOnlyWhereItMust) {
  for (const char* text : {"z * tanh(softplus(z))", "z - (1 - z) - z / (2 * z)", "-(z + 1) * -2",
                           "where(z > 0, z, (z < -1) == (z >= 0.25))", "pow(-z, 2)"}) {
    EXPECT_EQ(ToText(Parsed(text)), text);
  }
}

TEST(ToText, CutsAnExponentiallyLongTextShort) {
  const Activation doubled = Define("f", "F", [](Expr z) {
    for (int i = 0; i < 200; ++i) z += z;
    return z;
  });
  EXPECT_THAT(ToText(doubled.formula), ::testing::EndsWith("..."));
}

}  // namespace
}  // namespace uelu::formula
