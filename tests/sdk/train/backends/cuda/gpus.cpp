#include "tests/sdk/train/backends/cuda/gpus.hpp"

#include <torch/cuda.h>

#include "sdk/train/backends/cuda/nvidia.hpp"
#include "tests/sdk/train/backends/cuda/emulation.hpp"
#include "tests/sdk/train/backends/cuda/mock_device.hpp"
#include "tests/support/places.hpp"

namespace uelu::testing {
namespace {

// Of a kernel's arrays. Each block reads and writes its own row of the partial sums.
std::int64_t BytesMovedBy(const cuda::Launch& launch) {
  std::int64_t bytes = 0;
  for (const at::Tensor& array : launch.arrays) {
    if (!array.defined()) continue;
    const bool is_sums = array.dim() == 2 && array.stride(0) == launch.sums_of_a_block &&
                         array.size(0) == cuda::kMostSummingBlocks;
    bytes += static_cast<std::int64_t>(array.nbytes()) * (is_sums ? 2 : 1);
  }
  return bytes;
}

class MockGpu final : public cuda::Gpu {
 public:
  explicit MockGpu(bool runs_kernels) : runs_kernels_(runs_kernels) {}

  c10::Device device() const override { return mock::Device(); }
  void Open() override {}
  std::string Name() const override { return "a mock device"; }
  std::int64_t FreeBytes() const override { return std::int64_t{1} << 34; }
  std::function<void()> Capture(const std::function<void()>& work) const override {
    return mock::Capture(work);
  }

  cuda::Program Compile(const std::string& source) const override {
    if (!runs_kernels_)
      return [](const cuda::Launch& launch) { mock::Launch(BytesMovedBy(launch), [] {}); };
    return [kernels = EmulatedKernels(source)](const cuda::Launch& launch) {
      formula::CudaArguments arguments = launch.Arguments(mock::Device());
      for (void*& array : arguments.array) array = mock::OnHost(array);
      mock::Launch(BytesMovedBy(launch), [=, name = launch.kernel, blocks = launch.Blocks()] {
        kernels.Run(name, blocks, arguments);
      });
    };
  }

 private:
  bool runs_kernels_;
};

class FaultyGpu final : public cuda::Gpu {
 public:
  FaultyGpu(std::unique_ptr<cuda::Gpu> gpu, GpuFaults faults)
      : gpu_(std::move(gpu)), faults_(std::move(faults)) {}

  c10::Device device() const override { return gpu_->device(); }
  void Open() override { gpu_->Open(); }
  std::string Name() const override { return gpu_->Name(); }
  std::int64_t FreeBytes() const override { return faults_.is_full ? 0 : gpu_->FreeBytes(); }
  cuda::Program Compile(const std::string& source) const override {
    return gpu_->Compile(faults_.edit_source ? faults_.edit_source(source) : source);
  }
  std::function<void()> Capture(const std::function<void()>& work) const override {
    if (faults_.cannot_capture) throw std::runtime_error("it cannot be captured");
    return gpu_->Capture(work);
  }

 private:
  std::unique_ptr<cuda::Gpu> gpu_;
  GpuFaults faults_;
};

}  // namespace

bool HasRealGpu() { return torch::cuda::is_available(); }

std::unique_ptr<cuda::Gpu> TestGpu(const GpuFaults& faults) {
  if (!HasRealGpu())
    return std::make_unique<FaultyGpu>(std::make_unique<MockGpu>(/*runs_kernels=*/true), faults);
  cuda::ConfigureLibTorch(/*tf32=*/false, /*strict=*/true);
  static const ScratchDir cache;
  return std::make_unique<FaultyGpu>(cuda::NvidiaGpu({c10::kCUDA, 0}, cache.path()), faults);
}

std::unique_ptr<cuda::Gpu> CountingGpu() {
  return std::make_unique<MockGpu>(/*runs_kernels=*/false);
}

}  // namespace uelu::testing
