#include "host/store/results.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "host/store/code.hpp"
#include "host/store/identity.hpp"
#include "host/store/rounding.hpp"
#include "host/store/scan.hpp"
#include "host/store/search_record.hpp"
#include "host/store/seen.hpp"
#include "host/study/layout.hpp"
#include "host/study/tuning.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

struct ArmRuns {
  std::optional<ArmSpec> spec;
  std::vector<RunResult> runs;
};

struct ExperimentRuns {
  std::string name;
  std::optional<ExperimentSpec> spec{};
  std::map<std::string, ArmRuns> arms{};
  std::vector<ExperimentResults> candidates{};
  std::vector<ExperimentResults> lengths{};
  std::set<std::string> libraries{};  // the hashes of the builds that its finished runs came from
  History history{};
};

absl::Status CheckComparable(const fs::path& run_dir, const std::string& difference) {
  if (difference.empty()) return absl::OkStatus();
  return Invalid(run_dir.string(), " is not comparable with the runs beside it: ", difference,
                 "; move it to an output folder of its own");
}

// Keeps the first description of an experiment or arm, and requires the later ones to agree with
// it.
template <typename Spec>
absl::Status Merge(Spec found, const fs::path& run_dir, std::optional<Spec>& kept) {
  if (kept) return CheckComparable(run_dir, Difference(*kept, found));
  kept = std::move(found);
  return absl::OkStatus();
}

ExperimentResults ResultsOf(ExperimentRuns experiment);

absl::StatusOr<ExperimentRuns> ReadExperiment(const fs::path& folder) {
  ExperimentRuns experiment{folder.filename()};
  UELU_ASSIGN_OR_RETURN(const auto recorded, FindExperimentRecord(folder));
  if (recorded) {
    experiment.spec = recorded->experiment;
    for (const ArmSpec& arm : recorded->arms) experiment.arms[arm.name].spec = arm;
  }
  RoundingCheck rounding;
  UELU_RETURN_IF_ERROR(ScanRuns(folder, [&](FoundRun run) {
    UELU_RETURN_IF_ERROR(CheckComparable(run.folder, rounding.Add(run)));
    ArmRuns& arm = experiment.arms[run.arm];
    RunResult result{run.seed, run.status, run.message};
    if (run.record) {
      UELU_RETURN_IF_ERROR(Merge(std::move(run.record->experiment), run.folder, experiment.spec));
      UELU_RETURN_IF_ERROR(Merge(std::move(run.record->arm), run.folder, arm.spec));
      if (IsFinished(run.status)) experiment.libraries.merge(LibraryHashesOf(run.record->result));
      result.tables = std::move(run.record->result.tables);
      if (!result.tables.empty() && !run.record->wall_times.steps().empty())
        result.tables.push_back(run.record->wall_times.ToTable());
      result.facts = std::move(run.record->result.facts);
    }
    arm.runs.push_back(std::move(result));
    return absl::OkStatus();
  }));
  for (const std::string& name :
       experiment.spec ? experiment.spec->candidates : std::vector<std::string>()) {
    UELU_ASSIGN_OR_RETURN(ExperimentRuns candidate, ReadExperiment(CandidateDir(folder, name)));
    const bool is_length = candidate.spec && candidate.spec->is_other_length;
    (is_length ? experiment.lengths : experiment.candidates)
        .push_back(ResultsOf(std::move(candidate)));
  }
  // An arm that is still being tuned has no runs of its own.
  std::erase_if(experiment.arms, [&](const auto& arm) {
    const auto tunes_it = [&](const ExperimentResults& candidate) {
      return candidate.Find(arm.first) != nullptr;
    };
    return !arm.second.spec ||
           (arm.second.runs.empty() && std::ranges::none_of(experiment.candidates, tunes_it));
  });
  if (experiment.spec && !IsCandidateDir(experiment.spec->name)) {
    UELU_ASSIGN_OR_RETURN(experiment.history, ReadHistory(folder, *experiment.spec));
  }
  return experiment;
}

