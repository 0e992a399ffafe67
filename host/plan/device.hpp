// Choosing between the CPU and a GPU, once for a study.
#ifndef UELU_HOST_PLAN_DEVICE_HPP_
#define UELU_HOST_PLAN_DEVICE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>

#include "host/plan/plan.hpp"

namespace uelu::host {

// What `--device auto` stands for, once the plan is prepared: "cuda", "cpu", or still "auto" if
// there is nothing to choose. The runs that are in the folder decide, and else what the plugins
// found. It is InvalidArgument if those runs used a GPU, and the rest would have none.
absl::StatusOr<std::string> SettleDevice(const std::filesystem::path& root, Plan& plan,
                                         bool has_gpus);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_DEVICE_HPP_
