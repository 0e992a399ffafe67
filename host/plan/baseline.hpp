// The shipped reporters' `baseline`. They see only the results, where a misspelt name looks like
// one that has not run yet, so the host checks it for them.
#ifndef UELU_HOST_PLAN_BASELINE_HPP_
#define UELU_HOST_PLAN_BASELINE_HPP_

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/plan/activations.hpp"
#include "host/study/study.hpp"

namespace uelu::host {

inline constexpr const char* kBaseline = "baseline";

bool IsBaseline(const Listed<ReporterPlugin>& reporter, std::string_view setting);

// Both give the name of the arm that `typed` stands for. They are NotFound unless it is the name,
// label or alias of an activation that could run or, for the second, that is in the results.
absl::StatusOr<std::string> FindBaseline(const std::vector<ResolvedActivation>& activations,
                                         const std::string& typed);
absl::StatusOr<std::string> FindBaseline(const StudyResults& study, const std::string& typed);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_BASELINE_HPP_
