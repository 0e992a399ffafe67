#include "host/store/experiment_folder.hpp"

#include "host/store/identity.hpp"
#include "host/store/migrate.hpp"
#include "host/store/scan.hpp"
#include "host/store/seen.hpp"
#include "host/study/candidates.hpp"
#include "host/study/tuning.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/statistics/verdict.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// The folder keeps its recorded baseline if the requested one is not among the arms, or has already
// been tested and so may have been chosen for its results. If neither exists, an experiment that
// needs a baseline, for a sequential test or for other lengths, takes the first arm.
std::string ChooseBaseline(const ExperimentSpec& spec, const ExperimentRecord* recorded,
                           const std::vector<ArmSpec>& all_arms, const History& history) {
  const Design& design = spec.design;
  std::vector<Arm> arms;
  for (const ArmSpec& arm : all_arms) arms.push_back({arm.name, arm.label});
  const auto resolve = [&](const std::string& wanted) {
    const auto index = wanted.empty() ? std::nullopt : statistics::FindBaseline(arms, wanted);
    return index ? arms[*index].name : "";
  };
  std::string earlier = recorded == nullptr ? "" : resolve(recorded->experiment.design.baseline);
  std::string asked = resolve(design.baseline);
  if (!earlier.empty() && (asked.empty() || history.HasTested(asked))) return earlier;
  const bool needs_one = design.IsSequential() || !spec.lengths.shares.empty();
  return asked.empty() && needs_one && !arms.empty() ? arms.front().name : asked;
}

}  // namespace

bool ExperimentFolder::Part::HasRunsOf(const std::string& arm) const {
  const auto first = runs.lower_bound({arm, 0});
  return first != runs.end() && first->first.first == arm;
}

absl::Status ExperimentFolder::Propose(const Strategy& strategy, const Assurances& assurances,
                                       std::vector<PlannedRun>& runs, Conflicts& conflicts) {
  ++round_;
  const ExperimentSpec& planned = planned_.spec;
  for (const ExperimentSpec& candidate : planned_.candidates)
    UELU_RETURN_IF_ERROR(OpenPart(candidate));
  UELU_RETURN_IF_ERROR(OpenPart(planned));
  Part& own = parts_.at(planned.name);
  if (own.recorded) KeepMigratedGrid(own.recorded->experiment.grid, own.spec.grid);
  UELU_ASSIGN_OR_RETURN(const std::vector<ExperimentSpec> unlisted, OpenUnlistedCandidates());
  UELU_RETURN_IF_ERROR(ReadUnfinishedRuns().status());
  const ExperimentSpec& recorded = own.recorded ? own.recorded->experiment : own.spec;
  UELU_ASSIGN_OR_RETURN(history_, ReadHistory(root_ / planned.name, recorded));
  // Which metrics exist depends on the data, which an experiment that is not prepared has not seen.
  results_.schema = planned.dataset.fingerprint.empty() ? recorded.schema : planned.schema;

  if (planned.is_of_search && history_.first_finalists == 0 && !planned_.arms.empty())
    history_.first_finalists = std::ssize(planned_.arms) - 1;

  joined_ = planned_;
  JoinArms();
  const std::string change_of_code = JoinCode(assurances.results_unchanged);
  joined_.spec = own.spec;
  for (ExperimentSpec& candidate : joined_.candidates) candidate = parts_.at(candidate.name).spec;
  for (const ExperimentSpec& candidate : unlisted) {
    ExperimentSpec& spec = parts_.at(candidate.name).spec;
    spec = CandidateLike(joined_, candidate).value_or(spec);
  }

  // Another host may have done some of the trials already, and their results may lead to others.
  for (bool has_news = true; has_news;) {
    results_.design = own.spec.design;
    for (Arm& arm : results_.arms) arm.flags = 0;
    if (results_.design.IsSequential()) {
      AssessTuning(own.spec, results_);
      history_.Mark(results_);
    }
    proposal_ = strategy(joined_, results_);
    UELU_ASSIGN_OR_RETURN(has_news, ReadUnfinishedRuns());
  }
  WantArmsInCandidates();
  for (const Trial& trial : proposal_.trials) {
    Part& part = parts_.at(trial.experiment->name);
    part.wanted_arms[trial.arm->name] = trial.arm;
    const auto known = part.runs.find({trial.arm->name, trial.seed});
    runs.push_back(known == part.runs.end() ? PlannedRun{.trial = {}, .is_new = true}
                                            : known->second.state);
    runs.back().trial = trial;
  }

  for (const auto& [name, part] : parts_) CheckRuns(part, conflicts);
  CheckDesign(conflicts);
  // A change of settings is named in preference to a change of code.
  if (!change_of_code.empty() && conflicts.folders.emplace(planned.name, change_of_code).second)
    conflicts.any_of_code = true;
  if (assurances.is_part && !planned.design.IsSequential()) NoteSeedsPlannedTogether();
  return absl::OkStatus();
}

