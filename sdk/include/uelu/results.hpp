// A study's results, as a reporter gets them. abi/reporter.h has the meaning of each field.
#ifndef UELU_RESULTS_HPP_
#define UELU_RESULTS_HPP_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abi.h"
#include "design.hpp"
#include "detail/loan.hpp"
#include "formula.hpp"
#include "host.hpp"
#include "schema.hpp"
#include "setting.hpp"

namespace uelu {

struct Table {
  std::string name;
  std::vector<std::string> columns{};
  std::vector<double> values{};
  std::vector<std::uint8_t> present{};

  std::size_t rows() const { return columns.empty() ? 0 : values.size() / columns.size(); }

  // Empty where the table has no such cell, or the cell does not apply.
  std::optional<double> At(std::size_t row, std::string_view column) const {
    return At(row, IndexOf(column));
  }
  // The same, by the column's index. Use it with IndexOf to read many rows of a wide table.
  std::optional<double> At(std::size_t row, std::size_t index) const {
    if (index >= columns.size() || row >= rows()) return std::nullopt;
    const std::size_t cell = row * columns.size() + index;
    return present[cell] != 0 ? std::optional(values[cell]) : std::nullopt;
  }

  // Adds the row, and any of its columns that are new.
  void Append(const Row& row) {
    const std::size_t count = rows();
    for (const auto& cell : row) {
      if (IndexOf(cell.first) < columns.size()) continue;
      for (std::size_t r = count; r > 0; --r) {
        const auto end = static_cast<std::ptrdiff_t>(r * columns.size());
        values.insert(values.begin() + end, 0);
        present.insert(present.begin() + end, 0);
      }
      columns.push_back(cell.first);
    }
    const std::size_t start = values.size();
    values.resize(start + columns.size());
    present.resize(start + columns.size());
    for (const auto& [column, value] : row) {
      const std::size_t cell = start + IndexOf(column);
      values[cell] = value;
      present[cell] = 1;
    }
  }

  const UeluTable* Lend(Loan& loan) const {
    return loan.Own(UeluTable{sizeof(UeluTable), 0, name.c_str(), loan.Texts(columns),
                              columns.size(), rows(), values.data(), present.data()});
  }
  static Table Copy(const UeluTable* lent) {
    const auto t = detail::ReadStruct(lent, "a table");
    const std::size_t cells = t.row_count * t.column_count;
    detail::RequireItems(t.values, cells);
    detail::RequireItems(t.present, cells);
    return {detail::Text(t.name),
            detail::CopyTexts(t.columns, t.column_count),
            {t.values, t.values + cells},
            {t.present, t.present + cells}};
  }

  // The column's index, or the number of columns if there is no such column.
  std::size_t IndexOf(std::string_view column) const {
    std::size_t index = 0;
    while (index < columns.size() && columns[index] != column) ++index;
    return index;
  }
};

struct RunResult {
  std::int64_t seed = 0;
  std::uint32_t status = UELU_RUN_PENDING;
  std::string message{};
  std::vector<Table> tables{};
  std::vector<Value> facts{};

  const Table* Find(std::string_view table) const {
    for (const Table& candidate : tables) {
      if (candidate.name == table) return &candidate;
    }
    return nullptr;
  }

  // A final metric. Empty unless the run is done and recorded it.
  std::optional<double> Final(std::string_view metric) const {
    const Table* table = Find(UELU_TABLE_FINAL);
    return status == UELU_RUN_DONE && table != nullptr ? table->At(0, metric) : std::nullopt;
  }

