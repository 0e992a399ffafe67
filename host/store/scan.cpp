#include "host/store/scan.hpp"

#include <absl/strings/str_cat.h>

#include <set>

#include "host/store/lock.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {

namespace fs = std::filesystem;

std::vector<std::string> ExperimentsIn(const fs::path& root) {
  std::vector<std::string> names = Subfolders(root);
  std::erase_if(names, [&](const std::string& name) {
    return !Exists(ExperimentFile(root / name)) && !Exists(ArmsDir(root / name));
  });
  return names;
}

// Release 1 left no mark, but its reports have that file.
bool WasReported(const fs::path& experiment_dir) {
  return Exists(ReportedFile(experiment_dir)) || Exists(experiment_dir / "final_metrics.csv");
}

absl::StatusOr<std::optional<ExperimentRecord>> FindExperimentRecord(
    const fs::path& experiment_dir) {
  absl::StatusOr<ExperimentRecord> record = ReadExperimentRecord(ExperimentFile(experiment_dir));
  if (absl::IsNotFound(record.status()) || absl::IsDataLoss(record.status())) return std::nullopt;
  return record;
}

absl::StatusOr<FoundRun> ReadRun(const fs::path& experiment_dir, const std::string& arm,
                                 std::int64_t seed) {
  FoundRun run{arm, seed, RunDir(experiment_dir, arm, seed)};
  absl::StatusOr<RunRecord> record = ReadRunRecord(RecordFile(run.folder));
  if (record.ok() && record->result.seed != seed) {
    record = absl::DataLossError(
        absl::StrCat(RecordFile(run.folder).string(), " is a copy of seed ", record->result.seed));
  }
  if (absl::IsDataLoss(record.status())) {
    run.status = UELU_RUN_FAILED;
    run.message = record.status().message();
  } else if (!absl::IsNotFound(record.status())) {
    UELU_ASSIGN_OR_RETURN(run.record, std::move(record));
    if (run.record->result.status != UELU_RUN_RUNNING) run.status = run.record->result.status;
    run.message = run.record->result.message;
  }
  return run;
}

absl::Status ScanRuns(const fs::path& experiment_dir,
                      const std::function<absl::Status(FoundRun)>& visit) {
  for (const std::string& arm : Subfolders(ArmsDir(experiment_dir))) {
    std::set<std::int64_t> seeds;
    for (const std::string& name : Subfolders(ArmsDir(experiment_dir) / arm)) {
      if (const std::optional<std::int64_t> seed = SeedOf(name)) seeds.insert(*seed);
    }
    for (const std::int64_t seed : seeds) {
      // The lock is read before the record. Otherwise a run that ended between the two reads would
      // look abandoned.
      std::optional<std::string> note = Lock::Peek(RunDir(experiment_dir, arm, seed), kRunLock);
      UELU_ASSIGN_OR_RETURN(FoundRun run, ReadRun(experiment_dir, arm, seed));
      if (note && !IsFinished(run.status)) {
        run.status = UELU_RUN_RUNNING;
        run.note = *std::move(note);
      }
      UELU_RETURN_IF_ERROR(visit(std::move(run)));
    }
  }
  return absl::OkStatus();
}

}  // namespace uelu::host
