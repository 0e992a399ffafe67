#include "plugins/reporters/analysis/comparisons.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace uelu::reporters {
namespace {

using RunsBySeed = std::map<std::int64_t, const RunResult*>;

bool RanAlike(const RunResult& a, const RunResult& b) {
  return std::ranges::all_of(std::array{"threads", "device", "kernels"}, [&](const char* name) {
    const auto fact = [name](const RunResult& run) {
      const auto found = std::ranges::find(run.facts, name, &Value::name);
      return found == run.facts.end() ? "" : found->text;
    };
    return fact(a) == fact(b);
  });
}

Comparison Pair(const ArmReport& arm, const RunsBySeed& baseline, const Metric& metric) {
  std::vector<double> differences;
  double seconds = 0;
  double baseline_seconds = 0;
  for (const RunResult* run : arm.done) {
    const auto partner = baseline.find(run->seed);
    if (partner == baseline.end()) continue;
    const std::optional<double> ours = run->Final(metric.name);
    const std::optional<double> theirs = partner->second->Final(metric.name);
    if (!ours || !theirs) continue;
    differences.push_back(*ours - *theirs);

    const std::optional<double> our_time = run->Final(kTotalSeconds);
    const std::optional<double> their_time = partner->second->Final(kTotalSeconds);
    if (!our_time || !their_time || !RanAlike(*run, *partner->second)) continue;
    seconds += *our_time;
    baseline_seconds += *their_time;
  }

  Comparison comparison{.difference = statistics::Summarize(differences)};
  comparison.test = statistics::TestDifferences(comparison.difference);
  if (const int direction = statistics::Direction(metric); direction != 0) {
    comparison.wins =
        std::ranges::count_if(differences, [&](double d) { return d * direction > 0; });
  }
  if (baseline_seconds > 0) comparison.time_ratio = seconds / baseline_seconds;
  return comparison;
}

const char* SignificantVerdict(double difference, int direction) {
  if (direction == 0) return difference > 0 ? "higher" : "lower";
  return difference * direction > 0 ? "better" : "worse";
}

void Judge(std::vector<Comparison>& comparisons, int direction) {
  std::vector<double> p_values;
  for (const Comparison& comparison : comparisons) {
    if (comparison.test) p_values.push_back(comparison.test->p);
  }
  const std::vector<double> adjusted = statistics::AdjustByHolm(p_values);
  auto p_holm = adjusted.begin();
  for (Comparison& comparison : comparisons) {
    if (!comparison.test) continue;
    const double effect = comparison.test->effect;
    comparison.p_holm = *p_holm++;
    comparison.seeds_needed = statistics::SeedsNeeded(
        effect, statistics::kSignificance / static_cast<double>(adjusted.size()));
    comparison.seeds_needed_uncorrected =
        statistics::SeedsNeeded(effect, statistics::kSignificance);
    if (*comparison.p_holm < statistics::kSignificance) {
      comparison.verdict = SignificantVerdict(comparison.difference.mean, direction);
    }
  }
}

}  // namespace

std::vector<Comparison> CompareWithBaseline(const ExperimentReport& experiment) {
  RunsBySeed baseline;
  for (const RunResult* run : experiment.arms[experiment.baseline].done) baseline[run->seed] = run;

  std::vector<Comparison> comparisons;
  for (std::size_t arm = 0; arm < experiment.arms.size(); ++arm) {
    if (arm == experiment.baseline) continue;
    comparisons.push_back(Pair(experiment.arms[arm], baseline, experiment.primary));
    comparisons.back().arm = arm;
  }
  Judge(comparisons, statistics::Direction(experiment.primary));
  return comparisons;
}

}  // namespace uelu::reporters
