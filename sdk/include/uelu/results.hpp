// A study's results, as a reporter gets them. abi/reporter.h has the meaning of each field.
#ifndef UELU_RESULTS_HPP_
#define UELU_RESULTS_HPP_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "abi.h"
#include "abi/ext/arms.h"
#include "abi/ext/lengths.h"
#include "abi/ext/tuning.h"
#include "design.hpp"
#include "detail/loan.hpp"
#include "formula.hpp"
#include "host.hpp"
#include "schema.hpp"
#include "search.hpp"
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
  double tuning_error = 0;  // see abi/ext/tuning.h
  std::string tuning_fault{};
  std::vector<RoleFormula> roles{};  // these two are in abi/ext/arms.h
  Settings settings{};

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
  std::string length_setting{};  // see abi/ext/lengths.h
  std::vector<ExperimentResults> lengths{};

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
  std::optional<SearchResults> search{};  // see abi/ext/search.h

  const UeluReportRequest* Lend(Loan& loan) const {
    return loan.Own(UeluReportRequest{sizeof(UeluReportRequest), 0, loan.List(settings.values),
                                      settings.values.size(), loan.List(experiments),
                                      experiments.size(), study_dir.c_str(), output_dir.c_str()});
  }
  // Builds the arms[i][j] array of an extension, by calling `lend` on each arm of each experiment.
  template <typename Lend, typename Struct = std::invoke_result_t<Lend, const Arm&>>
  const Struct* const* LendForEachArm(Loan& loan, const Lend& lend) const {
    std::vector<const Struct*> arrays;
    for (const ExperimentResults& experiment : experiments) {
      std::vector<Struct> structs;
      for (const Arm& arm : experiment.arms) structs.push_back(lend(arm));
      arrays.push_back(loan.Own(std::move(structs))->data());
    }
    return loan.Own(std::move(arrays))->data();
  }

  // The host's side of get_extension: the struct of the extension with that name. It is null if
  // reporters have no such extension, or if this request has nothing for it.
  const void* LendExtension(std::string_view name, Loan& loan) const {
    if (name == UELU_EXT_SEARCH) return search ? search->Lend(loan) : nullptr;
    if (name == UELU_EXT_TUNING) {
      return loan.Own(UeluTuning{LendForEachArm(loan, [](const Arm& arm) {
        return UeluArmTuning{arm.tuning_error, arm.tuning_fault.c_str()};
      })});
    }
    if (name == UELU_EXT_ARMS) {
      return loan.Own(UeluArms{LendForEachArm(loan, [&loan](const Arm& arm) {
        return UeluArmParts{RoleFormula::LendAll(arm.roles, loan), arm.roles.size(),
                            loan.List(arm.settings.values), arm.settings.values.size()};
      })});
    }
    if (name != UELU_EXT_LENGTHS) return nullptr;
    std::vector<UeluExperimentLengths> lengths;
    for (const ExperimentResults& experiment : experiments) {
      lengths.push_back({experiment.length_setting.c_str(), loan.List(experiment.lengths),
                         experiment.lengths.size()});
    }
    return loan.Own(UeluLengths{loan.Own(std::move(lengths))->data()});
  }

  // Fills in what the host's extensions add to the request.
  void CopyExtensions(const UeluHost& host) {
    if (const void* lent = host.get_extension(host.context, UELU_EXT_SEARCH))
      search = SearchResults::Copy(static_cast<const UeluSearch*>(lent));
    const auto* tuning =
        static_cast<const UeluTuning*>(host.get_extension(host.context, UELU_EXT_TUNING));
    const auto* arms =
        static_cast<const UeluArms*>(host.get_extension(host.context, UELU_EXT_ARMS));
    const auto* lengths =
        static_cast<const UeluLengths*>(host.get_extension(host.context, UELU_EXT_LENGTHS));
    for (std::size_t i = 0; i < experiments.size(); ++i) {
      ExperimentResults& experiment = experiments[i];
      for (std::size_t j = 0; tuning != nullptr && j < experiment.arms.size(); ++j) {
        experiment.arms[j].tuning_error = tuning->arms[i][j].error;
        experiment.arms[j].tuning_fault = detail::Text(tuning->arms[i][j].fault);
      }
      for (std::size_t j = 0; arms != nullptr && j < experiment.arms.size(); ++j) {
        const UeluArmParts& parts = arms->arms[i][j];
        experiment.arms[j].roles = RoleFormula::CopyAll(parts.formulas, parts.formula_count);
        experiment.arms[j].settings = {
            detail::CopyList<Value>(parts.settings, parts.setting_count)};
      }
      if (lengths == nullptr) continue;
      const UeluExperimentLengths& own = lengths->experiments[i];
      experiment.length_setting = detail::Text(own.setting);
      experiment.lengths = detail::CopyList<ExperimentResults>(own.lengths, own.length_count);
    }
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
