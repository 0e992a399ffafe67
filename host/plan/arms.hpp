// An activation's arms: expanding its settings and sweeps, and auditing their formulas.
#ifndef UELU_HOST_PLAN_ARMS_HPP_
#define UELU_HOST_PLAN_ARMS_HPP_

#include <absl/status/statusor.h>

#include <vector>

#include "host/plan/activations.hpp"
#include "host/study/specs.hpp"
#include "host/study/study.hpp"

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

// Why the plugin cannot train the formula, in words that can follow "it". Empty if it can.
std::string UnmetNeedOf(const Formula& formula, const ExperimentPlugin& plugin);

// Warns of what the audit finds in the study's formulas. It refuses nothing, since a fault may lie
// where the model never goes.
void WarnOfFaultyFormulas(const Study& study);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_ARMS_HPP_
