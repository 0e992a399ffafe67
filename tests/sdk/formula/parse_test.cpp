#include "sdk/formula/text/parse.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <set>
#include <uelu/definition.hpp>

#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "tests/sdk/formula/formulas.hpp"

namespace uelu::formula {
namespace {

using ::testing::HasSubstr;

std::string ErrorOf(const Source& source) {
  const absl::Status status = Parse(source).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status)) << source.expression;
  return std::string(status.message());
}

std::string Repeated(std::string_view part, int times) {
  std::string text;
  while (times-- > 0) text += part;
  return text;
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

TEST(Parse, ReadsConditionsAsPythonDoes) {
  for (const auto& [python, plain] : std::vector<std::pair<const char*, const char*>>{
           {"z + 1 if z > 0 else 2 * z", "where(z > 0, z + 1, 2 * z)"},
           {"0 if z < 0 else z if z < 6 else 6", "where(z < 0, 0, where(z < 6, z, 6))"},
           {"exp(z if u else 0) * 2", "exp(where(u, z, 0)) * 2"},
           {"z * ((z > 0) & (z < 1))", "z * ((z > 0) * (z < 1))"},
           {"(z < 0) | (z > 1) & (u > 2)", "max(z < 0, (z > 1) * (u > 2))"},
           {"z < 0 or z > 1 and not u > 2", "max(z < 0, (z > 1) * ((u > 2) == 0))"},
           {"m = (z > 0) | (u > 0)\nz if ~m & (z < 1) else u",
            "where((max(z > 0, u > 0) == 0) * (z < 1), z, u)"}}) {
    EXPECT_EQ(Hash(Parsed(python)), Hash(Parsed(plain))) << python;
  }
  const Sampler band(Parsed("z * ((z > 0) & (z < 1) | (z > 0.25))"));
  EXPECT_EQ(band.InDouble(0.5).value, 0.5);
  EXPECT_EQ(band.InDouble(0.5).by_input, 1);
  EXPECT_EQ(band.InDouble(-1).value, 0);
}

TEST(Parse, LeavesPythonsWordsToAFormulaThatUsesThemAsNames) {
  EXPECT_EQ(ToText(Parsed("not = z\nif = 2\nor * not * if + input", {{"or"}, {"input"}})),
            "or * z * 2 + input");
  EXPECT_EQ(ToText(Parsed("tf.exp() * max(z, int8)", {{"tf"}, {"int8"}})),
            "exp(tf) * max(z, int8)");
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
           {"y * z", "column 1: \"y\" is neither z, u, a step nor a declared parameter"},
           {"x * z", "column 5: x and z are two names for one input"},
           {"input * x", "column 9: input and x are two names for one input"},
           {"z > 0 & z < 1", "column 7: \"&\" joins conditions, and as in Python it binds more"},
           {"(z > 0) | z < 1", "write (z > a) | (z < b)"},
           {"z > 0 and u", "column 7: \"and\" joins conditions"},
           {"~z", "column 1: \"~\" takes a condition"},
           {"(z > 0) && (z < 1)", "column 9: for && and ||, write \"and\" and \"or\""},
           {"z > 0 || z < 1", "column 7: for && and ||"},
           {"z > 0 ? z : 0", "column 7: for c ? a : b, write a if c else b"},
           {"z if z > 0", "column 11: expected \"else\""},
           {"if z > 0: z", "no if statement"},
           {"nn.gelu(x)", "nor a library: torch,"},
           {"2 * tanh", "to call that function, write tanh(z)"},
           {"g = sin^2(z); g * u",
            "column 5: a power of sin goes after its argument, as in sin(z)^2"},
           {Repeated("not ", 100) + "z > 0", "nests more than 64 deep"},
           {Repeated("z if u else ", 100) + "z", "nests more than 64 deep"},
           {Repeated("~", 100) + "(z > 0)", "nests more than 64 deep"},
           {Repeated("(z>0)&", 600) + "(z>0)", "than the limit of 1024"},
           {"x.mean()", "column 3: mean can only be over the channels; write dim=-1"},
           {"np.max(x, -1)", "over an axis; write amax(z, dim=-1)"},
           {"x.min(0)", "or minimum(a, b) for one of two values"},
           {"torch.max(x, dim=-1)", "over an axis"},
           {"z / (1 + e^-z)", "for Euler's number write exp(z)"},
           {"amax(z, dim=0)", "only be over the channels"},
           {"exp(z, base=2)", "exp has no argument \"base\""},
           {"g = z g", "column 7: expected an operator"},
           {"mean(mean(mean(mean(mean(mean(mean(z)))))))", "nests reductions past the limit of 6"},
           {"max(z)", "max takes 2 arguments, not 1"},
           {"0,5 * z", "column 2"},
           {"0 < z < 1", "column 7: comparisons do not chain"},
           {"z \u2218 1",
            "column 3: expected an operator such as \"*\", or the end, but found the "
            "character U+2218"},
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

std::vector<Activation> Callable() {
  return {
      {"silu", "", {"swish"}, Parsed("z * sigmoid(z)")},
      {"gelu", "", {}, Parsed("z * normal_cdf(z)")},
      {"gelu_tanh", "", {}, Parsed("z * tanh(z)")},
      {"leaky_relu", "", {}, Parsed("max(z, slope * z)", {{"slope", UELU_PARAMETER_FIXED, 0.01}})},
      {"prelu", "", {}, Parsed("max(z, slope * z)", {Trainable("slope", 0.25)})},
      {"bilinear", "", {}, Parsed("z * u")}};
}

TEST(Parse, TakesFormulasAsPeoplePasteThem) {
  const std::vector<Activation> plugins = Callable();
  for (const auto& [pasted, plain] : std::vector<std::pair<const char*, const char*>>{
           {"x * torch.sigmoid(x)", "z * sigmoid(z)"},
           {"input * torch.sigmoid(1.702 * input)", "z * sigmoid(1.702 * z)"},
           {"F.silu(x, inplace=True) * u", "z * sigmoid(z) * u"},
           {"g = Swish(z); g * u;", "z * sigmoid(z) * u"},
           {"x = x * 2  # twice\r\ng = x\r\n(g + 1) * math.pi\r\n", "(z * 2 + 1) * pi"},
           {"g = np.tanh(x)\nreturn g\n  + 1", "tanh(z) + 1"},
           {"y = torch.nn.functional.gelu(x, approximate='tanh')", "z * tanh(z)"},
           {"torch.max(x, torch.tensor(0)) + np.maximum(x, 1)", "max(z, 0) + max(z, 1)"},
           {"x.clamp(min=0).pow(2)", "max(0, z)^2"},
           {"torch.clamp(x, max=6, min=-1) + np.clip(x, None, 3)", "clamp(z, -1, 6) + min(3, z)"},
           {"x * torch.rsqrt(x.square().mean(-1, keepdim=True))", "z * (1 / sqrt(mean(z^2)))"},
           {"F.leaky_relu(x, 0.2) + LeakyReLU(x, negative_slope=0.1)",
            "max(z, 0.2 * z) + max(z, 0.1 * z)"},
           {"bilinear(u, ln(z))", "u * log(z)"},
           {"\u22122\u00A0\u00D7 x\u00B2 \u2212 x.detach()", "-2 * z^2 - stop_gradient(z)"}}) {
    const absl::StatusOr<Formula> formula = Parse({.expression = pasted, .plugins = plugins});
    ASSERT_TRUE(formula.ok()) << formula.status();
    EXPECT_EQ(ToText(*formula), ToText(Parsed(plain))) << pasted;
  }
}

TEST(Parse, BringsACalledActivationsTrainableParameters) {
  const std::vector<Activation> plugins = Callable();
  const Formula formula = OrThrow(Parse({.expression = "prelu(z) * prelu(u)", .plugins = plugins}));
  EXPECT_THAT(formula.parameters, ::testing::ElementsAre(Trainable("prelu_slope", 0.25)));
}

TEST(Parse, LetsAProtocolsOwnNamesWin) {
  const Formula formula = Parsed("x * z + u - mean", {{"x"}, {"u"}, {"mean"}});
  EXPECT_EQ(NeedsOf(formula), 0);
  const std::vector<Activation> own = {{"square", "", {}, Parsed("z + 1")},
                                       {"tanh", "", {}, Parsed("z")}};
  EXPECT_EQ(ToText(OrThrow(Parse({.expression = "tanh(square(z))", .own = own}))), "tanh(z + 1)");
}

TEST(Parse, NeverSuggestsAnotherFunction) {
  const std::vector<Activation> plugins = Callable();
  for (const std::string name :
       {"tan", "atanh", "acos", "arcsin", "arctanh", "sinc", "rrelu", "softmin", "erfinv", "asin",
        "acosh", "erfi", "exp2", "amin", "log_softmax", "normal_pdf", "lrelu"})
    EXPECT_THAT(ErrorOf({.expression = name + "(z)", .plugins = plugins}),
                ::testing::Not(HasSubstr("did you mean")));
}

TEST(Parse, SuggestsANameOnlyForASlip) {
  const auto error = [](const char* text) { return ErrorOf({text, {{"alpha"}}}); };
  for (const auto& [text, meant] :
       std::vector<std::pair<const char*, const char*>>{{"tnah(z)", "tanh"},
                                                        {"Sqrt(z)", "sqrt"},
                                                        {"sigmod(z)", "sigmoid"},
                                                        {"alhpa * z", "alpha"},
                                                        {"inputs", "input"},
                                                        {"X", "x"},
                                                        {"gate = z; gtae", "gate"}})
    EXPECT_THAT(error(text), HasSubstr(absl::StrCat("did you mean \"", meant, "\"?")));
  for (const char* text :
       {"phi * z", "psi", "eps + z", "beta * z", "hidden_states", "sin^2(x)", "y"})
    EXPECT_THAT(error(text), ::testing::Not(HasSubstr("did you mean")));
}

TEST(Parse, ComposedFunctionsKeepTheirPrecision) {
  for (const auto& [name, exact] : std::map<std::string, double (*)(double)>{
           {"sinh", std::sinh},
           {"cosh", std::cosh},
           {"asinh", std::asinh},
           {"erfc", std::erfc},
           {"sign", [](double x) { return x == 0 ? 0 : std::copysign(1.0, x); }}}) {
    const Sampler sampler(Parsed(name + "(z)"));
    for (const float z : {0.0F, 1e-6F, -1e-6F, 0.5F, -2.0F, 4.0F}) {
      EXPECT_NEAR(sampler.InKernel(z).value, exact(z), 4e-6 * std::abs(exact(z))) << name << z;
    }
  }
  EXPECT_EQ(Sampler(Parsed("asinh(z)")).InKernel(0).by_input, 1);
  EXPECT_NEAR(Sampler(Parsed("asinh(z)")).InKernel(-1e30F).value, std::asinh(-1e30), 1e-4);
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
