#include "sdk/train/backends/choice.hpp"

#include <ATen/Context.h>
#include <absl/strings/str_cat.h>
#include <torch/cuda.h>
#include <torch/version.h>

#include <filesystem>
#include <string>

#include "sdk/base/status.hpp"
#include "sdk/train/backends/cpu/backend.hpp"
#include "sdk/train/backends/cpu/kernels/linear_map.hpp"
#include "sdk/train/backends/cuda/backend.hpp"
#include "sdk/train/backends/cuda/nvidia.hpp"
#include "sdk/train/backends/fused.hpp"
#include "sdk/train/backends/reference/backend.hpp"

namespace uelu::train {
namespace {

int CountGpus() { return static_cast<unsigned char>(torch::cuda::device_count()); }

absl::StatusOr<c10::Device> ChooseDevice(const std::string& name) {
  if (name == "cpu") return c10::Device(c10::kCPU);
  const int gpus = CountGpus();
  if (name == "auto") return gpus > 0 ? c10::Device(c10::kCUDA, 0) : c10::Device(c10::kCPU);
  if (gpus == 0) {
    return Invalid("--device ", name,
                   ": this LibTorch finds no CUDA device. Use --device cpu, or see docs/gpu.md");
  }
  const c10::Device device(name == "cuda" ? "cuda:0" : name);
  if (device.index() >= gpus)
    return Invalid("--device ", name, ": the last GPU is cuda:", gpus - 1);
  return device;
}

bool WantsBf16(const Request& request) { return request.settings.Text("precision") == "bf16"; }

}  // namespace

std::vector<Setting> BackendSettings() {
  return {
      Setting::Text("precision", "float32",
                    "Of the linear layers' factors; weights and sums stay float32")
          .OneOf({"float32", "tf32", "bf16"}),
      Setting::Text("kernels", "tuned",
                    "The tuned layers; those with no CUDA graph; or their plain LibTorch forms")
          .OneOf({"tuned", "eager", "plain"})
          .NotIdentity(),
      Setting::Bool("full_check", false,
                    "Compare the kernels with the plain ones on whole batches, and on a CPU too")
          .NotIdentity(),
  };
}

absl::StatusOr<std::unique_ptr<Backend>> ChooseBackend(const Request& request, bool of_our_layers) {
  UELU_ASSIGN_OR_RETURN(const c10::Device device, ChooseDevice(request.device));
  if (!of_our_layers && WantsBf16(request))
    return Invalid("precision cannot be \"bf16\" for a model that is a torch::nn::Module");
  const bool tf32 = request.settings.Text("precision") == "tf32";
  const BackendOptions options{
      .threads = request.threads, .bf16 = WantsBf16(request), .tf32 = tf32};
  if (tf32 && device.is_cpu())
    return Invalid("precision = \"tf32\" needs a GPU, and this run would use the CPU");
  if (device.is_cuda()) cuda::ConfigureLibTorch(tf32, /*strict=*/of_our_layers);
  const std::string kernels = request.settings.Text("kernels");
  if (kernels == "plain") return std::make_unique<ReferenceBackend>(options, device);
  if (device.is_cuda()) {
    return std::make_unique<CudaBackend>(
        options, cuda::NvidiaGpu(device, std::filesystem::path(request.data_dir) / "kernels"),
        /*replays=*/of_our_layers && kernels == "tuned");
  }
  if (of_our_layers) return std::make_unique<CpuBackend>(options);
  return std::make_unique<FusedBackend>(options);
}

bool LibTorchHasCuda() { return at::detail::getCUDAHooks().isBuilt(); }

void RecordDevices(const Backend& backend, const Host& host) {
  host.RecordFact("device", backend.device().str());
  if (backend.device().is_cuda()) host.RecordFact("gpus", absl::StrCat(CountGpus()));
}

void RecordBackend(const Request& request, const Backend& backend, const Host& host) {
  const bool emulated = WantsBf16(request) && backend.device().is_cpu() && !kernels::CpuHasBf16();
  if (emulated) {
    host.Notice(
        "precision = \"bf16\": this CPU has no bf16 instructions (AVX-512 BF16), so they are "
        "emulated, which is slower than \"float32\"");
  }
  host.RecordFact("device", backend.device().str());
  host.RecordFact("libtorch", TORCH_VERSION);
  host.RecordFact("kernels", backend.Describe() + (emulated ? ", emulated bf16" : ""));
}

}  // namespace uelu::train
