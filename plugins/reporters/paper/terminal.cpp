// The short form of the report, for standard output.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <uelu/abi/ext/pretrained.h>

#include <algorithm>

#include "plugins/reporters/analysis/findings.hpp"
#include "plugins/reporters/analysis/rungs.hpp"
#include "plugins/reporters/analysis/scope.hpp"
#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"
#include "plugins/reporters/paper/outputs.hpp"
#include "plugins/reporters/tables/grid.hpp"

namespace uelu::reporters {
namespace {

constexpr std::size_t kTerminalWidth = 120;
constexpr std::string_view kIndent = "  ";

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
  // For a pretrained model, add the loss at the swap. The schema's first metric of that kind is
  // measured on the same split as the deciding metric.
  for (const Metric& metric : experiment.results->schema.final_metrics) {
    if (!metric.Is(UELU_METRIC_NEEDS_PRETRAINED)) continue;
    Column& before = *grid.columns.insert(grid.columns.begin() + 2, Column{"At the swap"});
    for (const ArmReport& arm : experiment.arms)
      before.cells.push_back(
          {arm.done.empty() ? "" : MetricText(arm.Final(metric.name).mean, metric)});
    break;
  }
  const std::vector<Column> tuned = TunedColumns(experiment);
  grid.columns.insert(grid.columns.begin() + 1, tuned.begin(), tuned.end());
  return grid;
}

std::size_t WidthOf(const Column& column) {
  std::size_t width = Length(column.heading);
  for (const Cell& cell : column.cells) width = std::max(width, Length(cell.text));
  return width;
}

bool FitsTheTerminal(const Grid& grid) {
  std::size_t width = 0;
  for (const Column& column : grid.columns) width += kIndent.size() + WidthOf(column);
  return width <= kTerminalWidth;
}

// Leaves out what matters least, until the table fits. The report's own tables keep all of it.
void Narrow(Grid& grid) {
  for (const std::string_view heading : {"Look", "Seeds needed", "Wins", "Time", "Holm p"}) {
    const auto column = std::ranges::find(grid.columns, heading, &Column::heading);
    if (column == grid.columns.end() || FitsTheTerminal(grid)) continue;
    if (heading != "Time") {
      grid.columns.erase(column);
      continue;
    }
    for (Cell& cell : column->cells) cell.text = cell.text.substr(0, cell.text.find(" ["));
  }
}

std::string Aligned(const Grid& grid) {
  std::vector<std::string> lines(grid.rows() + 1);
  for (const Column& column : grid.columns) {
    const std::size_t width = WidthOf(column);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::string& text = i == 0 ? column.heading : column.cells[i - 1].text;
      const std::string padding(width - Length(text), ' ');
      absl::StrAppend(&lines[i], kIndent, column.numeric ? padding + text : text + padding);
    }
  }
  std::string text;
  for (const std::string& line : lines)
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  return text;
}

// Each sentence starts a line, and its further lines are indented more.
std::string Paragraphs(const std::vector<std::string>& sentences, std::string_view indent) {
  std::string text;
  for (const std::string& sentence : sentences) {
    if (sentence.empty()) continue;
    const std::vector<std::string> lines =
        Wrap(sentence, kTerminalWidth - indent.size() - kIndent.size());
    absl::StrAppend(&text, indent, absl::StrJoin(lines, absl::StrCat("\n", indent, kIndent)), "\n");
  }
  return text;
}

std::string SummaryOf(const ExperimentReport& experiment) {
  Grid grid = SummaryGrid(experiment);
  Narrow(grid);
  const std::string below =
      Paragraphs(Interpretation(experiment), kIndent) + Paragraphs(grid.notes, kIndent);
  return absl::StrCat(Paragraphs({grid.caption, ModelAndData(experiment)}, ""), "\n", Aligned(grid),
                      below.empty() ? "" : "\n", below);
}

// Shortens the formulas until the table fits, or until they would no longer be recognised.
void NarrowFormulas(Grid& grid) {
  constexpr std::size_t kNarrowest = 24;
  Column& formulas = *std::ranges::find(grid.columns, true, &Column::code);
  const std::vector<Cell> whole = formulas.cells;
  for (std::size_t width = WidthOf(formulas); width > kNarrowest && !FitsTheTerminal(grid);) {
    --width;
    for (std::size_t row = 0; row < whole.size(); ++row)
      formulas.cells[row].text = Shorten(whole[row].text, width);
  }
}

void AddSearchSummary(const SearchReport& search, std::vector<std::string>& parts) {
  parts.push_back(Paragraphs({Headline(search)}, "") + Paragraphs(SearchFindings(search), kIndent));
  for (Grid grid : {FinalistsGrid(search), LeaderboardGrid(search)}) {
    if (grid.rows() == 0) continue;
    Grid narrowest = grid;
    NarrowFormulas(narrowest);
    if (!FitsTheTerminal(narrowest))
      std::erase_if(grid.columns, [](const Column& c) { return c.heading == "Published as"; });
    NarrowFormulas(grid);
    parts.push_back(absl::StrCat(Paragraphs({grid.caption}, ""), "\n", Aligned(grid),
                                 grid.notes.empty() ? "" : "\n", Paragraphs(grid.notes, kIndent)));
  }
}

}  // namespace

std::string TerminalSummary(const StudyReport& study, const std::optional<SearchReport>& search) {
  std::vector<std::string> parts;
  if (search) AddSearchSummary(*search, parts);
  for (const ExperimentReport& experiment : study) parts.push_back(SummaryOf(experiment));
  for (const LadderFindings& ladder : FindingsAcrossRungs(study))
    parts.push_back(Paragraphs({ladder.title + ":"}, "") + Paragraphs(ladder.sentences, kIndent));
  // With a plain minus sign, a number can be copied.
  return absl::StrReplaceAll(absl::StrJoin(parts, "\n"), {{"−", "-"}});
}

}  // namespace uelu::reporters
