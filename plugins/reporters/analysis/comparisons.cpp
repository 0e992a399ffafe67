#include "plugins/reporters/analysis/comparisons.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "plugins/reporters/analysis/timing.hpp"

namespace uelu::reporters {
namespace {

using statistics::Verdict;

std::vector<std::int64_t> SeedsOf(const Arm& arm) {
  std::vector<std::int64_t> seeds;
  for (const RunResult& run : arm.runs) seeds.push_back(run.seed);
  return seeds;
}

// All but the verdict and what it rests on.
Comparison Measure(const ExperimentReport& experiment, std::size_t index,
                   std::span<const std::int64_t> seeds) {
  const Metric& metric = experiment.primary;
  const auto by_seed = [&](std::size_t arm) {
    std::map<std::int64_t, const RunResult*> runs;
    for (const RunResult* run : experiment.arms[arm].done) {
      if (run->Final(metric.name)) runs[run->seed] = run;
    }
    return runs;
  };
  const auto ours = by_seed(index);
  const auto theirs = by_seed(experiment.baseline);
  std::vector<RunPair> pairs;
  std::vector<double> differences;
  for (const std::int64_t seed : seeds) {
    if (!ours.contains(seed) || !theirs.contains(seed)) continue;
    const auto [run, partner] = pairs.emplace_back(ours.at(seed), theirs.at(seed));
    differences.push_back(*run->Final(metric.name) - *partner->Final(metric.name));
  }

  Comparison comparison{.arm = index, .difference = statistics::Summarize(differences)};
  comparison.test = statistics::TestDifferences(comparison.difference);
  if (const int direction = statistics::Direction(metric); direction != 0) {
    comparison.wins =
        std::ranges::count_if(differences, [&](double d) { return d * direction > 0; });
  }
  comparison.time_ratio = TotalTimeRatio(pairs);
  comparison.pace = PaceOf(pairs, experiment.results->schema);
  return comparison;
}

const char* NameOf(Verdict verdict, int direction) {
  if (verdict == Verdict::kInconclusive) return "inconclusive";
  if (verdict == Verdict::kEquivalent) return "equivalent";
  const int side = verdict == Verdict::kHigher ? 1 : -1;
  if (direction == 0) return side > 0 ? "higher" : "lower";
  return side == direction ? "better" : "worse";
}

void Adopt(const statistics::Judgement& judgement, const Metric& metric, Comparison& comparison) {
  comparison.verdict = NameOf(judgement.verdict, statistics::Direction(metric));
  comparison.interval = judgement.interval;
  if (judgement.level > 0) comparison.level = judgement.level;
}

Comparison CompareInSequence(const ExperimentReport& experiment, std::size_t index) {
  const ExperimentResults& results = *experiment.results;
  const statistics::Standing standing = statistics::TestInSequence(
      results, *experiment.arms[index].arm, *experiment.arms[experiment.baseline].arm);
  Comparison comparison = Measure(
      experiment, index,
      std::span(results.design.seeds).first(standing.looks > 0 ? standing.pairs : standing.wanted));
  comparison.standing = standing;
  Adopt(standing.judgement, experiment.primary, comparison);
  return comparison;
}

// Holm's method would not also cover false verdicts of equivalence, so each has an equal share.
void JudgeWithMargin(const ExperimentReport& experiment, std::vector<Comparison>& comparisons) {
  const ExperimentResults& results = *experiment.results;
  const double level = statistics::kSignificance / static_cast<double>(comparisons.size());
  for (Comparison& comparison : comparisons) {
    const Arm& arm = *experiment.arms[comparison.arm].arm;
    std::vector<statistics::Pair> pairs;
    for (const std::int64_t seed : SeedsOf(arm)) {
      if (const auto pair = statistics::PairOf(arm, *experiment.arms[experiment.baseline].arm, seed,
                                               results.schema))
        pairs.push_back(*pair);
    }
    Adopt(statistics::Judge(pairs, statistics::Direction(experiment.primary), level,
                            results.design.margin),
          experiment.primary, comparison);
  }
}

void JudgeByHolm(const Metric& metric, std::vector<Comparison>& comparisons) {
  std::vector<double> p_values;
  for (const Comparison& comparison : comparisons) {
    if (comparison.test) p_values.push_back(comparison.test->p);
  }
  const std::vector<double> adjusted = statistics::AdjustByHolm(p_values);
  const std::vector<double> levels = statistics::HolmLevels(p_values);
  std::size_t i = 0;
  for (Comparison& comparison : comparisons) {
    if (!comparison.test) continue;
    const double effect = comparison.test->effect;
    comparison.p_holm = adjusted[i];
    comparison.seeds_needed = statistics::SeedsNeeded(
        effect, statistics::kSignificance / static_cast<double>(adjusted.size()));
    comparison.seeds_needed_uncorrected =
        statistics::SeedsNeeded(effect, statistics::kSignificance);
    const Verdict side = comparison.difference.mean > 0 ? Verdict::kHigher : Verdict::kLower;
    Adopt({adjusted[i] < statistics::kSignificance ? side : Verdict::kInconclusive, levels[i],
           statistics::IntervalOf(comparison.difference, levels[i])},
          metric, comparison);
    ++i;
  }
}

}  // namespace

std::vector<Comparison> CompareWithBaseline(const ExperimentReport& experiment) {
  const Design& design = experiment.results->design;
  std::vector<Comparison> comparisons;
  for (std::size_t arm = 0; arm < experiment.arms.size(); ++arm) {
    if (arm == experiment.baseline) continue;
    comparisons.push_back(design.IsSequential()
                              ? CompareInSequence(experiment, arm)
                              : Measure(experiment, arm, SeedsOf(*experiment.arms[arm].arm)));
  }
  if (design.IsSequential()) return comparisons;
  design.margin > 0 ? JudgeWithMargin(experiment, comparisons)
                    : JudgeByHolm(experiment.primary, comparisons);
  return comparisons;
}

}  // namespace uelu::reporters
