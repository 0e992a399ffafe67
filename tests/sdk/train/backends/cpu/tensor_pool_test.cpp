#include "sdk/train/backends/cpu/tensor_pool.hpp"

#include <c10/core/CPUAllocator.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "sdk/train/backends/cpu/tensors.hpp"

namespace uelu::train {
namespace {

// In a new process, since other tests here train on the CPU back end.
TEST(TensorPool, LinkingTheToolkitLeavesLibTorchItsOwnAllocator) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(c10::GetCPUAllocator() == c10::GetDefaultCPUAllocator() ? 0 : 1),
              ::testing::ExitedWithCode(0), "");
}

TEST(TensorPool, GivesFreedMemoryOnlyToItsOwnUsers) {
  InstallTensorPools();
  const auto address = [] { return Empty({1000}).const_data_ptr(); };
  const auto address_in = [&](std::int64_t pool) {
    const UseTensorPool use(pool);
    return address();
  };
  const void* first = address_in(0);
  EXPECT_NE(address_in(1), first);
  EXPECT_NE(address(), first);
  EXPECT_EQ(address_in(0), first);
}

TEST(TensorPool, ReleasesItsMemoryOnceNoTensorUsesIt) {
  constexpr std::int64_t kFloats = 256 << 20;  // more than malloc has to spare, and never touched
  const auto mapped_floats = [] {
    std::int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return pages * sysconf(_SC_PAGESIZE) / 4;
  };
  InstallTensorPools();
  ReleaseTensorPools();
  const std::int64_t halfway = mapped_floats() + kFloats / 2;
  const UseTensorPool use(100);
  at::Tensor held = Empty({kFloats});
  ReleaseTensorPools();
  EXPECT_GT(mapped_floats(), halfway);
  held.reset();
  EXPECT_GT(mapped_floats(), halfway);
  ReleaseTensorPools();
  EXPECT_LT(mapped_floats(), halfway);
}

}  // namespace
}  // namespace uelu::train
