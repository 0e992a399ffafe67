// What the tests of the CUDA back end run on: a real GPU if there is one, and else the mock device.
#ifndef UELU_TESTS_SDK_TRAIN_BACKENDS_CUDA_GPUS_HPP_
#define UELU_TESTS_SDK_TRAIN_BACKENDS_CUDA_GPUS_HPP_

#include <functional>
#include <memory>
#include <string>

#include "sdk/train/backends/cuda/backend.hpp"

// Opens a test that needs the mock device's counts.
#define UELU_SKIP_ON_A_REAL_GPU() \
  if (::uelu::testing::HasRealGpu()) GTEST_SKIP() << "the mock device cannot run beside a GPU"

namespace uelu::testing {

bool HasRealGpu();

// Ways to make it go wrong, or to watch it.
struct GpuFaults {
  std::function<std::string(const std::string&)> edit_source{};
  bool cannot_capture = false;
  bool is_full = false;
  std::function<void()> before_capture_ends = [] {};
  std::function<void(const char* kernel, const cuda::Grid&)> on_launch = [](auto&&...) {};
};

std::unique_ptr<cuda::Gpu> TestGpu(const GpuFaults& faults = {});

// The mock device, on which our kernels are counted and not run.
std::unique_ptr<cuda::Gpu> CountingGpu();

inline std::unique_ptr<train::Backend> FaultyCuda(const train::BackendOptions& options,
                                                  const GpuFaults& faults) {
  return std::make_unique<train::CudaBackend>(options, TestGpu(faults), /*replays=*/true);
}

inline std::unique_ptr<train::Backend> Cuda(const train::BackendOptions& options = {}) {
  return FaultyCuda(options, {});
}

}  // namespace uelu::testing

#endif  // UELU_TESTS_SDK_TRAIN_BACKENDS_CUDA_GPUS_HPP_