// A sort key. The points of a sweep share one place in the protocol's order, and are sorted among
// themselves by the `swept` setting.
auto Rank(std::int64_t order, const std::string& sweep, const Settings& settings,
          const std::string& swept) {
  const Value* value = settings.Find(swept);
  return std::tuple(order, sweep,
                    value == nullptr ? 0 : value->number + static_cast<double>(value->integer));
}

auto RankOfArm(const ArmRuns* arm) {
  const ArmSpec& spec = *arm->spec;
  const bool sweeps_a_setting = spec.settings.Find(spec.sweep_parameter) != nullptr;
  return Rank(spec.order, spec.sweep,
              sweeps_a_setting ? spec.settings
                               : Settings::Defaults(formula::ParameterSettings(spec.Formulas())),
              spec.sweep_parameter);
}

auto RankOfExperiment(const ExperimentRuns& experiment) {
  const ExperimentSpec& spec = *experiment.spec;
  return Rank(spec.order, spec.design.sweep, spec.settings, spec.design.sweep_setting);
}

ExperimentResults ResultsOf(ExperimentRuns experiment) {
  if (!experiment.spec) return {experiment.name};
  const ExperimentSpec& spec = *experiment.spec;
  ExperimentResults results{
      experiment.name, spec.label,   spec.dry_run ? std::uint32_t{UELU_RESULTS_DRY_RUN} : 0,
      spec.schema,     spec.dataset, spec.settings};
  std::vector<ArmRuns*> arms;
  for (auto& [name, arm] : experiment.arms) {
    arm.spec->name = name;
    arms.push_back(&arm);
  }
  std::ranges::stable_sort(arms, {}, RankOfArm);
  for (ArmRuns* arm : arms)
    arm->spec->Describe(
        results.arms.emplace_back(Arm{.name = arm->spec->name, .runs = std::move(arm->runs)}));
  results.design = spec.design;
  results.candidates = std::move(experiment.candidates);
  results.length_setting = spec.lengths.setting;
  results.lengths = std::move(experiment.lengths);
  AssessTuning(spec, results);
  experiment.history.Mark(results);
  const auto is_accepted = [&](const std::string& hash) { return HasLibrary(spec.builds, hash); };
  if (experiment.libraries.size() > 1 && !std::ranges::all_of(experiment.libraries, is_accepted))
    results.flags |= UELU_RESULTS_MIXED_BUILDS;
  return results;
}

}  // namespace

bool IsOurStudy(const fs::path& root) {
  return Exists(StudyFile(root)) || !ExperimentsIn(root).empty();
}

absl::StatusOr<StudyResults> ReadStudy(const fs::path& root) {
  std::vector<ExperimentRuns> experiments;
  for (const std::string& name : ExperimentsIn(root)) {
    UELU_ASSIGN_OR_RETURN(ExperimentRuns experiment, ReadExperiment(root / name));
    if (experiment.spec && !experiment.arms.empty()) experiments.push_back(std::move(experiment));
  }
  if (experiments.empty() && !FindRacedExperiment(root)) return NoStudyIn(root);
  std::ranges::stable_sort(experiments, {}, RankOfExperiment);

  std::map<std::string, int> uses_of_label;
  for (const ExperimentRuns& experiment : experiments) ++uses_of_label[experiment.spec->label];
  StudyResults study;
  for (ExperimentRuns& experiment : experiments) {
    if (std::string& label = experiment.spec->label; uses_of_label.at(label) > 1)
      absl::StrAppend(&label, ": ", experiment.name);
    for (const std::string& alias : experiment.spec->aliases)
      study.experiment_aliases.emplace(alias, experiment.name);
    for (const auto& [name, arm] : experiment.arms) {
      for (const std::string& alias : arm.spec->aliases)
        study.activation_aliases.emplace(alias, name);
    }
    study.with_choices[experiment.name] = experiment.spec->with_choices;
    study.experiments.push_back(ResultsOf(std::move(experiment)));
  }
  return study;
}

absl::StatusOr<ExperimentResults> ReadExperimentResults(const fs::path& experiment_dir) {
  UELU_ASSIGN_OR_RETURN(ExperimentRuns experiment, ReadExperiment(experiment_dir));
  return ResultsOf(std::move(experiment));
}

}  // namespace uelu::host
