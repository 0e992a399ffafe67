// Reading the run folders, which are the truth about a study.
#ifndef UELU_HOST_STORE_SCAN_HPP_
#define UELU_HOST_STORE_SCAN_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "host/store/record.hpp"

namespace uelu::host {

struct FoundRun {
  std::string arm;
  std::int64_t seed = 0;
  std::filesystem::path folder{};
  // UELU_RUN_*. It is running only while a process holds its lock, and failed if its record is
  // damaged, or if it stopped short of the others (see UELU_FACT_LAST_STEP).
  std::uint32_t status = UELU_RUN_PENDING;
  std::string message{};
  std::optional<RunRecord> record{};  // empty if it has not begun, or is damaged
  std::string note{};                 // that the lock's holder left
};

// The names of the experiments that have a folder of ours in `root`.
std::vector<std::string> ExperimentsIn(const std::filesystem::path& root);

// Empty if it is missing or damaged: the runs that have begun describe themselves.
absl::StatusOr<std::optional<ExperimentRecord>> FindExperimentRecord(
    const std::filesystem::path& experiment_dir);

// What the record says, whoever holds the lock.
absl::StatusOr<FoundRun> ReadRun(const std::filesystem::path& experiment_dir,
                                 const std::string& arm, std::int64_t seed);

// Visits each run, by arm and then by ascending seed, until a visit fails.
absl::Status ScanRuns(const std::filesystem::path& experiment_dir,
                      const std::function<absl::Status(FoundRun)>& visit);

// The first, in that order, that is wanted.
absl::StatusOr<std::optional<FoundRun>> FindRun(
    const std::filesystem::path& experiment_dir,
    const std::function<bool(const FoundRun&)>& is_wanted);

// The arm and seed of each run's folder.
std::vector<std::pair<std::string, std::int64_t>> RunsIn(
    const std::filesystem::path& experiment_dir);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_SCAN_HPP_
