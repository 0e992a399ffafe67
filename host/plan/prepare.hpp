// Having each experiment ready its data, once, before any run.
#ifndef UELU_HOST_PLAN_PREPARE_HPP_
#define UELU_HOST_PLAN_PREPARE_HPP_

#include <absl/status/status.h>

#include <uelu/request.hpp>

#include "host/plan/plan.hpp"

namespace uelu::host {

// Fills in the experiment's dataset and the settings that it replaces. `request` lacks only the
// settings.
absl::Status Prepare(Request request, PlannedExperiment& experiment);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_PREPARE_HPP_
