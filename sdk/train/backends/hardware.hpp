// Choosing the device and the precision that a request gets on some hardware.
#ifndef UELU_SDK_TRAIN_BACKENDS_HARDWARE_HPP_
#define UELU_SDK_TRAIN_BACKENDS_HARDWARE_HPP_

#include <absl/status/statusor.h>

#include <string>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <vector>

#include "sdk/train/backends/cuda/cards.hpp"

namespace uelu::train {

struct Hardware {
  std::vector<cuda::Card> cards{};  // that LibTorch finds
  bool cpu_has_bf16 = false;
};

// This machine's hardware. If `device` is "cpu" or empty, it lists no cards and does not call the
// CUDA driver.
Hardware ThisHardware(const std::string& device);

struct HardwareChoice {
  std::vector<int> gpus{};  // that may be given runs; empty for the CPU. One run takes the first.
  std::string precision = "float32";   // never "auto"
  std::vector<std::string> notices{};  // of the cards that were passed over

  // Tells the host, before the runs, which devices they would use.
  void Record(const Host& host) const;
};

// InvalidArgument if the hardware or the model cannot do what the request asks. A request with no
// device is for hardware that is not known yet, on which "auto" is "float32".
absl::StatusOr<HardwareChoice> ChooseHardware(const Request& request, const Hardware& hardware,
                                              bool of_our_layers);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_HARDWARE_HPP_
