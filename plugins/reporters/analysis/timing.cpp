// What an activation costs in time, from pairs of runs on the same hardware.
#include <absl/strings/numbers.h>
#include <uelu/abi/ext/cpu_wait.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "plugins/reporters/analysis/comparisons.hpp"

namespace uelu::reporters {
namespace {

std::string FactOf(const RunResult& run, std::string_view name) {
  const auto found = std::ranges::find(run.facts, name, &Value::name);
  return found == run.facts.end() ? "" : found->text;
}

bool Agree(const RunPair& pair, std::string_view fact) {
  return FactOf(*pair.first, fact) == FactOf(*pair.second, fact);
}

// If the model of the processor or GPU was not recorded, both runs must be from one machine.
bool HadLikeHardware(const RunPair& pair) {
  const bool known = !FactOf(*pair.first, "processor").empty() &&
                     !FactOf(*pair.first, "device").starts_with("cuda");
  return Agree(pair, "threads") && Agree(pair, "device") && Agree(pair, "kernels") &&
         Agree(pair, known ? "processor" : "machine");
}

// Whether other work on the machine slowed one run of the pair more than the other. Steady load
// slows even a run's fastest steps, and if it falls on one arm, every pair gives the same wrong
// ratio. A run that waited for a share w of its time had 1 - w of a processor.
bool HadUnevenLoad(const RunPair& pair) {
  constexpr double kLargestRatio = 1.1;
  const auto ours = NumericFact(*pair.first, UELU_FACT_CPU_WAIT);
  const auto theirs = NumericFact(*pair.second, UELU_FACT_CPU_WAIT);
  return ours && theirs &&
         1 - std::min(*ours, *theirs) > kLargestRatio * (1 - std::max(*ours, *theirs));
}

// Whether the curve's `seconds` is the time since training began, or since the row before.
bool HasCumulativeSeconds(const Schema& schema) {
  const auto declared = std::ranges::find(schema.curve_metrics, "seconds", &Metric::name);
  return declared != schema.curve_metrics.end() && declared->Is(UELU_METRIC_CUMULATIVE);
}

std::optional<double> SecondsPerStepOfCurve(const RunResult& run, const Schema& schema) {
  const Table* curve = run.Find(UELU_TABLE_CURVE);
  const bool cumulative = HasCumulativeSeconds(schema);
  std::vector<double> rates;
  for (std::size_t row = 1; curve != nullptr && row < curve->rows(); ++row) {
    const auto rise = [&](std::string_view column) {
      return curve->At(row, column).value_or(NAN) - curve->At(row - 1, column).value_or(NAN);
    };
    const double seconds = cumulative ? rise("seconds") : curve->At(row, "seconds").value_or(NAN);
    if (const double rate = seconds / rise(schema.step_name); rate > 0) rates.push_back(rate);
  }
  std::ranges::sort(rates);
  return rates.empty() ? std::nullopt : std::optional(rates[(rates.size() - 1) / 4]);
}

std::optional<double> LogRatio(const RunPair& pair, const Schema& schema) {
  const auto times = [&](const RunResult& run) {
    return std::array{NumericFact(run, UELU_FACT_STEP_SECONDS), SecondsPerStepOfCurve(run, schema),
                      run.Final(kTotalSeconds)};
  };
  const auto ours = times(*pair.first);
  const auto theirs = times(*pair.second);
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const double log_ratio = std::log(ours[i].value_or(NAN) / theirs[i].value_or(NAN));
    if (std::isfinite(log_ratio)) return log_ratio;
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> NumericFact(const RunResult& run, std::string_view name) {
  double number = 0;
  return absl::SimpleAtod(FactOf(run, name), &number) ? std::optional(number) : std::nullopt;
}

std::optional<StepTime> CompareStepTimes(std::span<const RunPair> pairs, const Schema& schema) {
  std::vector<double> logs;
  for (const RunPair& pair : pairs) {
    if (!HadLikeHardware(pair) || HadUnevenLoad(pair)) continue;
    if (const std::optional<double> log_ratio = LogRatio(pair, schema)) logs.push_back(*log_ratio);
  }
  if (logs.empty()) return std::nullopt;
  const statistics::Summary summary = statistics::Summarize(logs);
  StepTime time{std::exp(summary.mean)};
  if (const statistics::Interval interval = statistics::IntervalOf(summary); summary.n > 1) {
    time.interval = {std::exp(interval.low), std::exp(interval.high)};
  }
  return time;
}

std::size_t CountUnevenlyLoaded(std::span<const RunPair> pairs, const Schema& schema) {
  return std::ranges::count_if(pairs, [&](const RunPair& pair) {
    return HadUnevenLoad(pair) && HadLikeHardware(pair) && LogRatio(pair, schema).has_value();
  });
}

}  // namespace uelu::reporters
