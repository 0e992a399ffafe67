#include "host/store/scan.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "host/store/cross_check.hpp"
#include "host/store/lock.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

class RunReader {
 public:
  explicit RunReader(const fs::path& experiment_dir)
      : experiment_dir_(experiment_dir), cross_check_(experiment_dir) {}

  absl::StatusOr<FoundRun> Read(const std::string& arm, std::int64_t seed) {
    FoundRun run{arm, seed, RunDir(experiment_dir_, arm, seed)};
    absl::StatusOr<RunRecord> record = ReadRunRecord(RecordFile(run.folder));
    if (record.ok() && record->result.seed != seed) {
      record = absl::DataLossError(absl::StrCat(RecordFile(run.folder).string(),
                                                " is a copy of seed ", record->result.seed));
    }
    if (absl::IsDataLoss(record.status())) {
      run.status = UELU_RUN_FAILED;
      run.message = record.status().message();
    } else if (!absl::IsNotFound(record.status())) {
      UELU_ASSIGN_OR_RETURN(run.record, std::move(record));
      cross_check_.Apply(*run.record);
      if (run.record->result.status != UELU_RUN_RUNNING) run.status = run.record->result.status;
      run.message = run.record->result.message;
    }
    return run;
  }

 private:
  fs::path experiment_dir_;
  CrossCheck cross_check_;
};

}  // namespace

std::vector<std::pair<std::string, std::int64_t>> RunsIn(const fs::path& experiment_dir) {
  std::vector<std::pair<std::string, std::int64_t>> runs;
  for (const std::string& arm : Subfolders(ArmsDir(experiment_dir))) {
    for (const std::string& name : Subfolders(ArmsDir(experiment_dir) / arm)) {
      if (const std::optional<std::int64_t> seed = SeedOf(name)) runs.emplace_back(arm, *seed);
    }
  }
  std::ranges::sort(runs);
  return runs;
}

std::vector<std::string> ExperimentsIn(const fs::path& root) {
  std::vector<std::string> names = Subfolders(root);
  std::erase_if(names, [&](const std::string& name) {
    // An archive of release 2 may hold tuning runs alone.
    const bool has_tuning = IsArchived(root) && Exists(CandidateDir(root / name, ""));
    return !Exists(ExperimentFile(root / name)) && !Exists(ArmsDir(root / name)) && !has_tuning;
  });
  return names;
}

absl::StatusOr<std::optional<ExperimentRecord>> FindExperimentRecord(
    const fs::path& experiment_dir) {
  absl::StatusOr<ExperimentRecord> record = ReadExperimentRecord(ExperimentFile(experiment_dir));
  if (absl::IsNotFound(record.status()) || absl::IsDataLoss(record.status())) return std::nullopt;
  return record;
}

absl::StatusOr<FoundRun> ReadRun(const fs::path& experiment_dir, const std::string& arm,
                                 std::int64_t seed) {
  return RunReader(experiment_dir).Read(arm, seed);
}

absl::Status ScanRuns(const fs::path& experiment_dir,
                      const std::function<absl::Status(FoundRun)>& visit) {
  RunReader reader(experiment_dir);
  for (const auto& [arm, seed] : RunsIn(experiment_dir)) {
    // The lock is read before the record. Otherwise a run that ended between the two reads would
    // look abandoned.
    std::optional<std::string> note = Lock::Peek(RunDir(experiment_dir, arm, seed), kRunLock);
    UELU_ASSIGN_OR_RETURN(FoundRun run, reader.Read(arm, seed));
    if (note && !IsFinished(run.status)) {
      run.status = UELU_RUN_RUNNING;
      run.note = *std::move(note);
    }
    UELU_RETURN_IF_ERROR(visit(std::move(run)));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<FoundRun>> FindRun(
    const fs::path& experiment_dir, const std::function<bool(const FoundRun&)>& is_wanted) {
  std::optional<FoundRun> found;
  const absl::Status status = ScanRuns(experiment_dir, [&](FoundRun run) {
    if (is_wanted(run)) found = std::move(run);
    return found ? absl::CancelledError() : absl::OkStatus();
  });
  if (!found) UELU_RETURN_IF_ERROR(status);
  return found;
}

}  // namespace uelu::host
