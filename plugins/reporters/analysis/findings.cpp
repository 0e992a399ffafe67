#include "plugins/reporters/analysis/findings.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <utility>

#include "plugins/reporters/analysis/changes.hpp"
#include "plugins/reporters/analysis/comparisons.hpp"
#include "plugins/reporters/analysis/leaders.hpp"
#include "plugins/reporters/analysis/outlook.hpp"
#include "plugins/reporters/analysis/rescaling.hpp"
#include "plugins/reporters/analysis/scope.hpp"
#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/analysis/worth.hpp"
#include "plugins/reporters/output/text.hpp"
#include "sdk/statistics/outcome.hpp"

namespace uelu::reporters {
namespace {

std::string Leader(const ExperimentReport& experiment) {
  const Metric& metric = experiment.primary;
  const int direction = statistics::Direction(metric);
  if (std::ranges::all_of(experiment.arms, [](const ArmReport& arm) { return arm.done.empty(); }))
    return "No run has finished.";
  const ArmReport* leader = nullptr;
  statistics::Summary best;
  for (const ArmReport& arm : experiment.arms) {
    const statistics::Summary summary = arm.Final(metric.name);
    if (summary.n == 0 || !arm.IsHealthy() ||
        (leader != nullptr && (summary.mean - best.mean) * direction <= 0))
      continue;
    leader = &arm;
    best = summary;
  }
  // A best mean is named only if all arms have the same seeds, and the verdicts bear it out.
  const auto lacks_seeds = [](const ArmReport& arm) { return arm.left_out.missing > 0; };
  const auto is_worse = [](const Comparison& c) { return c.verdict == "worse"; };
  if (leader == nullptr || direction == 0 || experiment.arms.size() == 1 ||
      experiment.results->design.IsSequential() ||
      std::ranges::any_of(experiment.arms, lacks_seeds) ||
      std::ranges::any_of(experiment.comparisons, &Comparison::IsWithheld) ||
      !(experiment.Wins(*leader) || std::ranges::all_of(experiment.comparisons, is_worse)))
    return "";
  const bool all_healthy = std::ranges::all_of(experiment.arms, &ArmReport::IsHealthy);
  return absl::StrCat(Heading(metric), ": the best mean",
                      all_healthy ? "" : " with no diverged or unstable run", " is ", leader->label,
                      "’s, ", MeanAndSd(best, metric), " (n = ", best.n, ").");
}

std::string Verdicts(const ExperimentReport& experiment, std::string_view verdict,
                     std::string_view opening) {
  const auto size_and_pairs = [&](const ArmReport& arm) -> std::string {
    const Comparison* c = experiment.ComparisonOf(arm);
    if (c == nullptr || c->verdict != verdict) return "";
    const std::string size = DifferenceText(experiment, *c);
    return absl::StrCat(size, size.empty() ? "" : ", ", "n = ", c->pairs);
  };
  const std::string& baseline = experiment.arms[experiment.baseline].label;
  const bool as_set = !experiment.results->design.IsTuned() && verdict != "rescaled";
  return AboutArms(experiment, absl::StrCat(opening, " ", baseline, as_set ? ", as set: " : ": "),
                   size_and_pairs);
}

std::string SeedsLeftOut(const ExperimentReport& experiment) {
  return AboutArms(experiment, "Seeds with no result: ", [](const ArmReport& arm) {
    return Describe(arm.left_out);
  });
}

// One sentence for each reason to withhold a verdict, with the arms that it applies to.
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

std::vector<std::string> RescaledArms(const ExperimentReport& experiment) {
  constexpr std::size_t kMostSentences = 4;  // every table carries them, and must fit a page
  std::vector<std::string> sentences;
  for (const Comparison& c : experiment.comparisons) {
    if (!c.IsRescaled()) continue;
    sentences.push_back(absl::StrCat(experiment.arms[c.arm].label, " differs from ",
                                     experiment.arms[experiment.baseline].label,
                                     " at most in scale: ", c.reason, "."));
  }
  if (const std::size_t count = sentences.size(); count > kMostSentences) {
    sentences.resize(kMostSentences);
    sentences.back() = absl::StrCat("So do ", count - kMostSentences + 1,
                                    " more, and comparisons.csv says what each is.");
  }
  return sentences;
}

std::string ChangedSeeds(const ExperimentReport& experiment) {
  std::vector<std::string> labels;
  for (const Comparison& c : experiment.comparisons) {
    if (c.seeds_changed && c.IsTested()) labels.push_back(experiment.arms[c.arm].label);
  }
  if (labels.empty()) return "";
  return absl::StrCat(
      "The seeds changed after a report, so a stricter test, which stays valid "
      "however many are added, judges ",
      absl::StrJoin(labels, ", "), ". With max_seeds from the start, fewer seeds are needed.");
}

std::string ExtraComparisons(const ExperimentReport& experiment) {
  const Design& design = experiment.results->design;
  const std::size_t family =
      statistics::FamilySize(design, *experiment.arms[experiment.baseline].arm);
  const std::size_t present = experiment.comparisons.size();
  if (present == 0 || family <= present + experiment.waiting.size()) return "";
  const char* cause =
      std::cmp_not_equal(family, design.comparisons)
          ? "the baseline is not the planned one, and any pair could be chosen."
      : experiment.confirms_a_search
          ? "every chance that this folder’s searches have had to name a finalist still counts."
          : "those that were dropped, replaced or not selected, or that used another metric, "
            "still count.";
  return absl::StrCat("The error rate is shared among ", family, " tests, since ", cause);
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

std::string UnevenLoad(const ExperimentReport& experiment) {
  return AboutArms(
      experiment,
      "Time leaves out the pairs in which other work on the machine slowed one run more: ",
      [&](const ArmReport& arm) {
        const Comparison* c = experiment.ComparisonOf(arm);
        const std::size_t count =
            c == nullptr ? 0 : CountUnevenlyLoaded(c->runs, experiment.results->schema);
        return count == 0 ? "" : absl::StrCat(count, " of ", c->runs.size());
      });
}

bool IsEarly(const RunResult& run, const Schema& schema) {
  constexpr double kLastTenth = 0.9;
  return statistics::ScoredStep(run, schema).value_or(NAN) <
         kLastTenth * statistics::LastStep(run, schema).value_or(NAN);
}

std::string EarlyCheckpoints(const ExperimentReport& experiment) {
  const Schema& schema = experiment.results->schema;
  std::pair<double, double> earliest = {INFINITY, INFINITY};  // the scored step, and the last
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
  return AboutArms(
      experiment, "Scored at an early checkpoint: ", count,
      absl::StrCat("; the earliest is ", OneLine(schema.step_name), " ",
                   ShortNumber(earliest.first), " of ", ShortNumber(earliest.second), "."));
}

std::vector<std::string> TuningWarnings(const ExperimentReport& experiment) {
  const ExperimentResults& results = *experiment.results;
  if (!results.design.IsTuned()) return {};
  const auto unfinished = [](const ArmReport& arm) {
    std::size_t left = 0;
    for (const statistics::CandidateScore& candidate : arm.candidates) left += candidate.unfinished;
    return left == 0 ? "" : absl::StrCat(left, left == 1 ? " run" : " runs", " left in this round");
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
  warnings.insert(warnings.begin(), UnshownArms(experiment));
  std::ranges::move(RescaledArms(experiment.Whole()), std::back_inserter(warnings));
  warnings.insert(warnings.end(), {ChangedSeeds(experiment), ExtraComparisons(experiment.Whole()),
                                   UnequalSizes(experiment), WaitingArms(experiment),
                                   UnstableRuns(experiment), EarlyCheckpoints(experiment)});
  std::ranges::move(TuningWarnings(experiment), std::back_inserter(warnings));
  std::erase(warnings, "");
  return warnings;
}

std::vector<std::string> Interpretation(const ExperimentReport& experiment) {
  std::vector<std::string> sentences = WorthFindings(experiment);
  std::ranges::move(NearestFindings(experiment), std::back_inserter(sentences));
  std::ranges::move(OutlookFindings(experiment), std::back_inserter(sentences));
  sentences.push_back(WhatWasNotControlled(experiment));
  sentences.push_back(UncontrolledRoles(experiment));
  sentences.push_back(UnevenLoad(experiment));
  std::erase(sentences, "");
  return sentences;
}

std::vector<std::string> Findings(const ExperimentReport& experiment) {
  std::vector<std::string> findings = {ModelAndData(experiment),
                                       WhatDiffers(experiment),
                                       Leader(experiment.Whole()),
                                       Verdicts(experiment, "better", "Better than"),
                                       Verdicts(experiment, "worse", "Worse than"),
                                       Verdicts(experiment, "higher", "Higher than"),
                                       Verdicts(experiment, "lower", "Lower than"),
                                       Verdicts(experiment, "equivalent", "Equivalent to"),
                                       Verdicts(experiment, "inconclusive", "Inconclusive against"),
                                       Verdicts(experiment, "rescaled", "Rescaled forms of"),
                                       SeedsLeftOut(experiment)};
  std::erase(findings, "");
  std::ranges::move(Interpretation(experiment), std::back_inserter(findings));
  std::ranges::move(Warnings(experiment), std::back_inserter(findings));
  return findings;
}

std::string Method(const StudyReport& study) {
  const auto if_any = [&](auto is_so, const char* text) {
    return std::ranges::any_of(study,
                               [&](const ExperimentReport& e) { return is_so(e.results->design); })
               ? text
               : "";
  };
  const bool sample =
      !study.empty() && study.front().arms.front().deviation == statistics::Deviation::kSample;
  return absl::StrCat(
      "Each activation is compared with the baseline by a two-sided t-test, paired by seed, on the "
      "n seeds that both finished. The chance of any false verdict in an experiment is held to 5%, "
      "and each interval is widened to the level at which its comparison was tested. An "
      "inconclusive result is not evidence that the two are equal. ",
      if_any([](const Design& d) { return !d.IsSequential() && d.margin == 0; },
             "With fixed seeds the correction is Holm's. "),
      if_any([](const Design& d) { return !d.IsSequential() && d.margin == 0 && !d.IsTuned(); },
             "Seeds needed is the number that would find a difference of the observed size and "
             "spread four times in five. "),
      if_any([](const Design& d) { return d.IsSequential(); },
             "A sequential test looks at planned numbers of seeds, spends its share of the 5% with "
             "the square of that number, and stops at its first verdict. Stopping early tends to "
             "overstate a difference. "),
      if_any([](const Design& d) { return d.margin > 0; },
             "Two activations are equivalent if the interval lies within the margin. "),
      "A diverged or unstable run loses its pair, and a sign test then decides. ",
      if_any([](const Design& d) { return d.seeds_when_reported > 0; },
             "Where seeds changed after a report, an anytime-valid t-test decides, which adds at "
             "most 1% to that chance. "),
      if_any(
          [](const Design& d) { return d.IsTuned(); },
          "Each activation is tuned by the same rule, on seeds that the comparison does not use. "
          "Where its scores are fitted, the interval allows for what its chosen settings may "
          "fall short of its best. "),
      std::ranges::any_of(study, [](const auto& e) { return !e.results->lengths.empty(); })
          ? "Compute is read off power laws that fit the baseline’s runs at other lengths, and "
            "assumes that an activation’s own curve is the baseline’s, shifted in log length. "
          : "",
      "The distance from a rescaled baseline is the RMS of the two functions’ difference on "
      "standard normal inputs, over the activation’s own RMS. "
      "A run is unstable if it ends worse than its best by over a quarter of that best and of its "
      "gain. Time is that of a training step, relative to the baseline on like hardware, with its "
      "95% interval. ± is the ",
      sample ? "sample" : "population", " standard deviation over seeds.");
}

}  // namespace uelu::reporters
