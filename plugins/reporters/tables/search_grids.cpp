// The tables of a search: its finalists, and the leaders of its race.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "plugins/reporters/output/text.hpp"
#include "plugins/reporters/tables/grid.hpp"

namespace uelu::reporters {
namespace {

// A finalist in one experiment. Only a finalist's first row shows its name and its result in the
// race.
struct FinalistRow {
  const Finalist* finalist;
  Confirmation confirmation{};
  bool is_first = true;
};

Column WordsColumn(const auto& rows, std::string heading, const auto& text_of) {
  Column column = ColumnOf(rows, std::move(heading), text_of);
  column.numeric = false;
  return column;
}

// Adds the columns of names, of formulas and, if any has one, of published names.
void AddCandidateColumns(const std::vector<const SearchCandidate*>& rows, const char* heading,
                         Grid& grid) {
  constexpr std::size_t kLongestFormula = 90;
  using Row = const SearchCandidate*;
  grid.columns.push_back(WordsColumn(rows, heading, [](Row row) { return LabelOf(*row); }));
  grid.columns.push_back(WordsColumn(
      rows, "Formula", [](Row row) { return Shorten(OneLine(row->text), kLongestFormula); }));
  grid.columns.back().code = true;
  AddUnlessBlank(
      WordsColumn(rows, "Published as", [](Row row) { return ShortLabel(row->published); }), grid);
}

std::string ConfirmationText(const Confirmation& confirmation) {
  if (confirmation.state == Confirmation::State::kAbsent) return "not in this report";
  if (confirmation.state == Confirmation::State::kUnfinished) return "not finished";
  return VerdictText(*confirmation.experiment, *confirmation.comparison);
}

void AddConfirmationColumns(const std::vector<FinalistRow>& rows, Grid& grid) {
  const auto add = [&](const char* heading, const auto& text_of) {
    const auto if_compared = [&](const FinalistRow& row) -> std::string {
      const Confirmation& own = row.confirmation;
      return own.comparison == nullptr ? "" : text_of(*own.comparison, own.experiment->primary);
    };
    grid.columns.push_back(ColumnOf(rows, heading, if_compared));
  };
  if (!std::ranges::all_of(rows, &FinalistRow::is_first)) {
    grid.columns.push_back(WordsColumn(rows, "Experiment", [](const FinalistRow& row) {
      return LabelOf(*row.confirmation.results);
    }));
  }
  add("Confirmation", [](const Comparison& c, const Metric& metric) {
    return c.difference.n > 0 ? SignedText(c.difference.mean, metric) : "";
  });
  add("Interval", [](const Comparison& c, const Metric& metric) {
    return c.interval ? IntervalText(*c.interval, metric) : "";
  });
  add("n", [](const Comparison& c, const Metric&) { return absl::StrCat(c.pairs); });
  grid.columns.push_back(WordsColumn(
      rows, "Verdict", [](const FinalistRow& row) { return ConfirmationText(row.confirmation); }));
  for (std::size_t i = 0; i < rows.size(); ++i)
    grid.columns.back().cells[i].bold = rows[i].finalist->IsConfirmed();
}

std::string FinalistsCaption(const SearchReport& search) {
  const Confirmation* any = search.finalists.front().Deciding();
  return absl::StrCat(
      "The finalists minus the best rival",
      search.baseline == nullptr ? "" : ", " + LabelOf(*search.baseline), ". Race is in ",
      HeadingWithDirection(search.results->metric),
      " on the last rung, and is flattered by the "
      "choice of the best.",
      any == nullptr
          ? ""
          : absl::StrCat(" Confirmation is in ",
                         HeadingWithDirection(statistics::PrimaryMetric(any->results->schema)),
                         " on n fresh seeds."));
}

std::string RoleText(const SearchCandidate& candidate) {
  if (candidate.Is(UELU_CANDIDATE_BASELINE)) return "best rival";
  const std::string_view status = StatusOf(candidate);
  if (status == "diverged") return absl::StrCat("diverged on rung ", candidate.scores.size());
  return status == "raced" ? "" : std::string(status);
}

}  // namespace

Grid FinalistsGrid(const SearchReport& search) {
  if (search.finalists.empty()) return {};
  std::vector<FinalistRow> rows;
  const std::size_t shown = std::min(search.finalists.size(), search.most_rows);
  for (const Finalist& finalist : std::span(search.finalists).first(shown)) {
    if (finalist.confirmations.empty()) rows.push_back({&finalist});
    for (const Confirmation& own : finalist.confirmations)
      rows.push_back({&finalist, own, &own == finalist.confirmations.data()});
  }
  std::vector<const SearchCandidate*> candidates;
  for (const FinalistRow& row : rows) candidates.push_back(row.finalist->placing.candidate);

  Grid grid{FinalistsCaption(search)};
  AddCandidateColumns(candidates, "Finalist", grid);
  grid.columns.push_back(ColumnOf(rows, "Race", [&](const FinalistRow& row) {
    const std::optional<double>& difference = row.finalist->race_difference;
    return difference ? SignedText(*difference, search.results->metric) : "";
  }));
  for (Column& column : grid.columns) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!rows[i].is_first) column.cells[i] = {};
    }
  }
  AddConfirmationColumns(rows, grid);
  if (!search.caveat.empty()) grid.notes.push_back("Note: " + search.caveat + ".");
  if (search.results->Is(UELU_SEARCH_NO_TEST_SPLIT))
    grid.notes.emplace_back("There is no test split, so both columns score the same data.");
  if (const std::size_t rest = search.finalists.size() - shown; rest > 0)
    grid.notes.push_back(absl::StrCat("search.csv has the other ", Counted(rest, "finalist"), "."));
  return grid;
}

Grid LeaderboardGrid(const SearchReport& search) {
  const Metric& metric = search.results->metric;
  const std::vector<Placing>& rows = search.leaders;
  std::vector<const SearchCandidate*> candidates;
  for (const Placing& row : rows) candidates.push_back(row.candidate);
  Grid grid{
      absl::StrCat("The race’s leaders, by the highest rung on which each has a score, and "
                   "then by its ",
                   HeadingWithDirection(metric),
                   ". Difference is from the best rival on that rung. GELU’s cost is 1.")};
  const auto add = [&](const char* heading, const auto& text_of) {
    grid.columns.push_back(ColumnOf(rows, heading, text_of));
  };
  add("Rank", [](const Placing& row) { return row.rank ? absl::StrCat(*row.rank) : ""; });
  AddCandidateColumns(candidates, "Name", grid);
  add("Rung", [](const Placing& row) { return row.rung ? absl::StrCat(*row.rung + 1) : ""; });
  add("Score", [&](const Placing& row) { return row.score ? MetricText(*row.score, metric) : ""; });
  add("Difference", [&](const Placing& row) {
    return row.difference ? SignedText(*row.difference, metric) : "";
  });
  add("Cost", [](const Placing& row) {
    return std::isfinite(row.candidate->cost) ? absl::StrFormat("%.2f", row.candidate->cost) : "";
  });
  grid.columns.push_back(
      WordsColumn(rows, "Status", [](const Placing& row) { return RoleText(*row.candidate); }));

  if (!search.caveat.empty()) grid.notes.push_back("Note: " + search.caveat + ".");
  grid.notes.emplace_back("The best of many scores is partly luck, so a place here is no verdict.");
  if (const std::size_t rest = search.board.size() - rows.size(); rest > 0)
    absl::StrAppend(&grid.notes.back(), " search.csv has the other ", rest, ".");
  return grid;
}

}  // namespace uelu::reporters
