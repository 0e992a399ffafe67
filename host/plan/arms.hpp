// An activation's arms: expanding its settings and sweeps, and auditing their formulas.
#ifndef UELU_HOST_PLAN_ARMS_HPP_
#define UELU_HOST_PLAN_ARMS_HPP_

#include <absl/status/statusor.h>

#include <map>
#include <vector>

#include "host/plan/activations.hpp"
#include "host/study/specs.hpp"
#include "host/study/study.hpp"

namespace uelu::host {

// One arm with the activation's own settings and then `overrides`, of which later ones win. Where
// settings are lists, one arm for each combination of their values. The arms have no MLP formula
// yet if the activation has none, and none of its `experiment` table. `of_experiment` only improves
// an error.
absl::StatusOr<std::vector<ArmSpec>> ArmsOf(const ResolvedActivation& resolved,
                                            const std::vector<Node>& overrides,
                                            const std::vector<Setting>& of_experiment = {});

// For a command that trains nothing: the arms of the named activations, or of all, outside any
// experiment. `changes` are the values of --set.
absl::StatusOr<std::vector<ArmSpec>> ArmsAlone(const Protocol& protocol, const Catalog& catalog,
                                               const std::vector<std::string>& names,
                                               const std::vector<std::string>& changes);

// The MLP's formula of an arm that has none of its own. It is that of the `baseline`, if that is
// the name of an arm with one. Else it is that of the default arm which the reporters will compare
// with. `changes` has the overrides of each activation's settings.
using ActivationChanges = std::map<const ResolvedActivation*, std::vector<Node>>;
absl::StatusOr<Formula> SharedMlp(const std::vector<ResolvedActivation>& activations,
                                  const ActivationChanges& changes, const std::string& baseline);

// The role's name and the places that the plugin has, if it lacks that one. Else empty.
std::string MissingPlaceOf(const std::string& role, const ExperimentPlugin& plugin);

// Why the plugin cannot train the formula, in words that can follow "it". Empty if it can.
std::string UnmetNeedOf(const RoleFormula& formula, const ExperimentPlugin& plugin);

// InvalidArgument, naming the entry's `place`, if its plugin cannot train one of the arm's
// formulas.
absl::Status CheckTaken(const ArmSpec& arm, const std::string& place,
                        const ExperimentPlugin& plugin);

// Tuning may try input gains at which a formula overflows, but it must have one at which it does
// not.
absl::Status CheckOutputCanBeMatched(const ArmSpec& arm, const PlannedExperiment& experiment);

// Warns of what the audit finds in the study's formulas. It refuses nothing, since a fault may lie
// where the model never goes.
void WarnOfFaultyFormulas(const Study& study);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_ARMS_HPP_
