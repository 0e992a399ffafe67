#include "host/import/python_study.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <system_error>

#include "host/catalog/index.hpp"
#include "host/import/python_names.hpp"
#include "host/import/python_runs.hpp"
#include "host/import/python_summary.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFinalFile = "final_metrics.csv";
constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

// Formulas by the name of their plugin. If an arm's plugin is missing, the arm has parameters but
// no curve to draw.
using Formulas = std::map<std::string, Formula>;

// Only the shipped plugins are known to be the Python study's; a user's of the same name may
// differ.
Formulas ShippedFormulas() {
  std::set<fs::path> files;
  for (const PythonActivation& activation : PythonActivations()) {
    files.insert(ShippedPluginDir() / absl::StrCat(activation.plugin, ".so"));
  }
  Formulas formulas;
  for (const absl::StatusOr<Library>& library : DescribeLibraries({files.begin(), files.end()})) {
    if (!library.ok()) continue;
    for (const Activation& activation : library->activations) {
      formulas[activation.name] = activation.formula;
    }
  }
  return formulas;
}

// The folder's file of that name, in any letter case. Empty if there is none.
fs::path FileIn(const fs::path& folder, std::string_view name) {
  if (Exists(folder / name)) return folder / name;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (absl::EqualsIgnoreCase(entry.path().filename().string(), name)) return entry.path();
  }
  return {};
}

const Schema* SchemaOfCurveIn(const fs::path& folder) {
  for (const Schema& schema : PythonSchemas()) {
    if (!FileIn(folder, schema.curve_file).empty()) return &schema;
  }
  return nullptr;
}

bool IsExperiment(const fs::path& folder) {
  return !FileIn(folder, kFinalFile).empty() || SchemaOfCurveIn(folder) != nullptr;
}

absl::StatusOr<Sheet> ReadSheet(const fs::path& path, std::vector<std::string>& warnings) {
  UELU_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  UELU_ASSIGN_OR_RETURN(Sheet sheet, ParseSheet(bytes, path.string(), {"activation", "seed"}));
  if (sheet.ends_in_mid_line) {
    warnings.push_back(absl::StrCat(sheet.Place(sheet.rows.back().line),
                                    ": there is no line break at the end, so check that the last ",
                                    sheet.columns.back(), ", \"", sheet.rows.back().cells.back(),
                                    "\", is not truncated"));
  }
  return sheet;
}

double NumberIn(const Settings& settings, const std::string& name, double otherwise) {
  const Value* value = settings.Find(name);
  if (value != nullptr && value->type == UELU_TYPE_INTEGER)
    return static_cast<double>(value->integer);
  return value != nullptr && value->type == UELU_TYPE_NUMBER ? value->number : otherwise;
}

std::vector<Parameter> ParametersOf(const PythonActivation& activation, const Settings& config) {
  const double beta =
      activation.beta > 0 ? activation.beta : NumberIn(config, "uelu_beta", kUnknown);
  if (activation.plugin == "uelu") return {{.name = "beta", .value = beta}};
  if (activation.plugin == "tuelu") {
    return {{.name = "beta",
             .kind = UELU_PARAMETER_TRAINABLE,
             .value = beta,
             .lower_bound = NumberIn(config, "trainable_beta_min", 1e-3)}};
  }
  if (activation.plugin != "dgelu") return {};
  Parameter gamma{.name = "gamma",
                  .kind = UELU_PARAMETER_SCHEDULED,
                  .value = NumberIn(config, "dynamic_gamma_start", 1),
                  .end_value = NumberIn(config, "dynamic_gamma_end", 0)};
  if (const Value* schedule = config.Find("dynamic_gamma_schedule")) {
    if (schedule->text == "cosine") gamma.schedule = UELU_SCHEDULE_COSINE;
    if (schedule->text == "constant") gamma.schedule = UELU_SCHEDULE_CONSTANT;
  }
  return {gamma};
}

