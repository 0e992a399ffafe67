#include "host/store/study_folder.hpp"

#include <absl/strings/ascii.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "host/store/lock.hpp"
#include "host/store/results.hpp"
#include "host/store/rounding.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// Removes the temporary files of hosts that were killed while planning or reporting. The caller
// holds the plan's lock, so with the report's lock too, nobody else is writing any.
void RemoveLeftovers(const fs::path& root) {
  const absl::StatusOr<std::unique_ptr<Lock>> lock = Lock::Try(root, kReportLock);
  if (!lock.ok() || *lock == nullptr) return;
  RemoveTemporaries(root);
  for (const std::string& name : Subfolders(root)) {
    if (root / name == SlurmDir(root)) continue;
    RemoveTemporaries(root / name);
    for (const std::string& candidate : Subfolders(CandidateDir(root / name, "")))
      RemoveTemporaries(CandidateDir(root / name, candidate));
  }
}

bool IsPythonExperiment(const fs::path& folder) {
  return Exists(folder / "final_metrics.csv") && !Exists(ArmsDir(folder)) &&
         !Exists(ExperimentFile(folder));
}

// Refuses a name that differs from an existing folder's only in letter case, since commands could
// not tell the two apart.
absl::Status CheckSpelling(const fs::path& parent, const std::vector<std::string>& names) {
  std::map<std::string, std::string> folders;
  for (const std::string& folder : Subfolders(parent))
    folders[absl::AsciiStrToLower(folder)] = folder;
  for (const std::string& name : names) {
    const auto twin = folders.find(absl::AsciiStrToLower(name));
    if (twin == folders.end() || Exists(parent / name)) continue;
    return Invalid(
        (parent / twin->second).string(), " differs from \"", name,
        "\" only in letter case; spell the name as it is there, or choose another --output-root");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckOutputRoot(const fs::path& root, const Study& study) {
  fs::path existing = root;
  while (!Exists(existing) && existing.has_relative_path()) existing = existing.parent_path();
  if (access((existing / ".").c_str(), W_OK | X_OK) != 0) {
    return Invalid("cannot write in ", existing.string(), ": ", std::strerror(errno),
                   "; choose another --output-root");
  }
  if (!study.search && FindRacedExperiment(root)) {
    return Invalid(root.string(),
                   " holds a search, whose claims would not survive other runs beside its own; "
                   "choose another folder");
  }
  std::vector<std::string> names;
  if (!IsOurStudy(root)) names = Subfolders(root);
  for (const PlannedExperiment& experiment : study.experiments) {
    names.push_back(experiment.spec.name);
    std::vector<std::string> arms;
    for (const ArmSpec& arm : experiment.arms) arms.push_back(arm.name);
    UELU_RETURN_IF_ERROR(CheckSpelling(root, {experiment.spec.name}));
    UELU_RETURN_IF_ERROR(CheckSpelling(ArmsDir(root / experiment.spec.name), arms));
  }
  for (const std::string& name : names) {
    if (!IsPythonExperiment(root / name)) continue;
    return Invalid((root / name).string(),
                   " has CSV files and no run folders, as the Python study's do. "
                   "Those runs cannot be pooled with new ones; choose another --output-root");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<PlannedRun>> StudyFolder::ListDue() {
  // Every command that takes finished runs away makes a new archive for them.
  std::vector<std::string> archives = Subfolders(ArchiveDir(root_));
  if (archives != std::exchange(archives_, archives)) {
    experiments_.clear();
    search_.reset();
  }
  conflicts_ = {};
  if (study_.search && !search_) search_.emplace(root_, study_);
  if (search_) UELU_RETURN_IF_ERROR(search_->Advance(conflicts_));
  std::vector<PlannedRun> runs;
  for (const PlannedExperiment& experiment : Experiments()) {
    if (complete_.contains(experiment.spec.name)) continue;
    // A script's run that seemed done has failed if a later run goes further (see CrossCheck).
    if (experiment.spec.RunsCommand()) experiments_.erase(experiment.spec.name);
    const auto [place, is_new] = experiments_.try_emplace(experiment.spec.name, root_, experiment);
    ExperimentFolder& folder = place->second;
    if (search_ && is_new && &experiment == &Experiments().front()) {
      for (const FoundRun& run : search_->first_runs()) folder.NoteCodeOf(run);
    }
    UELU_RETURN_IF_ERROR(folder.Propose(strategy_, assurances_, runs, conflicts_));
  }
  if (search_) search_->AddDue(experiments_.at(Experiments().front().spec.name).spec(), runs);
  UELU_RETURN_IF_ERROR(CheckRounding(runs));
  return runs;
}

// Runs with the earlier rounding conflict only with a run in bf16 that has work left to do.
absl::Status StudyFolder::CheckRounding(const std::vector<PlannedRun>& runs) {
  const auto would_round = [](const PlannedRun& run) {
    return !IsFinished(run.status) && TrainsInBf16(*run.trial.experiment, *run.trial.arm);
  };
  if (takes_bf16_ || std::ranges::none_of(runs, would_round)) return absl::OkStatus();
  UELU_ASSIGN_OR_RETURN(const bool is_earlier, HasEarlierRounding(root_));
  takes_bf16_ = !is_earlier;
  return is_earlier ? AddConflictsOfRounding(root_, conflicts_) : absl::OkStatus();
}

absl::StatusOr<std::vector<PlannedRun>> StudyFolder::ListDueWithoutConflicts(bool force) {
  UELU_RETURN_IF_ERROR(ReadReportPreferences(root_).status());  // refuses a later format
  const bool is_first_round = experiments_.empty();
  UELU_ASSIGN_OR_RETURN(std::vector<PlannedRun> runs, ListDue());
  if (!conflicts_.folders.empty() && !is_first_round) {
    experiments_.clear();  // so that only conflicts that still exist are acted on
    UELU_ASSIGN_OR_RETURN(runs, ListDue());
  }
  while (!conflicts_.folders.empty()) {
    UELU_RETURN_IF_ERROR(force ? Archive(root_, conflicts_) : Refusal(root_, conflicts_));
    UELU_ASSIGN_OR_RETURN(runs, ListDue());
  }
  return runs;
}

absl::Status StudyFolder::ArchiveConflicts() {
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Lock> lock, Lock::Await(root_, kPlanLock));
  return ListDueWithoutConflicts(/*force=*/true).status();
}

absl::StatusOr<std::vector<PlannedRun>> StudyFolder::EnterDue(bool force) {
  if (complete_.size() == study_.experiments.size()) return std::vector<PlannedRun>();
  UELU_RETURN_IF_ERROR(MakeFolder(root_));
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Lock> lock, Lock::Await(root_, kPlanLock));
  const bool is_first_round = experiments_.empty();
  UELU_ASSIGN_OR_RETURN(std::vector<PlannedRun> runs, ListDueWithoutConflicts(force));
  if (is_first_round) {
    RemoveLeftovers(root_);
    UELU_RETURN_IF_ERROR(WriteReportPreferences(root_, study_.preferences));
  }
  for (const PlannedExperiment& experiment : study_.experiments) {
    if (complete_.contains(experiment.spec.name)) continue;
    lock->Refresh();
    ExperimentFolder& folder = experiments_.at(experiment.spec.name);
    UELU_RETURN_IF_ERROR(folder.Record());
    if (folder.is_complete() && !experiment.spec.RunsCommand() && !search_)
      complete_.insert(experiment.spec.name);
  }
  if (search_) UELU_RETURN_IF_ERROR(search_->Record());
  return runs;
}

}  // namespace uelu::host
