// Finding the comparisons that no test can make valid.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <vector>

#include "plugins/reporters/analysis/comparisons.hpp"
#include "plugins/reporters/analysis/wording.hpp"

namespace uelu::reporters {
namespace {

// Why the arm's tuning cannot be trusted, or empty if it can. `whose` is "its" or "the baseline’s".
std::string FaultOfTuning(const ExperimentResults& results, const ArmReport& arm,
                          std::string_view whose) {
  if (!results.design.IsTuned()) return "";
  if (!arm.arm->tuning_fault.empty()) return absl::StrCat(whose, " ", arm.arm->tuning_fault);
  if ((arm.arm->flags & UELU_ARM_CHOICE_LEFT_OUT) == 0) return "";
  return absl::StrCat(whose, " earlier best candidate has left the grid, so put it back");
}

bool IsTie(const statistics::Pair& pair) {
  return statistics::AgreeButForRounding(pair.value, pair.baseline);
}

bool AnyEndedEarly(const ArmReport& arm) {
  return std::ranges::any_of(arm.done, [](const RunResult* run) {
    return std::ranges::count(run->facts, UELU_FACT_ENDED_EARLY, &Value::name) > 0;
  });
}

// Whether every arm has the baseline's value, on each seed that both finished.
bool AllArmsAreEqual(const ExperimentReport& experiment) {
  const Arm& baseline = *experiment.arms[experiment.baseline].arm;
  bool any_value = false;
  for (const ArmReport& arm : experiment.arms) {
    if (arm.arm == &baseline) continue;
    for (const RunResult& run : arm.arm->runs) {
      const auto pair =
          statistics::PairOf(*arm.arm, baseline, run.seed, experiment.results->schema);
      if (pair && !IsTie(*pair)) return false;
      any_value = any_value || (pair && pair->value);
    }
  }
  return any_value;
}

}  // namespace

std::string ReasonToWithhold(const ExperimentReport& experiment, const ArmReport& arm,
                             std::span<const statistics::Pair> pairs, std::size_t unfinished) {
  const ExperimentResults& results = *experiment.results;
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  std::vector<std::string> reasons = {FaultOfTuning(results, arm, "its"),
                                      FaultOfTuning(results, baseline, "the baseline’s")};
  if ((results.flags & UELU_RESULTS_MIXED_BUILDS) != 0) {
    reasons.emplace_back(
        "the runs come from several builds of the experiment’s plugin, so give `run` "
        "--results-unchanged if they agree");
  }
  if (statistics::ComparisonHas(UELU_ARM_SEEDS_LEFT_OUT, results.design, *arm.arm, *baseline.arm)) {
    reasons.emplace_back(
        "some of its seeds were dropped or not selected, and a test needs all of them");
  }
  if (AnyEndedEarly(arm) || AnyEndedEarly(baseline)) {
    reasons.emplace_back(
        "a run’s curve ends before the others’, so its trainer may have died; delete that run’s "
        "folder and give `run` again");
  }
  if (unfinished > 0) {
    reasons.push_back(absl::StrCat("the runs of ", unfinished, " of the ",
                                   unfinished + pairs.size(),
                                   " seeds have failed or are not finished"));
  }
  if (statistics::AreCopies(pairs))
    reasons.emplace_back("every seed gave the same values, so the seed seems unused");
  if (!pairs.empty() && arm.rescaling.empty() && std::ranges::all_of(pairs, IsTie) &&
      AllArmsAreEqual(experiment))
    reasons.emplace_back("every activation gave the same values, so the activation seems unused");
  reasons.erase(std::ranges::unique(reasons).begin(), reasons.end());
  std::erase(reasons, "");
  return absl::StrJoin(reasons, "; ");
}

}  // namespace uelu::reporters
