#include "sdk/statistics/verdict.hpp"

#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>

#include "sdk/statistics/outcome.hpp"
#include "sdk/statistics/primary_metric.hpp"

namespace uelu::statistics {
namespace {

Verdict VerdictFrom(const Interval& interval, double margin) {
  if (interval.low > -margin && interval.high < margin) return Verdict::kEquivalent;
  if (interval.low > 0) return Verdict::kHigher;
  return interval.high < 0 ? Verdict::kLower : Verdict::kInconclusive;
}

Verdict VerdictFromSigns(std::span<const Pair> pairs, int direction, double level) {
  std::size_t higher = 0;
  std::size_t lower = 0;
  int health = 0;
  for (const Pair& pair : pairs) {
    if (pair.health != 0 && direction == 0) return Verdict::kInconclusive;
    const double sign = pair.health != 0 ? pair.health * direction : pair.difference.value_or(0);
    higher += sign > 0 ? 1 : 0;
    lower += sign < 0 ? 1 : 0;
    health += pair.health * direction;
  }
  const int side = higher > lower ? 1 : -1;
  if (TestSigns(higher, lower) >= level || health * side < 0) return Verdict::kInconclusive;
  return side > 0 ? Verdict::kHigher : Verdict::kLower;
}

}  // namespace

Judgement Judge(std::span<const Pair> pairs, int direction, double level, double margin) {
  std::vector<double> differences;
  for (const Pair& pair : pairs) {
    if (pair.health == 0 && pair.difference) differences.push_back(*pair.difference);
  }
  if (differences.size() == pairs.size()) {
    const Summary summary = Summarize(differences);
    if (TestDifferences(summary)) {
      const Interval interval = IntervalOf(summary, level);
      return {VerdictFrom(interval, margin), level, interval};
    }
    // Every pair gave the same difference.
    if (std::abs(summary.mean) < margin && TestSigns(pairs.size(), 0) < level) {
      return {Verdict::kEquivalent, level};
    }
  }
  return {VerdictFromSigns(pairs, direction, level), level};
}

Standing TestInSequence(std::span<const Pair> pairs, std::span<const Look> looks, int direction,
                        double margin) {
  Standing standing;
  for (const Look& look : looks) {
    standing.wanted = look.pairs;
    if (look.pairs > pairs.size()) break;
    standing.judgement = Judge(pairs.first(look.pairs), direction, look.level, margin);
    standing.pairs = look.pairs;
    ++standing.looks;
    if (standing.judgement.verdict != Verdict::kInconclusive) break;
  }
  return standing;
}

std::optional<Pair> PairOf(const Arm& arm, const Arm& baseline, std::int64_t seed,
                           const Schema& schema) {
  const RunResult* ours = arm.Find(seed);
  const RunResult* theirs = baseline.Find(seed);
  if (ours == nullptr || theirs == nullptr) return std::nullopt;
  const std::optional<Health> our_health = HealthOf(*ours, schema);
  const std::optional<Health> their_health = HealthOf(*theirs, schema);
  if (!our_health || !their_health) return std::nullopt;

  const std::string metric = PrimaryMetric(schema).name;
  const double difference = ours->Final(metric).value_or(NAN) - theirs->Final(metric).value_or(NAN);
  return Pair{std::isfinite(difference) ? std::optional(difference) : std::nullopt,
              our_health == their_health  ? 0
              : our_health < their_health ? 1
                                          : -1};
}

const std::vector<Look>& LooksOf(const Design& design) {
  return Looks(design.first_look, design.seeds.size(),
               kSignificance / static_cast<double>(std::max<std::int64_t>(design.comparisons, 1)));
}

Standing TestInSequence(const ExperimentResults& experiment, const Arm& arm, const Arm& baseline) {
  std::vector<Pair> pairs;
  for (const std::int64_t seed : experiment.design.seeds) {
    const std::optional<Pair> pair = PairOf(arm, baseline, seed, experiment.schema);
    if (!pair) break;
    pairs.push_back(*pair);
  }
  return TestInSequence(pairs, LooksOf(experiment.design),
                        Direction(PrimaryMetric(experiment.schema)), experiment.design.margin);
}

std::optional<std::size_t> FindBaseline(std::span<const Arm> arms, std::string_view wanted) {
  auto found = std::ranges::find(arms, wanted, &Arm::name);
  if (found == arms.end()) {
    found = std::ranges::find_if(arms, [&](const Arm& arm) {
      return absl::EqualsIgnoreCase(arm.name, wanted) || absl::EqualsIgnoreCase(arm.label, wanted);
    });
  }
  return found == arms.end() ? std::nullopt : std::optional<std::size_t>(found - arms.begin());
}

}  // namespace uelu::statistics
