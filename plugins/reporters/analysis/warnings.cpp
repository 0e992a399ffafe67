#include "plugins/reporters/analysis/warnings.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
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

// One sentence for each reason.
std::vector<std::string> WithheldVerdicts(const ExperimentReport& experiment) {
  std::map<std::string, std::vector<std::string>> labels;
  for (const Comparison& c : experiment.comparisons) {
    if (c.IsWithheld()) labels[c.reason].push_back(experiment.arms[c.arm].label);
  }
  std::vector<std::string> sentences;
  for (const auto& [reason, arms] : labels)
    sentences.push_back(
        absl::StrCat("Withheld for ", absl::StrJoin(arms, ", "), ": ", reason, "."));
  return sentences;
}

std::string ChangedSeeds(const ExperimentReport& experiment) {
  std::vector<std::string> labels;
  for (const Comparison& c : experiment.comparisons) {
    if (c.seeds_changed && !c.IsWithheld()) labels.push_back(experiment.arms[c.arm].label);
  }
  if (labels.empty()) return "";
  return absl::StrCat(
      "The seeds changed after a report, so a stricter test, which stays valid "
      "however many are added, judges ",
      absl::StrJoin(labels, ", "), ". With max_seeds from the start, fewer seeds are needed.");
}

std::string LargerFamily(const ExperimentReport& experiment) {
  const Design& design = experiment.results->design;
  const std::size_t family =
      statistics::FamilySize(design, *experiment.arms[experiment.baseline].arm);
  const std::size_t present = experiment.comparisons.size();
  if (present == 0 || family <= present + experiment.waiting.size()) return "";
  return absl::StrCat("The error rate is shared among ", family, " tests, since ",
                      std::cmp_equal(family, design.comparisons)
                          ? "those that were dropped, replaced or not selected, or that used "
                            "another metric, still count."
                          : "the baseline is not the planned one, and any pair could be chosen.");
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
  const auto unfinished = [](const ArmReport& arm) {
    const auto left =
        std::ranges::count_if(arm.candidates, &statistics::CandidateScore::unfinished);
    return left == 0 ? "" : absl::StrCat(left, " of ", arm.candidates.size(), " candidates left");
  };
  return {AboutArms(experiment, "Tuning is not finished for ", unfinished),
          statistics::HasTestSplit(results.schema)
              ? ""
              : "There is no test split: as far as the metrics' names show, the data that chose "
                "the settings also scores them, which flatters every activation."};
}

}  // namespace

std::size_t CountEarlyCheckpoints(const ExperimentReport& experiment, const ArmReport& arm) {
  return std::ranges::count_if(
      arm.done, [&](const RunResult* run) { return IsEarly(*run, experiment.results->schema); });
}

std::vector<std::string> Warnings(const ExperimentReport& experiment) {
  std::vector<std::string> warnings = WithheldVerdicts(experiment);
  warnings.insert(warnings.end(), {ChangedSeeds(experiment), LargerFamily(experiment),
                                   UnequalSizes(experiment), WaitingArms(experiment),
                                   UnstableRuns(experiment), EarlyCheckpoints(experiment)});
  std::ranges::move(TuningWarnings(experiment), std::back_inserter(warnings));
  std::erase(warnings, "");
  return warnings;
}

}  // namespace uelu::reporters