void ApplyDetails(const PythonSummary::ArmDetails& details, Arm& arm) {
  arm.label = details.label;
  std::vector<Parameter>& parameters = arm.formula.parameters;
  for (const auto& [name, value] : details.parameters) {
    auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    if (parameter == parameters.end()) parameter = parameters.insert(parameters.end(), {name});
    parameter->value = value;
  }
}

Arm DescribeArm(const std::string& name, const PythonSummary& summary, const Formulas& formulas) {
  Arm arm{.name = name, .label = name};
  const auto known = std::ranges::find(PythonActivations(), name, &PythonActivation::name);
  if (known != PythonActivations().end()) {
    arm.label = known->label;
    if (const auto formula = formulas.find(std::string(known->plugin)); formula != formulas.end()) {
      arm.formula = formula->second;
    }
    arm.formula.parameters = ParametersOf(*known, summary.settings);
  }
  if (summary.arms.contains(name)) ApplyDetails(summary.arms.at(name), arm);
  return arm;
}

// The paper's activations in its order, and then any others. What was asked for and has no row is
// pending, so that the report counts it as missing.
std::vector<Arm> Arms(PythonRuns runs, const PythonSummary& summary, const Formulas& formulas) {
  for (const std::string& name : summary.activations) {
    for (const std::int64_t seed : summary.seeds) runs.by_activation[name][seed].seed = seed;
  }
  std::vector<Arm> arms;
  for (auto& [name, by_seed] : runs.by_activation) {
    arms.push_back(DescribeArm(name, summary, formulas));
    for (auto& run : by_seed) arms.back().runs.push_back(std::move(run.second));
  }
  std::ranges::stable_sort(arms, {}, [](const Arm& arm) {
    return std::ranges::find(PythonActivations(), arm.name, &PythonActivation::name);
  });
  return arms;
}

// Warns of runs that summary.json did not ask for, since a mistyped name or seed would pass for
// another run.
void WarnOfUnlistedRuns(const PythonRuns& runs, const PythonSummary& summary,
                        std::vector<std::string>& warnings) {
  if (summary.activations.empty() || summary.seeds.empty()) return;
  const std::set<std::int64_t> seeds(summary.seeds.begin(), summary.seeds.end());
  for (const auto& [run, place] : runs.places) {
    if (std::ranges::count(summary.activations, run.first) > 0 && seeds.contains(run.second))
      continue;
    warnings.push_back(absl::StrCat(place, ": summary.json lists no run of \"",
                                    absl::Utf8SafeCHexEscape(run.first), "\" with seed ",
                                    run.second, "; it is reported as it stands"));
  }
}

// The name of the file that the user gave in place of the experiment's dataset, or empty.
std::string OwnTextFile(const Settings& settings) {
  for (const char* setting : {"text_file", "train_text_file"}) {
    const Value* file = settings.Find(setting);
    if (file != nullptr && !file->text.empty()) return fs::path(file->text).filename();
  }
  return "";
}

void DescribeData(const PythonSummary& summary, const PythonRuns& runs,
                  ExperimentResults& results) {
  results.dataset = summary.dataset;
  const bool own_text = !OwnTextFile(summary.settings).empty();
  if (results.dataset.description.empty())
    results.dataset.description =
        own_text ? "the user's own text" : "As the Python study loaded it";
  const Value* dry_run = summary.settings.Find("dry_run");
  if (dry_run != nullptr && dry_run->integer != 0) results.flags |= UELU_RESULTS_DRY_RUN;
  for (const std::string& note : runs.data_notes) {
    if (absl::StrContains(note, "synthetic")) results.dataset.flags |= UELU_DATASET_SYNTHETIC;
    if (absl::StrContains(note, "unofficial") && !own_text)
      results.dataset.flags |= UELU_DATASET_UNOFFICIAL;
    if (absl::StrContains(note, "dry run")) results.flags |= UELU_RESULTS_DRY_RUN;
  }
}

