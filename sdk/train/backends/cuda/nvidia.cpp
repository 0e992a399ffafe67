#include "sdk/train/backends/cuda/nvidia.hpp"

#include <ATen/Context.h>
#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <array>
#include <cstdlib>
#include <exception>
#include <map>

#ifdef UELU_CUDA_GRAPHS
#include <ATen/core/CachingHostAllocator.h>
#include <ATen/cuda/CUDAGraph.h>

// Its header, CUDAContextLight.h, needs headers of the CUDA toolkit that PyTorch's wheel lacks.
namespace at::cuda {
TORCH_CUDA_CPP_API void clearCublasWorkspaces();
}
#endif

#include "sdk/base/status.hpp"
#include "sdk/train/backends/cuda/cards.hpp"
#include "sdk/train/backends/cuda/driver.hpp"
#include "sdk/train/backends/cuda/nvrtc.hpp"

namespace uelu::cuda {
namespace {

#ifdef UELU_CUDA_GRAPHS
// Before 2.13, LibTorch's allocators go on as if a capture that failed were still under way.
void AbandonPool(c10::MempoolId_t pool, c10::Device device) {
  try {
    c10::cuda::CUDACachingAllocator::endAllocateToPool(device.index(), pool);
  } catch (const c10::Error&) {
    return;  // LibTorch has already ended it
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
    CUcontext context = nullptr;
    card_ = CardAt(device_.index());
    UELU_CALL_DRIVER(cuDeviceGet, &handle_, device_.index());
    UELU_CALL_DRIVER(cuDevicePrimaryCtxRetain, &context, handle_);  // the one that LibTorch uses
    UELU_CALL_DRIVER(cuCtxSetCurrent, context);

    // The default stream cannot be captured. All of a process's runs share one other stream, since
    // LibTorch reuses freed memory only on the stream that allocated it.
    at::globalContext().lazyInitDevice(c10::kCUDA);
    const c10::impl::VirtualGuardImpl libtorch(c10::kCUDA);
    libtorch.setDevice(device_);
    libtorch.synchronizeDevice(device_.index());
    if (libtorch.getStream(device_) == libtorch.getDefaultStream(device_))
      libtorch.exchangeStream(libtorch.getNewStream(device_));
    stream_ = static_cast<CUstream>(libtorch.getStream(device_).native_handle());
#ifdef UELU_CUDA_GRAPHS
    c10::cuda::CUDACachingAllocator::emptyCache();  // or FreeBytes would count earlier runs' memory
#endif
  }

  std::string Name() const override {
    int version = 0;
    UELU_CALL_DRIVER(cuDriverGetVersion, &version);
    return absl::StrCat(card_.name, ", driver for CUDA ", version / 1000, ".", version % 1000 / 10);
  }

  std::int64_t FreeBytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    UELU_CALL_DRIVER(cuMemGetInfo, &free, &total);
    return static_cast<std::int64_t>(free);
  }

  Program Compile(const std::string& source) const override {
    // A module stays loaded, for the process's later runs.
    static std::map<std::pair<CUdevice, std::string>, CUmodule> loaded;
    CUmodule& module = loaded[{handle_, source}];
    if (module == nullptr) {
      UELU_CALL_DRIVER(cuModuleLoadData, &module,
                       OrThrow(CompileWithNvrtc(source, card_.capability, cache_)).c_str());
    }
    return [this, module](const char* kernel, Grid grid, Arguments arguments) {
      std::array<void*, 2> parameters = {&grid.shape, arguments.words.data()};
      CUfunction function = nullptr;
      UELU_CALL_DRIVER(cuModuleGetFunction, &function, module, kernel);
      UELU_CALL_DRIVER(cuLaunchKernel, function, grid.blocks, 1, 1, kThreads, 1, 1,
                       /*sharedMemBytes=*/0, stream_, parameters.data(), nullptr);
    };
  }

  std::function<void()> Capture([[maybe_unused]] const std::function<void()>& work) const override {
#ifdef UELU_CUDA_GRAPHS
    // Destroying any graph frees the cuBLAS workspace of its stream, and ours all share a stream.
    // So each graph allocates a workspace within its capture, where it lasts as long as the graph,
    // and nothing else is given that one afterwards.
    at::cuda::clearCublasWorkspaces();
    const absl::Cleanup keep_private = at::cuda::clearCublasWorkspaces;
    // A graph allocates from a pool of its own, and cached memory cannot be freed during a capture.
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
  CUdevice handle_ = 0;
  Card card_;
  CUstream stream_ = nullptr;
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
