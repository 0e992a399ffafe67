#include "sdk/train/backends/cuda/nvidia.hpp"

#include <ATen/Context.h>
#include <absl/strings/str_cat.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <array>
#include <cstdlib>
#include <exception>

#ifdef UELU_CUDA_GRAPHS
#include <ATen/core/CachingHostAllocator.h>
#include <ATen/cuda/CUDAGraph.h>
#endif

#include "sdk/base/status.hpp"
#include "sdk/train/backends/cuda/c_library.hpp"
#include "sdk/train/backends/cuda/nvrtc.hpp"

namespace uelu::cuda {
namespace {

template <typename... Arguments>
void Driver(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  const int result = CallIn(library, name, arguments...);
  if (result == 0) return;
  const char* cause = nullptr;
  CallIn(library, "cuGetErrorString", result, &cause);
  throw std::runtime_error(
      absl::StrCat(name, " failed: ", cause == nullptr ? absl::StrCat("error ", result) : cause));
}

#ifdef UELU_CUDA_GRAPHS
// Before 2.13, LibTorch's allocators go on as if a capture that failed were still under way.
void AbandonPool(c10::MempoolId_t pool, c10::Device device) {
  try {
    c10::cuda::CUDACachingAllocator::endAllocateToPool(device.index(), pool);
  } catch (const c10::Error&) {
    return;  // LibTorch has seen to it
  }
  c10::cuda::CUDACachingAllocator::releasePool(device.index(), pool);
  at::getHostAllocator(c10::kCUDA)->end_allocate_to_pool(pool);
  at::getHostAllocator(c10::kCUDA)->release_pool(pool);
}
#endif

class Nvidia final : public Gpu {
 public:
  Nvidia(c10::Device device, std::filesystem::path cache)
      : device_(device), cache_(std::move(cache)) {}

  c10::Device device() const override { return device_; }

  void Open() override {
    constexpr int kCapabilityMajor = 75;
    constexpr int kCapabilityMinor = 76;
    int major = 0;
    int minor = 0;
    void* context = nullptr;
    Driver("cuInit", 0U);
    Driver("cuDeviceGet", &handle_, int{device_.index()});
    Driver("cuDeviceGetAttribute", &major, kCapabilityMajor, handle_);
    Driver("cuDeviceGetAttribute", &minor, kCapabilityMinor, handle_);
    capability_ = 10 * major + minor;
    Driver("cuDevicePrimaryCtxRetain", &context, handle_);  // the one that LibTorch uses
    Driver("cuCtxSetCurrent", context);

    // The default stream cannot be captured. A process keeps one other, since LibTorch gives freed
    // memory only to the stream that had it.
    at::globalContext().lazyInitDevice(c10::kCUDA);
    const c10::impl::VirtualGuardImpl libtorch(c10::kCUDA);
    libtorch.setDevice(device_);
    libtorch.synchronizeDevice(device_.index());
    if (libtorch.getStream(device_) == libtorch.getDefaultStream(device_))
      libtorch.exchangeStream(libtorch.getNewStream(device_));
    stream_ = libtorch.getStream(device_).native_handle();
  }

  std::string Name() const override {
    std::array<char, 256> name{};
    int version = 0;
    Driver("cuDeviceGetName", name.data(), static_cast<int>(name.size()), handle_);
    Driver("cuDriverGetVersion", &version);
    return absl::StrCat(name.data(), ", driver for CUDA ", version / 1000, ".",
                        version % 1000 / 10);
  }

  std::int64_t FreeBytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    Driver("cuMemGetInfo_v2", &free, &total);
    return static_cast<std::int64_t>(free);
  }

  Program Compile(const std::string& source) const override {
    void* module = nullptr;
    Driver("cuModuleLoadData", &module,
           OrThrow(CompileWithNvrtc(source, capability_, cache_)).c_str());
    return [this, module](const Launch& launch) {
      constexpr unsigned kThreads = formula::kCudaWarps * formula::kCudaLanes;
      formula::CudaArguments arguments = launch.Arguments(device_);
      void* parameters = &arguments;
      void* function = nullptr;
      Driver("cuModuleGetFunction", &function, module, launch.kernel);
      Driver("cuLaunchKernel", function, static_cast<unsigned>(launch.Blocks()), 1U, 1U, kThreads,
             1U, 1U, 0U, stream_, &parameters, nullptr);
    };
  }

  std::function<void()> Capture([[maybe_unused]] const std::function<void()>& work) const override {
#ifdef UELU_CUDA_GRAPHS
    // A graph has memory of its own, and none can be given back while it is captured.
    c10::cuda::CUDACachingAllocator::emptyCache();
    const auto graph = std::make_shared<at::cuda::CUDAGraph>();
    const c10::MempoolId_t pool = at::cuda::graph_pool_handle();
    graph->capture_begin(pool);
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    try {
      graph->capture_end();  // whatever happened, or the stream would stay captured
    } catch (const c10::Error&) {
      // After an earlier error, this one says only that there was one.
      if (!failure) failure = std::current_exception();
      AbandonPool(pool, device_);
    }
    if (failure) std::rethrow_exception(failure);
    return [graph] { graph->replay(); };
#else
    throw std::runtime_error("this build has no CUDA graphs, since it found no cuda_runtime_api.h");
#endif
  }

 private:
  c10::Device device_;
  std::filesystem::path cache_;
  int handle_ = 0;
  int capability_ = 0;
  void* stream_ = nullptr;
};

}  // namespace

std::unique_ptr<Gpu> NvidiaGpu(c10::Device device, std::filesystem::path cache) {
  return std::make_unique<Nvidia>(device, std::move(cache));
}

void ConfigureLibTorch(bool tf32, bool strict) {
  unsetenv("TORCH_ALLOW_TF32_CUBLAS_OVERRIDE");
  setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", /*overwrite=*/0);
  at::Context& context = at::globalContext();
  context.setAllowTF32CuBLAS(tf32);
  context.setAllowTF32CuDNN(tf32);
  context.setAllowBF16ReductionCuBLAS(false);
  context.setDeterministicAlgorithms(true, /*warn_only=*/!strict);
  context.setDeterministicFillUninitializedMemory(false);
}

}  // namespace uelu::cuda
