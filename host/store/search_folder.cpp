#include "host/store/search_folder.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <map>
#include <span>
#include <system_error>
#include <utility>

#include "host/store/identity.hpp"
#include "host/store/open_round.hpp"
#include "host/store/search_changes.hpp"
#include "host/study/heats.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/statistics/tuning.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// Says which of the user's formulas will not be trained, and which are known by another name.
void RemarkOnGiven(std::span<const search::Entrant> entrants) {
  constexpr std::size_t kMostRemarks = 20;
  std::size_t remarks = 0;
  for (const search::Entrant& entrant : entrants) {
    const bool has_other_name = !absl::StrContains(entrant.text, entrant.published);
    if (entrant.origin != search::Origin::kGiven || (entrant.dropped.empty() && !has_other_name))
      continue;
    if (++remarks > kMostRemarks) return Say("search.csv will tell of the other formulas.");
    Say(entrant.dropped.empty()
            ? absl::StrCat(entrant.text, " is ", entrant.published, ", up to scale")
            : absl::StrCat(entrant.text, " is dropped: ", entrant.dropped));
  }
}

}  // namespace

SearchFolder::SearchFolder(fs::path root, const Study& study)
    : root_(std::move(root)),
      experiment_dir_(root_ / study.experiments.front().spec.name),
      confirmations_(study.experiments),
      record_{*study.search, study.experiments.front().race_rungs},
      rules_(RulesOf(record_.plan)),
      race_(NewRace(record_.plan, record_.rungs.size())) {
  for (PlannedExperiment& experiment : confirmations_) experiment.arms.clear();
}

absl::Status SearchFolder::Advance(Conflicts& conflicts) {
  UELU_RETURN_IF_ERROR(is_open_ ? ReadPlanIfReplaced() : Open(conflicts));
  if (!is_open_) return absl::OkStatus();
  UELU_RETURN_IF_ERROR(ReadRounds(experiment_dir_, record_.plan, race_));
  for (;; unrecorded_.insert(race_.rounds().size())) {
    if (race_.HasOpenRound()) {
      UELU_ASSIGN_OR_RETURN(OpenRound round,
                            ReadOpenRound(root_, record_.plan, confirmations_.front(), race_));
      due_ = std::move(round.runs);
      if (!round.outcomes) break;
      race_.Score(*std::move(round.outcomes));
    } else if (search::PlanRound(rules_, race_)) {
      begun_.insert(race_.rounds().size());
    } else {
      due_.clear();
      break;
    }
  }
  for (const PlannedRun& run : due_) {
    if (run.status == UELU_RUN_RUNNING) conflicts.running.push_back(run.trial.Folder());
  }
  const std::vector<ArmSpec> arms = ConfirmedArms(record_.plan, race_);
  for (PlannedExperiment& experiment : confirmations_) {
    experiment.arms = arms;
    experiment.spec.design.baseline = arms.empty() ? "" : arms.front().name;
  }
  return absl::OkStatus();
}

absl::Status SearchFolder::Open(Conflicts& conflicts) {
  const absl::StatusOr<SearchRecord> read = ReadSearchRecord(experiment_dir_);
  if (!absl::IsNotFound(read.status())) UELU_RETURN_IF_ERROR(read.status());
  const SearchRecord* recorded = read.ok() ? &*read : nullptr;
  UELU_RETURN_IF_ERROR(FindConflicts(recorded, conflicts));
  if (!conflicts.folders.empty()) return absl::OkStatus();
  // Scores on the first rung are comparable only if every entrant has tried as many gains, so the
  // recorded choice stands.
  if (recorded != nullptr) record_.plan.gains = recorded->plan.gains;
  race_ = NewRace(record_.plan, record_.rungs.size());
  UELU_RETURN_IF_ERROR(ReadRounds(experiment_dir_, record_.plan, race_));
  if (recorded != nullptr)
    UELU_RETURN_IF_ERROR(CheckKeepsExperiments(recorded->plan, record_.plan, race_));
  UELU_RETURN_IF_ERROR(
      CheckBudget(recorded == nullptr ? nullptr : &recorded->plan, record_.plan, race_));
  for (const std::string& heat : Subfolders(RoundDir(experiment_dir_, 1))) {
    UELU_RETURN_IF_ERROR(ScanRuns(RoundDir(experiment_dir_, 1) / heat, [&](FoundRun run) {
      first_runs_.push_back(std::move(run));
      return absl::OkStatus();
    }));
  }
  is_open_ = true;
  return absl::OkStatus();
}