// Reads the folder's record, and the first time also its runs.
absl::Status ExperimentFolder::OpenPart(const ExperimentSpec& planned) {
  const bool is_first_time = !parts_.contains(planned.name);
  Part& part = parts_[planned.name];
  UELU_ASSIGN_OR_RETURN(part.recorded, FindExperimentRecord(root_ / planned.name));
  part.spec = planned;
  part.round = round_;
  part.wanted_arms.clear();
  // A script's fingerprint is that of its files, which JoinCode compares one by one instead.
  if (part.recorded && !planned.script_files.empty())
    part.spec.dataset = part.recorded->experiment.dataset;
  if (!is_first_time) return absl::OkStatus();
  if (IsCandidateDir(planned.name)) {
    part.candidate = results_.candidates.size();
    results_.candidates.push_back(
        {.name = fs::path(planned.name).filename(), .settings = planned.settings});
  }
  return ScanRuns(root_ / planned.name, [&](FoundRun run) {
    Remember(std::move(run), part);
    return absl::OkStatus();
  });
}

// Opens the folder's candidates that the grid does not list, but that the experiment could still
// make. They are kept, since they may hold the runs of arms that this command does not select.
absl::StatusOr<std::vector<ExperimentSpec>> ExperimentFolder::OpenUnlistedCandidates() {
  const std::shared_ptr<const ExperimentRecord> own = parts_.at(planned_.spec.name).recorded;
  std::vector<std::string> names = own ? own->experiment.candidates : std::vector<std::string>();
  // The record leaves out candidates that its own grid could not make, so the folders are listed
  // too.
  std::ranges::move(Subfolders(CandidateDir(root_ / planned_.spec.name, "")),
                    std::back_inserter(names));
  std::vector<ExperimentSpec> unlisted;
  for (const std::string& name : names) {
    const std::string folder = CandidateDir(planned_.spec.name, name);
    if (parts_.contains(folder) && parts_.at(folder).round == round_) continue;
    UELU_ASSIGN_OR_RETURN(const auto recorded, FindExperimentRecord(root_ / folder));
    if (recorded == nullptr) continue;
    ExperimentSpec found = recorded->experiment;
    found.name = folder;
    const std::optional<ExperimentSpec> planned = CandidateLike(planned_, found);
    if (!planned) continue;
    UELU_RETURN_IF_ERROR(OpenPart(*planned));
    unlisted.push_back(std::move(found));
  }
  return unlisted;
}

// Reads the proposal's unfinished runs, each at most once a round. Returns whether the strategy
// must be asked again, because a run has finished or a new candidate's folder was opened.
absl::StatusOr<bool> ExperimentFolder::ReadUnfinishedRuns() {
  bool has_news = false;
  for (const Trial& trial : proposal_.trials) {
    const auto opened = parts_.find(trial.experiment->name);
    has_news = has_news || opened == parts_.end();
    if (opened == parts_.end() || opened->second.round != round_)
      UELU_RETURN_IF_ERROR(OpenPart(*trial.experiment));
    Part& part = parts_.at(trial.experiment->name);
    if (const auto known = part.runs.find({trial.arm->name, trial.seed});
        known != part.runs.end()) {
      if (IsFinished(known->second.state.status) || known->second.round == round_) continue;
      part.runs.erase(known);
    }
    if (!Exists(root_ / trial.Folder())) continue;
    UELU_ASSIGN_OR_RETURN(FoundRun run,
                          ReadRun(root_ / part.spec.name, trial.arm->name, trial.seed));
    has_news = has_news || IsFinished(run.status);
    Remember(std::move(run), part);
  }
  return has_news;
}

void ExperimentFolder::Remember(FoundRun run, Part& part) {
  code_.Add(run);
  RunResult result{run.seed, run.status, run.message};
  PlannedRun state{.trial = {}, .status = run.status, .message = std::move(run.message)};
  Arm& arm = ResultsOf(part, run.arm);
  if (run.record) {
    RunRecord& record = *run.record;
    state.attempts = record.attempts;
    state.seconds = record.seconds;
    if (run.status == UELU_RUN_DONE) state.message = FaultOfKeptFiles(run.folder, record);
    if (part.difference.empty())
      part.difference = Difference(record.experiment, part.spec, planned_.declared);
    std::vector<ArmSpec>& descriptions = part.arms_of_runs[run.arm];
    if (descriptions.empty() || !Difference(descriptions.back(), record.arm).empty()) {
      descriptions.push_back(record.arm);
      record.arm.Describe(arm);
    }
    for (Table& table : record.result.tables) {
      if (table.name == UELU_TABLE_CURVE || table.name == UELU_TABLE_FINAL)
        result.tables.push_back(std::move(table));
    }
  }
  if (!arm.runs.empty() && arm.runs.back().seed >= run.seed)
    std::erase_if(arm.runs, [&](const RunResult& other) { return other.seed == run.seed; });
  arm.runs.insert(std::ranges::upper_bound(arm.runs, run.seed, {}, &RunResult::seed),
                  std::move(result));
  part.runs[{run.arm, run.seed}] = {std::move(state), round_};
}

