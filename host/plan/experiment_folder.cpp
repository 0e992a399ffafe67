#include "host/plan/experiment_folder.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "host/plan/rounds.hpp"
#include "host/store/identity.hpp"
#include "host/store/kept_files.hpp"
#include "host/store/seen.hpp"
#include "host/study/layout.hpp"
#include "host/study/setting_text.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/statistics/tuning.hpp"
#include "sdk/statistics/verdict.hpp"

namespace uelu::host {

namespace fs = std::filesystem;

std::string PlannedRun::Title() const {
  return absl::StrCat(experiment->spec.name, " ", arm->name, " seed ", seed);
}

ExperimentFolder::ExperimentFolder(fs::path root, PlannedExperiment& experiment,
                                   std::vector<std::int64_t> seeds)
    : root_(std::move(root)),
      folder_(root_ / experiment.spec.name),
      experiment_(experiment),
      seeds_(experiment.spec.design.IsAdaptive() ? experiment.spec.design.seeds
                                                 : std::move(seeds)) {}

absl::Status ExperimentFolder::Read(const Plan& plan, Conflicts& conflicts) {
  const Design& design = experiment_.spec.design;
  UELU_RETURN_IF_ERROR(ReadRecord());
  if (!experiment_.is_candidate) ChooseBaseline();
  if (design.IsSequential()) JoinSequentialTest();
  for (const ArmSpec& arm : experiment_.arms) planned_arms_[arm.name] = &arm;

  for (PlannedExperiment& candidate : experiment_.candidates) {
    UELU_RETURN_IF_ERROR(
        candidates_.emplace_back(root_, candidate, design.tune_seeds).Read(plan, conflicts));
  }
  if (design.IsTuned()) ApplyTuning();
  UELU_RETURN_IF_ERROR(Scan(conflicts));
  CheckDesign(conflicts);
  if (!experiment_.is_candidate) CheckCode(plan.results_unchanged, conflicts);
  CountDueSeeds();

  if (plan.is_part && !history_.arms.empty() && !design.IsSequential()) {
    UELU_ASSIGN_OR_RETURN(const ExperimentResults before, ReadOutline(folder_));
    history_.NotePlannedTogether(before, WithDueRuns(before));
  }
  return absl::OkStatus();
}

absl::Status ExperimentFolder::ReadRecord() {
  UELU_ASSIGN_OR_RETURN(recorded_, FindExperimentRecord(folder_));
  if (recorded_) {
    for (const ArmSpec& arm : recorded_->arms) recorded_arms_[arm.name] = &arm;
  }
  CodeCheck::KeepFingerprint(recorded_, experiment_);
  if (experiment_.is_candidate) return absl::OkStatus();
  UELU_ASSIGN_OR_RETURN(history_,
                        ReadHistory(folder_, recorded_ ? recorded_->experiment : experiment_.spec));
  return absl::OkStatus();
}

// The plan's, and then the others that the folder has recorded.
std::vector<ArmSpec> ExperimentFolder::AllArms() const {
  std::vector<ArmSpec> arms = experiment_.arms;
  std::set<std::string> names;
  for (const ArmSpec& arm : arms) names.insert(arm.name);
  for (const auto& [name, arm] : recorded_arms_) {
    if (!names.contains(name)) arms.push_back(*arm);
  }
  return arms;
}

const ArmSpec* ExperimentFolder::RecordedArm(const std::string& name) const {
  const auto found = recorded_arms_.find(name);
  return found == recorded_arms_.end() ? nullptr : found->second;
}

// The folder keeps its baseline if the one that is asked for is absent, or has been tested already
// and so may have been chosen for its results. A sequential test with neither takes the first arm.
void ExperimentFolder::ChooseBaseline() {
  std::vector<Arm> arms;
  for (const ArmSpec& arm : AllArms()) arms.push_back({arm.name, arm.label});
  const auto resolve = [&](const std::string& wanted) {
    const auto index = wanted.empty() ? std::nullopt : statistics::FindBaseline(arms, wanted);
    return index ? arms[*index].name : "";
  };
  Design& design = experiment_.spec.design;
  const std::string earlier = recorded_ ? resolve(recorded_->experiment.design.baseline) : "";
  design.baseline = resolve(design.baseline);
  if (!earlier.empty() && (design.baseline.empty() || history_.HasTested(design.baseline)))
    design.baseline = earlier;
  if (design.baseline.empty() && design.IsSequential()) design.baseline = arms.front().name;
}

// The comparisons are those of every arm that the folder has had, and their baseline runs though it
// was not selected.
void ExperimentFolder::JoinSequentialTest() {
  Design& design = experiment_.spec.design;
  design.comparisons = history_.CountComparisons(AllArms());
  if (std::ranges::count(experiment_.arms, design.baseline, &ArmSpec::name) > 0) return;
  ArmSpec arm = *RecordedArm(design.baseline);
  arm.tuned = {};
  experiment_.arms.push_back(arm);
  for (PlannedExperiment& candidate : experiment_.candidates) candidate.arms.push_back(arm);
}

void ExperimentFolder::ApplyTuning() {
  const ExperimentResults results = Results();
  for (ArmSpec& arm : experiment_.arms) {
    const auto chosen =
        statistics::ChooseCandidate(statistics::ScoreCandidates(results, arm.name), results.schema);
    arm.tuned = {};
    if (chosen) {
      for (const Value& value : experiment_.candidates[*chosen].spec.settings.values) {
        if (experiment_.Tunes(value.name)) arm.tuned.Set(value);
      }
    } else if (RecordedArm(arm.name) != nullptr && Exists(ArmsDir(folder_) / arm.name)) {
      arm.tuned = RecordedArm(arm.name)->tuned;  // the grid has grown since its runs began
    }
  }
}

absl::Status ExperimentFolder::Scan(Conflicts& conflicts) {
  const bool decides = experiment_.is_candidate || experiment_.spec.design.IsSequential();
  return ScanRuns(folder_, [&](FoundRun found) {
    code_.Add(found);
    PlannedRun run{.seed = found.seed, .status = found.status, .message = std::move(found.message)};
    if (found.record) {
      Compare(found.record->experiment, found.arm, found.record->arm, conflicts);
      run.attempts = found.record->attempts;
      run.seconds = found.record->seconds;
      if (found.status == UELU_RUN_DONE)
        run.message = FaultOfKeptFiles(found.folder, *found.record);
      if (decides) results_[found.arm].push_back(std::move(found.record->result));
    } else if (const ArmSpec* arm = RecordedArm(found.arm)) {
      Compare(recorded_->experiment, found.arm, *arm, conflicts);
    }
    if (found.status == UELU_RUN_RUNNING)
      conflicts.running.push_back(found.folder.lexically_relative(root_));
    found_[{found.arm, found.seed}] = std::move(run);
    return absl::OkStatus();
  });
}

void ExperimentFolder::Compare(const ExperimentSpec& spec, const std::string& name,
                               const ArmSpec& arm, Conflicts& conflicts) const {
  const fs::path folder = experiment_.spec.name;
  if (conflicts.folders.contains(folder)) return;
  if (std::string difference = Difference(spec, experiment_.spec, experiment_.declared);
      !difference.empty()) {
    conflicts.folders.emplace(folder, std::move(difference));
  } else if (planned_arms_.contains(name)) {
    difference = Difference(arm, *planned_arms_.at(name));
    if (!difference.empty())
      conflicts.folders.emplace(ArmsDir(folder) / name, std::move(difference));
  }
}

void ExperimentFolder::CheckDesign(Conflicts& conflicts) const {
  const ExperimentSpec& spec = experiment_.spec;
  std::string difference;
  if (recorded_ && !found_.empty())
    difference = Difference(recorded_->experiment.design, spec.design);
  const bool becomes_sequential =
      spec.design.IsSequential() && recorded_ && !recorded_->experiment.design.IsSequential();
  const auto first_look = std::span(spec.design.seeds).first(spec.design.first_look);
  for (const auto& [key, run] : found_) {
    if (std::ranges::count(spec.design.tune_seeds, run.seed) > 0) {
      difference =
          absl::StrCat("seed ", run.seed, " is for tuning, but was a seed of the comparison");
    } else if (becomes_sequential && IsFinished(run.status) &&
               std::ranges::count(first_look, run.seed) == 0) {
      difference = absl::StrCat("seed ", run.seed,
                                " has a result, so a sequential test must begin with it; add it to "
                                "--seeds");
    }
  }
  if (!difference.empty()) conflicts.folders.emplace(spec.name, difference);
}

// The choices of tuning rest on the code too, so a change anywhere is the whole experiment's.
void ExperimentFolder::CheckCode(bool results_unchanged, Conflicts& conflicts) {
  for (const ExperimentFolder& candidate : candidates_) code_.Add(candidate.code_);
  std::string change = code_.Settle(recorded_, results_unchanged, experiment_);
  for (const ExperimentFolder& candidate : candidates_) {
    const std::string own =
        code_.Settle(candidate.recorded_, results_unchanged, candidate.experiment_);
    candidate.experiment_.spec.builds = experiment_.spec.builds;
    if (change.empty() && !candidate.experiment_.spec.script_files.empty()) change = own;
  }
  if (!change.empty() && conflicts.folders.emplace(experiment_.spec.name, change).second)
    conflicts.any_of_code = true;
}

void ExperimentFolder::CountDueSeeds() {
  due_.assign(experiment_.arms.size(), seeds_.size());
  if (!experiment_.spec.design.IsAdaptive()) return;
  ExperimentResults results = Results();
  history_.Mark(results);
  std::ranges::transform(CountSeeds(results), due_.begin(), &SeedCount::due);
}

// What ReadOutline will give once the plan is recorded.
ExperimentResults ExperimentFolder::WithDueRuns(ExperimentResults outline) const {
  outline.design = experiment_.spec.design;
  for (std::size_t j = 0; j < due_.size(); ++j) {
    const std::string& name = experiment_.arms[j].name;
    auto arm = std::ranges::find(outline.arms, name, &Arm::name);
    if (arm == outline.arms.end()) arm = outline.arms.insert(arm, {name});
    for (std::size_t i = 0; i < due_[j]; ++i) {
      if (!found_.contains({name, seeds_[i]})) arm->runs.push_back({seeds_[i]});
    }
  }
  return outline;
}

absl::StatusOr<bool> ExperimentFolder::AddsSeedsAfterReport() const {
  if (history_.arms.empty() || experiment_.spec.design.IsSequential()) return false;
  UELU_ASSIGN_OR_RETURN(const ExperimentResults before, ReadOutline(folder_));
  return History(history_).NotePlannedTogether(before, WithDueRuns(before));
}

ExperimentResults ExperimentFolder::Results() const {
  const ExperimentSpec& spec = experiment_.spec;
  ExperimentResults results{
      .name = spec.name, .schema = spec.schema, .settings = spec.settings, .design = spec.design};
  // A plan that has not been prepared does not know which of its metrics exist.
  if (spec.dataset.fingerprint.empty() && recorded_) results.schema = recorded_->experiment.schema;
  for (const ArmSpec& arm : experiment_.arms) {
    results.arms.push_back({.name = arm.name, .formula = arm.formula, .tuned = arm.tuned});
    if (results_.contains(arm.name)) results.arms.back().runs = results_.at(arm.name);
  }
  for (const ExperimentFolder& candidate : candidates_)
    results.candidates.push_back(candidate.Results());
  return results;
}

void ExperimentFolder::AppendRuns(std::vector<PlannedRun>& runs) const {
  for (const ExperimentFolder& candidate : candidates_) candidate.AppendRuns(runs);
  for (std::size_t i = 0; i < seeds_.size(); ++i) {
    for (std::size_t j = 0; j < due_.size(); ++j) {
      if (i >= due_[j]) continue;
      const ArmSpec& arm = experiment_.arms[j];
      const auto known = found_.find({arm.name, seeds_[i]});
      PlannedRun& run = runs.emplace_back(
          known == found_.end() ? PlannedRun{.seed = seeds_[i], .is_new = true} : known->second);
      run.experiment = &experiment_;
      run.arm = &arm;
    }
  }
}

void ExperimentFolder::AnnounceTuning() const {
  const ExperimentResults results = Results();
  for (const ArmSpec& arm : experiment_.arms) {
    if (arm.tuned.values.empty() || Exists(ArmsDir(folder_) / arm.name)) continue;
    const auto scores = statistics::ScoreCandidates(results, arm.name);
    const std::string values = FormatValues(statistics::TunedValues(results, arm.tuned));
    std::string news = "tuning chose " + values;
    if (scores.at(statistics::ChooseCandidate(scores, results.schema).value()).score.n == 0) {
      news = "no candidate has a score, so it runs at " + values + ", and gets no verdict";
    } else if (statistics::AllScoreAlike(scores)) {
      news = "every candidate scores the same, so it runs at " + values + ", and gets no verdict";
    } else if (!statistics::ValuesAtTheEdge(results, arm.tuned).empty()) {
      news +=
          "\n  That is at the edge of the grid, so its verdicts are withheld until the grid is "
          "wider.";
    }
    Say(absl::StrCat(experiment_.spec.name, " ", arm.name, ": ", news));
  }
}

// The records are written first, so that no run's folder is ever without a description.
absl::Status ExperimentFolder::Record() const {
  if (!experiment_.is_candidate)
    UELU_RETURN_IF_ERROR(WriteHistoryRecord(HistoryFile(folder_), history_));
  std::map<std::string, const ArmSpec*> arms = planned_arms_;
  arms.insert(recorded_arms_.begin(), recorded_arms_.end());
  ExperimentRecord record{experiment_.spec};
  for (const auto& [name, arm] : arms) record.arms.push_back(*arm);
  UELU_RETURN_IF_ERROR(WriteExperimentRecord(ExperimentFile(folder_), record));
  for (const ExperimentFolder& candidate : candidates_) UELU_RETURN_IF_ERROR(candidate.Record());

  if (experiment_.spec.design.IsTuned()) AnnounceTuning();
  for (std::size_t j = 0; j < due_.size(); ++j) {
    const ArmSpec& arm = experiment_.arms[j];
    for (std::size_t i = 0; i < due_[j]; ++i) {
      if (found_.contains({arm.name, seeds_[i]})) continue;
      UELU_RETURN_IF_ERROR(MakeFolder(RunDir(folder_, arm.name, seeds_[i])));
    }
  }
  return absl::OkStatus();
}

}  // namespace uelu::host
