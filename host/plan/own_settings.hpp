// An activation's `experiment` table, which gives its arms their own values of the experiment's
// settings.
#ifndef UELU_HOST_PLAN_OWN_SETTINGS_HPP_
#define UELU_HOST_PLAN_OWN_SETTINGS_HPP_

#include <absl/status/statusor.h>

#include <span>
#include <string>
#include <vector>

#include "host/protocol/node.hpp"
#include "host/study/study.hpp"

namespace uelu::host {

// Gives each arm the settings in the `experiment` tables among `nodes`; later values win. If any
// are lists, an arm becomes one arm for each combination of their values. InvalidArgument if the
// experiment lacks a setting, tunes it or sweeps it, or if the setting changes the data or a
// metric. `experiments` are the points of one entry's sweep and ladder.
absl::StatusOr<std::vector<ArmSpec>> AddOwnSettings(std::vector<ArmSpec> arms,
                                                    const std::vector<Node>& nodes,
                                                    std::span<const PlannedExperiment> experiments);

// The error for one of the experiment's settings that is written as one of the activation's.
absl::Status MisplacedExperimentSetting(const Node& setting, const std::string& activation);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_OWN_SETTINGS_HPP_
