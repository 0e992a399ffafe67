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

// Each arm's rank, from 1: first by its share of diverged or unstable runs, and then by its paired
// difference from the baseline. Tied arms get their mean rank. An arm with no result, or whose
// verdict is withheld, has none.
std::map<std::string, double> RanksIn(const ExperimentReport& experiment) {
  const int direction = statistics::Direction(experiment.primary);
  std::map<std::string, std::pair<double, double>> badness;
  for (const ArmReport& arm : experiment.arms) {
    const std::size_t ended = arm.done.size() + arm.left_out.diverged;
    const Comparison* comparison = experiment.ComparisonOf(arm);
    if (ended == 0 || direction == 0 ||
        (comparison != nullptr && (comparison->pairs == 0 || comparison->IsWithheld())))
      continue;
    badness[arm.arm->name] = {
        static_cast<double>(arm.unstable + arm.left_out.diverged) / static_cast<double>(ended),
        comparison == nullptr ? 0 : -direction * comparison->difference.mean};
  }
  if (badness.size() < 2 && experiment.arms.size() > 1) return {};
  std::vector<std::pair<double, double>> sorted;
  for (const auto& [name, key] : badness) sorted.push_back(key);
  std::ranges::sort(sorted);
  std::map<std::string, double> ranks;
  for (const auto& [name, key] : badness) {
    const auto tied = std::ranges::equal_range(sorted, key);
    ranks[name] = static_cast<double>(tied.begin() - sorted.begin()) +
                  static_cast<double>(tied.size() + 1) / 2;
  }
  return ranks;
}

Cell OverviewCell(const ExperimentReport& experiment, const ArmReport& arm) {
  const Comparison* comparison = experiment.ComparisonOf(arm);
  if (comparison == nullptr) return {"baseline" + RunProblems(arm)};
  const statistics::Summary& difference = comparison->difference;
  return {
      absl::StrCat(difference.n > 0 ? SignedText(difference.mean, experiment.primary) + " " : "",
                   VerdictText(experiment, *comparison)),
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
  Grid grid{absl::StrCat("Each activation’s difference from the baseline, and the verdict, with "
                         "wins in bold. The metric is ",
                         MetricsOf(study, headings),
                         ". Ranks follow the differences, whether or not they are significant."),
            {activations}};

  std::vector<std::vector<double>> ranks(rows.size());
  for (std::size_t i = 0; i < study.size(); ++i) {
    const ExperimentReport& experiment = study[i];
    Column& column = grid.columns.emplace_back(
        Column{headings[i], false, {rows.size(), {std::string(kNothing)}}});
    for (const ArmReport& arm : experiment.arms)
      column.cells[rows.at(arm.arm->name)] = OverviewCell(experiment, arm);
    for (const auto& [name, rank] : RanksIn(experiment)) ranks[rows.at(name)].push_back(rank);
  }
  grid.notes = OverviewNotes(study, headings);
  Column& means = grid.columns.emplace_back(Column{"Mean rank"});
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