absl::StatusOr<ExperimentResults> ReadExperiment(const fs::path& folder, const Formulas& formulas,
                                                 std::vector<std::string>& warnings) {
  const auto find = [&](std::string_view name, std::string_view consequence) {
    fs::path path = FileIn(folder, name);
    if (path.empty())
      warnings.push_back(absl::StrCat(folder.string(), " has no ", name, ", so ", consequence));
    return path;
  };
  ExperimentResults results{.name = folder.filename(), .flags = UELU_RESULTS_IMPORTED};
  PythonRuns runs;
  if (const fs::path path = find(kFinalFile, "its runs count as missing"); path.empty()) {
    results.schema = *SchemaOfCurveIn(folder);
  } else {
    UELU_ASSIGN_OR_RETURN(const Sheet sheet, ReadSheet(path, warnings));
    UELU_ASSIGN_OR_RETURN(results.schema, SchemaOf(sheet));
    UELU_RETURN_IF_ERROR(AddFinalMetrics(sheet, results.schema, runs));
  }
  if (const fs::path path = find(results.schema.curve_file, "its curves are not drawn");
      !path.empty()) {
    UELU_ASSIGN_OR_RETURN(const Sheet sheet, ReadSheet(path, warnings));
    UELU_RETURN_IF_ERROR(AddCurves(sheet, results.schema, runs));
  }
  PythonSummary summary;
  if (const fs::path path = find("summary.json", "its settings and β are unknown"); !path.empty()) {
    UELU_ASSIGN_OR_RETURN(summary, ReadPythonSummary(path));
  }
  WarnOfUnlistedRuns(runs, summary, warnings);
  results.label = summary.label;
  results.settings = summary.settings;
  DescribeData(summary, runs, results);
  results.arms = Arms(std::move(runs), summary, formulas);
  return results;
}

auto KnownAs(const std::string& name) {
  return std::ranges::find_if(PythonExperiments(), [&](const PythonExperiment& known) {
    return absl::EqualsIgnoreCase(known.name, name);
  });
}

void NameAndOrder(StudyResults& study) {
  std::ranges::stable_sort(study.experiments, {},
                           [](const ExperimentResults& e) { return KnownAs(e.name); });
  for (ExperimentResults& experiment : study.experiments) {
    const auto known = KnownAs(experiment.name);
    if (known == PythonExperiments().end()) continue;
    if (experiment.label.empty()) {
      experiment.label = known->label;
      if (const std::string file = OwnTextFile(experiment.settings); !file.empty())
        experiment.label =
            experiment.label.substr(0, experiment.label.find(" on ")) + " on " + file;
    }
    for (const std::string_view alias : known->aliases)
      study.experiment_aliases.emplace(alias, experiment.name);
  }
  study.activation_aliases = {{"swish", "silu"}};
}

}  // namespace

absl::StatusOr<ImportedStudy> ImportPythonStudy(const fs::path& root) {
  std::error_code error;
  std::set<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(root, error)) {
    if (IsExperiment(entry.path())) folders.insert(entry.path());
  }
  if (error) {
    return NotFound("cannot read the folder ", root.string(), ": ", error.message(),
                    "; give the --output-root of a run");
  }
  if (folders.empty()) {
    return NotFound(root.string(),
                    IsExperiment(root)
                        ? " is the folder of one experiment; give the folder above it"
                        : " holds no results: it has no runs, and no folder with a "
                          "final_metrics.csv; give the --output-root of a run");
  }
  const Formulas formulas = ShippedFormulas();
  ImportedStudy read;
  for (const fs::path& folder : folders) {
    UELU_ASSIGN_OR_RETURN(ExperimentResults results,
                          ReadExperiment(folder, formulas, read.warnings));
    read.results.experiments.push_back(std::move(results));
  }
  NameAndOrder(read.results);
  return read;
}

}  // namespace uelu::host
