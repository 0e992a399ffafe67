#include <gmock/gmock.h>

#include "tests/sdk/formula/formulas.hpp"

namespace uelu::formula {
namespace {

std::string RefusalOfNotation(const std::string& text) {
  const absl::Status status = Parse({text, {{"alpha"}, {"a1"}}}).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status)) << text;
  return std::string(status.message());
}

TEST(Notation, IsRefusedWithOurSpelling) {
  EXPECT_EQ(RefusalOfNotation(R"(x \cdot \sigma(x))"),
            "column 3: formulas are not LaTeX; try \"x * sigmoid(x)\"\n"
            "  x \\cdot \\sigma(x)\n"
            "    ^");
  for (const auto& [text, ours] : std::vector<std::pair<const char*, const char*>>{
           {R"(\frac{x}{1+e^{-x}})", "x / (1 + exp(-x))"},
           {"\frac{x}{2}", "x / 2"},
           {R"($x\,\Phi\left(x\right)$)", "x * normal_cdf(x)"},
           {R"(\[ \text{Mish}(x) = x \tanh(\ln(1 + e^x)) \])", "x * tanh(ln(1 + exp(x)))"},
           {R"(\frac12 x \left[1 + \mathrm{erf}(x/\sqrt{2})\right])",
            "1 / 2 * x * (1 + erf(x / sqrt(2)))"},
           {R"(x + \frac{1}{\alpha}\sin^2(\alpha x))", "x + 1 / alpha * sin(alpha * x)^2"},
           {R"(\max\{0, x\}^{2} - a_1 \log_2 x)", "max(0, x)^2 - a1 * log2(x)"},
           {R"(x \sigma(\beta x))", "x * sigmoid(beta * x)"},
           {R"(xe^{-\frac{x^2}{2}})", "x * exp(-(x^2 / 2))"},
           {"e^{-x}", "exp(-x)"},
           {"z / (1 + e^-z)", "z / (1 + exp(-z))"},
           {"sin^2(x)", "sin(x)^2"},
           {"x + sin\u00B2 x", "x + sin(x)^2"},
           {"x\u00B7\u03C3(\u03B1x)", "x * sigmoid(alpha * x)"},
           {"z / (1 + |z|)", "z / (1 + abs(z))"},
           {"z|z - |u||", "z * abs(z - abs(u))"},
           {"0.5x(1 + tanh x)", "0.5 * x * (1 + tanh(x))"}}) {
    EXPECT_THAT(RefusalOfNotation(text),
                ::testing::HasSubstr(absl::StrCat("; try \"", ours, "\"\n")));
  }
}

TEST(Notation, GetsNoSpellingThatIsAGuess) {
  for (const std::string& text : std::vector<std::string>{"1/2x",
                                                          "e^-2x",
                                                          "2e-x",
                                                          "x2",
                                                          "x[0]",
                                                          R"(x \text{ if } x = 0)",
                                                          "sin 2x",
                                                          "sin x/2",
                                                          "tanh^-1(x)",
                                                          "x y",
                                                          "g = z\nx x",
                                                          R"(\tanh^{-1}(x))",
                                                          R"(x \phi(x))",
                                                          R"(x g(x) \cdot 2)",
                                                          R"(\sqrt[3]{x})",
                                                          R"(\sum_i x_i)",
                                                          R"(\frac{x})",
                                                          R"(x \cdot)",
                                                          "\\",
                                                          "{",
                                                          "$$",
                                                          std::string(4000, '{'),
                                                          std::string(4000, '|')})
    EXPECT_THAT(RefusalOfNotation(text), ::testing::Not(::testing::HasSubstr("; try")));
  EXPECT_THAT(RefusalOfNotation(R"(\begin{cases} x & x > 0 \\ 0 & x \le 0 \end{cases})"),
              ::testing::ContainsRegex("column 1: formulas are not LaTeX; write .* a if c else b"));
  EXPECT_THAT(RefusalOfNotation("y  # \\sigma"), ::testing::Not(::testing::HasSubstr("LaTeX")));
}

}  // namespace
}  // namespace uelu::formula
