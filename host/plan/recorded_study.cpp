#include "host/plan/recorded_study.hpp"

#include <iterator>
#include <ranges>

#include "host/plan/overrides.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/store/migrate.hpp"
#include "host/store/scan.hpp"
#include "host/store/search_record.hpp"
#include "host/study/names.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<ExperimentRecord> ReadPlanOf(const fs::path& root, const std::string& folder) {
  absl::StatusOr<ExperimentRecord> record = ReadExperimentRecord(ExperimentFile(root / folder));
  if (!record.ok()) {
    return Invalid(
        record.status().message(),
        "; `uelu-host run`, with the study's protocol, writes it again and keeps the runs");
  }
  record->experiment.name = folder;
  return record;
}

absl::Status CheckAmong(const std::vector<std::string>& typed,
                        const std::vector<std::string>& names, std::string_view kind) {
  for (const std::string& name : typed) {
    if (!AmongNames(name, names))
      return NotFound("--", kind, "s: the folder has no ", kind, " \"", name, "\"",
                      Suggestion(name, names));
  }
  return absl::OkStatus();
}

absl::StatusOr<PlannedExperiment> PlanFrom(ExperimentRecord record, const fs::path& root,
                                           const std::vector<std::string>& arms) {
  const std::string& name = record.experiment.name;
  PlannedExperiment experiment{.spec = record.experiment, .as_recorded = true};
  std::erase_if(record.arms,
                [&](const ArmSpec& arm) { return !arms.empty() && !AmongNames(arm.name, arms); });
  if (experiment.spec.design.IsTuned() && experiment.spec.grid.axes.empty())
    return Invalid(name, " has lost its candidates; `uelu-host run` writes them again");
  for (const std::string& candidate :
       std::views::take(experiment.spec.candidates, experiment.spec.grid.CountListed())) {
    UELU_ASSIGN_OR_RETURN(const ExperimentRecord tuning,
                          ReadPlanOf(root, CandidateDir(name, candidate)));
    experiment.candidates.push_back(tuning.experiment);
  }
  // An arm may also have run folders for seeds that its record lacks, as after a merge.
  std::map<std::string, std::set<std::int64_t>> seeds;
  for (const auto& [arm, seed] : RunsIn(root / name)) seeds[arm].insert(seed);
  const Design& design = experiment.spec.design;
  for (ArmSpec& arm : record.arms) {
    for (const std::int64_t seed : arm.seeds) seeds[arm.name].erase(seed);
    std::ranges::copy(seeds[arm.name], std::back_inserter(arm.seeds));
    if (design.IsSequential())
      arm.seeds.assign(design.seeds.begin(), design.seeds.begin() + design.first_look);
    if (!arm.seeds.empty()) experiment.arms.push_back(std::move(arm));
  }
  std::ranges::stable_sort(experiment.arms, {}, &ArmSpec::order);
  return experiment;
}

absl::Status OverrideSetting(const Node& node, PlannedExperiment& experiment) {
  const ExperimentSpec& spec = experiment.spec;
  const Value& recorded = *spec.settings.Find(node.key);
  if (experiment.Tunes(node.key) ||
      (recorded.type != UELU_TYPE_PATH && std::ranges::count(spec.not_identity, node.key) == 0)) {
    return node.Error(absl::StrCat("would change the results of ", spec.name,
                                   ", and `resume` keeps to what the folder recorded; use `run`"));
  }
  // The plugin does not declare a script's settings.
  const Setting* declared = FindSetting(experiment.declared, node.key);
  UELU_ASSIGN_OR_RETURN(const Value value,
                        ReadValue(declared == nullptr ? Setting{recorded, ""} : *declared, node));
  for (ExperimentSpec* each : experiment.AllSpecs()) each->settings.Set(value);
  return absl::OkStatus();
}

