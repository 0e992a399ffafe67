// How a run ended, as the statistics see it.
#ifndef UELU_SDK_STATISTICS_OUTCOME_HPP_
#define UELU_SDK_STATISTICS_OUTCOME_HPP_

#include <optional>
#include <uelu/results.hpp>

namespace uelu::statistics {

// From best to worst.
enum class Health { kStable, kUnstable, kDiverged };

// The curve's metric that follows the primary one. Null if none has a better direction.
const Metric* TrackingMetric(const Schema& schema);

// Empty for a run that is not finished, or that failed: the fault is not its activation's.
//
// A run is unstable if its tracking metric ends worse than its best by more than a quarter of the
// best, and by more than a quarter of what it had gained since its first evaluation.
std::optional<Health> HealthOf(const RunResult& run, const Schema& schema);

// The step of the checkpoint that the final metrics are of: the final row's best_STEP, if it has
// one, or else the curve's last.
std::optional<double> ScoredStep(const RunResult& run, const Schema& schema);
std::optional<double> LastStep(const RunResult& run, const Schema& schema);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_OUTCOME_HPP_
