#include "host/import/python_runs.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "host/import/python_names.hpp"
#include "host/import/sheet.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"
#include "sdk/statistics/outcome.hpp"

namespace uelu::host {
namespace {

// A loss or an accuracy, which every run has.
constexpr std::uint32_t kScore = UELU_METRIC_LOWER_IS_BETTER | UELU_METRIC_HIGHER_IS_BETTER;

std::string Describe(const RunKey& run) {
  return absl::StrCat(run.first, " with seed ", run.second);
}

// Reads a sheet's rows as those of a table with these metrics.
class RowReader {
 public:
  RowReader(const Sheet& sheet, const std::vector<Metric>& declared)
      : sheet_(sheet), decimal_mark_(DecimalMarkOf(sheet)) {
    for (const Metric& metric : declared) {
      if (sheet.Find(metric.name)) metrics_.push_back(metric);
    }
    for (const std::string& column : std::set(sheet.columns.begin(), sheet.columns.end())) {
      if (std::ranges::count(declared, column, &Metric::name) == 0 && IsMeasurement(column)) {
        metrics_.push_back({column});
      }
    }
  }

  std::string Text(const SheetRow& row, std::string_view column) const {
    const std::optional<std::size_t> index = sheet_.Find(column);
    return index ? absl::AsciiStrToLower(row.cells[*index]) : "";
  }

  absl::StatusOr<RunKey> Key(const SheetRow& row) const {
    const std::string activation = Text(row, "activation");
    if (activation.empty())
      return sheet_.ErrorAt(row.line, "the row names no activation; fill it in, or delete the row");
    UELU_ASSIGN_OR_RETURN(const double seed, WholeNumber(row, "seed"));
    return RunKey(activation, static_cast<std::int64_t>(seed));
  }

  absl::StatusOr<double> WholeNumber(const SheetRow& row, const std::string& column) const {
    constexpr double kLargest = 9e15;  // of those that a double holds exactly
    UELU_ASSIGN_OR_RETURN(const double value, Number(row, column));
    if (value >= 0 && value < kLargest && value == std::floor(value)) return value;
    return sheet_.ErrorAt(row.line, absl::StrCat(column, " is ", FormatNumber(value),
                                                 ", but must be a whole number"));
  }

  absl::StatusOr<Row> Metrics(const SheetRow& row) const {
    Row values;
    for (const Metric& metric : metrics_) {
      if (Text(row, metric.name).empty()) continue;
      UELU_ASSIGN_OR_RETURN(const double value, Number(row, metric.name));
      if (metric.Is(UELU_METRIC_PERCENT) && (value < 0 || value > 1)) {
        return sheet_.ErrorAt(row.line, absl::StrCat(metric.name, " is ", FormatNumber(value),
                                                     ", but must be from 0 to 1, or end in %"));
      }
      values.emplace_back(metric.name, value);
    }
    return values;
  }

 private:
  absl::StatusOr<double> Number(const SheetRow& row, const std::string& column) const {
    absl::StatusOr<double> value = ParseSheetNumber(row.cells[*sheet_.Find(column)], decimal_mark_);
    if (value.ok()) return value;
    return sheet_.ErrorAt(row.line, absl::StrCat(column, " is ", value.status().message()));
  }

  // A column that the schema lacks is carried through if it holds numbers, and not notes.
  bool IsMeasurement(const std::string& column) const {
    if (column == "activation" || column == "seed" || column == "status" || column == "data_note" ||
        column == "unstable")
      return false;
    return std::ranges::all_of(sheet_.rows, [&](const SheetRow& row) {
      return Text(row, column).empty() || Number(row, column).ok();
    });
  }

