#include "host/plan/registration.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <ctime>
#include <map>

#include "host/store/identity.hpp"
#include "host/store/lock.hpp"
#include "host/store/results.hpp"
#include "host/store/scan.hpp"
#include "host/study/layout.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// From each folder whose runs conflict, relative to the root, to how they differ.
using Conflicts = std::map<fs::path, std::string>;

// What the folder holds of one planned experiment.
class ExistingRuns {
 public:
  explicit ExistingRuns(const PlannedExperiment& experiment) : experiment_(experiment) {
    for (const ArmSpec& arm : experiment.arms) arms_[arm.name] = &arm;
  }

  absl::Status Read(const fs::path& root) {
    const fs::path folder = root / experiment_.spec.name;
    UELU_ASSIGN_OR_RETURN(recorded_, FindExperimentRecord(folder));
    std::map<std::string, const ArmSpec*> listed;
    if (recorded_) {
      for (const ArmSpec& arm : recorded_->arms) listed[arm.name] = &arm;
    }
    return ScanRuns(folder, [&](FoundRun found) {
      PlannedRun run{
          .seed = found.seed, .status = found.status, .message = std::move(found.message)};
      if (found.record) {
        Compare(found.record->experiment, found.arm, found.record->arm);
        run.attempts = found.record->attempts;
        run.seconds = found.record->seconds;
      } else if (listed.contains(found.arm)) {
        Compare(recorded_->experiment, found.arm, *listed[found.arm]);
      }
      if (found.status == UELU_RUN_RUNNING)
        running_.push_back(found.folder.lexically_relative(root));
      found_[{found.arm, found.seed}] = std::move(run);
      return absl::OkStatus();
    });
  }

  const Conflicts& conflicts() const { return conflicts_; }
  const std::vector<fs::path>& running() const { return running_; }

  // Seed by seed, so that an unfinished study already has pairs to compare.
  void AppendRuns(const std::vector<std::int64_t>& seeds, std::vector<PlannedRun>& runs) const {
    for (const std::int64_t seed : seeds) {
      for (const ArmSpec& arm : experiment_.arms) {
        const auto known = found_.find({arm.name, seed});
        PlannedRun& run =
            runs.emplace_back(known == found_.end() ? PlannedRun{.seed = seed} : known->second);
        run.experiment = &experiment_;
        run.arm = &arm;
      }
    }
  }

  // experiment.json is written first, so that no run's folder is ever without a description.
  absl::Status Record(const fs::path& root, const std::vector<std::int64_t>& seeds) const {
    const fs::path folder = root / experiment_.spec.name;
    std::map<std::string, const ArmSpec*> arms = arms_;
    if (recorded_) {
      for (const ArmSpec& arm : recorded_->arms) arms.emplace(arm.name, &arm);
    }
    ExperimentRecord recorded{experiment_.spec};
    for (const auto& [name, arm] : arms) recorded.arms.push_back(*arm);
    UELU_RETURN_IF_ERROR(WriteExperimentRecord(ExperimentFile(folder), recorded));
    for (const ArmSpec& arm : experiment_.arms) {
      for (const std::int64_t seed : seeds) {
        if (found_.contains({arm.name, seed})) continue;
        UELU_RETURN_IF_ERROR(MakeFolder(RunDir(folder, arm.name, seed)));
      }
    }
    return absl::OkStatus();
  }

 private:
  void Compare(const ExperimentSpec& experiment, const std::string& name, const ArmSpec& arm) {
    const fs::path folder = experiment_.spec.name;
    if (conflicts_.contains(folder)) return;
    if (std::string difference = Difference(experiment, experiment_.spec, experiment_.declared);
        !difference.empty()) {
      conflicts_ = {{folder, std::move(difference)}};
    } else if (arms_.contains(name)) {
      difference = Difference(arm, *arms_[name]);
      if (!difference.empty()) conflicts_.emplace(ArmsDir(folder) / name, std::move(difference));
    }
  }

  const PlannedExperiment& experiment_;
  std::map<std::string, const ArmSpec*> arms_;
  std::optional<ExperimentRecord> recorded_;
  std::map<std::pair<std::string, std::int64_t>, PlannedRun> found_;
  std::vector<fs::path> running_;
  Conflicts conflicts_;
};

absl::StatusOr<std::vector<ExistingRuns>> ReadExistingRuns(const fs::path& root, const Plan& plan) {
  std::vector<ExistingRuns> folders;
  for (const PlannedExperiment& experiment : plan.experiments) {
    UELU_RETURN_IF_ERROR(folders.emplace_back(experiment).Read(root));
  }
  return folders;
}

