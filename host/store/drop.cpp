#include "host/store/drop.hpp"

#include <algorithm>
#include <system_error>

#include "host/store/conflicts.hpp"
#include "host/store/scan.hpp"
#include "host/store/seen.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

bool IsPending(const RunResult& run) { return run.status == UELU_RUN_PENDING; }

// Adds the arm's folders that are to be dropped. `folder` is the experiment's or a candidate's,
// within the output folder.
void ChooseFolders(const fs::path& folder, const Arm& arm, const Dropping& dropping,
                   Conflicts& chosen) {
  const bool whole = dropping.selection.seeds.empty() &&
                     (!dropping.only_pending || std::ranges::all_of(arm.runs, IsPending));
  if (whole && !arm.runs.empty()) chosen.folders.emplace(ArmsDir(folder) / arm.name, "dropped");
  for (const RunResult& run : arm.runs) {
    if (dropping.only_pending && !IsPending(run)) continue;
    chosen.folders.emplace(RunDir(folder, arm.name, run.seed), "dropped");
    if (run.status == UELU_RUN_RUNNING)
      chosen.running.push_back(RunDir(folder, arm.name, run.seed));
  }
}

// Takes the dropped seeds out of the plan, and the arms that have no runs left. An arm that had
// results stays in the history, and so still counts among the comparisons.
absl::Status ForgetPlans(const fs::path& root, const ExperimentResults& dropped, bool all_seeds) {
  const fs::path folder = root / dropped.name;
  UELU_ASSIGN_OR_RETURN(const auto recorded, FindExperimentRecord(folder));
  if (!recorded) return absl::OkStatus();
  ExperimentRecord record{recorded->experiment};
  Design& design = record.experiment.design;
  for (ArmSpec spec : recorded->arms) {
    std::error_code unless_it_has_runs;
    fs::remove(ArmsDir(folder) / spec.name, unless_it_has_runs);
    const auto has_runs = [&](const fs::path& place) { return Exists(ArmsDir(place) / spec.name); };
    const auto is_tuned_there = [&](const std::string& candidate) {
      return has_runs(CandidateDir(folder, candidate));
    };
    if (const Arm* arm = dropped.Find(spec.name)) {
      if (spec.name != design.baseline && !has_runs(folder) &&
          std::ranges::none_of(record.experiment.candidates, is_tuned_there))
        continue;
      std::erase_if(spec.seeds, [&](std::int64_t seed) {
        return (all_seeds || arm->Find(seed) != nullptr) &&
               !Exists(RunDir(folder, spec.name, seed));
      });
    }
    record.arms.push_back(std::move(spec));
  }
  UELU_ASSIGN_OR_RETURN(const History history, ReadHistory(folder, record.experiment));
  if (design.IsSequential()) design.comparisons = history.CountComparisons(record.arms);
  return WriteExperimentRecord(ExperimentFile(folder), record);
}

}  // namespace

absl::StatusOr<bool> DropRuns(const fs::path& root, const Dropping& dropping) {
  const Selection& selection = dropping.selection;
  Conflicts chosen;
  for (const ExperimentResults& experiment : dropping.selected) {
    if (selection.activations.empty() && selection.seeds.empty() && !dropping.only_pending)
      chosen.folders.emplace(experiment.name, "dropped");
    for (const Arm& arm : experiment.arms) {
      ChooseFolders(experiment.name, arm, dropping, chosen);
      for (const auto* within : {&experiment.candidates, &experiment.lengths}) {
        for (const ExperimentResults& candidate : *within) {
          if (const Arm* own = candidate.Find(arm.name); own != nullptr && selection.seeds.empty())
            ChooseFolders(CandidateDir(experiment.name, candidate.name), *own, dropping, chosen);
        }
      }
    }
  }
  if (chosen.folders.empty()) return false;
  UELU_RETURN_IF_ERROR(Archive(root, chosen));
  for (const ExperimentResults& experiment : dropping.selected)
    UELU_RETURN_IF_ERROR(ForgetPlans(root, experiment, selection.seeds.empty()));
  return true;
}

}  // namespace uelu::host
