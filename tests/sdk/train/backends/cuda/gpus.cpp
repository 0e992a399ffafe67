#include "tests/sdk/train/backends/cuda/gpus.hpp"

#include <torch/cuda.h>

#include "sdk/train/backends/cuda/nvidia.hpp"
#include "tests/sdk/train/backends/cuda/emulation.hpp"
#include "tests/sdk/train/backends/cuda/mock_device.hpp"
#include "tests/support/places.hpp"

namespace uelu::testing {
namespace {

// Points each cuda::Array among the arguments at memory that the CPU can read, and gives the bytes
// that the kernel moves. An Array is recognised by its first word, an address on the device.
std::int64_t MoveToHost(cuda::Arguments& arguments) {
  std::int64_t moved = 0;
  for (std::uint64_t& word : arguments.words) {
    const std::int64_t allocation = mock::AllocationAt(word);
    if (allocation == 0) continue;
    cuda::Matrix array;
    std::memcpy(static_cast<void*>(&array), &word, sizeof array);
    // Each block both reads and writes its row of the partial sums.
    const bool is_sums =
        allocation == cuda::kMostSummingBlocks * array.stride * 4 && array.bytes < allocation;
    moved += array.bytes * (is_sums ? 2 : 1);
    word = std::bit_cast<std::uint64_t>(mock::OnHost(array.values));
  }
  return moved;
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
    std::optional<EmulatedKernels> kernels;
    if (runs_kernels_) kernels.emplace(source);
    return [kernels](const char* kernel, cuda::Grid grid, cuda::Arguments arguments) {
      const std::int64_t bytes = MoveToHost(arguments);
      mock::Launch(bytes, [=] {
        if (kernels) kernels->Run(kernel, grid, arguments);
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
    const cuda::Program program =
        gpu_->Compile(faults_.edit_source ? faults_.edit_source(source) : source);
    return [this, program](const char* kernel, cuda::Grid grid, const cuda::Arguments& arguments) {
      faults_.on_launch(kernel, grid);
      program(kernel, grid, arguments);
    };
  }
  std::function<void()> Capture(const std::function<void()>& work) const override {
    if (faults_.cannot_capture) throw std::runtime_error("it cannot be captured");
    return gpu_->Capture([&] {
      work();
      faults_.before_capture_ends();
    });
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
