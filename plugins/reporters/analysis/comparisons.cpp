#include "plugins/reporters/analysis/comparisons.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace uelu::reporters {
namespace {

using statistics::Pair;
using statistics::Verdict;

// A comparison that is yet to be judged, with the pairs that it rests on.
struct Evidence {
  Comparison comparison;
  std::vector<Pair> pairs{};
};

// The seeds that were planned for both arms or, in a sequential test, those of its last look.
std::vector<std::int64_t> SeedsToCompare(const Design& design, const Arm& arm, const Arm& baseline,
                                         const std::optional<statistics::Standing>& standing) {
  std::vector<std::int64_t> seeds;
  if (standing) {
    seeds = design.seeds;
    seeds.resize(standing->looks > 0 ? standing->pairs : standing->wanted);
    return seeds;
  }
  for (const RunResult& run : arm.runs) {
    if (baseline.Find(run.seed) != nullptr) seeds.push_back(run.seed);
  }
  return seeds;
}

// Empty (n = 0) if any pair lacks the value, since a mean of the others would flatter the arm.
template <typename ValueOf>
statistics::Summary SummarizeAll(std::span<const Pair> pairs, ValueOf value_of,
                                 statistics::Deviation deviation) {
  std::vector<double> values;
  for (const Pair& pair : pairs) {
    const std::optional<double> value = std::invoke(value_of, pair);
    if (!value) return {};
    values.push_back(*value);
  }
  return statistics::Summarize(values, deviation);
}

Evidence GatherEvidence(const ExperimentReport& experiment, const Design& design,
                        std::size_t index) {
  const ExperimentResults& results = *experiment.results;
  const ArmReport& report = experiment.arms[index];
  const Arm& arm = *report.arm;
  const Arm& baseline = *experiment.arms[experiment.baseline].arm;
  Evidence evidence{{.arm = index}};
  auto& [c, pairs] = evidence;
  c.seeds_changed = statistics::ComparisonHas(UELU_ARM_SEEDS_CHANGED, design, arm, baseline);
  if (design.IsSequential()) {
    c.standing = statistics::TestInSequence(results, arm, baseline);
    c.most_looks = statistics::LooksOf(design, arm, baseline).size();
  }

  const std::vector<std::int64_t> seeds = SeedsToCompare(design, arm, baseline, c.standing);
  for (const std::int64_t seed : seeds) {
    const std::optional<Pair> pair = statistics::PairOf(arm, baseline, seed, results.schema);
    if (pair) pairs.push_back(*pair);
    if (pair && pair->Difference()) c.runs.emplace_back(arm.Find(seed), baseline.Find(seed));
  }
  c.pairs = pairs.size();
  c.tuning_error = statistics::TuningError(arm, baseline);
  c.own = SummarizeAll(pairs, &Pair::value, report.deviation);
  c.difference = SummarizeAll(pairs, &Pair::Difference, statistics::Deviation::kPopulation);
  const int direction = statistics::Direction(experiment.primary);
  if (direction != 0) {
    c.wins = std::ranges::count(pairs, direction, [&](const Pair& p) { return p.Side(direction); });
  }
  if (c.runs.size() == pairs.size()) c.step_time = CompareStepTimes(c.runs, results.schema);

  c.reason = ReasonToWithhold(experiment, report, pairs, c.standing ? 0 : seeds.size() - c.pairs);
  if (!c.reason.empty()) {
    c.verdict = "withheld";
  } else {
    c.test = statistics::TestByMean(pairs);
    c.p_value = statistics::PValue(pairs, direction);
  }
  return evidence;
}

const char* NameOf(Verdict verdict, int direction) {
  if (verdict == Verdict::kInconclusive) return "inconclusive";
  if (verdict == Verdict::kEquivalent) return "equivalent";
  const int side = verdict == Verdict::kHigher ? 1 : -1;
  if (direction == 0) return side > 0 ? "higher" : "lower";
  return side == direction ? "better" : "worse";
}

void SetVerdict(const statistics::Judgement& judgement, int direction, Comparison& comparison) {
  comparison.verdict = NameOf(judgement.verdict, direction);
  comparison.interval = judgement.interval;
  if (judgement.level > 0) comparison.level = judgement.level;
}

// No run can change this verdict, so it also takes the place of a withheld one.
void MarkAsRescaled(const std::string& rescaling, Comparison& c) {
  c.reason =
      "it is " + rescaling + (c.IsWithheld() ? "; it has no interval, since " : "") + c.reason;
  c.verdict = "rescaled";
  c.seeds_needed = c.seeds_needed_uncorrected = std::nullopt;
}

// Holm's method does not control false verdicts of equivalence, or repeated looks at the results.
bool IsJudgedByHolm(const Design& design, const Comparison& c) {
  return !design.IsSequential() && design.margin == 0 && !c.seeds_changed && c.p_value;
}

// Returns each comparison's significance level. Fills in Holm's p and the seeds needed, too.
std::vector<double> ShareErrorRate(const Design& design, std::size_t family,
                                   std::vector<Evidence>& all) {
  // A test that Holm's method does not judge counts as p = 1, so it passes no share to the others.
  std::vector<double> p_values;
  for (const auto& [c, pairs] : all) p_values.push_back(IsJudgedByHolm(design, c) ? *c.p_value : 1);
  const std::vector<double> adjusted = statistics::AdjustByHolm(p_values, family);
  std::vector<double> levels = statistics::HolmLevels(p_values, family);

  const auto tests = static_cast<double>(family);
  for (std::size_t i = 0; i < all.size(); ++i) {
    Comparison& c = all[i].comparison;
    if (!IsJudgedByHolm(design, c)) {
      levels[i] = c.seeds_changed ? statistics::AnytimeLevel(
                                        c.pairs, statistics::kSignificanceAfterReport / tests)
                                  : statistics::kSignificance / tests;
      continue;
    }
    c.p_holm = adjusted[i];
    // This estimate assumes that seeds shrink all the error. Outlook allows for tuning's, too.
    if (!c.test || c.tuning_error > 0) continue;
    c.seeds_needed = statistics::SeedsNeeded(c.test->effect, statistics::kSignificance / tests);
    c.seeds_needed_uncorrected = statistics::SeedsNeeded(c.test->effect, statistics::kSignificance);
  }
  return levels;
}

}  // namespace

std::vector<Comparison> CompareWithBaseline(const ExperimentReport& experiment) {
  Design design = experiment.results->design;
  design.comparisons = std::max<std::int64_t>(design.comparisons, std::ssize(experiment.arms) - 1);
  std::vector<Evidence> all;
  for (std::size_t arm = 0; arm < experiment.arms.size(); ++arm) {
    if (arm != experiment.baseline) all.push_back(GatherEvidence(experiment, design, arm));
  }
  const std::vector<double> levels = ShareErrorRate(
      design, statistics::FamilySize(design, *experiment.arms[experiment.baseline].arm), all);

  const int direction = statistics::Direction(experiment.primary);
  std::vector<Comparison> comparisons;
  for (auto& [c, pairs] : all) {
    if (!c.IsWithheld() && (c.standing || c.pairs > 1)) {
      SetVerdict(c.standing ? c.standing->judgement
                            : statistics::Judge(pairs, direction, levels[comparisons.size()],
                                                design.margin),
                 direction, c);
    }
    if (const std::string& rescaling = experiment.arms[c.arm].rescaling; !rescaling.empty())
      MarkAsRescaled(rescaling, c);
    comparisons.push_back(std::move(c));
  }
  return comparisons;
}

}  // namespace uelu::reporters
