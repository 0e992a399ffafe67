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

// The arms of one activation, with its entry's settings and then `overrides` applied; later values
// win. If any settings are lists, there is one arm for each combination of their values.
//
// The caller still has to apply the `experiment` table, with AddOwnSettings, and to fill in the
// MLP's formula if the activation has none. `of_experiment` has the experiment's settings, and only
// improves an error message.
absl::StatusOr<std::vector<ArmSpec>> ArmsOf(const ResolvedActivation& resolved,
                                            const std::vector<Node>& overrides,
                                            const std::vector<Setting>& of_experiment = {});

// For a command that trains nothing: the arms of the named activations, or of all, outside any
// experiment. `changes` are the values of --set.
absl::StatusOr<std::vector<ArmSpec>> ArmsAlone(const Protocol& protocol, const Catalog& catalog,
                                               const std::vector<std::string>& names,
                                               const std::vector<std::string>& changes);

// The MLP formula for arms that have none of their own. It is that of `baseline`, if that names an
// arm with one, and otherwise that of the arm which the reporters will take as the baseline by
// default. `changes` has the overrides of each activation's settings.
using ActivationChanges = std::map<const ResolvedActivation*, std::vector<Node>>;
absl::StatusOr<Formula> SharedMlp(const std::vector<ResolvedActivation>& activations,
                                  const ActivationChanges& changes, const std::string& baseline);

// Empty if the plugin's model has that role. Otherwise the end of an error message, which lists the
// roles that it does have.
std::string MissingPlaceOf(const std::string& role, const ExperimentPlugin& plugin);

// Why the plugin cannot train the formula, in words that can follow "it". Empty if it can.
std::string UnmetNeedOf(const RoleFormula& formula, const ExperimentPlugin& plugin);

// InvalidArgument, naming the entry's `place`, if its plugin cannot train one of the arm's
// formulas.
absl::Status CheckTaken(const ArmSpec& arm, const std::string& place,
                        const ExperimentPlugin& plugin);

// InvalidArgument if the arm's formula cannot be given the experiment's gains, as when it
// overflows. A tuned experiment needs only one listed candidate at which it can.
absl::Status CheckOutputCanBeMatched(const ArmSpec& arm, const PlannedExperiment& experiment);

// Warns of what the audit finds in the study's formulas. It refuses nothing, since a fault may lie
// where the model never goes.
void WarnOfFaultyFormulas(const Study& study);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_ARMS_HPP_
