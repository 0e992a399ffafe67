// What an output folder records.
#ifndef UELU_HOST_STORE_RECORD_HPP_
#define UELU_HOST_STORE_RECORD_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <uelu/results.hpp>
#include <vector>

namespace uelu::host {

// Of the folder's files. A release reads its own format and every earlier one.
inline constexpr int kFolderFormat = 1;

// What all the runs of one experiment share.
struct ExperimentSpec {
  std::string name;
  std::string label{};
  std::vector<std::string> aliases{};
  std::int64_t order = 0;
  std::string plugin{};
  std::uint32_t version = 0;
  bool dry_run = false;
  Settings settings{};
  std::vector<std::string> not_identity{};  // names of settings
  Dataset dataset{};
  Schema schema{};
};

// One activation within one experiment.
struct ArmSpec {
  std::string name;
  std::string label{};
  std::vector<std::string> aliases{};
  std::int64_t order = 0;
  Formula formula{};  // with this experiment's parameter values
  std::string formula_hash{};
  std::string sweep{};
  std::string sweep_parameter{};
};

// experiment.json: describes the runs that have not begun, and has the latest labels and order.
struct Roster {
  ExperimentSpec experiment;
  std::vector<ArmSpec> arms{};
};

// run.json.
struct RunRecord {
  ExperimentSpec experiment;
  ArmSpec arm;
  RunResult result{};  // UELU_RUN_PENDING once it has been interrupted
  std::int64_t attempts = 0;
  std::int64_t threads = 0;
  double seconds = 0;
};

// "pending", "running", "done", "diverged" or "failed".
std::string_view StatusName(std::uint32_t status);

inline bool IsFinished(std::uint32_t status) {
  return status == UELU_RUN_DONE || status == UELU_RUN_DIVERGED;
}

// NotFound if there is no such file, DataLoss if it is damaged, and InvalidArgument if it cannot
// be read or is of a later format.
absl::StatusOr<Roster> ReadRoster(const std::filesystem::path& file);
absl::StatusOr<RunRecord> ReadRunRecord(const std::filesystem::path& file);

absl::Status WriteRoster(const std::filesystem::path& file, const Roster& roster);
absl::Status WriteRunRecord(const std::filesystem::path& file, const RunRecord& record);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_RECORD_HPP_
