// What it would take to decide an inconclusive comparison.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_OUTLOOK_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_OUTLOOK_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// A difference that needs more seeds than this is too near 0 for its estimate to mean much.
inline constexpr std::int64_t kMostSeedsToAdvise = 1000;

// Empty unless a t-test found the comparison inconclusive, and no further look is planned.
std::optional<Outlook> OutlookOf(const ExperimentReport& experiment, const Comparison& c);

// What stands in the way of each inconclusive comparison, and how to go on with a valid test.
std::vector<std::string> OutlookFindings(const ExperimentReport& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_OUTLOOK_HPP_
