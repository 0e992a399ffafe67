#include "host/plan/merge.hpp"

#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/plan/conflicts.hpp"
#include "host/plan/registration.hpp"
#include "host/store/identity.hpp"
#include "host/store/lock.hpp"
#include "host/store/scan.hpp"
#include "host/study/layout.hpp"
#include "host/study/names.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

struct JoinedRun {
  fs::path folder;  // where it is now
  std::uint32_t status;
  bool arrives;
};

// An experiment, or a candidate of one, as it will be.
struct JoinedExperiment {
  std::optional<ExperimentSpec> spec;
  std::map<std::string, ArmSpec> arms;
  std::map<std::pair<std::string, std::int64_t>, JoinedRun> runs;
  std::set<std::int64_t> own_seeds;
  std::set<std::int64_t> own_finished_seeds;
};

// The staging folder is hidden, so nothing else sees a run until it is whole and on the disk.
absl::Status CopyRun(const fs::path& from, const fs::path& staging, const fs::path& to) try {
  fs::remove_all(staging);
  fs::create_directories(staging);
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kRunLock))
      fs::copy(entry, staging / name,
               fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging)) {
    if (entry.is_symlink()) continue;
    const int file = open(entry.path().c_str(), O_RDONLY | O_CLOEXEC);
    fsync(file);
    close(file);
  }
  fs::create_directories(to.parent_path());
  fs::rename(staging, to);
  return absl::OkStatus();
} catch (const fs::filesystem_error& error) {
  return absl::UnavailableError(absl::StrCat("cannot copy ", from.string(), " to ", to.string(),
                                             ": ", error.code().message(),
                                             "; the same command copies the rest"));
}

class Merger {
 public:
  Merger(fs::path root, const Catalog& catalog) : root_(std::move(root)), catalog_(catalog) {}

  // `root` must be read first.
  absl::Status Read(const fs::path& study) {
    for (const std::string& name : ExperimentsIn(study))
      UELU_RETURN_IF_ERROR(ReadExperiment(study, name));
    return absl::OkStatus();
  }

  absl::StatusOr<MergeCounts> Write(const Lock& lock, bool is_part) {
    if (!replaced_.folders.empty()) UELU_RETURN_IF_ERROR(Archive(root_, replaced_));
    for (auto& [name, experiment] : experiments_) {
      if (std::ranges::none_of(experiment.runs,
                               [](const auto& run) { return run.second.arrives; }) &&
          (Exists(root_ / name) || !experiment.spec || experiment.spec->candidates.empty())) {
        continue;
      }
      if (!is_part && WasReported(root_ / name)) NoteLateSeeds(experiment);
      UELU_RETURN_IF_ERROR(Describe(name, experiment));
      for (const auto& [key, run] : experiment.runs) {
        if (!run.arrives) continue;
        lock.Refresh();
        UELU_RETURN_IF_ERROR(CheckNotStopped());
        UELU_RETURN_IF_ERROR(
            CopyRun(run.folder, root_ / ".merging", RunDir(root_ / name, key.first, key.second)));
        ++counts_.copied;
      }
    }
    return counts_;
  }

 private:
  absl::Status ReadExperiment(const fs::path& study, const std::string& name) {
    const fs::path folder = study / name;
    UELU_RETURN_IF_ERROR(CheckSpelling(folder, name, experiments_));
    JoinedExperiment& joined = experiments_[name];
    UELU_ASSIGN_OR_RETURN(const auto recorded, FindExperimentRecord(folder));
    if (recorded) {
      UELU_RETURN_IF_ERROR(Join(folder, recorded->experiment, joined));
      UELU_RETURN_IF_ERROR(JoinDesign(folder, recorded->experiment, *joined.spec));
    }
    // Another folder's plans do not come along, but an arm that is being tuned has runs elsewhere,
    // and
    // one that was dropped still counts among a sequential test's comparisons.
    for (const ArmSpec& arm : recorded ? recorded->arms : std::vector<ArmSpec>()) {
      if (study == root_ || recorded->experiment.design.IsAdaptive())
        joined.arms.emplace(arm.name, arm);
    }
    UELU_RETURN_IF_ERROR(
        ScanRuns(folder, [&](const FoundRun& run) { return Join(run, study == root_, joined); }));
    for (const std::string& candidate :
         joined.spec ? joined.spec->candidates : std::vector<std::string>())
      UELU_RETURN_IF_ERROR(ReadExperiment(study, CandidateDir(name, candidate)));
    return absl::OkStatus();
  }

  template <typename Known>
  absl::Status CheckSpelling(const fs::path& folder, const std::string& name,
                             const Known& known) const {
    for (const auto& entry : known) {
      if (entry.first != name && SameName(entry.first, name))
        return Unfit(folder, absl::StrCat("its name differs from \"", entry.first,
                                          "\" only in letter case"));
    }
    return absl::OkStatus();
  }

  absl::Status Unfit(const fs::path& folder, const std::string& difference) const {
    if (difference.empty()) return absl::OkStatus();
    return absl::InvalidArgumentError(
        absl::StrCat(folder.string(), " is not comparable with the runs that it would join in ",
                     root_.string(), ": ", difference));
  }

  // Either side may lack a setting that the other has, so each is compared with the other.
  absl::Status Join(const fs::path& folder, const ExperimentSpec& spec,
                    JoinedExperiment& joined) const {
    if (!joined.spec) joined.spec = spec;
    const auto plugin = catalog_.FindExperiment(spec.plugin);
    const std::vector<Setting> none;
    const std::vector<Setting>& declared = plugin.ok() ? (*plugin)->plugin.settings : none;
    UELU_RETURN_IF_ERROR(Unfit(folder, Difference(*joined.spec, spec, declared)));
    return Unfit(folder, Difference(spec, *joined.spec, declared));
  }