// The race chose the arms of all a search's experiments, so if it conflicts, they all do.
absl::Status SearchFolder::FindConflicts(const SearchRecord* recorded, Conflicts& conflicts) const {
  const std::optional<std::string> raced = FindRacedExperiment(root_);
  std::string difference;
  if (recorded != nullptr) {
    difference = Difference(*recorded, record_, confirmations_.front().declared);
  } else if (raced) {
    difference = "the folder's search is on " + *raced;
  }
  for (const std::string& name : ExperimentsIn(root_)) {
    UELU_ASSIGN_OR_RETURN(const auto experiment, FindExperimentRecord(root_ / name));
    if (!difference.empty()) {
      conflicts.folders.emplace(name, difference);
    } else if (!raced &&
               !(experiment && experiment->experiment.is_of_search && experiment->arms.empty())) {
      conflicts.folders.emplace(name, "it is a comparison, and a search needs a folder to itself");
    }
  }
  if (conflicts.folders.empty()) return absl::OkStatus();
  // Any run of the race that is going on is in its last round.
  std::size_t last = 0;
  while (raced && Exists(RoundFile(root_ / *raced, last + 1))) ++last;
  const fs::path round = RoundDir(raced.value_or(""), last);
  for (const std::string& heat : Subfolders(root_ / round)) {
    UELU_RETURN_IF_ERROR(ScanRuns(root_ / round / heat, [&](const FoundRun& run) {
      if (run.status == UELU_RUN_RUNNING)
        conflicts.running.push_back(RunDir(round / heat, run.arm, run.seed));
      return absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

// Another host may have been given more runs or more formulas, and all must go by the same plan.
absl::Status SearchFolder::ReadPlanIfReplaced() {
  const std::string stamp = StampOf(SearchFile(experiment_dir_));
  if (!stamp_of_plan_ || std::exchange(stamp_of_plan_, stamp) == stamp) return absl::OkStatus();
  UELU_ASSIGN_OR_RETURN(SearchRecord replaced, ReadSearchRecord(experiment_dir_));
  record_.plan = std::move(replaced.plan);
  rules_ = RulesOf(record_.plan);
  return absl::OkStatus();
}

std::vector<Trial> SearchFolder::TrialsOf(std::size_t round) const {
  return TrialsOfRound(record_.plan, confirmations_.front(), race_, round);
}

void SearchFolder::AddDue(const ExperimentSpec& raced, std::vector<PlannedRun>& runs) {
  if (due_.empty()) return;
  const PlannedExperiment joined{.spec = raced, .race_rungs = record_.rungs};
  std::vector<Trial> trials = TrialsOfRound(record_.plan, joined, race_, race_.rounds().size());
  for (std::size_t i = 0; i < due_.size(); ++i) due_[i].trial = std::move(trials[i]);
  runs.insert(runs.end(), due_.begin(), due_.end());
}

// Each file is written before any that depends on it, so the folder stays readable if the host is
// killed.
absl::Status SearchFolder::Record() {
  if (!stamp_of_plan_) {
    RemoveTemporaries(RaceDir(experiment_dir_));
    UELU_RETURN_IF_ERROR(WriteSearchRecord(experiment_dir_, record_));
    stamp_of_plan_ = StampOf(SearchFile(experiment_dir_));
    if (begun_.contains(1) && !statistics::HasTestSplit(confirmations_.front().spec.schema)) {
      Warn(
          "the experiment has no test split, so its finalists will be confirmed on new seeds, but "
          "on the data that chose them");
    }
  }
  UELU_RETURN_IF_ERROR(RecordFinalists());
  for (const std::size_t number : std::exchange(unrecorded_, {})) {
    // A run that was given up still has its files, and so may one whose host was killed.
    if (!race_.rounds()[number - 1].IsOpen()) {
      for (const Trial& trial : TrialsOf(number)) RemovePluginsFiles(root_ / trial.Folder());
    }
    RemoveTemporaries(RoundDir(experiment_dir_, number));
    UELU_RETURN_IF_ERROR(WriteRound(experiment_dir_, race_, number));
  }
  if (!begun_.empty())
    RemarkOnGiven(
        std::span(race_.entrants()).subspan(race_.rounds()[*begun_.begin() - 1].first_entrant));
  begun_.clear();
  return RecordHeats();
}

absl::Status SearchFolder::RecordFinalists() const {
  const fs::path file = FinalistsFile(root_);
  if (race_.Baseline()) {
    const std::string text = FinalistsProtocol(record_.plan, race_);
    return ReadFile(file).value_or("") == text ? absl::OkStatus() : WriteFile(file, text);
  }
  // An earlier search's file follows it to the archive.
  const std::vector<std::string> archives = Subfolders(ArchiveDir(root_));
  if (std::error_code ignored; !archives.empty() && Exists(file))
    fs::rename(file, FinalistsFile(ArchiveDir(root_) / archives.back()), ignored);
  return absl::OkStatus();
}

absl::Status SearchFolder::RecordHeats() const {
  std::map<std::string, std::pair<const ExperimentSpec*, std::map<std::string, ArmSpec>>> heats;
  for (const PlannedRun& run : due_) {
    auto& [spec, arms] = heats[run.trial.experiment->name];
    spec = run.trial.experiment.get();
    arms.try_emplace(run.trial.arm->name, *run.trial.arm)
        .first->second.seeds.push_back(run.trial.seed);
  }
  for (auto& [name, heat] : heats) {
    ExperimentRecord record{*heat.first};
    for (auto& [arm_name, arm] : heat.second) record.arms.push_back(std::move(arm));
    UELU_RETURN_IF_ERROR(WriteExperimentRecord(ExperimentFile(root_ / name), record));
  }
  for (const PlannedRun& run : due_) {
    if (run.is_new) UELU_RETURN_IF_ERROR(MakeFolder(root_ / run.trial.Folder()));
  }
  return absl::OkStatus();
}

}  // namespace uelu::host