// Reads a search's experiments. Their arms are the rivals, until SearchFolder chooses others from
// the race.
absl::Status AddRecordedSearch(const fs::path& root, const std::string& raced, Study& study) {
  UELU_ASSIGN_OR_RETURN(SearchRecord search, ReadSearchRecord(root / raced));
  for (const std::string& name : search.plan.experiments) {
    UELU_RETURN_IF_ERROR(CheckName(name));
    if (!Exists(ExperimentFile(root / name)))
      return NotFound("the search has lost its plan of ", name, "; give `search` again");
    UELU_ASSIGN_OR_RETURN(ExperimentRecord record, ReadPlanOf(root, name));
    UELU_ASSIGN_OR_RETURN(study.experiments.emplace_back(), PlanFrom(std::move(record), root, {}));
    study.experiments.back().arms = search.plan.rivals;
  }
  study.experiments.front().race_rungs = std::move(search.rungs);
  study.search = std::move(search.plan);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Study> ReadRecordedStudy(const fs::path& root, const Selection& selection) {
  const std::vector<std::string> folders = ExperimentsIn(root);
  if (folders.empty()) return NoStudyIn(root);
  const std::vector<std::string>& names = selection.experiments;
  UELU_RETURN_IF_ERROR(CheckAmong(names, folders, "experiment"));
  std::vector<std::string> arms;
  Study study;
  UELU_ASSIGN_OR_RETURN(study.preferences, ReadReportPreferences(root));
  study.reporters = study.preferences.reporters;
  if (const std::optional<std::string> raced = FindRacedExperiment(root)) {
    if (!selection.empty())
      return Invalid(root.string(),
                     " holds a search, which goes on only as a whole; leave out --experiments and "
                     "--activations");
    UELU_RETURN_IF_ERROR(AddRecordedSearch(root, *raced, study));
    return study;
  }
  for (const std::string& folder : folders) {
    if (!names.empty() && !AmongNames(folder, names)) continue;
    UELU_ASSIGN_OR_RETURN(ExperimentRecord record, ReadPlanOf(root, folder));
    for (const ArmSpec& arm : record.arms) arms.push_back(arm.name);
    UELU_ASSIGN_OR_RETURN(PlannedExperiment experiment,
                          PlanFrom(std::move(record), root, selection.activations));
    for (ExperimentSpec* spec : experiment.AllSpecs()) MigrateSetup(study.preferences, spec->setup);
    if (!experiment.arms.empty()) study.experiments.push_back(std::move(experiment));
  }
  UELU_RETURN_IF_ERROR(CheckAmong(selection.activations, arms, "activation"));
  std::ranges::stable_sort(study.experiments, {}, [](const auto& e) { return e.spec.order; });
  return study;
}

absl::Status AttachPlugin(const Catalog& catalog, PlannedExperiment& experiment) {
  const ExperimentSpec& recorded = experiment.spec;
  const auto listed = catalog.FindExperiment(recorded.plugin);
  if (!listed.ok()) {
    return NotFound(recorded.name, ": ", listed.status().message(),
                    "; say where its library is with --plugin-dir");
  }
  const ExperimentPlugin& plugin = (*listed)->plugin;
  if (plugin.version != recorded.version) {
    return Invalid(recorded.name, " was begun with version ", recorded.version, " of \"",
                   plugin.name, "\", and ", (*listed)->origin.file.string(), " has version ",
                   plugin.version,
                   ", whose results differ; give --plugin-dir with the earlier library");
  }
  experiment.declared = plugin.settings;
  for (ExperimentSpec* spec : experiment.AllSpecs()) {
    MigrateSettings(plugin.settings, *spec);
    spec->setup.library = (*listed)->origin.file;
    spec->setup.plugin_dirs.assign(catalog.plugin_dirs.begin(), catalog.plugin_dirs.end());
  }
  return absl::OkStatus();
}

absl::Status OverrideRecorded(const std::string& assignment, Study& study) {
  UELU_ASSIGN_OR_RETURN(const auto parsed, ParseAssignment("--set", assignment));
  const auto& [owner, node] = parsed;
  bool is_heeded = SameName(owner, "slurm");
  for (PlannedExperiment& experiment : study.experiments) {
    const ExperimentSpec& spec = experiment.spec;
    if (SameName(owner, "slurm")) {
      UELU_ASSIGN_OR_RETURN(const Value value, ReadSetting(SlurmSettings(), "slurm", node));
      Settings slurm =
          spec.setup.slurm.values.empty() ? Settings::Defaults(SlurmSettings()) : spec.setup.slurm;
      slurm.Set(value);
      for (ExperimentSpec* each : experiment.AllSpecs()) each->setup.slurm = slurm;
    } else if ((AmongNames(owner, {"", spec.name}) || AmongNames(owner, spec.aliases)) &&
               spec.settings.Find(node.key) != nullptr) {
      is_heeded = true;
      UELU_RETURN_IF_ERROR(OverrideSetting(node, experiment));
    }
  }
  if (!is_heeded) study.report_overrides.push_back(assignment);
  return absl::OkStatus();
}

}  // namespace uelu::host
