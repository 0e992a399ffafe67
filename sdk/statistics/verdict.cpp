#include "sdk/statistics/verdict.hpp"

#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>

#include "sdk/statistics/outcome.hpp"

namespace uelu::statistics {
namespace {

// A sign test has no standard error to which the tuning error could be added. So it counts a win as
// a loss if the difference is within this many times the tuning error.
constexpr double kErrorsOfDoubt = 2;

Verdict VerdictFrom(const Interval& interval, double margin) {
  if (interval.low > -margin && interval.high < margin) return Verdict::kEquivalent;
  if (interval.low > 0) return Verdict::kHigher;
  return interval.high < 0 ? Verdict::kLower : Verdict::kInconclusive;
}

// The paired differences. Empty unless the two runs of every pair have values and equal health.
std::optional<Summary> DifferencesOf(std::span<const Pair> pairs) {
  std::vector<double> differences;
  for (const Pair& pair : pairs) {
    if (pair.health != 0 || !pair.Difference()) return std::nullopt;
    differences.push_back(*pair.Difference());
  }
  Summary summary = Summarize(differences);
  if (!pairs.empty()) summary.shared_error = pairs.front().tuning_error;
  return summary;
}

struct SignTest {
  double p;
  Verdict leader;
};

// Empty if the side that leads may not win, because its runs were more often the less healthy.
std::optional<SignTest> TestBySigns(std::span<const Pair> pairs, int direction) {
  std::size_t higher = 0;
  std::size_t lower = 0;
  int health = 0;
  for (const Pair& pair : pairs) {
    if (pair.health != 0 && direction == 0) return std::nullopt;
    higher += pair.Side(direction) > 0 ? 1 : 0;
    lower += pair.Side(direction) < 0 ? 1 : 0;
    health += pair.health * direction;
  }
  if (higher > lower ? health < 0 : higher < lower && health > 0) return std::nullopt;
  // A lead that tuning's error could explain is no win.
  const int leader = higher > lower ? 1 : -1;
  const auto doubtful =
      static_cast<std::size_t>(std::ranges::count_if(pairs, [&](const Pair& pair) {
        return pair.health == 0 && pair.Side(direction) == leader &&
               std::abs(*pair.Difference()) <= kErrorsOfDoubt * pair.tuning_error;
      }));
  const std::size_t wins = std::max(higher, lower) - doubtful;
  const std::size_t losses = std::min(higher, lower) + doubtful;
  return SignTest{wins > losses ? TestSigns(wins, losses) : 1,
                  leader > 0 ? Verdict::kHigher : Verdict::kLower};
}

}  // namespace

std::optional<TTest> TestByMean(std::span<const Pair> pairs) {
  const std::optional<Summary> differences = DifferencesOf(pairs);
  return differences && !AreCopies(pairs) ? TestDifferences(*differences) : std::nullopt;
}

std::optional<double> PValue(std::span<const Pair> pairs, int direction) {
  if (pairs.size() < 2 || AreCopies(pairs)) return std::nullopt;
  if (const std::optional<TTest> test = TestByMean(pairs)) return test->p;
  const std::optional<SignTest> signs = TestBySigns(pairs, direction);
  return signs ? std::optional(signs->p) : std::nullopt;
}

Judgement Judge(std::span<const Pair> pairs, int direction, double level, double margin) {
  if (level == 0 || AreCopies(pairs)) return {Verdict::kInconclusive, level};
  if (const std::optional<Summary> differences = DifferencesOf(pairs)) {
    if (TestDifferences(*differences)) {
      const Interval interval = IntervalOf(*differences, level);
      return {VerdictFrom(interval, margin), level, interval};
    }
    // Every pair gave the same difference.
    if (std::abs(differences->mean) + kErrorsOfDoubt * differences->shared_error < margin &&
        TestSigns(pairs.size(), 0) < level) {
      return {Verdict::kEquivalent, level};
    }
  }
  const std::optional<SignTest> signs = TestBySigns(pairs, direction);
  return {signs && signs->p < level ? signs->leader : Verdict::kInconclusive, level};
}

Standing TestInSequence(std::span<const Pair> pairs, std::span<const Look> looks, int direction,
                        double margin) {
  constexpr std::size_t kEnoughCopies = 5;  // fewer values of a coarse metric may agree by chance
  Standing standing;
  for (const Look& look : looks) {
    standing.wanted = look.pairs;
    if (look.pairs > pairs.size()) break;
    standing.judgement = Judge(pairs.first(look.pairs), direction, look.level, margin);
    standing.pairs = look.pairs;
    ++standing.looks;
    if (standing.judgement.verdict != Verdict::kInconclusive) break;
    if (look.pairs >= kEnoughCopies && AreCopies(pairs.first(look.pairs))) break;
  }
  return standing;
}

bool ComparisonHas(std::uint32_t flag, const Design& design, const Arm& arm, const Arm& baseline) {
  return ((arm.flags | (baseline.name == design.baseline ? 0 : baseline.flags)) & flag) != 0;
}

std::size_t FamilySize(const Design& design, const Arm& baseline) {
  const auto others = static_cast<std::size_t>(std::max<std::int64_t>(design.comparisons, 1));
  const bool as_planned = design.baseline.empty() || design.baseline == baseline.name;
  return as_planned ? others : others * (others + 1) / 2;
}

std::vector<Look> LooksOf(const Design& design, const Arm& arm, const Arm& baseline) {
  const auto family = static_cast<double>(FamilySize(design, baseline));
  std::vector<Look> looks = Looks(design.first_look, design.seeds.size(), kSignificance / family);
  if (ComparisonHas(UELU_ARM_SEEDS_CHANGED, design, arm, baseline)) {
    for (Look& look : looks)
      look.level = AnytimeLevel(look.pairs, kSignificanceAfterReport / family);
  }
  return looks;
}

Standing TestInSequence(const ExperimentResults& experiment, const Arm& arm, const Arm& baseline) {
  std::vector<Pair> pairs;
  for (const std::int64_t seed : experiment.design.seeds) {
    const std::optional<Pair> pair = PairOf(arm, baseline, seed, experiment.schema);
    if (!pair) break;
    pairs.push_back(*pair);
  }
  return TestInSequence(pairs, LooksOf(experiment.design, arm, baseline),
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
