#include "host/store/history.hpp"

#include <algorithm>
#include <utility>

#include "host/store/identity.hpp"
#include "host/store/record.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/statistics/outcome.hpp"
#include "sdk/statistics/tuning.hpp"
#include "sdk/statistics/verdict.hpp"

namespace uelu::host {
namespace {

constexpr std::size_t kFewestSeedsOfATest = 2;

SeedSet SeedsWhere(const Arm& arm, bool (*has_status)(std::uint32_t)) {
  SeedSet seeds;
  for (const RunResult& run : arm.runs) {
    if (has_status(run.status)) seeds.insert(run.seed);
  }
  return seeds;
}

SeedSet PlannedSeeds(const Arm& arm) {
  return SeedsWhere(arm, [](std::uint32_t) { return true; });
}

SeedSet Common(const SeedSet& a, const SeedSet& b) {
  SeedSet both;
  std::ranges::set_intersection(a, b, std::inserter(both, both.end()));
  return both;
}

SeedSet Without(SeedSet seeds, const SeedSet& others) {
  std::erase_if(seeds, [&](std::int64_t seed) { return others.contains(seed); });
  return seeds;
}

// The design's baseline, or null if that has no runs.
const Arm* PlannedBaseline(const ExperimentResults& experiment) {
  const Arm* baseline = experiment.Find(experiment.design.baseline);
  return baseline == nullptr || baseline->runs.empty() ? nullptr : baseline;
}

// Whether the two are one version of an arm, whatever their tuning.
bool IsSameVersion(const auto& a, const auto& b) {
  const auto as_spec = [](const auto& arm) {
    return ArmSpec{.name = "",
                   .formula = arm.formula,
                   .formula_hash = formula::Hash(arm.formula),
                   .roles = arm.roles,
                   .settings = arm.settings};
  };
  return Difference(as_spec(a), as_spec(b)).empty();
}

// The history's entry for that version of an arm, or null. `arms` may be const.
template <typename Arms>
auto* FindSeen(Arms& arms, const std::string& name, const auto& arm) {
  decltype(&arms.begin()->second.front()) found = nullptr;
  const auto versions = arms.find(name);
  if (versions == arms.end()) return found;
  for (auto& seen : versions->second) {
    if (IsSameVersion(seen, arm) && seen.tuned.values == arm.tuned.values) found = &seen;
  }
  return found;
}

template <typename Arms>
auto* FindSeen(Arms& arms, const Arm& arm) {
  return FindSeen(arms, arm.name, arm);
}

// The seeds that once had results, for the arm or for its baseline, and whose runs have been
// removed.
SeedSet LostSeeds(const History& history, const ExperimentResults& experiment, const Arm& arm) {
  const auto lost_by = [&](const Arm& one) {
    const SeenArm* seen = FindSeen(history.arms, one);
    return seen == nullptr ? SeedSet() : Without(seen->ended, PlannedSeeds(one));
  };
  SeedSet lost = lost_by(arm);
  const Arm* baseline = PlannedBaseline(experiment);
  if (baseline == nullptr || baseline == &arm) return lost;
  lost.merge(Common(lost_by(*baseline), PlannedSeeds(arm)));

  // A sequential test takes its seeds in order, so those after its last look do not count as lost.
  const Design& design = experiment.design;
  if (design.IsSequential() && !lost.empty()) {
    const std::size_t needed = statistics::TestInSequence(experiment, arm, *baseline).wanted;
    for (std::size_t i = needed; i < design.seeds.size(); ++i) lost.erase(design.seeds[i]);
  }
  return lost;
}

// Whether a candidate that tuning once chose has left the grid. That could hide a choice at the
// grid's edge.
bool HasLostAChoice(const History& history, const ExperimentResults& experiment, const Arm& arm) {
  if (!experiment.design.IsTuned() || !history.arms.contains(arm.name)) return false;
  return std::ranges::any_of(history.arms.at(arm.name), [&](const SeenArm& seen) {
    const std::vector<Value> choice = statistics::TunedValues(experiment, seen.tuned);
    const auto is_choice = [&](const ExperimentResults& candidate) {
      return statistics::TunedValues(experiment, candidate.settings) == choice;
    };
    return choice.size() == experiment.design.tuned.size() && IsSameVersion(seen, arm) &&
           std::ranges::none_of(experiment.candidates, is_choice);
  });
}

}  // namespace

SeedSet ComparedSeeds(const ExperimentResults& experiment, const Arm& arm) {
  const Arm* baseline = PlannedBaseline(experiment);
  return Common(PlannedSeeds(arm), PlannedSeeds(baseline == nullptr ? arm : *baseline));
}

void History::NoteEndedRuns(const ExperimentResults& experiment) {
  for (const Arm& arm : experiment.arms) {
    SeedSet ended = SeedsWhere(
        arm, [](std::uint32_t status) { return IsFinished(status) || status == UELU_RUN_FAILED; });
    if (ended.empty()) continue;
    if (!SeedsWhere(arm, IsFinished).empty() && !experiment.schema.final_metrics.empty())
      metrics.insert(statistics::PrimaryMetric(experiment.schema).name);
    SeenArm* seen = FindSeen(arms, arm);
    if (seen == nullptr)
      seen = &arms[arm.name].emplace_back(SeenArm{.formula = arm.formula,
                                                  .tuned = arm.tuned,
                                                  .roles = arm.roles,
                                                  .settings = arm.settings});
    seen->ended.merge(ended);
  }
}

void History::NoteReport(const ExperimentResults& experiment) {
  NoteEndedRuns(experiment);
  const auto has_enough = [](const Arm& arm) {
    return SeedsWhere(arm, IsFinished).size() >= kFewestSeedsOfATest;
  };
  if (std::ranges::count_if(experiment.arms, has_enough) < 2) return;
  for (const Arm& arm : experiment.arms) {
    SeenArm* seen = FindSeen(arms, arm);
    if (!has_enough(arm) || !seen->first_report.empty()) continue;
    if (SeedSet seeds = ComparedSeeds(experiment, arm); seeds.size() >= kFewestSeedsOfATest)
      seen->first_report = std::move(seeds);
  }
}

void History::NotePlannedTogether(const ExperimentResults& before, const ExperimentResults& after) {
  for (const Arm& arm : before.arms) {
    SeenArm* seen = FindSeen(arms, arm);
    const Arm* grown = after.Find(arm.name);
    if (seen == nullptr || seen->first_report.empty() || grown == nullptr) continue;
    seen->first_report.merge(Without(ComparedSeeds(after, *grown), ComparedSeeds(before, arm)));
  }
}

void History::Join(const History& other) {
  metrics.insert(other.metrics.begin(), other.metrics.end());
  if (first_finalists == 0) first_finalists = other.first_finalists;
  for (const auto& [name, versions] : other.arms) {
    for (const SeenArm& theirs : versions) {
      SeenArm* ours = FindSeen(arms, name, theirs);
      if (ours == nullptr) ours = &arms[name].emplace_back(theirs);
      ours->ended.insert(theirs.ended.begin(), theirs.ended.end());
      // Of two reports, the one on fewer seeds came first.
      const std::size_t seeds = theirs.first_report.size();
      if (seeds > 0 && (ours->first_report.empty() || seeds < ours->first_report.size()))
        ours->first_report = theirs.first_report;
    }
  }
}

bool History::HasTested(const std::string& name) const {
  return arms.contains(name) && std::ranges::any_of(arms.at(name), [](const SeenArm& seen) {
           return seen.ended.size() >= kFewestSeedsOfATest;
         });
}

std::int64_t History::CountComparisons(const std::vector<ArmSpec>& planned) const {
  std::map<std::string, std::vector<SeenArm>> counted;
  std::int64_t count = 0;
  const auto add = [&](const std::string& name, const auto& arm) {
    const auto is_same = [&](const SeenArm& other) { return IsSameVersion(other, arm); };
    if (std::ranges::any_of(counted[name], is_same)) return;
    counted[name].push_back({.formula = arm.formula, .roles = arm.roles, .settings = arm.settings});
    ++count;
  };
  for (const auto& [name, versions] : arms) {
    for (const SeenArm& seen : versions) add(name, seen);
  }
  for (const ArmSpec& arm : planned) add(arm.name, arm);
  count = std::max<std::int64_t>(count - 1, 0);
  if (first_finalists > 0)
    count = std::max(count, (count * count + first_finalists - 1) / first_finalists);
  return count * std::max<std::int64_t>(std::ssize(metrics), 1);
}

void History::Mark(ExperimentResults& experiment) const {
  Design& design = experiment.design;
  History so_far = *this;
  so_far.NoteEndedRuns(experiment);
  design.comparisons = std::max(design.comparisons, so_far.CountComparisons({}));

  design.seeds_when_reported = 0;
  for (Arm& arm : experiment.arms) {
    const SeenArm* seen = FindSeen(arms, arm);
    if (seen == nullptr || seen->first_report.empty() ||
        (!design.IsSequential() && seen->first_report == ComparedSeeds(experiment, arm)))
      continue;
    arm.flags |= UELU_ARM_SEEDS_CHANGED;
    const std::int64_t seeds = std::ssize(seen->first_report);
    if (design.seeds_when_reported == 0 || seeds < design.seeds_when_reported)
      design.seeds_when_reported = seeds;
  }
  for (Arm& arm : experiment.arms) {
    if (!LostSeeds(*this, experiment, arm).empty()) arm.flags |= UELU_ARM_SEEDS_LEFT_OUT;
    if (HasLostAChoice(*this, experiment, arm)) arm.flags |= UELU_ARM_CHOICE_LEFT_OUT;
  }
}

}  // namespace uelu::host
