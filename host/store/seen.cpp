#include "host/store/seen.hpp"

#include <unistd.h>

#include <map>

#include "host/store/code.hpp"
#include "host/store/identity.hpp"
#include "host/store/lock.hpp"
#include "host/store/migrate.hpp"
#include "host/store/results.hpp"
#include "host/store/scan.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// The experiment as experiment.json describes it, or else as its first run does. Empty if there is
// neither.
absl::StatusOr<std::optional<ExperimentSpec>> FindSpec(const fs::path& experiment_dir) {
  UELU_ASSIGN_OR_RETURN(const auto recorded, FindExperimentRecord(experiment_dir));
  if (recorded) return recorded->experiment;
  UELU_ASSIGN_OR_RETURN(const auto run, FindRun(experiment_dir, [](const FoundRun& found) {
                          return found.record.has_value();
                        }));
  return run ? std::optional(run->record->experiment) : std::nullopt;
}

// Adds an archived experiment's history. Its seeds would give the same results again, so dropping
// the whole experiment must not erase what was seen.
absl::Status JoinArchived(const fs::path& archived_dir, const ExperimentSpec& spec,
                          History& history) {
  UELU_ASSIGN_OR_RETURN(const std::optional<ExperimentSpec> archived, FindSpec(archived_dir));
  if (!archived || !Difference(*archived, spec).empty() || !HaveSameCode(*archived, spec))
    return absl::OkStatus();
  UELU_ASSIGN_OR_RETURN(History theirs, ReadHistory(archived_dir, *archived));
  // A sequential test that restarts with another design has already used its 5% error rate, so the
  // archived test counts as a report.
  if (!Difference(archived->design, spec.design).empty()) {
    UELU_ASSIGN_OR_RETURN(const ExperimentResults outline, ReadOutline(archived_dir));
    theirs.NoteReport(outline);
  }
  history.Join(theirs);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ExperimentResults> ReadOutline(const fs::path& experiment_dir) {
  UELU_ASSIGN_OR_RETURN(const auto recorded, FindExperimentRecord(experiment_dir));
  ExperimentResults outline{experiment_dir.filename()};
  std::map<std::string, ArmSpec> specs;
  if (recorded) {
    outline.design = recorded->experiment.design;
    outline.schema = recorded->experiment.schema;
    for (const ArmSpec& arm : recorded->arms) specs[arm.name] = arm;
  }
  std::map<std::string, std::vector<RunResult>> runs;
  UELU_RETURN_IF_ERROR(ScanRuns(experiment_dir, [&](FoundRun run) {
    if (run.record) specs[run.arm] = std::move(run.record->arm);
    runs[run.arm].push_back({run.seed, run.status});
    return absl::OkStatus();
  }));
  for (const auto& [name, spec] : specs) {
    spec.Describe(outline.arms.emplace_back(Arm{.name = name, .runs = std::move(runs[name])}));
  }
  return outline;
}

absl::StatusOr<History> ReadHistory(const fs::path& experiment_dir, const ExperimentSpec& spec) {
  absl::StatusOr<History> recorded = ReadHistoryRecord(HistoryFile(experiment_dir));
  if (!absl::IsNotFound(recorded.status()) && !absl::IsDataLoss(recorded.status())) return recorded;
  UELU_ASSIGN_OR_RETURN(History history, InferHistory(experiment_dir));
  const fs::path archive = ArchiveDir(experiment_dir.parent_path());
  for (const std::string& time : Subfolders(archive))
    UELU_RETURN_IF_ERROR(JoinArchived(archive / time / experiment_dir.filename(), spec, history));
  return history;
}

absl::Status RecordSeen(const fs::path& experiment_dir, Occasion occasion) {
  UELU_ASSIGN_OR_RETURN(const std::optional<ExperimentSpec> spec, FindSpec(experiment_dir));
  if (!spec) return absl::OkStatus();
  UELU_ASSIGN_OR_RETURN(History history, ReadHistory(experiment_dir, *spec));
  UELU_ASSIGN_OR_RETURN(const ExperimentResults outline, ReadOutline(experiment_dir));
  // A sequential test's looks are fixed in advance, so a report does not count as another look.
  if (occasion == Occasion::kReport && !outline.design.IsSequential()) {
    history.NoteReport(outline);
  } else {
    history.NoteEndedRuns(outline);
  }
  return WriteHistoryRecord(HistoryFile(experiment_dir), history);
}

absl::Status RecordStudySeen(const fs::path& root, Occasion occasion) {
  if (!IsOurStudy(root) || access(root.c_str(), W_OK) != 0) return absl::OkStatus();
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Lock> lock, Lock::Await(root, kPlanLock));
  for (const std::string& name : ExperimentsIn(root)) {
    lock->Refresh();
    UELU_RETURN_IF_ERROR(RecordSeen(root / name, occasion));
  }
  return absl::OkStatus();
}

}  // namespace uelu::host
