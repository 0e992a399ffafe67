// Reading the run folders. They are the only record of a study's results.
#ifndef UELU_HOST_STORE_SCAN_HPP_
#define UELU_HOST_STORE_SCAN_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/store/cross_check.hpp"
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
  std::string note{};                 // what the holder of its lock last wrote there
};

// The names of the experiments that have a folder of ours in `root`.
std::vector<std::string> ExperimentsIn(const std::filesystem::path& root);

// The error for a folder that turns out to hold no study.
absl::Status NoStudyIn(const std::filesystem::path& root);

// Null if experiment.json is missing or damaged, which is no error: the runs that have begun
// describe themselves. Every trial asks for it, so it is parsed again only once it has changed.
absl::StatusOr<std::shared_ptr<const ExperimentRecord>> FindExperimentRecord(
    const std::filesystem::path& experiment_dir);

// Reads one run. The holder of the run's lock passes kIgnore, to learn the outcome of the previous
// attempt instead of UELU_RUN_RUNNING.
enum class Locks { kHeed, kIgnore };
absl::StatusOr<FoundRun> ReadRun(const std::filesystem::path& experiment_dir,
                                 const std::string& arm, std::int64_t seed,
                                 Locks locks = Locks::kHeed);

// The same for several runs of one experiment, which are then checked against each other only once.
class RunReader {
 public:
  explicit RunReader(const std::filesystem::path& experiment_dir)
      : experiment_dir_(experiment_dir), cross_check_(experiment_dir) {}

  absl::StatusOr<FoundRun> Read(const std::string& arm, std::int64_t seed,
                                Locks locks = Locks::kHeed);

 private:
  std::filesystem::path experiment_dir_;
  CrossCheck cross_check_;
};

// Visits each run, by arm and then by ascending seed, until a visit fails.
absl::Status ScanRuns(const std::filesystem::path& experiment_dir,
                      const std::function<absl::Status(FoundRun)>& visit);

// The first run, in that order, for which `is_wanted` is true.
absl::StatusOr<std::optional<FoundRun>> FindRun(
    const std::filesystem::path& experiment_dir,
    const std::function<bool(const FoundRun&)>& is_wanted);

// The arm and seed of each run's folder.
std::vector<std::pair<std::string, std::int64_t>> RunsIn(
    const std::filesystem::path& experiment_dir);

// The files and folders that the plugin has written in a run's folder.
std::vector<std::filesystem::path> PluginsFiles(const std::filesystem::path& run_dir);
void RemovePluginsFiles(const std::filesystem::path& run_dir);

// The sizes of the regular files among those, leaving out the resume-* checkpoints.
std::map<std::string, std::int64_t> KeptFiles(const std::filesystem::path& run_dir);

// How a finished run's files differ from those that its record lists, such as "best.safetensors is
// missing". Empty if they do not.
std::string FaultOfKeptFiles(const std::filesystem::path& run_dir, const RunRecord& record);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_SCAN_HPP_
