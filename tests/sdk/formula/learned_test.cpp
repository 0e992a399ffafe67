#include "sdk/formula/text/learned.hpp"

#include <gmock/gmock.h>

#include <limits>

#include "tests/sdk/formula/formulas.hpp"

namespace uelu::formula {
namespace {

using ::testing::ElementsAre;

TEST(Learned, KeepsValuesThatAreNotFinite) {
  using Limits = std::numeric_limits<float>;
  const Learned learned{Parsed("a * z + b", {Trainable("a", 1), Trainable("b", 0)}),
                        {{{Limits::quiet_NaN()}, {0.1F, -Limits::infinity()}}}};
  const std::string text = learned.Serialise();
  EXPECT_THAT(text, ::testing::HasSubstr(R"({"a":"nan","b":[0.10000000149011612,"-inf"]})"));
  EXPECT_THAT(OrThrow(Learned::Parse(text)).sites.at(0),
              ElementsAre(ElementsAre(::testing::IsNan()), ElementsAre(0.1F, -Limits::infinity())));
}

}  // namespace
}  // namespace uelu::formula
