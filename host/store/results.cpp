#include "host/store/results.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <tuple>

#include "host/store/identity.hpp"
#include "host/store/scan.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/status.hpp"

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
};

// Keeps the first description, and requires later ones to agree with it.
template <typename Spec>
absl::Status Merge(Spec found, const fs::path& run_dir, std::optional<Spec>& kept) {
  if (!kept) {
    kept = std::move(found);
  } else if (const std::string difference = Difference(*kept, found); !difference.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(run_dir.string(), " is not comparable with the runs beside it: ", difference,
                     "; move it to an output folder of its own"));
  }
  return absl::OkStatus();
}

absl::StatusOr<ExperimentRuns> ReadExperiment(const fs::path& root, const std::string& name) {
  ExperimentRuns experiment{name};
  UELU_ASSIGN_OR_RETURN(std::optional<ExperimentRecord> recorded,
                        FindExperimentRecord(root / name));
  if (recorded) {
    experiment.spec = std::move(recorded->experiment);
    for (const ArmSpec& arm : recorded->arms) experiment.arms[arm.name].spec = arm;
  }
  UELU_RETURN_IF_ERROR(ScanRuns(root / name, [&](FoundRun run) {
    ArmRuns& arm = experiment.arms[run.arm];
    RunResult result{run.seed, run.status, run.message};
    if (run.record) {
      UELU_RETURN_IF_ERROR(Merge(std::move(run.record->experiment), run.folder, experiment.spec));
      UELU_RETURN_IF_ERROR(Merge(std::move(run.record->arm), run.folder, arm.spec));
      result.tables = std::move(run.record->result.tables);
      result.facts = std::move(run.record->result.facts);
    }
    arm.runs.push_back(std::move(result));
    return absl::OkStatus();
  }));
  std::erase_if(experiment.arms,
                [](const auto& arm) { return !arm.second.spec || arm.second.runs.empty(); });
  return experiment;
}

// The arms of a sweep share their place, and go by ascending value.
auto RankOf(const ArmRuns* arm) {
  const ArmSpec& spec = *arm->spec;
  double swept = 0;
  for (const Parameter& parameter : spec.formula.parameters) {
    if (parameter.name == spec.sweep_parameter) swept = parameter.value;
    if (parameter.name + "_end" == spec.sweep_parameter) swept = parameter.end_value;
  }
  return std::tuple<std::int64_t, std::string_view, double>(spec.order, spec.sweep, swept);
}

void Add(ExperimentRuns experiment, StudyResults& study) {
  const ExperimentSpec& spec = *experiment.spec;
  for (const std::string& alias : spec.aliases) study.experiment_aliases[alias] = experiment.name;
  ExperimentResults results{
      experiment.name, spec.label,   spec.dry_run ? std::uint32_t{UELU_RESULTS_DRY_RUN} : 0,
      spec.schema,     spec.dataset, spec.settings};
  std::vector<ArmRuns*> arms;
  for (auto& [name, arm] : experiment.arms) {
    arm.spec->name = name;
    arms.push_back(&arm);
  }
  std::ranges::stable_sort(arms, {}, RankOf);
  for (ArmRuns* arm : arms) {
    const ArmSpec& about = *arm->spec;
    for (const std::string& alias : about.aliases) study.activation_aliases[alias] = about.name;
    results.arms.push_back({about.name, about.label, about.formula, about.sweep,
                            about.sweep_parameter, std::move(arm->runs)});
  }
  study.experiments.push_back(std::move(results));
}

}  // namespace

bool IsOurStudy(const fs::path& root) {
  return Exists(StudyFile(root)) || !ExperimentsIn(root).empty();
}

absl::StatusOr<StudyResults> ReadStudy(const fs::path& root) {
  std::multimap<std::int64_t, ExperimentRuns> by_order;
  for (const std::string& name : ExperimentsIn(root)) {
    UELU_ASSIGN_OR_RETURN(ExperimentRuns experiment, ReadExperiment(root, name));
    if (!experiment.spec || experiment.arms.empty()) continue;
    const std::int64_t order = experiment.spec->order;
    by_order.emplace(order, std::move(experiment));
  }
  if (by_order.empty()) {
    return absl::NotFoundError(
        absl::StrCat(root.string(), Exists(root) ? " holds no runs" : " does not exist",
                     "; give the folder that `uelu-host run` had as its --output-root"));
  }
  StudyResults study;
  for (auto& [order, experiment] : by_order) Add(std::move(experiment), study);
  return study;
}

}  // namespace uelu::host
