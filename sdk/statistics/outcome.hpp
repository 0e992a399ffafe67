// How a run ended, and the metrics by which that is judged. The host and the reporters must agree.
#ifndef UELU_SDK_STATISTICS_OUTCOME_HPP_
#define UELU_SDK_STATISTICS_OUTCOME_HPP_

#include <cstdint>
#include <optional>
#include <uelu/results.hpp>

namespace uelu::statistics {

// The first final metric that is flagged as primary; else the first that is tabulated; else the
// first. It has no name if there are no final metrics.
Metric PrimaryMetric(const Schema& schema);

// The run's UELU_RUN_* status, or UELU_RUN_DIVERGED if its primary metric is not finite.
std::uint32_t StatusOf(const RunResult& run, const Metric& primary);

// 1 if more is better, -1 if less is, else 0.
int Direction(const Metric& metric);

// From best to worst.
enum class Health { kStable, kUnstable, kDiverged };

// The curve's primary metric, such as the validation loss. Null if there is none, or if it is not
// flagged as better when higher or when lower.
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
