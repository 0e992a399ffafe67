// Each activation against the baseline, paired by seed.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_COMPARISONS_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_COMPARISONS_HPP_

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// One for each arm but the baseline. The experiment's tests are one family, with a 5% chance of any
// false verdict.
std::vector<Comparison> CompareWithBaseline(const ExperimentReport& experiment);

// Why the arm gets no verdict against the baseline, and the way out. Empty if it may have one.
// `unfinished` counts the seeds of a fixed design that were planned for both and gave no pair.
std::string ReasonToWithhold(const ExperimentReport& experiment, const ArmReport& arm,
                             std::span<const statistics::Pair> pairs, std::size_t unfinished);

// An arm's run, and the baseline's with the same seed.
using RunPair = std::pair<const RunResult*, const RunResult*>;

// The geometric mean over pairs that also had the same hardware. It compares the steadiest time
// that both runs have: the fact step_seconds, or else the lower quartile of the time per step
// between evaluations, or else `total_seconds`.
std::optional<StepTime> CompareStepTimes(std::span<const RunPair> pairs, const Schema& schema);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_COMPARISONS_HPP_
