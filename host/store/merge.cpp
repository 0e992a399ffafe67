#include "host/store/merge.hpp"

#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <system_error>

#include "host/store/code.hpp"
#include "host/store/conflicts.hpp"
#include "host/store/identity.hpp"
#include "host/store/lock.hpp"
#include "host/store/rounding.hpp"
#include "host/store/scan.hpp"
#include "host/store/seen.hpp"
#include "host/store/study_folder.hpp"
#include "host/study/layout.hpp"
#include "host/study/names.hpp"
#include "host/study/settled.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

struct JoinedRun {
  fs::path folder;  // where it is now
  std::uint32_t status;
  // Whether it is in another folder, and so must be copied.
  bool arrives;
};

// What the folder of an experiment, or of one of its candidates, will hold after the merge.
struct JoinedExperiment {
  std::optional<ExperimentSpec> spec;
  std::map<std::string, ArmSpec> arms;
  std::map<std::pair<std::string, std::int64_t>, JoinedRun> runs;
  std::vector<std::pair<History, ExperimentResults>> histories;  // each with its ReadOutline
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
  return Unavailable("cannot copy ", from.string(), " to ", to.string(), ": ",
                     error.code().message(), "; the same command copies the rest");
}

class Merger {
 public:
  Merger(fs::path root, const PluginFinder& find_plugin, const Assurances& assurances)
      : root_(std::move(root)), find_plugin_(find_plugin), assurances_(assurances) {}

  // Reads one output folder. The destination must be read before the sources.
  absl::Status Read(const fs::path& study) {
    for (const std::string& name : ExperimentsIn(study))
      UELU_RETURN_IF_ERROR(ReadExperiment(study, name));
    return absl::OkStatus();
  }

