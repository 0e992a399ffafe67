// Each activation against the baseline, paired by seed.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_COMPARISONS_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_COMPARISONS_HPP_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// A comparison for each arm but the baseline. The family-wise error rate is at most 5%, plus 1% if
// the seeds changed after a report.
std::vector<Comparison> CompareWithBaseline(const ExperimentReport& experiment);

// Why the arm gets no verdict against the baseline, and what the user can do. Empty if it gets one.
// `unfinished` counts the seeds of a fixed design that were planned for both and gave no pair.
std::string ReasonToWithhold(const ExperimentReport& experiment, const ArmReport& arm,
                             std::span<const statistics::Pair> pairs, std::size_t unfinished);

// The geometric mean of the ratios of the arm's step time to the baseline's, over the pairs whose
// runs had the same hardware and a similar load. A pair uses the first of these that both runs
// have: the fact step_seconds, the lower quartile of the time per step between evaluations, and
// `total_seconds`.
std::optional<StepTime> CompareStepTimes(std::span<const RunPair> pairs, const Schema& schema);

// How many pairs CompareStepTimes leaves out because other work slowed one of the two runs more.
std::size_t CountUnevenlyLoaded(std::span<const RunPair> pairs, const Schema& schema);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_COMPARISONS_HPP_
