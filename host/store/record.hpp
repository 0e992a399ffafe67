// What an output folder records.
#ifndef UELU_HOST_STORE_RECORD_HPP_
#define UELU_HOST_STORE_RECORD_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <uelu/results.hpp>
#include <vector>

#include "host/store/history.hpp"
#include "host/study/specs.hpp"

namespace uelu::host {

// Of the folder's files. A release reads its own format and every earlier one.
inline constexpr int kFolderFormat = 1;

// experiment.json: describes the runs that have not begun, and has the latest labels and order.
struct ExperimentRecord {
  ExperimentSpec experiment;
  std::vector<ArmSpec> arms{};
};

// What became of a script's files during one run, by their names.
struct FileUse {
  std::set<std::string> began_changed;  // differed from the plan as the last attempt began
  std::set<std::string> rewritten;      // were written during any attempt
  std::set<std::string> maybe_edited;   // those of them that the user may have changed
  std::set<std::string> created;        // were not there when the last attempt began
  // Once the run is done: the others, which are therefore inputs, with their planned digests.
  std::map<std::string, std::string> left_alone;

  bool operator==(const FileUse&) const = default;
};

// run.json.
struct RunRecord {
  ExperimentSpec experiment;
  ArmSpec arm;
  RunResult result{};  // UELU_RUN_PENDING once it has been interrupted
  std::int64_t attempts = 0;
  std::int64_t threads = 0;
  double seconds = 0;
  std::map<std::string, std::int64_t> files{};  // that the plugin left once done, with their sizes
  // While it is interrupted: the furthest that any attempt got with each of the plugin's tasks, and
  // how many attempts in a row got no further.
  std::map<std::string, std::int64_t> furthest{};
  std::int64_t stalls = 0;
  FileUse script_files{};
};

// study.json: what the last `run` recorded, so that `report` needs no protocol.
struct ReportPreferences {
  std::vector<ReporterChoice> reporters{};  // empty for all the shipped ones
  std::vector<std::filesystem::path> plugin_dirs{};
};

// "pending", "running", "done", "diverged" or "failed".
std::string_view StatusName(std::uint32_t status);

inline bool IsFinished(std::uint32_t status) {
  return status == UELU_RUN_DONE || status == UELU_RUN_DIVERGED;
}

// NotFound if there is no such file, DataLoss if it is damaged, and InvalidArgument if it cannot
// be read or is of a later format.
absl::StatusOr<ExperimentRecord> ReadExperimentRecord(const std::filesystem::path& file);
absl::StatusOr<RunRecord> ReadRunRecord(const std::filesystem::path& file);
absl::StatusOr<History> ReadHistoryRecord(const std::filesystem::path& file);

absl::Status WriteExperimentRecord(const std::filesystem::path& file,
                                   const ExperimentRecord& record);
absl::Status WriteRunRecord(const std::filesystem::path& file, const RunRecord& record);
// Leaves a file that is up to date as it is.
absl::Status WriteHistoryRecord(const std::filesystem::path& file, const History& history);

// The defaults if none were recorded.
absl::StatusOr<ReportPreferences> ReadReportPreferences(const std::filesystem::path& root);
absl::Status WriteReportPreferences(const std::filesystem::path& root,
                                    const ReportPreferences& preferences);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_RECORD_HPP_
