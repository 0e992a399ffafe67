// What an output folder records.
#ifndef UELU_HOST_STORE_RECORD_HPP_
#define UELU_HOST_STORE_RECORD_HPP_

#include <absl/status/status.h>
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
#include "host/store/wall_times.hpp"
#include "host/study/specs.hpp"

namespace uelu::host {

// The format of the folder's files. A release reads its own format and every earlier one.
inline constexpr int kFolderFormat = 1;

// experiment.json: describes the runs that have not begun, and has the latest labels and order.
struct ExperimentRecord {
  ExperimentSpec experiment;
  std::vector<ArmSpec> arms{};

  // Null if it has no arm of that name. A record that has been read has its arms sorted by name.
  const ArmSpec* FindArm(const std::string& name) const {
    const auto found = std::ranges::lower_bound(arms, name, {}, &ArmSpec::name);
    return found == arms.end() || found->name != name ? nullptr : &*found;
  }
};

// What happened to a script's files during one run. The files are named as in ScriptFiles.
struct FileUse {
  std::set<std::string> began_changed;  // differed from the plan when the last attempt began
  std::set<std::string> rewritten;      // were written during any attempt
  std::set<std::string> maybe_edited;   // those of them that the user may have changed
  std::set<std::string> created;        // were not there when the last attempt began
  // Once the run is done: the files that it did not write, which are therefore inputs, with their
  // planned digests.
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
  std::map<std::string, std::int64_t> files{};  // KeptFiles, once the run is done
  // Until the run is finished: how far any attempt got with each of the plugin's tasks, such as
  // "training", and how many attempts in a row then got no further.
  std::map<std::string, std::int64_t> furthest{};
  std::int64_t stalls = 0;
  FileUse script_files{};
  std::int64_t earlier_failures = 0;  // how many attempts before the last one failed
  WallTimes wall_times{};

  std::int64_t Failures() const {
    return earlier_failures + (result.status == UELU_RUN_FAILED ? 1 : 0);
  }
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
absl::Status WriteHistoryRecord(const std::filesystem::path& file, const History& history);

// The defaults if none were recorded.
absl::StatusOr<ReportPreferences> ReadReportPreferences(const std::filesystem::path& root);
absl::Status WriteReportPreferences(const std::filesystem::path& root,
                                    const ReportPreferences& preferences);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_RECORD_HPP_
