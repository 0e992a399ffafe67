// What an activation costs in time, from runs that ran alike.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_TIMING_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_TIMING_HPP_

#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// An arm's run, and the baseline's with the same seed.
using RunPair = std::pair<const RunResult*, const RunResult*>;

// A fact that is a number. Empty if the run did not record it.
std::optional<double> NumericFact(const RunResult& run, std::string_view name);

// The geometric mean over pairs that also had the same hardware. It compares the steadiest time
// that both runs have: the fact step_seconds, or else the lower quartile of the time per step
// between evaluations, or else `total_seconds`.
std::optional<StepTime> CompareStepTimes(std::span<const RunPair> pairs, const Schema& schema);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_TIMING_HPP_
