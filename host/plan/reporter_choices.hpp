// Choosing a study's reporters and their settings, one of which names the baseline.
#ifndef UELU_HOST_PLAN_REPORTER_CHOICES_HPP_
#define UELU_HOST_PLAN_REPORTER_CHOICES_HPP_

#include <absl/status/statusor.h>

#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/plan/activations.hpp"
#include "host/plan/overrides.hpp"
#include "host/plan/plan.hpp"
#include "host/study/study.hpp"

namespace uelu::host {

absl::StatusOr<std::vector<ReporterChoice>> ResolveReporters(
    const Protocol& protocol, const Catalog& catalog,
    const std::vector<ResolvedActivation>& activations, const std::vector<Override>& overrides,
    const OtherBaselines& others);

inline constexpr const char* kBaseline = "baseline";
inline constexpr const char* kUsualBaseline = "gelu";

// The baseline that one of the reporters has been given, or else `otherwise`.
std::string BaselineOf(const std::vector<ReporterChoice>& reporters, const std::string& otherwise);

bool IsBaseline(const Listed<ReporterPlugin>& reporter, std::string_view setting);

// These return a name or label by which the reporters know the arm that `typed` stands for. They
// return NotFound unless it is the name, label or alias of an activation: for the first, one that
// could run, and for the second, one that is in the results.
absl::StatusOr<std::string> FindBaseline(const std::vector<ResolvedActivation>& activations,
                                         const std::string& typed);
absl::StatusOr<std::string> FindBaseline(const StudyResults& study, const std::string& typed);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_REPORTER_CHOICES_HPP_
