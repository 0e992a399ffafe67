#include "sdk/train/backends/hardware.hpp"

#include <ATen/detail/CUDAHooksInterface.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <torch/cuda.h>

#include <algorithm>

#include "sdk/base/status.hpp"
#include "sdk/train/backends/cpu/kernels/linear_map.hpp"

namespace uelu::train {
namespace {

std::string WhyUnusable(const cuda::Card& card) {
  return absl::StrCat(card.Describe(), ", and ", card.obstacle);
}

// Sets the choice's GPUs and notices.
absl::Status ChooseCards(const std::string& device, const std::vector<cuda::Card>& cards,
                         HardwareChoice& choice) {
  if (device == "cpu") return absl::OkStatus();
  const bool takes_any = device == "auto" || device == "cuda";
  std::vector<std::string> reasons;
  for (const cuda::Card& card : cards) {
    if (!takes_any && device != absl::StrCat("cuda:", card.index)) continue;
    card.obstacle.empty() ? choice.gpus.push_back(card.index)
                          : reasons.push_back(WhyUnusable(card));
  }
  if (!choice.gpus.empty() || device == "auto") {
    for (const std::string& reason : reasons)
      choice.notices.push_back(reason + ", so it gets no run");
    return absl::OkStatus();
  }
  if (!cards.empty() && reasons.empty())
    return Invalid("--device ", device, ": the last GPU is cuda:", cards.size() - 1);
  return Invalid(
      "--device ", device, ": ",
      cards.empty() ? "this LibTorch finds no CUDA device" : absl::StrJoin(reasons, "; "),
      ". Use --device cpu, or see docs/gpu.md");
}

}  // namespace

Hardware ThisHardware(const std::string& device) {
  Hardware hardware{.cpu_has_bf16 = kernels::CpuHasBf16()};
  if (device.empty() || device == "cpu" || !torch::cuda::is_available()) return hardware;
  static const std::vector<cuda::Card> cards =
      cuda::ListCards(at::detail::getCUDAHooks().showConfig());
  hardware.cards = cards;
  return hardware;
}

void HardwareChoice::Record(const Host& host) const {
  for (const std::string& notice : notices) host.Notice(notice);
  host.RecordFact("device", gpus.empty() ? "cpu" : absl::StrCat("cuda:", gpus.front()));
  if (!gpus.empty()) host.RecordFact("usable_gpus", absl::StrJoin(gpus, ","));
}

absl::StatusOr<HardwareChoice> ChooseHardware(const Request& request, const Hardware& hardware,
                                              bool of_our_layers) {
  const std::string wanted = request.settings.Text("precision");
  if (!of_our_layers && wanted == "bf16")
    return Invalid("precision cannot be \"bf16\" for a model that is a torch::nn::Module");
  HardwareChoice choice{.precision = wanted == "auto" ? "float32" : wanted};
  if (request.device.empty()) return choice;
  UELU_RETURN_IF_ERROR(ChooseCards(request.device, hardware.cards, choice));

  const auto older = std::ranges::find_if(
      choice.gpus, [&](int index) { return !hardware.cards[index].HasBf16AndTf32(); });
  const bool has_bf16 = choice.gpus.empty() ? hardware.cpu_has_bf16 : older == choice.gpus.end();
  if (wanted == "auto" && of_our_layers && has_bf16) choice.precision = "bf16";
  if (wanted == "tf32" && choice.gpus.empty())
    return Invalid("precision = \"tf32\" needs a GPU, and this run would use the CPU");
  if (choice.precision != "float32" && older != choice.gpus.end()) {
    return Invalid("precision = \"", wanted, "\" needs compute capability 8.0 or more, and ",
                   hardware.cards[*older].Describe(),
                   ". Set precision = \"float32\", or choose other cards with --device or "
                   "CUDA_VISIBLE_DEVICES");
  }
  return choice;
}

}  // namespace uelu::train
