#include "plugins/reporters/analysis/warnings.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"
#include "sdk/statistics/outcome.hpp"

namespace uelu::reporters {
namespace {

// The opening, each arm of which `remark` has something to say, and the ending. Empty if none.
template <typename Remark>
std::string AboutArms(const ExperimentReport& experiment, std::string_view opening,
                      const Remark& remark, std::string_view ending = ".") {
  std::vector<std::string> arms;
  for (const ArmReport& arm : experiment.arms) {
    if (const std::string text = remark(arm); !text.empty())
      arms.push_back(absl::StrCat(arm.label, " (", text, ")"));
  }
  return arms.empty() ? "" : absl::StrCat(opening, absl::StrJoin(arms, ", "), ending);
}

std::string SeedsAfterAReport(const Design& design) {
  if (design.seeds_when_reported == 0) return "";
  return absl::StrCat("Seeds were added after a report on ", design.seeds_when_reported,
                      " of them, so a false verdict is likelier than 5%. The valid way is to set "
                      "max_seeds from the start, in a new output folder and with new seeds.");
}

std::string SeveralBuilds(const ExperimentReport& experiment) {
  std::set<std::string> builds;
  for (const ArmReport& arm : experiment.arms) {
    for (const RunResult* run : arm.done) {
      const auto fact = std::ranges::find(run->facts, UELU_FACT_LIBRARY, &Value::name);
      if (fact != run->facts.end())
        builds.merge(std::set<std::string>(absl::StrSplit(fact->text, ' ', absl::SkipEmpty())));
    }
  }
  return builds.size() < 2
             ? ""
             : absl::StrCat(
                   "The runs come from ", builds.size(),
                   " builds of the experiment’s plugin, which may differ in their results.");
}

std::string UnequalSizes(const ExperimentReport& experiment) {
  constexpr double kMatched = 0.01;
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  const auto excess = [&](const ArmReport& arm) {
    std::vector<std::string> parts;
    for (const auto& [fact, what] :
         {std::pair{UELU_FACT_PARAMETERS, "parameters"}, {UELU_FACT_STEP_FLOPS, "FLOPs"}}) {
      const double share = arm.Fact(fact).value_or(NAN) / baseline.Fact(fact).value_or(NAN) - 1;
      if (std::abs(share) > kMatched)
        parts.push_back(absl::StrFormat("%.1f%% %s %s", 100 * std::abs(share),
                                        share > 0 ? "more" : "fewer", what));
    }
    return absl::StrJoin(parts, " and ");
  };
  return AboutArms(experiment,
                   absl::StrCat("Not the size of the model with ", baseline.label, ": "), excess);
}

std::string WaitingArms(const ExperimentReport& experiment) {
  if (experiment.waiting.empty()) return "";
  const auto label = [](std::string* text, const ArmReport& arm) { *text += arm.label; };
  return absl::StrCat("Left out, since no run of theirs has ended: ",
                      absl::StrJoin(experiment.waiting, ", ", label), ".");
}

std::string UnstableRuns(const ExperimentReport& experiment) {
  return AboutArms(experiment, "Unstable runs, which ended far worse than their best checkpoint: ",
                   [](const ArmReport& arm) {
                     return arm.unstable == 0 ? ""
                                              : absl::StrCat(arm.unstable, " of ", arm.done.size());
                   });
}

bool IsEarly(const RunResult& run, const Schema& schema) {
  constexpr double kLastTenth = 0.9;
  return statistics::ScoredStep(run, schema).value_or(NAN) <
         kLastTenth * statistics::LastStep(run, schema).value_or(NAN);
}

std::string EarlyCheckpoints(const ExperimentReport& experiment) {
  const Schema& schema = experiment.results->schema;
  std::pair<double, double> earliest = {INFINITY,
                                        INFINITY};  // the step that was scored, and the last
  for (const ArmReport& arm : experiment.arms) {
    for (const RunResult* run : arm.done) {
      if (IsEarly(*run, schema))
        earliest = std::min(
            earliest, {*statistics::ScoredStep(*run, schema), *statistics::LastStep(*run, schema)});
    }
  }
  const auto count = [&](const ArmReport& arm) {
    const std::size_t early = CountEarlyCheckpoints(experiment, arm);
    return early == 0 ? "" : absl::StrCat(early, " of ", arm.done.size());
  };
  return AboutArms(experiment, "Scored at an early checkpoint: ", count,
                   absl::StrCat("; the earliest is ", OneLine(schema.step_name), " ",
                                Brief(earliest.first), " of ", Brief(earliest.second), "."));
}

std::vector<std::string> TuningWarnings(const ExperimentReport& experiment) {
  const ExperimentResults& results = *experiment.results;
  if (!results.design.IsTuned()) return {};
  const auto at_the_edge = [&](const ArmReport& arm) {
    return ValuesText(ChoicesAtTheEdge(experiment, arm));
  };
  const auto unfinished = [](const ArmReport& arm) {
    const auto left =
        std::ranges::count_if(arm.candidates, &statistics::CandidateScore::unfinished);
    return left == 0 ? "" : absl::StrCat(left, " of ", arm.candidates.size(), " candidates left");
  };
  // Its runs keep the earlier choice until `run` is given that activation again.
  const auto outdated = [&](const ArmReport& arm) {
    if (!arm.chosen || arm.arm->runs.empty()) return std::string();
    const std::vector<Value> best = TunedValues(results, results.candidates[*arm.chosen].settings);
    return best == TunedValues(results, arm.arm->tuned) ? "" : "now " + ValuesText(best);
  };
  return {AboutArms(experiment, "The best candidate is at the edge of the grid for ", at_the_edge,
                    ". A wider grid may do better."),
          AboutArms(experiment, "Tuning is not finished for ", unfinished),
          AboutArms(experiment, "Compared at a candidate that is no longer its best: ", outdated),
          statistics::HasTestSplit(results.schema)
              ? ""
              : "There is no test split: as far as the metrics' names show, the data that chose "
                "the settings also scores them, which flatters every activation."};
}

}  // namespace

std::vector<Value> ChoicesAtTheEdge(const ExperimentReport& experiment, const ArmReport& arm) {
  if (!arm.chosen) return {};
  const ExperimentResults& results = *experiment.results;
  std::vector<Value> edges;
  for (const Value& chosen : TunedValues(results, results.candidates[*arm.chosen].settings)) {
    const std::optional<double> number = NumberOf(chosen);
    bool has_lower = number == 0;
    bool has_higher = false;
    for (const ExperimentResults& candidate : results.candidates) {
      const Value* other = candidate.settings.Find(chosen.name);
      has_lower = has_lower || (other != nullptr && NumberOf(*other) < number);
      has_higher = has_higher || (other != nullptr && NumberOf(*other) > number);
    }
    if (has_lower != has_higher) edges.push_back(chosen);
  }
  return edges;
}

std::size_t CountEarlyCheckpoints(const ExperimentReport& experiment, const ArmReport& arm) {
  return std::ranges::count_if(
      arm.done, [&](const RunResult* run) { return IsEarly(*run, experiment.results->schema); });
}

std::vector<std::string> Warnings(const ExperimentReport& experiment) {
  std::vector<std::string> warnings = TuningWarnings(experiment);
  warnings.insert(warnings.begin(),
                  {SeedsAfterAReport(experiment.results->design), SeveralBuilds(experiment),
                   UnequalSizes(experiment), WaitingArms(experiment), UnstableRuns(experiment),
                   EarlyCheckpoints(experiment)});
  std::erase(warnings, "");
  return warnings;
}

}  // namespace uelu::reporters
