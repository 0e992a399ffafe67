#include "plugins/reporters/analysis/worth.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <cmath>
#include <map>

#include "plugins/reporters/analysis/changes.hpp"
#include "plugins/reporters/analysis/wording.hpp"

namespace uelu::reporters {
namespace {

struct BaselineCurve {
  std::optional<statistics::LengthCurve> curve{};
  std::string fault{};  // why there is none
};

BaselineCurve CurveOfBaseline(const ExperimentReport& experiment) {
  const ExperimentResults& results = *experiment.results;
  const Arm& baseline = *experiment.arms[experiment.baseline].arm;
  const int direction = statistics::Direction(experiment.primary);
  if (direction == 0) return {.fault = "the metric has no better direction"};
  if (!results.design.baseline.empty() && results.design.baseline != baseline.name)
    return {.fault = "only the planned baseline has runs at other lengths"};

  if (baseline.settings.Find(results.length_setting) != nullptr)
    return {.fault = "the baseline has a length of its own"};
  std::map<std::int64_t, std::vector<statistics::LengthScore>> by_seed;
  bool healthy = true;
  const auto add = [&](const RunResult& run, double length) {
    const std::optional<statistics::Health> health = statistics::HealthOf(run, results.schema);
    if (!health) return;
    healthy = healthy && health == statistics::Health::kStable;
    if (const std::optional<double> score = run.Final(experiment.primary.name))
      by_seed[run.seed].push_back({length, direction * *score});
  };
  for (const ExperimentResults& other : results.lengths) {
    const Arm* arm = other.Find(baseline.name);
    const double length = NumericSetting(other.settings, results.length_setting).value_or(NAN) /
                          NumericSetting(results.settings, results.length_setting).value_or(NAN);
    if (arm == nullptr || !std::isfinite(length) || length <= 0) continue;
    for (const RunResult& run : arm->runs) add(run, length);
  }
  for (const RunResult& run : baseline.runs) {
    if (by_seed.contains(run.seed)) add(run, 1);
  }
  if (!healthy) return {.fault = "a run on the baseline’s curve diverged or was unstable"};

  std::vector<std::vector<statistics::LengthScore>> seeds;
  for (auto& [seed, scores] : by_seed) seeds.push_back(std::move(scores));
  std::optional<statistics::LengthCurve> curve = statistics::LengthCurve::Fit(seeds);
  if (!curve) return {.fault = "the baseline has finished other lengths on fewer than two seeds"};
  if (!curve->Improves()) return {.fault = "the baseline does not clearly improve with length"};
  return {std::move(curve)};
}

Worth WorthOf(const ExperimentReport& experiment, const Comparison& c,
              const statistics::LengthCurve& curve) {
  const std::optional<statistics::Estimate> lead = LeadOf(experiment, c);
  if (!lead) return {.why_none = "the difference has no interval"};
  if (HasOtherEpochs(experiment, experiment.arms[c.arm]))
    return {.why_none = "its epochs have another number of steps"};
  Worth worth{curve.ComputeRatio(*lead)};
  if (!worth.on_curve)
    return {.why_none = "the interval reaches too far beyond the lengths that the baseline ran"};
  const auto times = [](const statistics::Estimate& ratio, double factor) {
    return statistics::Estimate{ratio.value * factor,
                                {ratio.interval.low * factor, ratio.interval.high * factor}};
  };
  const ArmReport& arm = experiment.arms[c.arm];
  worth.by_compute = times(*worth.on_curve, RatioOfLength(experiment, arm));
  if (c.step_time && c.step_time->interval) {
    worth.by_time =
        statistics::Product(*worth.by_compute, {c.step_time->ratio, *c.step_time->interval});
  }
  const double flops = RatioOfFact(experiment, arm, UELU_FACT_STEP_FLOPS).value_or(1);
  worth.counts_flops = std::abs(flops - 1) > kMatchedSize;
  if (worth.counts_flops) worth.by_compute = times(*worth.by_compute, flops);
  return worth;
}

// "7% [4, 10] less", or "2% [−1, 5] more".
std::string ChangeInCompute(const statistics::Estimate& ratio) {
  const bool less = ratio.value < 1;
  const auto percent = [less](double value) { return (less ? 100 : -100) * (1 - value); };
  const double low = percent(less ? ratio.interval.high : ratio.interval.low);
  const double high = percent(less ? ratio.interval.low : ratio.interval.high);
  // An end that rounded to 0 would hide on which side of it the interval lies.
  const Metric shown{.name = "", .decimals = std::abs(low) < 1 || high - low < 2 ? 1 : 0};
  return absl::StrCat(MetricText(percent(ratio.value), shown), "% [", MetricText(low, shown), ", ",
                      MetricText(high, shown), less ? "] less" : "] more");
}

std::string_view NounOf(const Metric& metric) {
  for (const std::string_view noun : {"loss", "accuracy", "perplexity", "error", "score"}) {
    if (absl::StrContainsIgnoreCase(metric.name, noun)) return noun;
  }
  return "result";
}

}  // namespace

void AddWorth(ExperimentReport& experiment) {
  if (experiment.results->lengths.empty()) return;
  const auto [curve, fault] = CurveOfBaseline(experiment);
  experiment.length_curve = curve;
  for (Comparison& c : experiment.comparisons) {
    if (c.IsTested()) c.worth = curve ? WorthOf(experiment, c, *curve) : Worth{.why_none = fault};
  }
}

std::vector<std::string> WorthFindings(const ExperimentReport& experiment) {
  std::vector<std::string> sentences;
  std::map<std::string, std::vector<std::string>> without;
  for (const Comparison& c : experiment.comparisons) {
    const std::string& label = experiment.arms[c.arm].label;
    const auto& [on_curve, by_compute, by_time, why_none, counts_flops] = c.worth;
    if (!why_none.empty()) without[why_none].push_back(label);
    if (!by_compute) continue;
    sentences.push_back(absl::StrCat(
        label, " needs ", ChangeInCompute(*by_compute), " compute for ",
        experiment.arms[experiment.baseline].label, "’s ", NounOf(experiment.primary),
        counts_flops ? " by FLOPs" : " by steps",
        by_time ? absl::StrCat(", and ", ChangeInCompute(*by_time), " by time.") : "."));
  }
  for (const auto& [why, labels] : without) {
    sentences.push_back(
        absl::StrCat("No figure of compute for ", absl::StrJoin(labels, ", "), ": ", why, "."));
  }
  return sentences;
}

}  // namespace uelu::reporters
