// Expanding an activation's settings and sweeps into arms.
#ifndef UELU_HOST_PLAN_ARMS_HPP_
#define UELU_HOST_PLAN_ARMS_HPP_

#include <absl/status/statusor.h>

#include <vector>

#include "host/plan/activations.hpp"
#include "host/study/specs.hpp"

namespace uelu::host {

// One arm with the activation's own settings and then `overrides`, of which later ones win. Where
// settings are lists, one arm for each combination of their values.
absl::StatusOr<std::vector<ArmSpec>> ArmsOf(const ResolvedActivation& resolved,
                                            const std::vector<Node>& overrides);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_ARMS_HPP_
