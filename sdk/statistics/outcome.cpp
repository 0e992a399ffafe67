#include "sdk/statistics/outcome.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace uelu::statistics {
namespace {

bool EndsFarFromItsBest(const RunResult& run, const Schema& schema) {
  constexpr double kShare = 0.25;
  const Metric* metric = TrackingMetric(schema);
  const Table* curve = run.Find(UELU_TABLE_CURVE);
  if (metric == nullptr || curve == nullptr) return false;
  std::vector<double> merits;
  for (std::size_t row = 0; row < curve->rows(); ++row) {
    if (const auto value = curve->At(row, metric->name))
      merits.push_back(*value * Direction(*metric));
  }
  if (merits.empty()) return false;
  const double last = merits.back();
  if (!std::isfinite(last)) return true;
  std::erase_if(merits, [](double merit) { return !std::isfinite(merit); });
  const double best = std::ranges::max(merits);
  return best - last > kShare * std::max(std::abs(best), best - merits.front());
}

}  // namespace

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

const Metric* TrackingMetric(const Schema& schema) {
  const auto found = std::ranges::find_if(schema.curve_metrics, [](const Metric& metric) {
    return metric.Is(UELU_METRIC_PRIMARY) && Direction(metric) != 0;
  });
  return found == schema.curve_metrics.end() ? nullptr : &*found;
}

std::optional<Health> HealthOf(const RunResult& run, const Schema& schema) {
  const std::uint32_t status = StatusOf(run, PrimaryMetric(schema));
  if (status == UELU_RUN_DIVERGED) return Health::kDiverged;
  if (status != UELU_RUN_DONE) return std::nullopt;
  return EndsFarFromItsBest(run, schema) ? Health::kUnstable : Health::kStable;
}

std::optional<double> ScoredStep(const RunResult& run, const Schema& schema) {
  const std::optional<double> best = run.Final("best_" + schema.step_name);
  return best ? best : LastStep(run, schema);
}

std::optional<double> LastStep(const RunResult& run, const Schema& schema) {
  const Table* curve = run.Find(UELU_TABLE_CURVE);
  if (curve == nullptr || curve->rows() == 0) return std::nullopt;
  return curve->At(curve->rows() - 1, schema.step_name);
}

}  // namespace uelu::statistics