  absl::StatusOr<MergeCounts> Write(const Lock& lock) {
    if (!replaced_.folders.empty()) UELU_RETURN_IF_ERROR(Archive(root_, replaced_));
    for (auto& [name, experiment] : experiments_) {
      if (!GainsRuns(name)) continue;
      UELU_RETURN_IF_ERROR(WriteRecords(name, experiment));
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
  // Whether the merge copies any run into the experiment, or into one of its candidates.
  bool GainsRuns(const std::string& name) const {
    const auto found = experiments_.find(name);
    if (found == experiments_.end() || !found->second.spec) return false;
    const auto arrives = [](const auto& run) { return run.second.arrives; };
    const auto gains = [&](const std::string& candidate) {
      return GainsRuns(CandidateDir(name, candidate));
    };
    return std::ranges::any_of(found->second.runs, arrives) ||
           std::ranges::any_of(found->second.spec->candidates, gains);
  }

  absl::Status ReadExperiment(const fs::path& study, const std::string& name) {
    const fs::path folder = study / name;
    UELU_RETURN_IF_ERROR(CheckSpelling(folder, name, experiments_));
    JoinedExperiment& joined = experiments_[name];
    UELU_ASSIGN_OR_RETURN(const auto recorded, FindExperimentRecord(folder));
    if (recorded) {
      UELU_RETURN_IF_ERROR(Join(folder, recorded->experiment, joined));
      UELU_RETURN_IF_ERROR(
          JoinDesign(folder, IsArchived(study), recorded->experiment, *joined.spec));
      UELU_RETURN_IF_ERROR(JoinBuildsOf(folder, recorded->experiment.builds, *joined.spec));
    }
    // Another folder's arms normally arrive only with their runs. In a tuned or sequential
    // experiment all of them do: an arm that is being tuned has runs only under the candidates, and
    // every arm counts among a sequential test's comparisons.
    for (const ArmSpec& arm : recorded ? recorded->arms : std::vector<ArmSpec>()) {
      if (study == root_ || recorded->experiment.design.IsAdaptive())
        joined.arms.emplace(arm.name, arm);
    }
    UELU_RETURN_IF_ERROR(
        ScanRuns(folder, [&](const FoundRun& run) { return Join(run, study == root_, joined); }));
    if (joined.spec && !IsCandidateDir(name)) {
      auto& [history, outline] = joined.histories.emplace_back();
      UELU_ASSIGN_OR_RETURN(history, ReadHistory(folder, *joined.spec));
      UELU_ASSIGN_OR_RETURN(outline, ReadOutline(folder));
    }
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
        return Incomparable(folder, absl::StrCat("its name differs from \"", entry.first,
                                                 "\" only in letter case"));
    }
    return absl::OkStatus();
  }

  absl::Status Incomparable(const fs::path& folder, const std::string& difference) const {
    if (difference.empty()) return absl::OkStatus();
    return Invalid(folder.string(), " is not comparable with the runs that it would join in ",
                   root_.string(), ": ", difference);
  }

  // Either side may lack a setting that the other has, so each is compared with the other.
  absl::Status Join(const fs::path& folder, const ExperimentSpec& spec,
                    JoinedExperiment& joined) const {
    if (!joined.spec) joined.spec = spec;
    const std::vector<Setting> declared = find_plugin_(spec.plugin).settings;
    UELU_RETURN_IF_ERROR(Incomparable(folder, Difference(*joined.spec, spec, declared)));
    for (const Setting& setting : declared) {
      const Value* settled = IsSettledOnce(setting) ? spec.settings.Find(setting.name()) : nullptr;
      if (settled == nullptr || joined.spec->settings.Find(setting.name()) != nullptr) continue;
      joined.spec->AddSetting(setting);
      joined.spec->settings.Set(*settled);
    }
    return Incomparable(folder, Difference(spec, *joined.spec, declared));
  }

  absl::Status JoinDesign(const fs::path& folder, bool is_archived, const ExperimentSpec& spec,
                          ExperimentSpec& joined) const {
    UELU_RETURN_IF_ERROR(Incomparable(folder, Difference(joined.design, spec.design)));
    UELU_RETURN_IF_ERROR(Incomparable(folder, Difference(spec.design, joined.design)));
    // The grid may have been changed since the runs were archived.
    const bool same_grid =
        spec.grid.HasTheListsOf(joined.grid) && spec.grid.listed_only == joined.grid.listed_only;
    if ((!same_grid && !is_archived) || spec.design.tune_seeds != joined.design.tune_seeds)
      return Incomparable(folder, "it was tuned with other candidates or seeds");
    for (const std::string& name : spec.candidates) {
      if (!AmongNames(name, joined.candidates)) joined.candidates.push_back(name);
    }
    if (joined.lengths.shares.empty()) joined.lengths = spec.lengths;
    if (joined.design.baseline.empty()) joined.design.baseline = spec.design.baseline;
    return absl::OkStatus();
  }

  absl::Status IncomparableUnlessVouched(const fs::path& folder, const std::string& change) const {
    if (assurances_.results_unchanged) return absl::OkStatus();
    return Incomparable(folder, change + "; if the results are the same, add --results-unchanged");
  }

  absl::Status JoinBuildsOf(const fs::path& folder, const std::vector<PluginBuild>& builds,
                            ExperimentSpec& joined) const {
    if (JoinBuilds(builds, find_plugin_(joined.plugin).is_shipped, joined.builds))
      return absl::OkStatus();
    return IncomparableUnlessVouched(folder, "it has another build of the plugin");
  }

  absl::Status JoinCode(const FoundRun& run, bool is_own, ExperimentSpec& joined) const {
    if (!IsFinished(run.status) && PluginsFiles(run.folder).empty()) return absl::OkStatus();
    for (const std::string& hash : LibraryHashesOf(run.record->result)) {
      if (!HasLibrary(joined.builds, hash))
        UELU_RETURN_IF_ERROR(JoinBuildsOf(run.folder, {{hash}}, joined));
    }
    for (const auto& [name, digest] : run.record->script_files.left_alone) {
      const auto ours = joined.script_files.find(name);
      if (!is_own && ours != joined.script_files.end() && ours->second.digest != digest)
        return IncomparableUnlessVouched(run.folder, "it ran with another " + name);
    }
    return absl::OkStatus();
  }

  absl::Status Join(const FoundRun& run, bool is_own, JoinedExperiment& joined) {
    const JoinedRun found{run.folder, run.status, !is_own};
    if (run.record) {
      UELU_RETURN_IF_ERROR(Join(run.folder, run.record->experiment, joined));
      if (const std::string difference = rounding_.Add(run); !difference.empty())
        return Incomparable(run.folder, difference + "; keep the two in separate folders");
      UELU_RETURN_IF_ERROR(JoinCode(run, is_own, *joined.spec));
      if (!joined.arms.contains(run.arm))
        UELU_RETURN_IF_ERROR(CheckSpelling(run.folder, run.arm, joined.arms));
      ArmSpec& arm = joined.arms.emplace(run.arm, run.record->arm).first->second;
      if (arm.tuned.values.empty()) arm.tuned = run.record->arm.tuned;
      UELU_RETURN_IF_ERROR(Incomparable(run.folder, Difference(arm, run.record->arm)));
    }
    if (!is_own) {
      if (run.status == UELU_RUN_RUNNING)
        return Invalid(run.folder.string() + " is running; stop it, or merge once it is done");
      if (!run.record) {
        return run.status == UELU_RUN_FAILED ? Invalid(run.message) : absl::OkStatus();
      }
      if (std::ranges::count(joined.spec->design.tune_seeds, run.seed) > 0)
        return Incomparable(run.folder, "its seed is for tuning there");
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

  History JoinHistories(const JoinedExperiment& experiment) const {
    ExperimentResults merged{.name = "", .design = experiment.spec->design};
    for (const auto& [key, run] : experiment.runs) {
      if (merged.arms.empty() || merged.arms.back().name != key.first)
        merged.arms.push_back({key.first});
      merged.arms.back().runs.push_back({key.second});
    }
    History joined;
    for (auto [history, outline] : experiment.histories) {
      if (assurances_.is_part) history.NotePlannedTogether(outline, merged);
      joined.Join(history);
    }
    return joined;
  }

  absl::Status WriteRecords(const std::string& name, const JoinedExperiment& experiment) const {
    ExperimentRecord record{*experiment.spec};
    for (const auto& [arm_name, arm] : experiment.arms) record.arms.push_back(arm);
    if (!IsCandidateDir(name)) {
      const History history = JoinHistories(experiment);
      UELU_RETURN_IF_ERROR(WriteHistoryRecord(HistoryFile(root_ / name), history));
      if (record.experiment.design.IsSequential())
        record.experiment.design.comparisons = history.CountComparisons(record.arms);
    }
    return WriteExperimentRecord(ExperimentFile(root_ / name), record);
  }

  fs::path root_;
  const PluginFinder& find_plugin_;
  Assurances assurances_;
  std::map<std::string, JoinedExperiment> experiments_;  // by their folders within a study
  RoundingCheck rounding_;
  Conflicts replaced_;
  MergeCounts counts_;
};

}  // namespace

absl::StatusOr<MergeCounts> MergeFolders(const std::vector<fs::path>& sources, const fs::path& root,
                                         const PluginFinder& find_plugin,
                                         const Assurances& assurances) {
  UELU_RETURN_IF_ERROR(CheckOutputRoot(root, {}));
  for (const fs::path& source : sources) {
    // A drop that was killed may have left an archive with nothing in it yet.
    if (ExperimentsIn(source).empty() && !(IsArchived(source) && Exists(source)))
      return NotFound(source.string() +
                      (Exists(source) ? " holds no run folders" : " does not exist"));
    if (FindRacedExperiment(source))
      return Invalid(
          source.string(),
          " holds a search, which cannot be joined with other runs; move or copy its folder whole");
    if (std::error_code ignored; fs::equivalent(source, root, ignored))
      return Invalid(source.string() + " cannot be merged into itself");
  }
  UELU_RETURN_IF_ERROR(MakeFolder(root));
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Lock> lock, Lock::Await(root, kPlanLock));
  UELU_RETURN_IF_ERROR(ReadReportPreferences(root).status());  // refuses a later format

  Merger merger(root, find_plugin, assurances);
  UELU_RETURN_IF_ERROR(merger.Read(root));
  for (const fs::path& source : sources) {
    lock->Refresh();
    UELU_RETURN_IF_ERROR(merger.Read(source));
  }
  if (!Exists(StudyFile(root)) && Exists(StudyFile(sources.front()))) {
    UELU_ASSIGN_OR_RETURN(const ReportPreferences theirs, ReadReportPreferences(sources.front()));
    UELU_RETURN_IF_ERROR(WriteReportPreferences(root, theirs));
  }
  return merger.Write(*lock);
}

}  // namespace uelu::host
