#include "host/plan/enrol.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <ctime>
#include <map>

#include "host/cli/console.hpp"
#include "host/store/identity.hpp"
#include "host/store/layout.hpp"
#include "host/store/lock.hpp"
#include "host/store/scan.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// From each folder whose runs conflict, relative to the root, to how they differ.
using Conflicts = std::map<fs::path, std::string>;

// What the folder holds of one planned experiment.
class Survey {
 public:
  explicit Survey(const PlannedExperiment& experiment) : experiment_(experiment) {
    for (const ArmSpec& arm : experiment.arms) arms_[arm.name] = &arm;
  }

  absl::Status Read(const fs::path& root) {
    const fs::path folder = root / experiment_.spec.name;
    UELU_ASSIGN_OR_RETURN(roster_, FindRoster(folder));
    std::map<std::string, const ArmSpec*> listed;
    if (roster_) {
      for (const ArmSpec& arm : roster_->arms) listed[arm.name] = &arm;
    }
    return ScanRuns(folder, [&](FoundRun run) {
      Task task{.seed = run.seed, .status = run.status, .message = std::move(run.message)};
      if (run.record) {
        Compare(run.record->experiment, run.arm, run.record->arm);
        task.attempts = run.record->attempts;
        task.seconds = run.record->seconds;
      } else if (listed.contains(run.arm)) {
        Compare(roster_->experiment, run.arm, *listed[run.arm]);
      }
      if (run.status == UELU_RUN_RUNNING) running_.push_back(run.folder.lexically_relative(root));
      found_[{run.arm, run.seed}] = std::move(task);
      return absl::OkStatus();
    });
  }

  const Conflicts& conflicts() const { return conflicts_; }
  const std::vector<fs::path>& running() const { return running_; }

  // Seed by seed, so that an unfinished study already has pairs to compare.
  void AppendTasks(const std::vector<std::int64_t>& seeds, std::vector<Task>& tasks) const {
    for (const std::int64_t seed : seeds) {
      for (const ArmSpec& arm : experiment_.arms) {
        const auto found = found_.find({arm.name, seed});
        Task& task = tasks.emplace_back(found == found_.end() ? Task{.seed = seed} : found->second);
        task.experiment = &experiment_;
        task.arm = &arm;
      }
    }
  }

  // The roster comes first, so that no run's folder is ever without a description.
  absl::Status Record(const fs::path& root, const std::vector<std::int64_t>& seeds) const {
    const fs::path folder = root / experiment_.spec.name;
    std::map<std::string, const ArmSpec*> arms = arms_;
    if (roster_) {
      for (const ArmSpec& arm : roster_->arms) arms.emplace(arm.name, &arm);
    }
    Roster roster{experiment_.spec};
    for (const auto& [name, arm] : arms) roster.arms.push_back(*arm);
    UELU_RETURN_IF_ERROR(WriteRoster(RosterFile(folder), roster));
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
  std::optional<Roster> roster_;
  std::map<std::pair<std::string, std::int64_t>, Task> found_;
  std::vector<fs::path> running_;
  Conflicts conflicts_;
};

absl::StatusOr<std::vector<Survey>> SurveyAll(const fs::path& root, const Plan& plan) {
  std::vector<Survey> surveys;
  for (const PlannedExperiment& experiment : plan.experiments) {
    UELU_RETURN_IF_ERROR(surveys.emplace_back(experiment).Read(root));
  }
  return surveys;
}

std::vector<Task> TasksOf(const std::vector<Survey>& surveys, const Plan& plan) {
  std::vector<Task> tasks;
  for (const Survey& survey : surveys) survey.AppendTasks(plan.seeds, tasks);
  return tasks;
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
                     const std::vector<Survey>& surveys) {
  for (const Survey& survey : surveys) {
    for (const fs::path& run : survey.running()) {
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

// What killed planners and reporters left. With both their locks, nobody else writes there.
void SweepUp(const fs::path& root) {
  const absl::StatusOr<std::unique_ptr<Lock>> lock = Lock::Try(root, kReportLock);
  if (!lock.ok() || *lock == nullptr) return;
  RemoveTemporaries(root);
  for (const std::string& name : Subfolders(root)) {
    if (root / name != SlurmDir(root)) RemoveTemporaries(root / name);
  }
}

bool IsPythonExperiment(const fs::path& folder) {
  return Exists(folder / "final_metrics.csv") && !Exists(ArmsDir(folder)) &&
         !Exists(RosterFile(folder));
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

std::string Task::Title() const {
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

absl::StatusOr<std::vector<Task>> SurveyTasks(const fs::path& root, const Plan& plan) {
  UELU_ASSIGN_OR_RETURN(const std::vector<Survey> surveys, SurveyAll(root, plan));
  return TasksOf(surveys, plan);
}

absl::StatusOr<std::vector<Task>> Enrol(const fs::path& root, const Plan& plan,
                                        const ReportPreferences& preferences, bool force) {
  UELU_RETURN_IF_ERROR(MakeFolder(root));
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Lock> lock, Lock::Await(root, kPlanLock));
  UELU_RETURN_IF_ERROR(ReadReportPreferences(root).status());  // refuses a later format
  UELU_ASSIGN_OR_RETURN(std::vector<Survey> surveys, SurveyAll(root, plan));
  Conflicts conflicts;
  for (const Survey& survey : surveys) {
    conflicts.insert(survey.conflicts().begin(), survey.conflicts().end());
  }
  if (!conflicts.empty()) {
    UELU_RETURN_IF_ERROR(force ? Archive(root, conflicts, surveys) : Refusal(root, conflicts));
    UELU_ASSIGN_OR_RETURN(surveys, SurveyAll(root, plan));
  }
  SweepUp(root);
  UELU_RETURN_IF_ERROR(WriteReportPreferences(root, preferences));
  for (const Survey& survey : surveys) {
    lock->Refresh();
    UELU_RETURN_IF_ERROR(survey.Record(root, plan.seeds));
  }
  return TasksOf(surveys, plan);
}

}  // namespace uelu::host
