#include "sdk/statistics/primary_metric.hpp"

#include <cmath>

namespace uelu::statistics {

Metric PrimaryMetric(const Schema& schema) {
  for (const std::uint32_t flag : {UELU_METRIC_PRIMARY, UELU_METRIC_TABULATED}) {
    for (const Metric& metric : schema.final_metrics) {
      if (metric.Is(flag)) return metric;
    }
  }
  return schema.final_metrics.empty() ? Metric{} : schema.final_metrics.front();
}

std::uint32_t StatusOf(const RunResult& run, const Metric& primary) {
  return std::isfinite(run.Final(primary.name).value_or(0)) ? run.status
                                                            : std::uint32_t{UELU_RUN_DIVERGED};
}

int Direction(const Metric& metric) {
  if (metric.Is(UELU_METRIC_HIGHER_IS_BETTER)) return 1;
  return metric.Is(UELU_METRIC_LOWER_IS_BETTER) ? -1 : 0;
}

}  // namespace uelu::statistics