std::vector<PlannedRun> RunsOf(const std::vector<ExistingRuns>& folders, const Plan& plan) {
  std::vector<PlannedRun> runs;
  for (const ExistingRuns& existing : folders) existing.AppendRuns(plan.seeds, runs);
  return runs;
}

absl::Status Refusal(const fs::path& root, const Conflicts& conflicts) {
  std::string message =
      absl::StrCat(root.string(), " holds runs that are not comparable with these:");
  for (const auto& [folder, difference] : conflicts) {
    absl::StrAppend(&message, "\n  ", folder.string(), ": ", difference);
  }
  return absl::InvalidArgumentError(
      absl::StrCat(message, "\nChoose another --output-root, or add --force to move them to ",
                   ArchiveDir(root).string()));
}

fs::path NewArchive(const fs::path& root) {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y-%m-%dT%H-%M-%SZ", std::gmtime(&now));
  fs::path archive = ArchiveDir(root) / stamp.data();
  for (int n = 2; Exists(archive); ++n)
    archive = ArchiveDir(root) / absl::StrCat(stamp.data(), "-", n);
  return archive;
}

absl::Status Archive(const fs::path& root, const Conflicts& conflicts,
                     const std::vector<ExistingRuns>& folders) {
  for (const ExistingRuns& existing : folders) {
    for (const fs::path& run : existing.running()) {
      const fs::path arm = run.parent_path();
      if (!conflicts.contains(arm) && !conflicts.contains(*arm.begin())) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("--force cannot archive ", (root / run).string(),
                       ", which another uelu-host is running; stop that one first"));
    }
  }
  const fs::path archive = NewArchive(root);
  for (const auto& [folder, difference] : conflicts) {
    UELU_RETURN_IF_ERROR(MakeFolder((archive / folder).parent_path()));
    if (rename((root / folder).c_str(), (archive / folder).c_str()) != 0) {
      return absl::UnavailableError(
          absl::StrCat("cannot archive ", (root / folder).string(), ": ", std::strerror(errno)));
    }
    Notice(absl::StrCat("moved ", folder.string(), " to ", (archive / folder).string(), ": ",
                        difference));
  }
  return absl::OkStatus();
}

// Removes the temporary files of hosts that were killed while planning or reporting. The caller
// holds the plan's lock, so with the report's lock too, nobody else is writing any.
void RemoveLeftovers(const fs::path& root) {
  const absl::StatusOr<std::unique_ptr<Lock>> lock = Lock::Try(root, kReportLock);
  if (!lock.ok() || *lock == nullptr) return;
  RemoveTemporaries(root);
  for (const std::string& name : Subfolders(root)) {
    if (root / name != SlurmDir(root)) RemoveTemporaries(root / name);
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

std::string PlannedRun::Title() const {
  return absl::StrCat(experiment->spec.name, " ", arm->name, " seed ", seed);
}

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

absl::StatusOr<std::vector<PlannedRun>> ListRuns(const fs::path& root, const Plan& plan) {
  UELU_ASSIGN_OR_RETURN(const std::vector<ExistingRuns> folders, ReadExistingRuns(root, plan));
  return RunsOf(folders, plan);
}

absl::StatusOr<std::vector<PlannedRun>> RegisterPlan(const fs::path& root, const Plan& plan,
                                                     const ReportPreferences& preferences,
                                                     bool force) {
  UELU_RETURN_IF_ERROR(MakeFolder(root));
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Lock> lock, Lock::Await(root, kPlanLock));
  UELU_RETURN_IF_ERROR(ReadReportPreferences(root).status());  // refuses a later format
  UELU_ASSIGN_OR_RETURN(std::vector<ExistingRuns> folders, ReadExistingRuns(root, plan));
  Conflicts conflicts;
  for (const ExistingRuns& existing : folders) {
    conflicts.insert(existing.conflicts().begin(), existing.conflicts().end());
  }
  if (!conflicts.empty()) {
    UELU_RETURN_IF_ERROR(force ? Archive(root, conflicts, folders) : Refusal(root, conflicts));
    UELU_ASSIGN_OR_RETURN(folders, ReadExistingRuns(root, plan));
  }
  RemoveLeftovers(root);
  UELU_RETURN_IF_ERROR(WriteReportPreferences(root, preferences));
  for (const ExistingRuns& existing : folders) {
    lock->Refresh();
    UELU_RETURN_IF_ERROR(existing.Record(root, plan.seeds));
  }
  return RunsOf(folders, plan);
}

}  // namespace uelu::host
