#include "sdk/formula/blame.hpp"

#include <gmock/gmock.h>

#include "tests/sdk/formula/formulas.hpp"

namespace uelu::formula {
namespace {

TEST(Blame, NamesTheFirstOperationThatIsNotFinite) {
  using ::testing::HasSubstr;
  EXPECT_EQ(Blame(Parsed("log(1 + exp(z))"), 80, {}), "");
  EXPECT_THAT(Blame(Parsed("log(1 + exp(z))"), 100, {}),
              ::testing::AllOf(HasSubstr("exp(z) is inf at z = 100"), HasSubstr("softplus")));
  EXPECT_THAT(Blame(Parsed("2 * log(z)"), -1, {}), HasSubstr("log(z) is nan at z = -1"));
  EXPECT_THAT(Blame(Parsed("z + sqrt(max(0, z))"), 0, {}),
              HasSubstr("the gradient of sqrt(max(0, z)) is not finite at z = 0"));
  EXPECT_EQ(Blame(Parsed("where(z > 0, log(z), z)"), -1, {}), "");
}

}  // namespace
}  // namespace uelu::formula
