#include "sdk/train/backends/choice.hpp"

#include <ATen/Context.h>
#include <torch/version.h>
#include <uelu/abi/ext/settled.h>

#include <filesystem>
#include <string>

#include "sdk/base/status.hpp"
#include "sdk/train/backends/cpu/backend.hpp"
#include "sdk/train/backends/cpu/kernels/linear_map.hpp"
#include "sdk/train/backends/cuda/backend.hpp"
#include "sdk/train/backends/cuda/nvidia.hpp"
#include "sdk/train/backends/fused.hpp"
#include "sdk/train/backends/hardware.hpp"
#include "sdk/train/backends/reference/backend.hpp"

namespace uelu::train {

std::vector<Setting> BackendSettings() {
  return {
      Setting::Text("precision", "float32",
                    "bf16 is mixed precision; auto is bf16 where the hardware has it")
          .OneOf({"float32", "tf32", "bf16", "auto"})
          .With(UELU_SETTING_SETTLED_ONCE),
      Setting::Text("kernels", "tuned",
                    "The tuned layers; those with no CUDA graph; or their plain LibTorch forms")
          .OneOf({"tuned", "eager", "plain"})
          .NotIdentity(),
      Setting::Bool("own_products", true,
                    "On a GPU, a narrow MLP is one kernel of ours; false uses LibTorch's products")
          .NotIdentity(),
      Setting::Bool("full_check", false, "Compare the kernels with the plain ones on a CPU too")
          .NotIdentity(),
  };
}

absl::StatusOr<std::unique_ptr<Backend>> ChooseBackend(const Request& request, bool of_our_layers) {
  UELU_ASSIGN_OR_RETURN(const HardwareChoice choice,
                        ChooseHardware(request, ThisHardware(request.device), of_our_layers));
  const c10::Device device =
      choice.gpus.empty() ? c10::Device(c10::kCPU) : c10::Device(c10::kCUDA, choice.gpus.front());
  const BackendOptions options{.threads = request.threads,
                               .bf16 = choice.precision == "bf16",
                               .tf32 = choice.precision == "tf32",
                               .own_products = request.settings.Bool("own_products")};
  // Mixed precision still has float32 products: Muon's, which need no more than TF32, and the plain
  // kernels', whose factors are bf16 values that TF32 holds exactly.
  if (device.is_cuda())
    cuda::ConfigureLibTorch(/*tf32=*/options.tf32 || options.bf16, /*strict=*/of_our_layers);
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

void RecordBackend(const Request& request, const Backend& backend, const Host& host) {
  const bool emulated = request.settings.Text("precision") == "bf16" && backend.device().is_cpu() &&
                        !kernels::CpuHasBf16();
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
