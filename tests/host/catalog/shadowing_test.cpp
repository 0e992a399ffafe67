#include "host/catalog/shadowing.hpp"

#include "tests/support/status_matchers.hpp"

namespace uelu::host {
namespace {

using ::testing::HasSubstr;
using testing::IsOkAndHolds;
using testing::StatusIs;

const DefiningFile kShippedLibrary{.file = "shipped.so", .shipped = true};
const DefiningFile kShippedProtocol{.file = "study.toml", .shipped = true, .is_protocol = true};
const DefiningFile kUsersLibrary{.file = "mine.so"};
const DefiningFile kUsersProtocol{.file = "mine.toml", .is_protocol = true};

void ExpectToShadow(const DefiningFile& winner, const DefiningFile& loser) {
  SCOPED_TRACE(winner.file.string() + " over " + loser.file.string());
  EXPECT_THAT(Shadows(winner, loser, "activation", "f"), IsOkAndHolds(true));
  EXPECT_THAT(Shadows(loser, winner, "activation", "f"), IsOkAndHolds(false));
}

TEST(Shadowing, TheWinnerDoesNotDependOnTheOrder) {
  for (const DefiningFile& users : {kUsersLibrary, kUsersProtocol}) {
    ExpectToShadow(users, kShippedLibrary);
    ExpectToShadow(users, kShippedProtocol);
  }
  ExpectToShadow(kShippedProtocol, kShippedLibrary);
}

TEST(Shadowing, TwoOfTheUsersAreAnErrorThatNamesBoth) {
  EXPECT_THAT(Shadows(kUsersLibrary, kUsersProtocol, "activation", "f"),
              StatusIs(absl::StatusCode::kInvalidArgument,
                       HasSubstr("\"f\" is in both mine.toml and mine.so")));
}

TEST(Shadowing, AShippedProtocolDerivesOnlyFromShippedDefinitions) {
  EXPECT_TRUE(MayDeriveFrom(kShippedProtocol, kShippedLibrary));
  EXPECT_FALSE(MayDeriveFrom(kShippedProtocol, kUsersLibrary));
  EXPECT_TRUE(MayDeriveFrom(kUsersProtocol, kUsersLibrary));
}

}  // namespace
}  // namespace uelu::host
