// A report's tables as plain data, which each reporter renders as LaTeX, HTML or terminal text.
#ifndef UELU_PLUGINS_REPORTERS_TABLES_GRID_HPP_
#define UELU_PLUGINS_REPORTERS_TABLES_GRID_HPP_

#include <string>
#include <vector>

#include "plugins/reporters/analysis/search.hpp"
#include "plugins/reporters/analysis/wording.hpp"

namespace uelu::reporters {

struct Cell {
  std::string text;
  bool bold = false;
};

struct Column {
  std::string heading;
  bool numeric = true;
  std::vector<Cell> cells{};
  bool code = false;  // its cells are formulas, for a font of fixed width
};

// A column with text_of(row) for each of the rows, and a dash where that is empty.
Column ColumnOf(const auto& rows, std::string heading, const auto& text_of) {
  Column column{std::move(heading)};
  for (const auto& row : rows) {
    const std::string text = text_of(row);
    column.cells.push_back({text.empty() ? std::string(kNothing) : text});
  }
  return column;
}

// A table. All its columns have the same number of cells.
struct Grid {
  std::string caption;
  std::vector<Column> columns{};
  std::vector<std::string> notes{};  // printed inside the table, so that a copy keeps them

  std::size_t rows() const { return columns.empty() ? 0 : columns.front().cells.size(); }
};

// Adds the column, unless all its cells are dashes.
void AddUnlessBlank(Column column, Grid& grid);

// The paper's table: each arm's parameters, its metrics, its regions and n. Bold marks a win.
Grid ResultsGrid(const ExperimentReport& experiment);

// Each arm against the baseline. It has no rows if the experiment has one arm.
Grid ComparisonsGrid(const ExperimentReport& experiment);

// A row for each activation and a column for each experiment, with each difference, interval and
// verdict, and then the mean rank.
Grid OverviewGrid(const StudyReport& study);

// Each finalist's difference in the race, beside the confirmed one. It has no rows if there are no
// finalists.
Grid FinalistsGrid(const SearchReport& search);

// The top of a search's race, with the rivals in their places.
Grid LeaderboardGrid(const SearchReport& search);

// The data, the activations, the settings, the versions and hardware, and the runs that went wrong.
std::vector<Grid> ProvenanceGrids(const ExperimentReport& experiment);

// A column for each tuned setting, with each arm's value.
std::vector<Column> TunedColumns(const ExperimentReport& experiment);

// The caveat and the warnings, which every table of the experiment carries.
std::vector<std::string> NotesOf(const ExperimentReport& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_TABLES_GRID_HPP_
