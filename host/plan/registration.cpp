#include "host/plan/registration.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "host/store/lock.hpp"
#include "host/store/results.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

using ExperimentFolders = std::vector<ExperimentFolder>;

absl::StatusOr<ExperimentFolders> ReadFolders(const fs::path& root, Plan& plan,
                                              Conflicts& conflicts) {
  conflicts = {};
  ExperimentFolders folders;
  for (PlannedExperiment& experiment : plan.experiments) {
    UELU_RETURN_IF_ERROR(folders.emplace_back(root, experiment, plan.seeds).Read(plan, conflicts));
  }
  return folders;
}

std::vector<PlannedRun> RunsOf(const ExperimentFolders& folders) {
  std::vector<PlannedRun> runs;
  for (const ExperimentFolder& folder : folders) folder.AppendRuns(runs);
  return runs;
}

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

// Names match in any letter case, so two such folders would be one name with two meanings.
absl::Status CheckSpelling(const fs::path& parent, const std::vector<std::string>& names) {
  std::map<std::string, std::string> folders;
  for (const std::string& folder : Subfolders(parent))
    folders[absl::AsciiStrToLower(folder)] = folder;
  for (const std::string& name : names) {
    const auto twin = folders.find(absl::AsciiStrToLower(name));
    if (twin == folders.end() || Exists(parent / name)) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        (parent / twin->second).string(), " differs from \"", name,
        "\" only in letter case; spell the name as it is there, or choose another --output-root"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckOutputRoot(const fs::path& root, const Plan& plan) {
  fs::path existing = root;
  while (!Exists(existing) && existing.has_relative_path()) existing = existing.parent_path();
  if (access((existing / ".").c_str(), W_OK | X_OK) != 0) {
    return absl::InvalidArgumentError(absl::StrCat("cannot write in ", existing.string(), ": ",
                                                   std::strerror(errno),
                                                   "; choose another --output-root"));
  }
  std::vector<std::string> names;
  if (!IsOurStudy(root)) names = Subfolders(root);
  for (const PlannedExperiment& experiment : plan.experiments) {
    names.push_back(experiment.spec.name);
    std::vector<std::string> arms;
    for (const ArmSpec& arm : experiment.arms) arms.push_back(arm.name);
    UELU_RETURN_IF_ERROR(CheckSpelling(root, {experiment.spec.name}));
    UELU_RETURN_IF_ERROR(CheckSpelling(ArmsDir(root / experiment.spec.name), arms));
  }
  for (const std::string& name : names) {
    if (!IsPythonExperiment(root / name)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat((root / name).string(),
                     " has CSV files and no run folders, as the Python study's do. "
                     "Those runs cannot be pooled with new ones; choose another --output-root"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<PlannedRun>> ListRuns(const fs::path& root, Plan& plan) {
  Conflicts ignored;
  UELU_ASSIGN_OR_RETURN(const ExperimentFolders folders, ReadFolders(root, plan, ignored));
  return RunsOf(folders);
}

absl::StatusOr<bool> AddsSeedsAfterReport(const fs::path& root, Plan& plan) {
  Conflicts ignored;
  UELU_ASSIGN_OR_RETURN(const ExperimentFolders folders, ReadFolders(root, plan, ignored));
  for (const ExperimentFolder& folder : folders) {
    UELU_ASSIGN_OR_RETURN(const bool adds_seeds, folder.AddsSeedsAfterReport());
    if (adds_seeds) return true;
  }
  return false;
}

absl::StatusOr<std::vector<PlannedRun>> RegisterPlan(const fs::path& root, Plan& plan,
                                                     const ReportPreferences& preferences,
                                                     bool force) {
  UELU_RETURN_IF_ERROR(MakeFolder(root));
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Lock> lock, Lock::Await(root, kPlanLock));
  UELU_RETURN_IF_ERROR(ReadReportPreferences(root).status());  // refuses a later format
  Conflicts conflicts;
  UELU_ASSIGN_OR_RETURN(ExperimentFolders folders, ReadFolders(root, plan, conflicts));
  if (!conflicts.folders.empty()) {
    UELU_RETURN_IF_ERROR(force ? Archive(root, conflicts) : Refusal(root, conflicts));
    UELU_ASSIGN_OR_RETURN(folders, ReadFolders(root, plan, conflicts));
  }
  RemoveLeftovers(root);
  UELU_RETURN_IF_ERROR(WriteReportPreferences(root, preferences));
  for (const ExperimentFolder& folder : folders) {
    lock->Refresh();
    UELU_RETURN_IF_ERROR(folder.Record());
  }
  return RunsOf(folders);
}

}  // namespace uelu::host
