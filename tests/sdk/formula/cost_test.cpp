#include "sdk/formula/inspect/cost.hpp"

#include <gtest/gtest.h>

#include "tests/sdk/formula/formulas.hpp"

namespace uelu::formula {
namespace {

TEST(Costs, RiseWithTheKernelsWork) {
  EXPECT_EQ(CostOf(FromLine("gelu(z)")), 1);
  double last = 0;
  for (const char* line :
       {"relu(z)", "relu(z)^2", "silu(z)", "z * sigmoid(a * z); a = 1", "gelu(z)", "gelu(z) * u",
        "z * tanh(softplus(z))", "gelu(z) + abs(z)^1.5"}) {
    EXPECT_GT(CostOf(FromLine(line)), last) << line;
    last = CostOf(FromLine(line));
  }
}

TEST(Costs, LeaveOutWhatIsComputedOnce) {
  EXPECT_EQ(CostOf(Parsed("tanh(z) + exp(sin(k))", {{"k"}})), CostOf(Parsed("tanh(z) + 2")));
  EXPECT_EQ(CostOf(Parsed("tanh(z) * tanh(z)")), CostOf(Parsed("t = tanh(z); t * t")));
}

TEST(Lengths, CountEachUseAndDoNotOverflow) {
  EXPECT_EQ(LengthOf(Parsed("z")), 0);
  EXPECT_EQ(LengthOf(Parsed("t = tanh(2 * z); t * t")), 5);
  std::string doubling = "t = z; ";
  for (int i = 0; i < 100; ++i) doubling += "t = t * t; ";
  EXPECT_EQ(LengthOf(Parsed(doubling + "t")), kMaxCountedLength);
}

}  // namespace
}  // namespace uelu::formula
