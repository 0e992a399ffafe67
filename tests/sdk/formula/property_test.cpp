// Seeded by RC_PARAMS, which CMakeLists.txt sets.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <uelu/scalar.hpp>

#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/sdk/formula/random_formula.hpp"
#include "tests/support/random_index.hpp"

namespace uelu::formula {
namespace {

using testing::Below;

// Whatever was accepted must be safe to use.
void Use(const Formula& formula) {
  RC_ASSERT(Hash(formula).size() == 64U);
  RC_ASSERT(!ToText(formula).empty());
  RC_ASSERT(Sampler(formula).InKernel(1).by_parameter.size() == formula.parameters.size());
}

TEST(Property, TextReadsBackAsTheSameFormula) {
  EXPECT_TRUE(rc::check([] {
    const Formula formula = AnyFormula();
    RC_ASSERT(Hash(Parsed(ToText(formula), formula.parameters)) == Hash(formula));
  }));
}

TEST(Property, GainsScaleAnyFormula) {
  EXPECT_TRUE(rc::check([] {
    const Formula formula = AnyFormula();
    const Formula scaled = WithGains(formula, {0.25, 8});
    RC_ASSERT(Check(scaled).ok());
    const double z = Below(9) - 4.25;
    const double wanted =
        8 * EvaluateNodes(formula.nodes, z / 4, InitialValues(formula))[formula.output];
    const double got = EvaluateNodes(scaled.nodes, z, InitialValues(scaled))[scaled.output];
    RC_ASSERT(got == wanted || !std::isnormal(wanted));
  }));
}

TEST(Property, DamagedTextParsesOrIsRefusedWithItsPlace) {
  EXPECT_TRUE(rc::check([] {
    std::string text = ToText(AnyFormula());
    constexpr std::string_view kLikely = "()*^-+.,<=e19 \nz";
    for (std::uint32_t edits = 1 + Below(3); edits > 0; --edits) {
      const char c = Below(2) == 0 ? kLikely[Below(kLikely.size())] : static_cast<char>(Below(256));
      text.replace(Below(text.size() + 1), Below(3), Below(2), c);
    }
    const absl::StatusOr<Formula> parsed = Parse({text, {Trainable("k", 2)}});
    if (parsed.ok()) return Use(*parsed);
    const std::string_view message = parsed.status().message();
    RC_ASSERT(absl::IsInvalidArgument(parsed.status()));
    RC_ASSERT(message.ends_with('^') || message.starts_with("node "));
  }));
}

TEST(Property, ADamagedGraphIsRefusedOrSafe) {
  EXPECT_TRUE(rc::check([] {
    Formula formula = AnyFormula();
    const auto any = [] { return Below(4) == 0 ? ~Below(2) : Below(35); };
    UeluNode& node = formula.nodes[Below(formula.nodes.size())];
    (Below(2) == 0 ? node.op : node.operands[Below(3)]) = any();
    if (Below(4) == 0) formula.output = any();
    if (Below(4) == 0) formula.regions = {any(), any()};
    const absl::Status status = Check(formula);
    if (status.ok()) return Use(formula);
    RC_ASSERT(absl::IsInvalidArgument(status));
  }));
}

// On small whole numbers float32 is exact, so fusing and sharing slots must change nothing at all.
TEST(Property, TheCompiledKernelComputesTheGraph) {
  EXPECT_TRUE(rc::check([] {
    const Formula formula = RandomFormula(ExactOperations(), 30);
    const float z = Below(7) - 3.0F;
    const std::vector<double> parameters = InitialValues(formula);
    const std::vector<double> all = EvaluateNodes(Differentiate(formula).nodes, z, parameters);
    RC_PRE(std::ranges::all_of(all, [](double value) { return std::abs(value) < 1e6; }));
    const Sampler sampler(formula);
    const Sample actual = sampler.InKernel(z);
    RC_ASSERT(actual.value == EvaluateNodes(formula.nodes, z, parameters)[formula.output]);
    RC_ASSERT(actual.by_input == sampler.InDouble(z).by_input);
    RC_ASSERT(actual.by_parameter[0] == sampler.InDouble(z).by_parameter[0]);
  }));
}

}  // namespace
}  // namespace uelu::formula
