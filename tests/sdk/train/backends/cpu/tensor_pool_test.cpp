#include "sdk/train/backends/cpu/tensor_pool.hpp"

#include <c10/core/CPUAllocator.h>
#include <gtest/gtest.h>

#include <cstdlib>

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

}  // namespace
}  // namespace uelu::train
