#include "host/store/scan.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "host/store/cross_check.hpp"
#include "host/store/lock.hpp"
#include "host/store/migrate.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {

namespace fs = std::filesystem;

absl::StatusOr<FoundRun> RunReader::Read(const std::string& arm, std::int64_t seed, Locks locks) {
  FoundRun run{arm, seed, RunDir(experiment_dir_, arm, seed)};
  // The lock is read before the record. Otherwise a run that ended between the two reads would
  // look abandoned.
  const std::optional<std::string> note =
      locks == Locks::kHeed ? Lock::Peek(run.folder, kRunLock) : std::nullopt;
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
    cross_check_.Apply(*run.record);
    if (run.record->result.status != UELU_RUN_RUNNING) run.status = run.record->result.status;
    run.message = run.record->result.message;
  }
  if (note && !IsFinished(run.status)) {
    run.status = UELU_RUN_RUNNING;
    run.note = *note;
  }
  return run;
}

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
    const fs::path folder = root / name;
    return !Exists(ExperimentFile(folder)) && !Exists(ArmsDir(folder)) &&
           !IsArchivedTuningAlone(folder);
  });
  return names;
}

absl::Status NoStudyIn(const fs::path& root) {
  return NotFound(root.string(), Exists(root) ? " holds no runs" : " does not exist",
                  "; give the folder that `uelu-host run` had as its --output-root");
}

absl::StatusOr<std::shared_ptr<const ExperimentRecord>> FindExperimentRecord(
    const fs::path& experiment_dir) {
  static std::map<fs::path, std::pair<std::string, std::shared_ptr<const ExperimentRecord>>> known;
  auto& [stamp, record] = known[experiment_dir];
  const std::string now = StampOf(ExperimentFile(experiment_dir));
  if (now == stamp) return record;
  absl::StatusOr<ExperimentRecord> read = ReadExperimentRecord(ExperimentFile(experiment_dir));
  if (!read.ok() && !absl::IsNotFound(read.status()) && !absl::IsDataLoss(read.status()))
    return read.status();
  stamp = now;
  record = read.ok() ? std::make_shared<const ExperimentRecord>(*std::move(read)) : nullptr;
  return record;
}

absl::StatusOr<FoundRun> ReadRun(const fs::path& experiment_dir, const std::string& arm,
                                 std::int64_t seed, Locks locks) {
  return RunReader(experiment_dir).Read(arm, seed, locks);
}

absl::Status ScanRuns(const fs::path& experiment_dir,
                      const std::function<absl::Status(FoundRun)>& visit) {
  RunReader reader(experiment_dir);
  for (const auto& [arm, seed] : RunsIn(experiment_dir)) {
    UELU_ASSIGN_OR_RETURN(FoundRun run, reader.Read(arm, seed));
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
