// Turning an output folder into tables and figures.
#ifndef UELU_HOST_REPORT_REPORT_HPP_
#define UELU_HOST_REPORT_REPORT_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <uelu/results.hpp>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/study/selection.hpp"
#include "host/study/specs.hpp"

namespace uelu::host {

// Reads the selected results of an output folder, ours or the Python study's, and redacts them. It
// is called in the reporter's worker.
absl::StatusOr<ReportRequest> LoadResults(const std::filesystem::path& study_dir,
                                          const Selection& selection);

// FindBaseline, among a folder's results.
absl::StatusOr<std::string> FindBaselineIn(const std::filesystem::path& study_dir,
                                           const std::string& typed);

struct ReportJob {
  std::filesystem::path study_dir;
  Selection selection{};
  std::vector<ReporterChoice> reporters{};  // empty for every reporter that is not live
  std::filesystem::path output_dir{};       // empty unless the user chose one
  std::vector<std::string> assignments{};   // the reporters' settings, as given to --set
  bool json = false;                        // print the comparisons as JSON, and no table
};

inline constexpr const char* kJsonHelp =
    "Print the comparisons as one JSON object, and nothing else";

// NotFound if the catalog lacks the reporter that `json` needs.
absl::Status CheckCanPrintJson(const Catalog& catalog);

// Runs the reporters, into the study's folder or, for a selection, into selections/NAME within it.
// `run` calls it at its end with no selection, and for --skip-runs with one.
absl::Status Report(const ReportJob& job, const Catalog& catalog);

}  // namespace uelu::host

#endif  // UELU_HOST_REPORT_REPORT_HPP_