  const Sheet& sheet_;
  std::optional<char> decimal_mark_;
  std::vector<Metric> metrics_;
};

absl::Status Repeated(const Sheet& sheet, std::size_t line, const std::string& what,
                      std::size_t first) {
  return sheet.ErrorAt(
      line, absl::StrCat(what, " is repeated from line ", first, "; delete one of the two rows"));
}

// Names that differ only in punctuation or in how their letters are stored, and have no seed in
// common, are more likely one activation that was mistyped in some rows than two.
absl::Status RequireOneSpelling(const Sheet& sheet, const std::map<RunKey, std::size_t>& lines) {
  struct Spelling {
    std::string name;
    std::size_t line = 0;
    std::set<std::int64_t> seeds{};
  };
  std::map<std::string, std::vector<Spelling>> spellings;
  for (const auto& [run, line] : lines) {
    std::string letters = FoldedSpelling(run.first);
    std::erase_if(letters, [](char c) { return absl::ascii_ispunct(c) || absl::ascii_isspace(c); });
    std::vector<Spelling>& alike = spellings[letters];
    if (alike.empty() || alike.back().name != run.first) alike.push_back({run.first, line});
    alike.back().seeds.insert(run.second);
  }
  for (const auto& [letters, alike] : spellings) {
    const Spelling& first = alike.front();
    for (const Spelling& other : std::span(alike).subspan(1)) {
      if (std::ranges::find_first_of(other.seeds, first.seeds) != other.seeds.end()) continue;
      return sheet.ErrorAt(
          other.line,
          absl::StrCat("\"", other.name, "\" looks like another spelling of \"", first.name,
                       "\" in line ", first.line,
                       "; spell them alike, or rename one if they are two activations"));
    }
  }
  return absl::OkStatus();
}

absl::Status RequireColumn(const Sheet& sheet, const std::string& column) {
  if (sheet.Find(column)) return absl::OkStatus();
  return sheet.ErrorAt(sheet.header_line, absl::StrCat("the header has no column ", column));
}

// Marks the run as diverged if a loss or an accuracy in the row is not finite.
void NoteDivergence(const Row& row, const std::vector<Metric>& declared, RunResult& run) {
  for (const auto& [column, value] : row) {
    const auto metric = std::ranges::find(declared, column, &Metric::name);
    if (std::isfinite(value) || metric == declared.end() || run.status == UELU_RUN_DIVERGED)
      continue;
    if (!metric->Is(kScore)) continue;
    run.status = UELU_RUN_DIVERGED;
    run.message = absl::StrCat(column, " is ", FormatNumber(value));
  }
}

absl::StatusOr<RunResult> FinishedRun(const Sheet& sheet, const RowReader& reader,
                                      const SheetRow& row, const Schema& schema) {
  const std::string status = reader.Text(row, "status");
  if (status == "diverged") return RunResult{.status = UELU_RUN_DIVERGED};
  if (status == "failed") return RunResult{.status = UELU_RUN_FAILED};

  RunResult run{.status = UELU_RUN_DONE, .tables = {{UELU_TABLE_FINAL}}};
  UELU_ASSIGN_OR_RETURN(const Row values, reader.Metrics(row));
  run.tables.front().Append(values);
  NoteDivergence(values, schema.final_metrics, run);
  for (const Metric& metric : schema.final_metrics) {
    const bool needed =
        metric.Is(kScore) && metric.Is(UELU_METRIC_AGGREGATED) && sheet.Find(metric.name);
    if (run.status != UELU_RUN_DONE || !needed || run.Final(metric.name)) continue;
    return sheet.ErrorAt(row.line,
                         absl::StrCat(metric.name, " is empty; fill it in, or delete the row"));
  }
  return run;
}

}  // namespace

absl::StatusOr<Schema> SchemaOf(const Sheet& final_metrics) {
  std::string wanted;
  for (const Schema& schema : PythonSchemas()) {
    const std::string primary = statistics::PrimaryMetric(schema).name;
    if (final_metrics.Find(primary)) return schema;
    absl::StrAppend(&wanted, wanted.empty() ? "" : " or ", primary);
  }
  return final_metrics.ErrorAt(final_metrics.header_line, "the header has no column " + wanted);
}

absl::Status AddFinalMetrics(const Sheet& sheet, const Schema& schema, PythonRuns& runs) {
  for (const Metric& metric : schema.final_metrics) {
    if (metric.Is(UELU_METRIC_TABULATED)) UELU_RETURN_IF_ERROR(RequireColumn(sheet, metric.name));
  }
  if (sheet.rows.empty())
    return sheet.ErrorAt(sheet.header_line, "there are no rows below the header");
  const RowReader reader(sheet, schema.final_metrics);
  std::map<RunKey, std::size_t> lines;
  for (const SheetRow& row : sheet.rows) {
    UELU_ASSIGN_OR_RETURN(const RunKey key, reader.Key(row));
    if (!lines.emplace(key, row.line).second)
      return Repeated(sheet, row.line, Describe(key), lines[key]);
    UELU_ASSIGN_OR_RETURN(RunResult run, FinishedRun(sheet, reader, row, schema));
    run.seed = key.second;
    runs.places.emplace(key, sheet.Place(row.line));
    runs.by_activation[key.first][key.second] = std::move(run);
    runs.data_notes.insert(reader.Text(row, "data_note"));
  }
  return RequireOneSpelling(sheet, lines);
}

absl::Status AddCurves(const Sheet& sheet, const Schema& schema, PythonRuns& runs) {
  UELU_RETURN_IF_ERROR(RequireColumn(sheet, schema.step_name));
  std::vector<Metric> columns = {{schema.step_name}};
  columns.insert(columns.end(), schema.curve_metrics.begin(), schema.curve_metrics.end());
  const RowReader reader(sheet, columns);

  std::map<RunKey, std::map<double, const SheetRow*>> curves;
  for (const SheetRow& row : sheet.rows) {
    UELU_ASSIGN_OR_RETURN(const RunKey key, reader.Key(row));
    UELU_ASSIGN_OR_RETURN(const double step, reader.WholeNumber(row, schema.step_name));
    const auto [earlier, added] = curves[key].emplace(step, &row);
    if (added) continue;
    return Repeated(sheet, row.line,
                    absl::StrCat(schema.step_name, " ", FormatNumber(step), " of ", Describe(key)),
                    earlier->second->line);
  }
  for (const auto& [key, rows] : curves) {
    RunResult& run = runs.by_activation[key.first][key.second];
    run.seed = key.second;
    runs.places.emplace(key, sheet.Place(rows.begin()->second->line));
    Table curve{UELU_TABLE_CURVE};
    for (const auto& step : rows) {
      UELU_ASSIGN_OR_RETURN(const Row values, reader.Metrics(*step.second));
      curve.Append(values);
      NoteDivergence(values, schema.curve_metrics, run);
    }
    run.tables.push_back(std::move(curve));
  }
  return absl::OkStatus();
}

}  // namespace uelu::host
