#include "host/store/rounding.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <vector>

#include "host/store/search_record.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/precision.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// Empty unless the run is in bf16, and has work that would be kept.
std::string RoundingOf(const FoundRun& run) {
  if (!run.record) return "";
  const std::vector<Value>& facts = run.record->result.facts;
  const auto fact = std::ranges::find(facts, kRoundingFact, &Value::name);
  if (fact == facts.end()) return "";
  const bool has_work =
      IsFinished(run.status) || run.status == UELU_RUN_RUNNING || !PluginsFiles(run.folder).empty();
  return has_work ? fact->text : "";
}

// The folder of each experiment, candidate and heat, relative to the root.
std::vector<fs::path> FoldersWithRuns(const fs::path& root) {
  std::vector<fs::path> folders;
  for (const std::string& name : ExperimentsIn(root)) {
    folders.emplace_back(name);
    for (const std::string& candidate : Subfolders(CandidateDir(root / name, "")))
      folders.push_back(CandidateDir(name, candidate));
    for (std::size_t round = 1; Exists(RoundDir(root / name, round)); ++round) {
      for (const std::string& heat : Subfolders(RoundDir(root / name, round)))
        folders.push_back(RoundDir(name, round) / heat);
    }
  }
  return folders;
}

}  // namespace

bool TrainsInBf16(const ExperimentSpec& experiment, const ArmSpec& arm) {
  if (!UsesOurTrainingLoop(experiment.settings)) return false;
  for (const Settings* settings : {&arm.settings, &arm.tuned}) {
    if (const Value* own = settings->Find(kPrecision)) return own->text == "bf16";
  }
  return PrecisionOf(experiment.settings) == "bf16";
}

absl::StatusOr<bool> HasEarlierRounding(const fs::path& root) {
  const auto is_in_bf16 = [](const FoundRun& run) { return !RoundingOf(run).empty(); };
  for (const fs::path& folder : FoldersWithRuns(root)) {
    UELU_ASSIGN_OR_RETURN(const std::optional<FoundRun> run, FindRun(root / folder, is_in_bf16));
    if (run) return RoundingOf(*run) == kRoundsOnlyFactors;
  }
  return false;
}

absl::Status AddConflictsOfRounding(const fs::path& root, Conflicts& conflicts) {
  const std::string cause =
      absl::StrCat("bf16 now rounds ", kRoundsActivations, ", but an earlier release rounded ",
                   kRoundsOnlyFactors, " in these runs, so none can be continued or added");
  // A race chose the arms of all a search's experiments, so they go together.
  const bool is_search = FindRacedExperiment(root).has_value();
  for (const fs::path& folder : FoldersWithRuns(root)) {
    if (is_search) conflicts.folders.emplace(*folder.begin(), cause);
    UELU_RETURN_IF_ERROR(ScanRuns(root / folder, [&](const FoundRun& run) {
      if (run.status == UELU_RUN_RUNNING)
        conflicts.running.push_back(RunDir(folder, run.arm, run.seed));
      if (RoundingOf(run) != kRoundsOnlyFactors) return absl::OkStatus();
      const bool is_the_arms_own = run.record->arm.settings.Find(kPrecision) != nullptr;
      conflicts.folders.emplace(is_the_arms_own ? ArmsDir(folder) / run.arm : *folder.begin(),
                                cause);
      return absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

std::string RoundingCheck::Add(const FoundRun& run) {
  const std::string rounding = RoundingOf(run);
  if (rounding_.empty()) rounding_ = rounding;
  if (rounding.empty() || rounding == rounding_) return "";
  return absl::StrCat("its bf16 rounds ", rounding, ", but theirs, of another release, rounds ",
                      rounding_);
}

}  // namespace uelu::host
