// Having each experiment ready its data, once, before any run.
#ifndef UELU_HOST_PLAN_PREPARE_HPP_
#define UELU_HOST_PLAN_PREPARE_HPP_

#include <absl/status/status.h>

#include <uelu/request.hpp>

#include "host/plan/plan.hpp"

namespace uelu::host {

// Fills in the dataset, the settings that the plugin replaces, the metrics that exist and the code,
// for the experiment and each of its candidates. `request` lacks only the settings.
absl::Status Prepare(const Request& request, PlannedExperiment& experiment);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_PREPARE_HPP_
