// Reading how long a run waited, from a made-up /proc.
#include "host/executor/cpu_waits.hpp"

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "tests/support/places.hpp"

namespace uelu::host {
namespace {

TEST(CpuWaits, IsTheShareOfTheMostDelayedThreadOfAnyDescendant) {
  const testing::ScratchDir proc;
  const auto has_waited = [&](const std::string& thread, int seconds) {
    proc.Write(thread + "/schedstat", absl::StrCat("77000000000 ", seconds, "000000000 12\n"));
  };
  CpuWaits waits;
  has_waited("10/task/10", 50);  // in an earlier run of this worker
  waits.Sample(proc / "10", 100);
  EXPECT_EQ(waits.Share(), std::nullopt);

  has_waited("10/task/10", 51);
  proc.Write("10/task/10/children", "19 20 ");  // The first has just ended.
  has_waited("20/task/20", 0);
  has_waited("20/task/21", 0);
  waits.Sample(proc / "10", 110);
  EXPECT_DOUBLE_EQ(waits.Share().value(), 0.1);

  has_waited("20/task/20", 2);
  has_waited("20/task/21", 8);
  waits.Sample(proc / "10", 120);
  EXPECT_DOUBLE_EQ(waits.Share().value(), 0.4);
}

}  // namespace
}  // namespace uelu::host