Arm& ExperimentFolder::ResultsOf(Part& part, const std::string& arm) {
  std::vector<Arm>& arms =
      part.candidate ? results_.candidates[*part.candidate].arms : results_.arms;
  const auto [index, is_new] = part.arm_indices.emplace(arm, arms.size());
  if (is_new) arms.push_back({arm});
  return arms[index->second];
}

// Completes the planned arms and design with the arms that the folder already has.
void ExperimentFolder::JoinArms() {
  Part& own = parts_.at(planned_.spec.name);
  Design& design = own.spec.design;
  std::map<std::string, const ArmSpec*> unplanned;
  if (own.recorded) {
    for (const ArmSpec& arm : own.recorded->arms) unplanned[arm.name] = &arm;
  }
  for (ArmSpec& arm : joined_.arms) {
    // While another grid is being tuned, an arm keeps the choice that its runs were made with.
    const auto recorded = unplanned.extract(arm.name);
    arm.tuned = recorded && design.IsTuned() && own.HasRunsOf(arm.name) ? recorded.mapped()->tuned
                                                                        : Settings();
  }
  std::vector<ArmSpec> all_arms = joined_.arms;
  for (const auto& [name, arm] : unplanned) all_arms.push_back(*arm);
  design.baseline = ChooseBaseline(own.spec, own.recorded.get(), all_arms, history_);
  if (design.IsSequential()) {
    // Every arm that the folder has had shares the error rate, and the baseline always runs.
    design.comparisons = history_.CountComparisons(all_arms);
    if (unplanned.contains(design.baseline)) joined_.arms.push_back(*unplanned.at(design.baseline));
  }
  for (const ArmSpec& arm : all_arms) arm.Describe(ResultsOf(own, arm.name));
  for (const ArmSpec& arm : joined_.arms)
    own.wanted_arms[arm.name] = std::make_shared<const ArmSpec>(arm);
}

// Returns how the code has changed, or an empty text. Tuning's choices depend on the code too, so a
// change in a candidate's code counts against the whole experiment.
std::string ExperimentFolder::JoinCode(bool results_unchanged) {
  if (planned_.as_recorded || planned_.spec.builds.empty()) return "";
  const auto join = [&](const ExperimentSpec& prepared) {
    Part& part = parts_.at(prepared.name);
    if (!code_.any_begun()) part.spec.dataset = prepared.dataset;
    return code_.Join(part.recorded ? &part.recorded->experiment : nullptr, results_unchanged,
                      part.spec);
  };
  std::string change = join(planned_.spec);
  for (const ExperimentSpec& candidate : planned_.candidates) {
    const std::string of_candidate = join(candidate);
    if (change.empty() && !candidate.script_files.empty()) change = of_candidate;
    parts_.at(candidate.name).spec.builds = parts_.at(planned_.spec.name).spec.builds;
  }
  return change;
}

// Has CheckRuns compare an arm's runs at every candidate with its present formula, even at
// candidates where no run is due.
void ExperimentFolder::WantArmsInCandidates() {
  for (ArmSpec arm : joined_.arms) {
    arm.tuned = {};
    arm.seeds = {};
    const auto untuned = std::make_shared<const ArmSpec>(std::move(arm));
    for (auto& [name, part] : parts_) {
      if (part.candidate && !part.spec.is_other_length && part.HasRunsOf(untuned->name))
        part.wanted_arms[untuned->name] = untuned;
    }
  }
}

