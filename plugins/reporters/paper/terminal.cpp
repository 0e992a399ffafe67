// The short form of the report, for standard output.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"
#include "plugins/reporters/paper/outputs.hpp"
#include "plugins/reporters/tables/grid.hpp"

namespace uelu::reporters {
namespace {

// The comparisons, with a row for the baseline and a column of means.
Grid SummaryGrid(const ExperimentReport& experiment) {
  Grid grid = ComparisonsGrid(experiment);
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  const auto row = static_cast<std::ptrdiff_t>(experiment.baseline);
  for (Column& column : grid.columns) column.cells.insert(column.cells.begin() + row, Cell{});
  grid.columns[0].cells[row].text = baseline.label;
  grid.columns[1].cells[row].text = absl::StrCat(baseline.done.size());
  grid.columns.back().cells[row].text =
      baseline.unstable > 0 ? "baseline" + RunProblems(baseline) : "baseline";
  if (experiment.comparisons.empty()) {
    grid.columns.resize(2);
    grid.caption = absl::StrCat(experiment.Title(), ": ", Heading(experiment.primary), ".");
  }

  Column means{"Mean ± sd"};
  for (const ArmReport& arm : experiment.arms) {
    const Comparison* comparison = experiment.ComparisonOf(arm);
    means.cells.push_back(
        {MeanAndSd(comparison == nullptr ? arm.Final(experiment.primary.name) : comparison->own,
                   experiment.primary)});
  }
  if (std::ranges::none_of(experiment.arms,
                           [](const ArmReport& arm) { return arm.done.size() > 1; })) {
    means.heading = "Value";
  }
  grid.columns.insert(grid.columns.begin() + 2, std::move(means));
  const std::vector<Column> tuned = TunedColumns(experiment);
  grid.columns.insert(grid.columns.begin() + 1, tuned.begin(), tuned.end());
  return grid;
}

std::string Aligned(const Grid& grid) {
  std::vector<std::string> lines(grid.rows() + 1);
  for (const Column& column : grid.columns) {
    std::size_t width = Length(column.heading);
    for (const Cell& cell : column.cells) width = std::max(width, Length(cell.text));
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::string& text = i == 0 ? column.heading : column.cells[i - 1].text;
      const std::string padding(width - Length(text), ' ');
      absl::StrAppend(&lines[i], "  ", column.numeric ? padding + text : text + padding);
    }
  }
  std::string text = grid.caption + "\n";
  for (const std::string& line : lines)
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  for (const std::string& note : grid.notes) absl::StrAppend(&text, "  ", note, "\n");
  return absl::StrReplaceAll(text, {{"−", "-"}});  // so that a number can be copied
}

}  // namespace

std::string TerminalSummary(const StudyReport& study) {
  std::string text;
  for (const ExperimentReport& experiment : study) {
    absl::StrAppend(&text, text.empty() ? "" : "\n", Aligned(SummaryGrid(experiment)));
  }
  return text;
}

}  // namespace uelu::reporters