  const UeluRunResult* Lend(Loan& loan) const {
    return loan.Own(UeluRunResult{sizeof(UeluRunResult), status, seed, message.c_str(),
                                  loan.List(tables), tables.size(), loan.List(facts),
                                  facts.size()});
  }
  static RunResult Copy(const UeluRunResult* lent) {
    const auto r = detail::ReadStruct(lent, "a run");
    return {r.seed, r.status, detail::Text(r.message),
            detail::CopyList<Table>(r.tables, r.table_count),
            detail::CopyList<Value>(r.facts, r.fact_count)};
  }
};

struct Arm {
  std::string name;
  std::string label{};
  Formula formula{};
  std::string sweep{};
  std::string sweep_parameter{};
  std::vector<RunResult> runs{};
  Settings tuned{};
  std::uint32_t flags = 0;  // UELU_ARM_*

  // Null if it has no run with that seed.
  const RunResult* Find(std::int64_t seed) const {
    for (const RunResult& run : runs) {
      if (run.seed == seed) return &run;
    }
    return nullptr;
  }

  const UeluArm* Lend(Loan& loan) const {
    return loan.Own(UeluArm{sizeof(UeluArm), flags, name.c_str(), label.c_str(), formula.Lend(loan),
                            sweep.c_str(), sweep_parameter.c_str(), loan.List(runs), runs.size(),
                            loan.List(tuned.values), tuned.values.size()});
  }
  static Arm Copy(const UeluArm* lent) {
    const auto a = detail::ReadStruct(lent, "an arm");
    return {detail::Text(a.name),
            detail::Text(a.label),
            Formula::Copy(a.formula),
            detail::Text(a.sweep),
            detail::Text(a.sweep_parameter),
            detail::CopyList<RunResult>(a.runs, a.run_count),
            {detail::CopyList<Value>(a.tuned, a.tuned_count)},
            a.flags};
  }
};

struct ExperimentResults {
  std::string name;
  std::string label{};
  std::uint32_t flags = 0;  // UELU_RESULTS_*
  Schema schema{};
  Dataset dataset{};
  Settings settings{};
  std::vector<Arm> arms{};
  Design design{};
  std::vector<ExperimentResults> candidates{};

  // Null if it has no arm of that name.
  const Arm* Find(std::string_view arm) const {
    for (const Arm& candidate : arms) {
      if (candidate.name == arm) return &candidate;
    }
    return nullptr;
  }

  const UeluExperimentResults* Lend(Loan& loan) const {
    return loan.Own(UeluExperimentResults{
        sizeof(UeluExperimentResults), flags, name.c_str(), label.c_str(), schema.Lend(loan),
        dataset.Lend(loan), loan.List(settings.values), settings.values.size(), loan.List(arms),
        arms.size(), design.Lend(loan), loan.List(candidates), candidates.size()});
  }
  static ExperimentResults Copy(const UeluExperimentResults* lent) {
    const auto e = detail::ReadStruct(lent, "an experiment's results");
    return {detail::Text(e.name),
            detail::Text(e.label),
            e.flags,
            Schema::Copy(e.schema),
            Dataset::Copy(e.dataset),
            {detail::CopyList<Value>(e.settings, e.setting_count)},
            detail::CopyList<Arm>(e.arms, e.arm_count),
            Design::Copy(e.design),
            detail::CopyList<ExperimentResults>(e.candidates, e.candidate_count)};
  }
};

struct ReportRequest {
  Settings settings{};
  std::vector<ExperimentResults> experiments{};
  std::string study_dir{};
  std::string output_dir{};

  const UeluReportRequest* Lend(Loan& loan) const {
    return loan.Own(UeluReportRequest{sizeof(UeluReportRequest), 0, loan.List(settings.values),
                                      settings.values.size(), loan.List(experiments),
                                      experiments.size(), study_dir.c_str(), output_dir.c_str()});
  }
  static ReportRequest Copy(const UeluReportRequest* lent) {
    const auto r = detail::ReadStruct(lent, "a report request");
    return {{detail::CopyList<Value>(r.settings, r.setting_count)},
            detail::CopyList<ExperimentResults>(r.experiments, r.experiment_count),
            detail::Text(r.study_dir),
            detail::Text(r.output_dir)};
  }
};

}  // namespace uelu

#endif  // UELU_RESULTS_HPP_
