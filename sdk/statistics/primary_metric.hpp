// The metric by which activations are compared. The host and the reporters must agree on it.
#ifndef UELU_SDK_STATISTICS_PRIMARY_METRIC_HPP_
#define UELU_SDK_STATISTICS_PRIMARY_METRIC_HPP_

#include <cstdint>
#include <uelu/results.hpp>

namespace uelu::statistics {

// The first final metric that is flagged as primary; else the first that is tabulated; else the
// first. It has no name if there are no final metrics.
Metric PrimaryMetric(const Schema& schema);

// A run's status, except that it has diverged if its primary metric is not finite.
std::uint32_t StatusOf(const RunResult& run, const Metric& primary);

// 1 if more is better, -1 if less is, else 0.
int Direction(const Metric& metric);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_PRIMARY_METRIC_HPP_