  absl::Status JoinDesign(const fs::path& folder, const ExperimentSpec& spec,
                          ExperimentSpec& joined) const {
    UELU_RETURN_IF_ERROR(Unfit(folder, Difference(joined.design, spec.design)));
    UELU_RETURN_IF_ERROR(Unfit(folder, Difference(spec.design, joined.design)));
    if (spec.candidates != joined.candidates || spec.design.tune_seeds != joined.design.tune_seeds)
      return Unfit(folder, "it was tuned with other candidates or seeds");
    if (joined.design.seeds_when_reported == 0)
      joined.design.seeds_when_reported = spec.design.seeds_when_reported;
    return absl::OkStatus();
  }

  absl::Status Join(const FoundRun& run, bool is_own, JoinedExperiment& joined) {
    const JoinedRun found{run.folder, run.status, !is_own};
    if (run.record) {
      UELU_RETURN_IF_ERROR(Join(run.folder, run.record->experiment, joined));
      if (!joined.arms.contains(run.arm))
        UELU_RETURN_IF_ERROR(CheckSpelling(run.folder, run.arm, joined.arms));
      ArmSpec& arm = joined.arms.emplace(run.arm, run.record->arm).first->second;
      if (arm.tuned.values.empty()) arm.tuned = run.record->arm.tuned;
      UELU_RETURN_IF_ERROR(Unfit(run.folder, Difference(arm, run.record->arm)));
    }
    if (is_own) {
      joined.own_seeds.insert(run.seed);
      if (IsFinished(run.status)) joined.own_finished_seeds.insert(run.seed);
    } else if (run.status == UELU_RUN_RUNNING) {
      return absl::InvalidArgumentError(run.folder.string() +
                                        " is running; stop it, or merge once it is done");
    } else if (!run.record) {
      return run.status == UELU_RUN_FAILED ? absl::InvalidArgumentError(run.message)
                                           : absl::OkStatus();
    } else if (std::ranges::count(joined.spec->design.tune_seeds, run.seed) > 0) {
      return Unfit(run.folder, "its seed is for tuning there");
    }

    const auto [place, is_new] = joined.runs.emplace(std::pair(run.arm, run.seed), found);
    if (is_new) return absl::OkStatus();
    JoinedRun& present = place->second;
    std::error_code ignored;
    const bool only_planned = fs::is_empty(present.folder, ignored);
    if (!only_planned && (IsFinished(present.status) || !IsFinished(run.status))) {
      ++counts_.kept;
      return absl::OkStatus();
    }
    if (!only_planned && !present.arrives) {
      const fs::path folder = present.folder.lexically_relative(root_);
      replaced_.folders.emplace(folder, "it is unfinished, and a finished run takes its place");
      if (present.status == UELU_RUN_RUNNING) replaced_.running.push_back(folder);
    }
    present = found;
    return absl::OkStatus();
  }

  static void NoteLateSeeds(JoinedExperiment& experiment) {
    Design& design = experiment.spec->design;
    const bool adds_seeds = std::ranges::any_of(experiment.runs, [&](const auto& run) {
      return !experiment.own_seeds.contains(run.first.second);
    });
    if (adds_seeds && !design.IsSequential() && design.seeds_when_reported == 0 &&
        experiment.own_finished_seeds.size() > 1)
      design.seeds_when_reported = std::ssize(experiment.own_finished_seeds);
  }

  absl::Status Describe(const std::string& name, const JoinedExperiment& experiment) const {
    ExperimentRecord record{*experiment.spec};
    for (const auto& [arm_name, arm] : experiment.arms) record.arms.push_back(arm);
    if (record.experiment.design.IsSequential())
      record.experiment.design.comparisons = std::ssize(record.arms) - 1;
    return WriteExperimentRecord(ExperimentFile(root_ / name), record);
  }

  fs::path root_;
  const Catalog& catalog_;
  std::map<std::string, JoinedExperiment> experiments_;  // by their folders within a study
  Conflicts replaced_;
  MergeCounts counts_;
};

}  // namespace

absl::StatusOr<MergeCounts> MergeFolders(const std::vector<fs::path>& sources, const fs::path& root,
                                         const Catalog& catalog, bool is_part) {
  UELU_RETURN_IF_ERROR(CheckOutputRoot(root, {}));
  for (const fs::path& source : sources) {
    if (ExperimentsIn(source).empty())
      return absl::NotFoundError(source.string() +
                                 (Exists(source) ? " holds no run folders" : " does not exist"));
    if (std::error_code ignored; fs::equivalent(source, root, ignored))
      return absl::InvalidArgumentError(source.string() + " cannot be merged into itself");
  }
  UELU_RETURN_IF_ERROR(MakeFolder(root));
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Lock> lock, Lock::Await(root, kPlanLock));
  UELU_RETURN_IF_ERROR(ReadReportPreferences(root).status());  // refuses a later format

  Merger merger(root, catalog);
  UELU_RETURN_IF_ERROR(merger.Read(root));
  for (const fs::path& source : sources) {
    lock->Refresh();
    UELU_RETURN_IF_ERROR(merger.Read(source));
  }
  if (!Exists(StudyFile(root)) && Exists(StudyFile(sources.front()))) {
    UELU_ASSIGN_OR_RETURN(const ReportPreferences theirs, ReadReportPreferences(sources.front()));
    UELU_RETURN_IF_ERROR(WriteReportPreferences(root, theirs));
  }
  return merger.Write(*lock, is_part);
}

}  // namespace uelu::host
