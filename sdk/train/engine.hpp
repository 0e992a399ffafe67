// Where and how the arithmetic is done.
#ifndef UELU_SDK_TRAIN_ENGINE_HPP_
#define UELU_SDK_TRAIN_ENGINE_HPP_

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <c10/core/Device.h>

#include <cstdint>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::train {

struct Engine {
  c10::Device device = c10::kCPU;
  std::int64_t threads = 1;
  bool tuned = true;  // only on the CPU
  bool bf16 = false;
};

// `precision` and `kernels`.
std::vector<Setting> EngineSettings();

// InvalidArgument if this machine or this LibTorch cannot do what the request asks.
absl::StatusOr<Engine> ChooseEngine(const Request& request);

// Tells the user why runs will be slower than they may expect: "auto" has passed over a GPU,
// because this LibTorch has no CUDA, or bf16 must be emulated.
void NoticeLostSpeed(const Request& request, const Engine& engine, const Host& host);

void RecordEngine(const Engine& engine, const Host& host);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_ENGINE_HPP_
