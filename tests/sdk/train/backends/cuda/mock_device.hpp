// A device that LibTorch takes for an accelerator, though its work is done on the CPU. As on a GPU,
// the host cannot read its memory, an operation cannot mix it with the CPU, and a capture cannot
// wait for it. Its new memory holds NaNs. It cannot show that CUDA has an operation, or can capture
// it.
#ifndef UELU_TESTS_SDK_TRAIN_BACKENDS_CUDA_MOCK_DEVICE_HPP_
#define UELU_TESTS_SDK_TRAIN_BACKENDS_CUDA_MOCK_DEVICE_HPP_

#include <c10/core/Device.h>

#include <cstdint>
#include <functional>

namespace uelu::testing::mock {

// The first call registers it. LibTorch's autograd then knows of no other accelerator.
c10::Device Device();

struct Counts {
  std::int64_t launches = 0;  // operations, copies and kernels, within a replay too
  std::int64_t bytes = 0;     // of all their arguments and results
  std::int64_t waits = 0;     // of the host for the device
  std::int64_t replays = 0;
};

// Since the last call.
Counts TakeCounts();

// While one lives, the device skips most arithmetic on floats, and leaves their memory untouched.
// The counts are the same, and a large model's step takes a moment.
struct OnlyCounting {
  OnlyCounting();
  ~OnlyCounting();
  OnlyCounting(const OnlyCounting&) = delete;
  OnlyCounting& operator=(const OnlyCounting&) = delete;
};

// What the CPU can read, in place of an address on the device.
void* OnHost(void* address);

// The size of the allocation that holds this address, or 0 if it is no address on the device.
std::int64_t AllocationAt(std::uintptr_t address);

// Counts the work, and does it or captures it.
void Launch(std::int64_t bytes, const std::function<void()>& work);

// As cuda::Gpu::Capture.
std::function<void()> Capture(const std::function<void()>& work);

}  // namespace uelu::testing::mock

#endif  // UELU_TESTS_SDK_TRAIN_BACKENDS_CUDA_MOCK_DEVICE_HPP_