void ExperimentFolder::CheckRuns(const Part& part, Conflicts& conflicts) const {
  const std::string& folder = part.spec.name;
  for (const auto& [key, run] : part.runs) {
    if (run.state.status == UELU_RUN_RUNNING)
      conflicts.running.push_back(RunDir(folder, key.first, key.second));
  }
  const auto add = [&](const fs::path& place, const std::string& difference) {
    if (!difference.empty()) conflicts.folders.emplace(place, difference);
  };
  add(folder, part.difference);
  for (const auto& [name, descriptions] : part.arms_of_runs) {
    if (!part.wanted_arms.contains(name)) continue;
    for (const ArmSpec& arm : descriptions)
      add(ArmsDir(folder) / name, Difference(arm, *part.wanted_arms.at(name)));
  }
  // The record describes the runs that have not begun.
  if (part.recorded == nullptr || part.runs.empty()) return;
  ExperimentSpec recorded = part.recorded->experiment;
  if (!part.spec.script_files.empty()) recorded.dataset = part.spec.dataset;
  add(folder, Difference(recorded, part.spec, planned_.declared));
  for (const ArmSpec& arm : part.recorded->arms) {
    if (part.wanted_arms.contains(arm.name) && part.HasRunsOf(arm.name))
      add(ArmsDir(folder) / arm.name, Difference(arm, *part.wanted_arms.at(arm.name)));
  }
}

void ExperimentFolder::CheckDesign(Conflicts& conflicts) const {
  const Part& own = parts_.at(planned_.spec.name);
  const Design& design = own.spec.design;
  const Design& recorded = own.recorded ? own.recorded->experiment.design : design;
  std::string difference = own.runs.empty() ? "" : Difference(recorded, design);
  const bool becomes_sequential = design.IsSequential() && !recorded.IsSequential();
  const auto first_look = std::span(design.seeds).first(design.first_look);
  for (const auto& [key, run] : own.runs) {
    const std::int64_t seed = key.second;
    if (std::ranges::count(design.tune_seeds, seed) > 0) {
      difference = absl::StrCat("seed ", seed, " is for tuning, but was a seed of the comparison");
    } else if (becomes_sequential && IsFinished(run.state.status) &&
               std::ranges::count(first_look, seed) == 0) {
      difference =
          absl::StrCat("seed ", seed,
                       " has a result, so a sequential test must begin with it; add it to --seeds");
    }
  }
  if (!difference.empty()) conflicts.folders.emplace(own.spec.name, difference);
}

// For --part: counts the proposal's new seeds as if each arm's first report had included them.
void ExperimentFolder::NoteSeedsPlannedTogether() {
  Part& own = parts_.at(planned_.spec.name);
  ExperimentResults after = results_;
  for (const Trial& trial : proposal_.trials) {
    const auto index = own.arm_indices.find(trial.arm->name);
    if (trial.experiment->name == own.spec.name && index != own.arm_indices.end())
      after.arms[index->second].runs.push_back({trial.seed});
  }
  history_.NotePlannedTogether(results_, after);
}

// An experiment's record is written after its candidates' and before any run's folder. So whenever
// the host is killed, every planned run has a record that describes it.
absl::Status ExperimentFolder::Record() {
  Part& own = parts_.at(planned_.spec.name);
  UELU_RETURN_IF_ERROR(WriteHistoryRecord(HistoryFile(root_ / own.spec.name), history_));
  own.spec.candidates.clear();
  for (const ExperimentResults& candidate : results_.candidates) {
    own.spec.candidates.push_back(candidate.name);
    UELU_RETURN_IF_ERROR(WriteRecord(parts_.at(CandidateDir(own.spec.name, candidate.name))));
  }
  UELU_RETURN_IF_ERROR(WriteRecord(own));
  for (const std::string& remark : proposal_.remarks) Say(remark);
  for (const Trial& trial : proposal_.trials) {
    if (!parts_.at(trial.experiment->name).runs.contains({trial.arm->name, trial.seed}))
      UELU_RETURN_IF_ERROR(MakeFolder(root_ / trial.Folder()));
  }
  return absl::OkStatus();
}

absl::Status ExperimentFolder::WriteRecord(const Part& part) const {
  std::map<std::string, ArmSpec> arms;
  for (const auto& [name, arm] : part.wanted_arms) arms.emplace(name, *arm);
  for (std::size_t i = 0; part.recorded && i < part.recorded->arms.size(); ++i) {
    const ArmSpec& earlier = part.recorded->arms[i];
    ArmSpec& arm = arms.try_emplace(earlier.name, earlier).first->second;
    if (!Difference(earlier, arm).empty()) continue;
    // The seeds that earlier commands asked for stay planned.
    std::set<std::int64_t> seeds(earlier.seeds.begin(), earlier.seeds.end());
    seeds.insert(arm.seeds.begin(), arm.seeds.end());
    arm.seeds.assign(seeds.begin(), seeds.end());
  }
  ExperimentRecord record{part.spec};
  for (auto& [name, arm] : arms) record.arms.push_back(std::move(arm));
  return WriteExperimentRecord(ExperimentFile(root_ / part.spec.name), record);
}

}  // namespace uelu::host
