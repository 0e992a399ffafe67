// The CSV files in an experiment's own folder.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <set>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"
#include "plugins/reporters/paper/csv.hpp"
#include "plugins/reporters/paper/outputs.hpp"
#include "sdk/statistics/outcome.hpp"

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
  header.insert(header.end(), {"status", "data_note", "unstable"});
  return header;
}

std::string FinalCsv(const ExperimentReport& experiment, const std::vector<EndedRun>& runs) {
  const std::vector<std::string> columns = FinalColumns(*experiment.results);
  std::vector<std::string> header = Header(columns);
  std::vector<std::string> facts = {UELU_FACT_PARAMETERS, UELU_FACT_STEP_FLOPS};
  std::erase_if(facts,
                [&](const std::string& fact) { return std::ranges::count(columns, fact) > 0; });
  header.insert(header.end(), facts.begin(), facts.end());
  CsvWriter csv(header);
  for (const EndedRun& ended : runs) {
    csv.Add(ended.arm->name, ended.run->seed);
    for (const std::string& column : columns) csv.Add(ended.Final(column));
    csv.Add(StatusName(ended.status), experiment.caveat, ended.unstable);
    for (const std::string& fact : facts) csv.Add(NumericFact(*ended.run, fact));
    csv.EndRow();
  }
  return std::move(csv).Finish();
}

// Writes one cell of a table. A run records a parameter's index, and the CSV gives its name.
void WriteCell(const EndedRun& ended, const Table& table, std::size_t row, std::size_t index,
               CsvWriter& csv) {
  const std::optional<double> value = table.At(row, index);
  const std::vector<Parameter>& parameters = ended.arm->formula.parameters;
  if (value && table.name == UELU_TABLE_PARAMETERS && table.columns[index] == "parameter" &&
      *value >= 0 && *value < static_cast<double>(parameters.size())) {
    csv.Add(parameters[static_cast<std::size_t>(*value)].name);
  } else {
    csv.Add(value);
  }
}

std::string TableCsv(const ExperimentReport& experiment, const std::vector<EndedRun>& runs,
                     std::string_view name, const std::vector<std::string>& columns) {
  CsvWriter csv(Header(columns));
  for (const EndedRun& ended : runs) {
    const Table* table = ended.run->Find(name);
    if (table == nullptr) continue;
    std::vector<std::size_t> indices;
    for (const std::string& column : columns) indices.push_back(table->IndexOf(column));
    for (std::size_t row = 0; row < table->rows(); ++row) {
      csv.Add(ended.arm->name, ended.run->seed);
      for (const std::size_t index : indices) WriteCell(ended, *table, row, index, csv);
      csv.Add(StatusName(ended.status), experiment.caveat, ended.unstable);
      csv.EndRow();
    }
  }
  return std::move(csv).Finish();
}

std::string TuningCsv(const ExperimentReport& experiment) {
  const ExperimentResults& results = *experiment.results;
  std::vector<std::string> header = {"activation"};
  header.insert(header.end(), results.design.tuned.begin(), results.design.tuned.end());
  header.insert(header.end(), {"score", "chosen", "at_edge", "metric", "n", "unstable", "diverged",
                               "missing", "data_note"});
  CsvWriter csv(header);
  for (const ArmReport& arm : experiment.arms) {
    for (std::size_t i = 0; i < arm.candidates.size(); ++i) {
      if (!arm.candidates[i].WasTried()) continue;
      const Settings& settings = results.candidates[i].settings;
      csv.Add(arm.arm->name);
      for (const std::string& name : results.design.tuned) {
        const Value* value = settings.Find(name);
        if (value != nullptr && value->type == UELU_TYPE_INTEGER)
          csv.Add(value->integer);
        else if (value != nullptr && value->type == UELU_TYPE_NUMBER)
          csv.Add(value->number);
        else
          csv.Add(value == nullptr ? "" : ValueText(*value));
      }
      const auto& [score, unstable, diverged, unfinished] = arm.candidates[i];
      const bool chosen = arm.chosen == i;
      const bool at_edge = chosen && statistics::IsAtTheEdge(results, *arm.arm);
      csv.Add(CellIf(score.n > 0, score.mean), chosen, at_edge,
              statistics::TuningMetricOf(results.schema).metric.name, score.n, unstable, diverged,
              unfinished, experiment.caveat);
      csv.EndRow();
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

std::vector<EndedRun> EndedRuns(const ExperimentReport& experiment) {
  std::vector<EndedRun> runs;
  for (const Arm& arm : experiment.results->arms) {
    for (const RunResult& run : arm.runs) {
      if (run.status == UELU_RUN_PENDING || run.status == UELU_RUN_RUNNING) continue;
      runs.push_back(
          {&arm, &run, statistics::StatusOf(run, experiment.primary),
           statistics::HealthOf(run, experiment.results->schema) == statistics::Health::kUnstable});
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

  // The plugin names this file. The extension keeps it from replacing the runs or their records.
  std::string curve_file = SafeFileName(schema.curve_file);
  if (!curve_file.ends_with(".csv")) curve_file += ".csv";

  Files files;
  files.emplace(folder + "summary.json", SummaryJson(experiment));
  files.emplace(folder + "final_metrics.csv", FinalCsv(experiment, runs));
  if (results.design.IsTuned()) files.emplace(folder + "tuning.csv", TuningCsv(experiment));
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
