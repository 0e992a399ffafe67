#include "plugins/reporters/paper/experiment_files.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <set>

#include "plugins/reporters/output/text.hpp"
#include "plugins/reporters/paper/csv.hpp"

namespace uelu::reporters {
namespace {

std::vector<std::string> Columns(std::vector<std::string> columns,
                                 const std::vector<Metric>& declared,
                                 const ExperimentResults& results, std::string_view table) {
  for (const Metric& metric : declared) columns.push_back(metric.name);
  for (std::string& column : RecordedColumns(results, table)) {
    if (std::ranges::find(columns, column) == columns.end()) columns.push_back(std::move(column));
  }
  return columns;
}

std::vector<std::string> Header(const std::vector<std::string>& columns) {
  std::vector<std::string> header = {"activation", "seed"};
  header.insert(header.end(), columns.begin(), columns.end());
  header.insert(header.end(), {"status", "data_note"});
  return header;
}

std::string FinalCsv(const ExperimentReport& experiment, const std::vector<EndedRun>& runs) {
  const std::vector<std::string> columns = FinalColumns(*experiment.results);
  CsvWriter csv(Header(columns));
  for (const EndedRun& ended : runs) {
    csv.Text(ended.arm->name).Integer(ended.run->seed);
    for (const std::string& column : columns) {
      csv.Number(ended.status == UELU_RUN_DONE ? ended.run->Final(column) : std::nullopt);
    }
    csv.Text(ended.StatusName()).Text(experiment.caveat).EndRow();
  }
  return std::move(csv).Finish();
}

// A parameter is recorded by its index, and written by its name.
void WriteCell(const EndedRun& ended, const Table& table, std::size_t row,
               const std::string& column, CsvWriter& csv) {
  const std::optional<double> value = table.At(row, column);
  const std::vector<Parameter>& parameters = ended.arm->formula.parameters;
  if (column == "parameter" && table.name == UELU_TABLE_PARAMETERS && value && *value >= 0 &&
      *value < static_cast<double>(parameters.size())) {
    csv.Text(parameters[static_cast<std::size_t>(*value)].name);
  } else {
    csv.Number(value);
  }
}

std::string TableCsv(const ExperimentReport& experiment, const std::vector<EndedRun>& runs,
                     std::string_view name, const std::vector<std::string>& columns) {
  CsvWriter csv(Header(columns));
  for (const EndedRun& ended : runs) {
    const Table* table = ended.run->Find(name);
    for (std::size_t row = 0; table != nullptr && row < table->rows(); ++row) {
      csv.Text(ended.arm->name).Integer(ended.run->seed);
      for (const std::string& column : columns) WriteCell(ended, *table, row, column, csv);
      csv.Text(ended.StatusName()).Text(experiment.caveat).EndRow();
    }
  }
  return std::move(csv).Finish();
}

std::set<std::string> OtherTables(const std::vector<EndedRun>& runs) {
  std::set<std::string> names;
  for (const EndedRun& ended : runs) {
    for (const Table& table : ended.run->tables) names.insert(table.name);
  }
  names.erase(UELU_TABLE_CURVE);
  names.erase(UELU_TABLE_FINAL);
  return names;
}

}  // namespace

const char* EndedRun::StatusName() const {
  if (status == UELU_RUN_DONE) return "done";
  return status == UELU_RUN_DIVERGED ? "diverged" : "failed";
}

std::vector<EndedRun> EndedRuns(const ExperimentReport& experiment) {
  std::vector<EndedRun> runs;
  for (const Arm& arm : experiment.results->arms) {
    for (const RunResult& run : arm.runs) {
      if (run.status == UELU_RUN_PENDING || run.status == UELU_RUN_RUNNING) continue;
      runs.push_back({&arm, &run, statistics::StatusOf(run, experiment.primary)});
    }
  }
  std::ranges::stable_sort(runs, {}, [](const EndedRun& ended) { return ended.run->seed; });
  return runs;
}

std::vector<std::string> FinalColumns(const ExperimentResults& results) {
  return Columns({}, results.schema.final_metrics, results, UELU_TABLE_FINAL);
}

Files ExperimentFiles(const ExperimentReport& experiment) {
  const ExperimentResults& results = *experiment.results;
  const Schema& schema = results.schema;
  const std::vector<EndedRun> runs = EndedRuns(experiment);
  const std::string folder = results.name + "/";

  // The folder also holds the runs, which no name from a plugin may replace: hence the extension.
  std::string curve_file = SafeFileName(schema.curve_file);
  if (!curve_file.ends_with(".csv")) curve_file += ".csv";

  Files files;
  files.emplace(folder + "summary.json", SummaryJson(experiment));
  files.emplace(folder + "final_metrics.csv", FinalCsv(experiment, runs));
  files.emplace(folder + curve_file, TableCsv(experiment, runs, UELU_TABLE_CURVE,
                                              Columns({schema.step_name}, schema.curve_metrics,
                                                      results, UELU_TABLE_CURVE)));
  for (const std::string& table : OtherTables(runs)) {
    files.emplace(folder + SafeFileName(absl::StrCat(table, ".csv")),
                  TableCsv(experiment, runs, table, RecordedColumns(results, table)));
  }
  return files;
}

}  // namespace uelu::reporters
