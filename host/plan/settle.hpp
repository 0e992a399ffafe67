// Giving each part of a study the values that the study has already settled on, in place of "auto".
#ifndef UELU_HOST_PLAN_SETTLE_HPP_
#define UELU_HOST_PLAN_SETTLE_HPP_

#include <absl/status/statusor.h>

#include <cstddef>
#include <filesystem>
#include <uelu/request.hpp>

#include "host/plan/prepare.hpp"

namespace uelu::host {

// Prepares one of the study's experiments for runs in that output folder. Where the protocol leaves
// a choice to the plugin, an experiment that is already there keeps the one that it has, and a new
// one takes that of the folder's other experiments.
absl::StatusOr<Prepared> PrepareFor(const std::filesystem::path& root, const Request& request,
                                    const Study& study, std::size_t index);

// Such as `precision = "auto" is bf16 in this study.` Empty if the protocol left none to a plugin.
std::string DescribeSettledPrecision(const Study& planned, const Study& prepared);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_SETTLE_HPP_
