#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>

#include "plugins/reporters/analysis/changes.hpp"
#include "plugins/reporters/analysis/findings.hpp"
#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"
#include "plugins/reporters/tables/grid.hpp"

namespace uelu::reporters {
namespace {

// Adds the parameters' initial and learned values. If all arms have the same single parameter, its
// symbol is the heading. Otherwise each cell names its parameters.
void AddParameters(const ExperimentReport& experiment, Grid& grid) {
  std::set<std::string> symbols;
  for (const Arm& arm : experiment.results->arms) {
    for (const Parameter& parameter : ParametersOf(arm)) {
      if (parameter.kind != UELU_PARAMETER_SCHEDULED) symbols.insert(Symbol(parameter.name));
    }
  }
  const bool alone = symbols.size() == 1;
  const auto cell = [alone](const ArmReport& arm, bool learned) {
    std::vector<std::string> values;
    for (const Parameter& parameter : ParametersOf(*arm.arm)) {
      const statistics::Summary summary = arm.Final(absl::StrCat(kTrainablePrefix, parameter.name));
      if (parameter.kind == UELU_PARAMETER_SCHEDULED || (learned && summary.n == 0)) continue;
      values.push_back(absl::StrCat(alone ? "" : Symbol(parameter.name) + " = ",
                                    learned ? MeanAndSd(summary, {.name = "", .decimals = 3})
                                            : ShortNumber(parameter.value)));
    }
    constexpr std::size_t kMostInACell = 4;
    return values.size() > kMostInACell ? absl::StrCat(values.size(), " values")
                                        : absl::StrJoin(values, ", ");
  };
  AddUnlessBlank(ColumnOf(experiment.arms, alone ? *symbols.begin() : "Parameters",
                          [&](const ArmReport& arm) { return cell(arm, false); }),
                 grid);
  AddUnlessBlank(ColumnOf(experiment.arms, alone ? "Learned " + *symbols.begin() : "Learned",
                          [&](const ArmReport& arm) { return cell(arm, true); }),
                 grid);
}

// Adds the models' sizes, unless they differ by no more than an activation's own few parameters.
void AddSizes(const ExperimentReport& experiment, Grid& grid) {
  constexpr double kNegligible = 1e-4;
  std::set<double> sizes;
  Column column = ColumnOf(experiment.arms, "Model size", [&](const ArmReport& arm) {
    const std::optional<double> size = arm.Fact(UELU_FACT_PARAMETERS);
    return size && std::isfinite(*size) ? absl::StrFormat("%.0f", *sizes.insert(*size).first) : "";
  });
  if (!sizes.empty() && *sizes.rbegin() > (1 + kNegligible) * *sizes.begin())
    grid.columns.push_back(std::move(column));
}

// The metrics that the table shows: percentages first, and otherwise in the schema's order.
std::vector<Metric> TabulatedMetrics(const ExperimentReport& experiment) {
  std::vector<Metric> metrics;
  for (const bool percent : {true, false}) {
    for (const Metric& metric : experiment.results->schema.final_metrics) {
      const bool shown = metric.Is(UELU_METRIC_TABULATED) || metric.name == experiment.primary.name;
      if (shown && metric.Is(UELU_METRIC_PERCENT) == percent) metrics.push_back(metric);
    }
  }
  return metrics;
}

Column MetricColumn(const ExperimentReport& experiment, const Metric& metric) {
  Column column{Heading(metric)};
  for (const ArmReport& arm : experiment.arms) {
    column.cells.push_back({MeanAndSd(arm.Final(metric.name), metric),
                            metric.name == experiment.primary.name && experiment.Wins(arm)});
  }
  return column;
}

std::string Regions(const ArmReport& arm) {
  std::vector<std::string> shares;
  for (const std::string_view column : kRegionColumns) {
    const statistics::Summary share = arm.Final(column);
    if (share.n == 0) return "";
    shares.push_back(
        MetricText(share.mean, {.name = "", .flags = UELU_METRIC_PERCENT, .decimals = 2}));
  }
  return absl::StrJoin(shares, "/");
}

std::string Seeds(const ArmReport& arm) { return absl::StrCat(arm.done.size(), RunProblems(arm)); }

std::string Schedules(const ExperimentReport& experiment) {
  std::string text;
  for (const ArmReport& arm : experiment.arms) {
    for (const Parameter& p : ParametersOf(*arm.arm)) {
      if (p.kind != UELU_PARAMETER_SCHEDULED) continue;
      absl::StrAppend(
          &text, " In ", arm.label, ", ", Symbol(p.name),
          p.schedule == UELU_SCHEDULE_CONSTANT
              ? absl::StrCat(" stays at ", ShortNumber(p.value))
              : absl::StrCat(" goes from ", ShortNumber(p.value), " to ", ShortNumber(p.end_value)),
          ".");
    }
  }
  return text;
}

}  // namespace

void AddUnlessBlank(Column column, Grid& grid) {
  if (std::ranges::any_of(column.cells, [](const Cell& cell) { return cell.text != kNothing; })) {
    grid.columns.push_back(std::move(column));
  }
}

Grid ResultsGrid(const ExperimentReport& experiment) {
  Grid grid{absl::StrCat(experiment.Title(),
                         ": mean ± sd over n seeds. Bold marks a verdict of better than ",
                         experiment.arms[experiment.baseline].label, ".", Schedules(experiment))};
  grid.columns.push_back(
      ColumnOf(experiment.arms, "Activation", [](const ArmReport& arm) { return arm.label; }));
  grid.columns.back().numeric = false;
  std::ranges::move(TunedColumns(experiment), std::back_inserter(grid.columns));
  AddParameters(experiment, grid);
  AddSizes(experiment, grid);
  for (const Metric& metric : TabulatedMetrics(experiment)) {
    grid.columns.push_back(MetricColumn(experiment, metric));
  }
  AddUnlessBlank(ColumnOf(experiment.arms, "Regions C/T/O (%)", Regions), grid);
  grid.columns.push_back(ColumnOf(experiment.arms, "n", Seeds));
  grid.notes = NotesOf(experiment);
  return grid;
}

std::vector<Column> TunedColumns(const ExperimentReport& experiment) {
  std::vector<Column> columns;
  for (const std::string& name : experiment.results->design.tuned) {
    columns.push_back(ColumnOf(experiment.arms, OneLine(name), [&](const ArmReport& arm) {
      const Value* value = arm.arm->tuned.Find(name);
      return value == nullptr ? "" : OneLine(ValueText(*value));
    }));
  }
  return columns;
}

std::vector<std::string> NotesOf(const ExperimentReport& experiment) {
  std::vector<std::string> notes = Warnings(experiment);
  if (std::string changes = WhatDiffers(experiment); !changes.empty())
    notes.insert(notes.begin(), std::move(changes));
  if (!experiment.caveat.empty()) notes.insert(notes.begin(), "Note: " + experiment.caveat + ".");
  return notes;
}

}  // namespace uelu::reporters
