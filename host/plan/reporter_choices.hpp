// The reporters of a plan, with the settings that the protocol and --set give them.
#ifndef UELU_HOST_PLAN_REPORTER_CHOICES_HPP_
#define UELU_HOST_PLAN_REPORTER_CHOICES_HPP_

#include <absl/status/statusor.h>

#include <vector>

#include "host/plan/activations.hpp"
#include "host/plan/overrides.hpp"
#include "host/plan/plan.hpp"

namespace uelu::host {

absl::StatusOr<std::vector<ReporterChoice>> ResolveReporters(
    const Protocol& protocol, const Catalog& catalog,
    const std::vector<ResolvedActivation>& activations, const std::vector<Override>& overrides,
    const OtherBaselines& others);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_REPORTER_CHOICES_HPP_
