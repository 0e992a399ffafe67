#include "sdk/statistics/pairs.hpp"

#include <algorithm>
#include <cmath>

#include "sdk/statistics/outcome.hpp"

namespace uelu::statistics {

bool AgreeButForRounding(std::optional<double> a, std::optional<double> b) {
  constexpr double kRounding = 1e-6;
  return a && b ? std::abs(*a - *b) <= kRounding * std::abs(*a) : a == b;
}

std::optional<double> Pair::Difference() const {
  const double difference = value.value_or(NAN) - baseline.value_or(NAN);
  return std::isfinite(difference) ? std::optional(difference) : std::nullopt;
}

int Pair::Side(int direction) const {
  if (health != 0) return health * direction;
  const double difference = Difference().value_or(0);
  return difference > 0 ? 1 : difference < 0 ? -1 : 0;
}

double TuningError(const Arm& arm, const Arm& baseline) {
  return std::hypot(arm.tuning_error, baseline.tuning_error);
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
  Pair pair{.tuning_error = TuningError(arm, baseline)};
  if (our_health != Health::kDiverged) pair.value = ours->Final(metric);
  if (their_health != Health::kDiverged) pair.baseline = theirs->Final(metric);
  if (our_health != their_health) pair.health = our_health < their_health ? 1 : -1;
  return pair;
}

bool AreCopies(std::span<const Pair> pairs) {
  if (pairs.size() < 2 || (!pairs.front().value && !pairs.front().baseline)) return false;
  return std::ranges::all_of(pairs, [&first = pairs.front()](const Pair& pair) {
    return AgreeButForRounding(pair.value, first.value) &&
           AgreeButForRounding(pair.baseline, first.baseline);
  });
}

}  // namespace uelu::statistics
