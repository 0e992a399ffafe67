// The CSV files in an experiment's own folder.
#include <absl/strings/str_cat.h>
#include <uelu/abi/ext/wall_times.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <set>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"
#include "plugins/reporters/paper/csv.hpp"
#include "plugins/reporters/paper/outputs.hpp"
#include "sdk/formula/graph/roles.hpp"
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

// The tables that each role has its own of. Their CSVs have every role's rows, with a `role`
// column.
constexpr std::array kTablesOfARole = {UELU_TABLE_PARAMETERS, UELU_TABLE_REGIONS,
                                       UELU_TABLE_HISTOGRAM, UELU_TABLE_DIAGNOSTICS,
                                       UELU_TABLE_SHAPES};

// For a recorded table such as "norm_shapes": its role, and the name of its CSV. The role is empty
// for a table that is about no role.
std::pair<std::string_view, std::string_view> RoleAndFileOf(std::string_view table) {
  for (const char* name : kTablesOfARole) {
    for (const formula::Role& role : formula::kRoles) {
      if (table == NameInRole(role.name, name)) return {role.name, name};
    }
  }
  return {"", table};
}

// A run records a parameter's index in its formula, and the CSV gives its name.
void WriteParameter(const Formula* formula, std::optional<double> index, CsvWriter& csv) {
  if (formula != nullptr && index && *index >= 0 &&
      *index < static_cast<double>(formula->parameters.size())) {
    csv.Add(formula->parameters[static_cast<std::size_t>(*index)].name);
  } else {
    csv.Add(index);
  }
}

void WriteRows(const ExperimentReport& experiment, const EndedRun& ended, const Table& table,
               const std::vector<std::string>& columns, CsvWriter& csv) {
  const auto [role, file] = RoleAndFileOf(table.name);
  const std::size_t parameter =
      file == UELU_TABLE_PARAMETERS ? table.IndexOf("parameter") : SIZE_MAX;
  std::vector<std::size_t> indices;
  for (const std::string& column : columns) indices.push_back(table.IndexOf(column));
  for (std::size_t row = 0; row < table.rows(); ++row) {
    csv.Add(ended.arm->name, ended.run->seed);
    for (const std::size_t index : indices) {
      if (index == parameter) {
        WriteParameter(FormulaOf(*ended.arm, role), table.At(row, index), csv);
      } else {
        csv.Add(table.At(row, index));
      }
    }
    csv.Add(StatusName(ended.status), experiment.caveat, ended.unstable);
    if (!role.empty()) csv.Add(role);
    csv.EndRow();
  }
}

// One CSV of all the `tables`, which are one table or the same table of several roles.
std::string TableCsv(const ExperimentReport& experiment, const std::vector<EndedRun>& runs,
                     const std::set<std::string>& tables, const std::vector<std::string>& columns) {
  std::vector<std::string> header = Header(columns);
  if (!RoleAndFileOf(*tables.begin()).first.empty()) header.emplace_back("role");
  CsvWriter csv(header);
  for (const EndedRun& ended : runs) {
    for (const Table& table : ended.run->tables) {
      if (tables.contains(table.name)) WriteRows(experiment, ended, table, columns, csv);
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

// The recorded tables, by the name of the CSV that has them.
std::map<std::string, std::set<std::string>> OtherTables(const std::vector<EndedRun>& runs) {
  std::map<std::string, std::set<std::string>> names;
  for (const EndedRun& ended : runs) {
    for (const Table& table : ended.run->tables)
      names[std::string(RoleAndFileOf(table.name).second)].insert(table.name);
  }
  names.erase(UELU_TABLE_CURVE);
  names.erase(UELU_TABLE_FINAL);
  names.erase(UELU_TABLE_WALL_TIMES);  // when a run happened is not one of its results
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
  files.emplace(folder + curve_file, TableCsv(experiment, runs, {UELU_TABLE_CURVE},
                                              Columns({schema.step_name}, schema.curve_metrics,
                                                      results, UELU_TABLE_CURVE)));
  for (const auto& [name, tables] : OtherTables(runs)) {
    std::vector<std::string> columns;
    for (const std::string& table : tables)
      columns = Columns(std::move(columns), {}, results, table);
    files.emplace(absl::StrCat(folder, SafeFileName(name + ".csv")),
                  TableCsv(experiment, runs, tables, columns));
  }
  return files;
}

}  // namespace uelu::reporters
