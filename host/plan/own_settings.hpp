// An activation's `experiment` table, which gives its arms their own values of the experiment's
// settings.
#ifndef UELU_HOST_PLAN_OWN_SETTINGS_HPP_
#define UELU_HOST_PLAN_OWN_SETTINGS_HPP_

#include <absl/status/statusor.h>

#include <vector>

#include "host/protocol/node.hpp"
#include "host/study/study.hpp"

namespace uelu::host {

// Each arm with the settings in those of `nodes` that are `experiment` tables, of which later ones
// win. Where settings are lists, one arm for each combination of their values. InvalidArgument if
// the experiment lacks a setting or tunes it, or if it changes the data or a metric.
absl::StatusOr<std::vector<ArmSpec>> AddOwnSettings(std::vector<ArmSpec> arms,
                                                    const std::vector<Node>& nodes,
                                                    const PlannedExperiment& experiment);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_OWN_SETTINGS_HPP_
