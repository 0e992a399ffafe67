#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>
#include <utility>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"
#include "plugins/reporters/tables/grid.hpp"

namespace uelu::reporters {
namespace {

// Whether the verdicts and intervals show that `a` is ahead of `b`. Neither may be undecided.
bool IsAhead(const ExperimentReport& experiment, const ArmReport& a, const ArmReport& b) {
  if (a.IsHealthy() != b.IsHealthy()) return a.IsHealthy();
  const auto tier = [](const Comparison* c) {
    return c == nullptr || c->verdict == "equivalent" ? 0 : c->verdict == "better" ? 1 : -1;
  };
  const Comparison* ours = experiment.ComparisonOf(a);
  const Comparison* theirs = experiment.ComparisonOf(b);
  if (tier(ours) != tier(theirs) || tier(ours) == 0) return tier(ours) > tier(theirs);
  const std::optional<statistics::Estimate> our_lead = LeadOf(experiment, *ours);
  const std::optional<statistics::Estimate> their_lead = LeadOf(experiment, *theirs);
  return our_lead && their_lead && our_lead->interval.low > their_lead->interval.high;
}

// The ranks, from 1, of the baseline and of the arms whose comparisons are decided. Two arms count
// as tied unless IsAhead separates them.
std::map<std::string, double> RanksIn(const ExperimentReport& experiment) {
  std::vector<const ArmReport*> ranked = {&experiment.arms[experiment.baseline]};
  for (const Comparison& c : experiment.comparisons) {
    if (c.IsDecided()) ranked.push_back(&experiment.arms[c.arm]);
  }
  if (ranked.size() < 2 || statistics::Direction(experiment.primary) == 0) return {};
  std::map<std::string, double> ranks;
  for (const ArmReport* arm : ranked) {
    double& rank = ranks[arm->arm->name] = 1;
    for (const ArmReport* other : ranked) {
      if (other != arm && !IsAhead(experiment, *arm, *other))
        rank += IsAhead(experiment, *other, *arm) ? 1 : 0.5;
    }
  }
  return ranks;
}

Cell OverviewCell(const ExperimentReport& experiment, const ArmReport& arm) {
  const Comparison* comparison = experiment.ComparisonOf(arm);
  if (comparison == nullptr) return {"baseline" + RunProblems(arm)};
  const std::string difference = DifferenceText(experiment, *comparison);
  return {
      absl::StrCat(difference, difference.empty() ? "" : " ", VerdictText(experiment, *comparison)),
      experiment.Wins(arm)};
}

// Lists each note once. A note that only some experiments have starts with their names.
std::vector<std::string> OverviewNotes(const StudyReport& study,
                                       const std::vector<std::string>& headings) {
  constexpr std::size_t kMostNotes = 12;  // so that the table fits a page
  std::vector<std::string> notes;
  std::map<std::string, std::vector<std::string>> owners;
  for (std::size_t i = 0; i < study.size(); ++i) {
    for (const std::string& note : NotesOf(study[i])) {
      if (owners[note].empty()) notes.push_back(note);
      owners[note].push_back(headings[i]);
    }
  }
  for (std::string& note : notes) {
    if (owners[note].size() < study.size())
      note = absl::StrCat(absl::StrJoin(owners[note], ", "), ". ", note);
  }
  if (notes.size() > kMostNotes) {
    notes.resize(kMostNotes);
    notes.back() = "There are more notes under each experiment’s own tables.";
  }
  return notes;
}

// "Test accuracy (%) for A, B; Val. loss for C", or the one metric.
std::string MetricsOf(const StudyReport& study, const std::vector<std::string>& headings) {
  std::map<std::string, std::vector<std::string>> by_metric;
  for (std::size_t i = 0; i < study.size(); ++i)
    by_metric[Heading(study[i].primary)].push_back(headings[i]);
  if (by_metric.size() == 1) return by_metric.begin()->first;
  return absl::StrJoin(by_metric, "; ", [](std::string* text, const auto& entry) {
    absl::StrAppend(text, entry.first, " for ", absl::StrJoin(entry.second, ", "));
  });
}

}  // namespace

Grid OverviewGrid(const StudyReport& study) {
  constexpr std::size_t kLongestHeading = 36;
  std::vector<std::string> headings;
  std::map<std::string, std::size_t> rows;
  Column activations{"Activation", false};
  for (const ExperimentReport& experiment : study) {
    headings.push_back(experiment.label);
    for (const ArmReport& arm : experiment.arms) {
      if (rows.emplace(arm.arm->name, rows.size()).second) activations.cells.push_back({arm.label});
    }
  }
  headings = ShortenApart(headings, kLongestHeading);
  Grid grid{absl::StrCat("Each activation’s difference from the baseline, its interval and the "
                         "verdict, with wins in bold. The metric is ",
                         MetricsOf(study, headings), "."),
            {activations}};

  std::vector<std::vector<double>> ranks(rows.size());
  for (std::size_t i = 0; i < study.size(); ++i) {
    const ExperimentReport& experiment = study[i];
    Column& column = grid.columns.emplace_back(
        Column{headings[i], false, {rows.size(), {std::string(kNothing)}}});
    for (const ArmReport& arm : experiment.arms)
      column.cells[rows.at(arm.arm->name)] = OverviewCell(experiment, arm);
    for (const auto& [name, rank] : RanksIn(experiment.Whole())) {
      if (rows.contains(name)) ranks[rows.at(name)].push_back(rank);
    }
  }
  grid.notes = OverviewNotes(study, headings);
  if (std::ranges::all_of(ranks, &std::vector<double>::empty)) return grid;
  grid.caption +=
      " Only decided comparisons are ranked, and activations whose intervals overlap share their "
      "places.";
  Column& means = grid.columns.emplace_back(Column{study.size() == 1 ? "Rank" : "Mean rank"});
  for (const std::vector<double>& own : ranks) {
    const std::string part =
        own.size() < study.size() ? absl::StrCat(" (in ", own.size(), ")") : "";
    means.cells.push_back({own.empty()
                               ? std::string(kNothing)
                               : absl::StrFormat("%.1f%s", statistics::Summarize(own).mean, part)});
  }
  return grid;
}

}  // namespace uelu::reporters
