#include "sdk/formula/inspect/blame.hpp"

#include <gmock/gmock.h>

#include "tests/sdk/formula/formulas.hpp"

namespace uelu::formula {
namespace {

std::string BlameAt(const char* text, const std::vector<float>& z) {
  return Blame(Parsed(text), std::ssize(z), {}, {z.data(), z.data()});
}

TEST(Blame, NamesTheFirstOperationThatIsNotFinite) {
  using ::testing::HasSubstr;
  EXPECT_EQ(BlameAt("log(1 + exp(z))", {80}), "");
  EXPECT_THAT(BlameAt("log(1 + exp(z))", {100}),
              ::testing::AllOf(HasSubstr("exp(z) is inf at z = 100"), HasSubstr("softplus")));
  EXPECT_THAT(BlameAt("2 * log(z)", {-1}), HasSubstr("log(z) is nan at z = -1"));
  EXPECT_THAT(BlameAt("z + sqrt(max(0, z))", {0}),
              HasSubstr("the gradient of sqrt(max(0, z)) is not finite at z = 0"));
  EXPECT_EQ(BlameAt("u * mean(log(z))", {1, 2, -3}), "log(z) is nan at z = -3, u = -3");
  EXPECT_EQ(BlameAt("where(z > 0, log(z), z)", {-1}), "");
}

}  // namespace
}  // namespace uelu::formula
