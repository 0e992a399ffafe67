// The properties are seeded by RC_PARAMS, which CMakeLists.txt sets.
#include "sdk/formula/graph/simplify.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <uelu/scalar.hpp>

#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/derivative.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/range.hpp"
#include "sdk/formula/inspect/cost.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/formula/random_formula.hpp"

namespace uelu::formula {
namespace {

TEST(Simplifying, GivesTheShortForm) {
  for (const auto& [line, shorter] : std::vector<std::pair<std::string, std::string>>{
           {"tanh(z) + (sin(z) - sin(z))", "tanh(z)"},
           {"tanh(z * 1 + 0) + 0 * exp(z)", "tanh(z)"},
           {"sin(z) * (exp(z) / exp(z))", "sin(z)"},
           {"silu(z) / sigmoid(z) + sin(z)", "z + sin(z)"},
           {"exp(--z)", "exp(z)"},
           {"z + (-sin(z))", "z - sin(z)"},
           {"exp(2 * (3 * z))", "exp(6 * z)"},
           {"exp(z * 2 + z + z)", "exp(4 * z)"},
           {"exp(0.1 * z + 0.2 * z)", "exp(0.3 * z)"},
           {"exp(1.1 * z - z)", "exp(0.1 * z)"},
           {"exp(z / 6 * 2)", "exp(z / 3)"},
           {"1 + sin(z) + 2", "sin(z) + 3"},
           {"sin(max(z, z))", "sin(z)"},
           {"max(0, max(z, 0))", "relu(z)"},
           {"min(min(z, 3), 1)", "min(z, 1)"},
           {"relu(3 * z) + z", "z + 3 * relu(z)"},
           {"abs(abs(-z))", "abs(z)"},
           {"abs(z * z) + abs(exp(z))", "exp(z) + z^2"},
           {"relu(sigmoid(z))", "sigmoid(z)"},
           {"clamp(tanh(z), -2, 2)", "tanh(z)"},
           {"where(exp(z) > 0, sin(z), z)", "sin(z)"},
           {"sin(log(exp(z)))", "sin(z)"},
           {"sqrt(z * z)", "abs(z)"},
           {"relu(z) * relu(z) * relu(z)", "relu(z)^3"},
           {"cos(-z) - tanh(-z)", "tanh(z) + cos(z)"},
           {"-2.5 * gelu(z)", "gelu(z)"},
           {"2 * z + 2 * sin(z)", "z + sin(z)"},
           {"gelu(0.3 * z) + z", "z + gelu(0.3 * z)"},
           {"b * sin(z) + a - a; a = 1; b = 2", "b * sin(z); b = 2"}})
    EXPECT_EQ(ToLine(Simplify(FromLine(line))), shorter) << line;
}

TEST(Simplifying, LeavesWhatOnlyLooksRedundant) {
  for (const char* line : {"sin(z) / sin(z)", "exp(log(z))", "sqrt(z)^2", "z - stop_gradient(z)",
                           "relu(tanh(z))", "z * sum(1)"})
    EXPECT_EQ(LengthOf(Simplify(FromLine(line))), LengthOf(FromLine(line))) << line;
}

TEST(Simplifying, KeepsTheGradientOfAStraightThroughTie) {
  for (const char* text :
       {"max(0, z - stop_gradient(z))", "clamp(sigmoid(z - stop_gradient(z)), 0, 0.5)"})
    EXPECT_EQ(ToText(Simplify(Parsed(text))), text);
}

TEST(Simplifying, GivesOneOrderToTermsAndFactors) {
  EXPECT_EQ(Hash(Simplify(Parsed("1 + sin(z) * z + u"))),
            Hash(Simplify(Parsed("u + (z * sin(z) + 1)"))));
}

TEST(Simplifying, KeepsOnlyParametersThatChange) {
  const Parameter scheduled{"s", UELU_PARAMETER_SCHEDULED, 1, 0};
  const Formula simple = Simplify(OrThrow(
      Parse({"s * tanh(k * z)", {{"k", UELU_PARAMETER_FIXED, 2}, scheduled}, {{"-k", "k"}}})));
  EXPECT_EQ(ToText(simple), "s * tanh(2 * z)");
  EXPECT_EQ(simple.parameters, std::vector{scheduled});
  EXPECT_FALSE(simple.regions);
}

TEST(Simplifying, MakesNoNumberThatFloat32CannotHold) {
  for (const char* line : {"tanh(1e30 * (1e30 * z))", "z + log(z - z)", "z / (z - z)"})
    EXPECT_TRUE(Check(Simplify(FromLine(line))).ok()) << line;
}

// Values, each followed by its gradient, at inputs that are on no kink. One is NaN if any step on
// the way to it is not finite, or if a sum's order would matter, since a step is large or rounding
// decides a comparison.
std::vector<double> ValuesAndSlopes(const Formula& formula) {
  const Derivatives graph = Differentiate(formula);
  std::vector<double> results;
  for (const double z : {-2.71, -0.83, -0.19, 0.37, 1.13, 2.29}) {
    const std::vector<double> values = EvaluateNodes(graph.nodes, z, std::vector{1.7});
    bool tame = std::ranges::all_of(values, [](double y) { return std::abs(y) < 1e4; });
    for (const UeluNode& node : graph.nodes) {
      const bool selects = node.op == UELU_OP_WHERE;
      if (!selects && !IsComparison(node)) continue;
      const double gap = values[node.operands[0]] - (selects ? 0 : values[node.operands[1]]);
      tame = tame && (gap == 0 || std::abs(gap) > 1e-12);
    }
    for (const std::uint32_t root : {graph.value, graph.by_input})
      results.push_back(tame ? values[root] : NAN);
  }
  return results;
}

void CheckSimplified(const Formula& formula) {
  const Formula simple = Simplify(formula);
  RC_LOG() << ToText(formula) << " became " << ToText(simple);
  RC_ASSERT(Check(simple).ok());
  RC_ASSERT(LengthOf(simple) <= LengthOf(formula));
  RC_ASSERT(Hash(Simplify(simple)) == Hash(simple));

  const std::vector<double> before = ValuesAndSlopes(formula);
  const std::vector<double> after = ValuesAndSlopes(simple);
  double product = 0;
  double squares = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (std::isnan(before[i] + after[i])) continue;
    product += before[i] * after[i];
    squares += after[i] * after[i];
  }
  const double factor = squares < 1e-20 ? 1 : product / squares;
  RC_ASSERT(factor != 0.0);
  for (std::size_t i = 0; i < before.size(); ++i)
    RC_ASSERT_FALSE(std::abs(before[i] - factor * after[i]) > 1e-7);
}

TEST(Simplifying, KeepsAnyFunctionAndIsIdempotent) {
  EXPECT_TRUE(rc::check([] { CheckSimplified(AnyFormula()); }));
}

TEST(Simplifying, KeepsAnyArithmeticAndIsIdempotent) {
  std::vector<std::uint32_t> ops = ExactOperations();
  ops.insert(ops.end(), {UELU_OP_ADD, UELU_OP_SUBTRACT, UELU_OP_DIVIDE, UELU_OP_POW});
  EXPECT_TRUE(rc::check([&] { CheckSimplified(RandomFormula(ops, 14)); }));
}

TEST(Ranges, HoldEveryValue) {
  EXPECT_TRUE(rc::check([] {
    const Formula formula = AnyFormula();
    const std::vector<double> values =
        EvaluateNodes(formula.nodes, testing::Below(13) / 2.0 - 3, std::vector{1.7});
    std::vector<Interval> ranges;
    for (std::size_t i = 0; i < values.size() && std::isfinite(values[i]); ++i) {
      ranges.push_back(RangeOf(formula.nodes[i], ranges));
      RC_ASSERT(values[i] >= ranges[i].low - 1e-300 && values[i] <= ranges[i].high + 1e-300);
    }
  }));
}

}  // namespace
}  // namespace uelu::formula
