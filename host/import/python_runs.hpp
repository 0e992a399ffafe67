// The runs in the CSV files of one of the Python study's experiments.
#ifndef UELU_HOST_IMPORT_PYTHON_RUNS_HPP_
#define UELU_HOST_IMPORT_PYTHON_RUNS_HPP_

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <uelu/results.hpp>
#include <utility>

#include "host/import/sheet.hpp"

namespace uelu::host {

using RunKey = std::pair<std::string, std::int64_t>;  // activation and seed

struct PythonRuns {
  std::map<std::string, std::map<std::int64_t, RunResult>> by_activation{};
  std::map<RunKey, std::string> places{};  // the file and line of each run's first row
  std::set<std::string> data_notes{};      // in CSVs that one of our own reports wrote
};

// The schema whose deciding metric is a column of final_metrics.csv.
absl::StatusOr<Schema> SchemaOf(const Sheet& final_metrics);

absl::Status AddFinalMetrics(const Sheet& sheet, const Schema& schema, PythonRuns& runs);

// Call this after reading the final metrics. A run with only a curve is pending. A run whose curve
// has a loss that is not finite has diverged, whatever an earlier checkpoint scored.
absl::Status AddCurves(const Sheet& sheet, const Schema& schema, PythonRuns& runs);

}  // namespace uelu::host

#endif  // UELU_HOST_IMPORT_PYTHON_RUNS_HPP_
