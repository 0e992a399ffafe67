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

// For a command that trains nothing: the arms of the named activations, or of all, outside any
// experiment. `changes` are the values of --set.
absl::StatusOr<std::vector<ArmSpec>> ArmsAlone(const Protocol& protocol, const Catalog& catalog,
                                               const std::vector<std::string>& names,
                                               const std::vector<std::string>& changes);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_ARMS_HPP_
