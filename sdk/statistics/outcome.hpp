// How a run ended, as the statistics see it.
#ifndef UELU_SDK_STATISTICS_OUTCOME_HPP_
#define UELU_SDK_STATISTICS_OUTCOME_HPP_

#include <optional>
#include <uelu/results.hpp>

namespace uelu::statistics {

// From best to worst.
enum class Health { kStable, kUnstable, kDiverged };

// The curve's primary metric, such as the validation loss. Null unless it has a better direction.
const Metric* TrackingMetric(const Schema& schema);

// Empty for a run that is unfinished or failed, since neither says anything of its activation.
//
// A run is unstable if its tracking metric ends worse than its best by more than a quarter of the
// best, and by more than a quarter of what it had gained since its first evaluation.
std::optional<Health> HealthOf(const RunResult& run, const Schema& schema);

// The step of the checkpoint that gave the final metrics: the final row's best_epoch or the like,
// if it has one, or else the curve's last step.
std::optional<double> ScoredStep(const RunResult& run, const Schema& schema);
std::optional<double> LastStep(const RunResult& run, const Schema& schema);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_OUTCOME_HPP_
