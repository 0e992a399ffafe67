#include "host/executor/machine.hpp"

#include <gtest/gtest.h>

#include <utility>

#include "tests/support/places.hpp"

namespace uelu::host {
namespace {

constexpr std::int64_t kGiB = std::int64_t{1} << 30;

std::pair<int, int> JobsAndThreads(const Allocation& allocation) {
  return {allocation.jobs, allocation.threads};
}

TEST(Machine, KeepsWithinTheTightestCgroupOfEitherVersion) {
  const testing::ScratchDir mount;
  mount.Write("job/cpu.max", "350000 100000\n");
  mount.Write("job/memory.max", "max\n");
  mount.Write("job/step/cpu.max", "max 100000\n");
  mount.Write("job/step/memory.max", "2147483648\n");
  const Machine second = WithinCgroups({64, 100 * kGiB}, "0::/job/step\n", mount.path());
  EXPECT_EQ(second.cores, 3);
  EXPECT_EQ(second.memory_bytes, 2 * kGiB);

  mount.Write("cpu,cpuacct/box/cpu.cfs_quota_us", "50000\n");
  mount.Write("cpu,cpuacct/box/cpu.cfs_period_us", "100000\n");
  mount.Write("memory/box/memory.limit_in_bytes", "9223372036854771712\n");
  const Machine first =
      WithinCgroups({64, 100 * kGiB}, "4:cpu,cpuacct:/box\n3:memory:/box\n", mount.path());
  EXPECT_EQ(first.cores, 1);
  EXPECT_EQ(first.memory_bytes, 100 * kGiB);
}

TEST(Machine, HeedsASoftLimitAndThatOfEachProcess) {
  const testing::ScratchDir mount;
  mount.Write("job/memory.high", "8589934592\n");
  const Machine machine = WithinCgroups({8, 100 * kGiB, {}, 3 * kGiB}, "0::/job\n", mount.path());
  EXPECT_EQ(machine.MemoryOfOne(1), 3 * kGiB);
  EXPECT_EQ(machine.MemoryOfOne(4), 2 * kGiB);
}

TEST(Machine, SharesItsCoresBetweenJobs) {
  const Machine machine{8, 64 * kGiB};
  EXPECT_EQ(JobsAndThreads(Allocate(machine, "auto", 175, 0, 0)), std::pair(8, 1));
  EXPECT_EQ(JobsAndThreads(Allocate(machine, "auto", 2, 0, 0)), std::pair(2, 4));
  EXPECT_EQ(JobsAndThreads(Allocate(machine, "auto", 175, 3, 0)), std::pair(3, 2));
  EXPECT_EQ(JobsAndThreads(Allocate(machine, "auto", 175, 0, 4)), std::pair(2, 4));
  EXPECT_EQ(JobsAndThreads(Allocate({8, 4 * kGiB}, "auto", 175, 0, 0)), std::pair(2, 4));
}

TEST(Machine, HasTheGpusThatLibTorchCounts) {
  using Names = std::vector<std::string>;
  EXPECT_EQ(WithGpus({8, kGiB}, {0, 1}).gpus, (Names{"0", "1"}));
  EXPECT_EQ(WithGpus({8, kGiB, {"2", "5", "97"}}, {0, 1}).gpus, (Names{"2", "5"}));
  EXPECT_EQ(WithGpus({8, kGiB, {"0", "1", "2"}}, {1, 2}).gpus, (Names{"1", "2"}));
  EXPECT_EQ(WithGpus({8, kGiB, {"5", "GPU-8f2a", "0"}}, {1, 2}).gpus, (Names{"GPU-8f2a", "0"}));
}

TEST(Machine, GivesEachJobAGpuUnlessTheUserChose) {
  const Machine machine{8, 64 * kGiB, {"2", "5"}};
  EXPECT_EQ(Allocate(machine, "auto", 175, 0, 0).gpus, machine.gpus);
  EXPECT_EQ(JobsAndThreads(Allocate(machine, "cuda", 175, 0, 0)), std::pair(2, 4));
  EXPECT_EQ(JobsAndThreads(Allocate(machine, "cuda:1", 175, 0, 0)), std::pair(1, 8));
  EXPECT_TRUE(Allocate(machine, "cpu", 175, 0, 0).gpus.empty());
}

}  // namespace
}  // namespace uelu::host
