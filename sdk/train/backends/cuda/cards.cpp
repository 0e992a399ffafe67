#include "sdk/train/backends/cuda/cards.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <array>
#include <cstdlib>
#include <set>

#include "sdk/train/backends/cuda/driver.hpp"
#include "sdk/train/backends/cuda/nvrtc.hpp"

namespace uelu::cuda {
namespace {

std::string Dotted(int capability) { return absl::StrCat(capability / 10, ".", capability % 10); }

// The build's flags are such as "-gencode;arch=compute_75,code=sm_75". Machine code (sm_) also runs
// on later cards of the same major version, and PTX (compute_) on all later ones.
std::string ObstacleInLibTorch(int capability, const std::string& config) {
  std::set<int> targets;
  for (std::string_view flag : absl::StrSplit(config, absl::ByAnyChar(",; \n"))) {
    const bool is_ptx = absl::ConsumePrefix(&flag, "code=compute_");
    if (!is_ptx && !absl::ConsumePrefix(&flag, "code=sm_")) continue;
    const int target = std::stoi(std::string(flag));
    if (target <= capability && (is_ptx || target / 10 == capability / 10)) return "";
    targets.insert(target);
  }
  if (targets.empty()) return "";
  if (capability < *targets.begin())
    return absl::StrCat("this LibTorch needs ", Dotted(*targets.begin()), " or more");
  return "this LibTorch has code only for " +
         absl::StrJoin(targets, ", ", [](std::string* out, int one) { *out += Dotted(one); });
}

}  // namespace

std::string Card::Describe() const {
  return absl::StrCat("cuda:", index, " (", name, ") has compute capability ", Dotted(capability));
}

Card CardAt(int index) {
  CUdevice handle = 0;
  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  UELU_CALL_DRIVER(cuInit, 0);
  UELU_CALL_DRIVER(cuDeviceGet, &handle, index);
  UELU_CALL_DRIVER(cuDeviceGetName, name.data(), name.size(), handle);
  UELU_CALL_DRIVER(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                   handle);
  UELU_CALL_DRIVER(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                   handle);
  return {index, name.data(), 10 * major + minor};
}

std::vector<Card> ListCards(const std::string& libtorch_config) {
  int count = 0;
  UELU_CALL_DRIVER(cuInit, 0);
  UELU_CALL_DRIVER(cuDeviceGetCount, &count);
  const int least = LeastCapabilityOfNvrtc();
  std::vector<Card> cards;
  for (int index = 0; index < count; ++index) {
    Card& card = cards.emplace_back(CardAt(index));
    card.obstacle = ObstacleInLibTorch(card.capability, libtorch_config);
    if (card.obstacle.empty() && card.capability < least)
      card.obstacle = absl::StrCat("NVRTC needs ", Dotted(least), " or more");
  }
  return cards;
}

}  // namespace uelu::cuda
