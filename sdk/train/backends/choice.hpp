// Choosing the back end that a request asks for.
#ifndef UELU_SDK_TRAIN_BACKENDS_CHOICE_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CHOICE_HPP_

#include <absl/status/statusor.h>

#include <memory>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <uelu/setting.hpp>
#include <vector>

#include "sdk/train/backends/backend.hpp"

namespace uelu::train {

// `precision`, `kernels`, `own_products` and `full_check`.
std::vector<Setting> BackendSettings();

// InvalidArgument if this machine or this LibTorch cannot do what the request asks. `of_our_layers`
// is true for a model made of the layers in layers/, and false for a user's torch::nn::Module.
absl::StatusOr<std::unique_ptr<Backend>> ChooseBackend(const Request& request,
                                                       bool of_our_layers = true);

// Whether this LibTorch was built with CUDA, whether or not the machine has a GPU.
bool LibTorchHasCuda();

// Records what a run computes on. It also gives notice if bf16 is emulated, and so slow.
void RecordBackend(const Request& request, const Backend& backend, const Host& host);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_CHOICE_HPP_
