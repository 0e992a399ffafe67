#include "host/plan/experiment_folder.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <set>
#include <utility>

#include "host/plan/rounds.hpp"
#include "host/store/identity.hpp"
#include "host/store/kept_files.hpp"
#include "host/store/library_hash.hpp"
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

absl::Status ExperimentFolder::Read(bool is_part, Conflicts& conflicts) {
  const Design& design = experiment_.spec.design;
  UELU_ASSIGN_OR_RETURN(recorded_, FindExperimentRecord(folder_));
  if (recorded_) {
    for (const ArmSpec& arm : recorded_->arms) recorded_arms_[arm.name] = &arm;
  }
  if (design.IsSequential()) ChooseBaseline();
  for (const ArmSpec& arm : experiment_.arms) planned_arms_[arm.name] = &arm;

  for (PlannedExperiment& candidate : experiment_.candidates) {
    UELU_RETURN_IF_ERROR(
        candidates_.emplace_back(root_, candidate, design.tune_seeds).Read(is_part, conflicts));
  }
  if (design.IsTuned()) ApplyTuning();
  UELU_RETURN_IF_ERROR(Scan(conflicts));
  CheckDesign(conflicts);
  NoteSeedsAfterReport(is_part);

  due_.assign(experiment_.arms.size(), seeds_.size());
  if (design.IsAdaptive())
    std::ranges::transform(CountSeeds(Results()), due_.begin(), &SeedCount::due);
  return absl::OkStatus();
}

const ArmSpec* ExperimentFolder::RecordedArm(const std::string& name) const {
  const auto found = recorded_arms_.find(name);
  return found == recorded_arms_.end() ? nullptr : found->second;
}

// The comparisons are those of every arm in the folder, and their baseline runs though it was not
// selected. Where the one that was asked for is absent, the first to stand in for it stays.
void ExperimentFolder::ChooseBaseline() {
  std::vector<Arm> arms;
  std::set<std::string> names;
  for (const ArmSpec& arm : experiment_.arms) {
    if (names.insert(arm.name).second) arms.push_back({arm.name, arm.label});
  }
  for (const auto& [name, arm] : recorded_arms_) {
    if (names.insert(name).second) arms.push_back({name, arm->label});
  }
  Design& design = experiment_.spec.design;
  std::optional<std::size_t> baseline = statistics::FindBaseline(arms, design.baseline);
  if (!baseline && recorded_ && recorded_->experiment.design.IsSequential()) {
    baseline = statistics::FindBaseline(arms, recorded_->experiment.design.baseline);
  }
  design.baseline = arms[baseline.value_or(0)].name;
  design.comparisons = std::ssize(arms) - 1;

  if (baseline.value_or(0) < experiment_.arms.size()) return;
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
    PlannedRun run{.seed = found.seed, .status = found.status, .message = std::move(found.message)};
    if (found.record) {
      Compare(found.record->experiment, found.arm, found.record->arm, conflicts);
      run.attempts = found.record->attempts;
      run.seconds = found.record->seconds;
      const Settings facts{found.record->result.facts};
      if (const Value* library = facts.Find(UELU_FACT_LIBRARY)) libraries_.insert(library->text);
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
  for (const auto& [key, run] : found_) {
    if (std::ranges::count(spec.design.tune_seeds, run.seed) == 0) continue;
    difference =
        absl::StrCat("seed ", run.seed, " is for tuning, but was a seed of the comparison");
  }
  if (!difference.empty()) conflicts.folders.emplace(spec.name, difference);
}

void ExperimentFolder::NoteSeedsAfterReport(bool is_part) {
  std::int64_t& noted = experiment_.spec.design.seeds_when_reported;
  noted = recorded_ ? recorded_->experiment.design.seeds_when_reported : 0;
  if (is_part || !WasReported(folder_) ||
      (recorded_ && recorded_->experiment.design.IsSequential()))
    return;

  std::set<std::int64_t> planned;
  std::set<std::int64_t> finished;
  for (const auto& [key, run] : found_) {
    planned.insert(run.seed);
    if (IsFinished(run.status)) finished.insert(run.seed);
  }
  // A report on one seed has no test.
  adds_seeds_after_report_ =
      finished.size() > 1 &&
      !std::ranges::all_of(seeds_, [&](std::int64_t seed) { return planned.contains(seed); });
  if (adds_seeds_after_report_ && noted == 0) noted = std::ssize(finished);
}

ExperimentResults ExperimentFolder::Results() const {
  const ExperimentSpec& spec = experiment_.spec;
  ExperimentResults results{.name = spec.name, .schema = spec.schema, .design = spec.design};
  // A plan that has not been prepared does not know which of its metrics exist.
  if (spec.dataset.fingerprint.empty() && recorded_) results.schema = recorded_->experiment.schema;
  for (const ArmSpec& arm : experiment_.arms) {
    results.arms.push_back({arm.name});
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

// experiment.json is written first, so that no run's folder is ever without a description.
absl::Status ExperimentFolder::Record() const {
  const auto is_current = [&](const std::string& hash) {
    return hash == LibraryHash(experiment_.library);
  };
  if (!std::ranges::all_of(libraries_, is_current)) WarnOfRebuild(experiment_.library);

  std::map<std::string, const ArmSpec*> arms = planned_arms_;
  arms.insert(recorded_arms_.begin(), recorded_arms_.end());
  ExperimentRecord record{experiment_.spec};
  for (const auto& [name, arm] : arms) record.arms.push_back(*arm);
  UELU_RETURN_IF_ERROR(WriteExperimentRecord(ExperimentFile(folder_), record));
  for (const ExperimentFolder& candidate : candidates_) UELU_RETURN_IF_ERROR(candidate.Record());

  for (std::size_t j = 0; j < due_.size(); ++j) {
    const ArmSpec& arm = experiment_.arms[j];
    if (!arm.tuned.values.empty() && !Exists(ArmsDir(folder_) / arm.name)) {
      std::vector<Value> chosen = arm.tuned.values;
      std::erase_if(chosen, [&](const Value& value) {  // such as min_lr, which only follows lr
        return std::ranges::count(experiment_.spec.design.tuned, value.name) == 0;
      });
      Say(absl::StrCat(experiment_.spec.name, " ", arm.name, ": tuning chose ",
                       FormatValues(chosen)));
    }
    for (std::size_t i = 0; i < due_[j]; ++i) {
      if (found_.contains({arm.name, seeds_[i]})) continue;
      UELU_RETURN_IF_ERROR(MakeFolder(RunDir(folder_, arm.name, seeds_[i])));
    }
  }
  return absl::OkStatus();
}

}  // namespace uelu::host
