// Nothing here is atomic, so ThreadSanitizer sees whether the team alone orders its members.
#include "sdk/train/backends/cpu/team.hpp"

#include <gtest/gtest.h>

#include <set>
#include <stdexcept>

namespace uelu::train {
namespace {

TEST(Team, GivesEachMemberAThreadAndTheCallerTheFirstPart) {
  Team team(4);
  std::vector<std::thread::id> threads(4);
  team.Run([&](std::int64_t member) { threads[member] = std::this_thread::get_id(); });
  EXPECT_EQ(threads[0], std::this_thread::get_id());
  EXPECT_EQ(std::set(threads.begin(), threads.end()).size(), 4);
}

TEST(Team, EachJobSeesAllThatTheOneBeforeWrote) {
  for (const std::int64_t size : {1, 2, 5}) {
    Team team(size);
    std::vector<int> now(size), next(size);
    for (int round = 0; round < 2000; ++round) {
      team.Run([&](std::int64_t member) { next[member] = now[(member + 1) % size] + 1; });
      now.swap(next);
    }
    EXPECT_EQ(now, std::vector(size, 2000));
  }
}

TEST(Team, RethrowsOnceEveryMemberIsDoneAndWorksOn) {
  Team team(3);
  std::vector<int> calls(3);
  for (int thrower = 0; thrower < 3; ++thrower) {
    EXPECT_THROW(team.Run([&](std::int64_t member) {
      ++calls[member];
      if (member == thrower) throw std::domain_error("failed");
    }),
                 std::domain_error);
  }
  team.Run([&](std::int64_t member) { ++calls[member]; });
  EXPECT_EQ(calls, std::vector(3, 4));
}

TEST(Slice, PartsAreNearlyEqualAndCoverTheWhole) {
  for (const std::int64_t total : {0, 2, 3, 10}) {
    std::int64_t next = 0;
    for (int index = 0; index < 3; ++index) {
      const Slice slice(total, 3, index);
      EXPECT_EQ(slice.first, next);
      EXPECT_NEAR(slice.count, total / 3.0, 0.99);
      next += slice.count;
    }
    EXPECT_EQ(next, total);
  }
}

}  // namespace
}  // namespace uelu::train
