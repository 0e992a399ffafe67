#include "host/store/record.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "host/store/json.hpp"
#include "host/study/layout.hpp"
#include "host/study/metric_names.hpp"
#include "host/study/names.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/statistics/boundaries.hpp"
#include "sdk/statistics/primary_metric.hpp"

namespace uelu::host {

namespace fs = std::filesystem;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PluginBuild, library, host)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScriptFile, digest, is_code)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileUse, began_changed, rewritten, maybe_edited, created,
                                   left_alone)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SeenArm, formula, tuned, ended, first_report)

namespace {

// Release 2 gave a script's validation metric the direction of its deciding one.
void MendValidationDirection(Schema& schema) {
  constexpr std::uint32_t kDirections = UELU_METRIC_LOWER_IS_BETTER | UELU_METRIC_HIGHER_IS_BETTER;
  const Metric decides = statistics::PrimaryMetric(schema);
  for (std::vector<Metric>* metrics : {&schema.curve_metrics, &schema.final_metrics}) {
    for (Metric& metric : *metrics) {
      const std::optional<bool> lower =
          IsLowerBetterByName(metric.name, decides.name, decides.Is(UELU_METRIC_LOWER_IS_BETTER));
      if (!lower || (metric.flags & kDirections) == 0) continue;
      metric.flags &= ~kDirections;
      metric.flags |= *lower ? UELU_METRIC_LOWER_IS_BETTER : UELU_METRIC_HIGHER_IS_BETTER;
    }
  }
}

}  // namespace

// The keys that release 1 wrote are required. Later ones are left out where they say nothing.
void to_json(Json& json, const ExperimentSpec& spec) {
  json = {
      {"name", spec.name},       {"label", spec.label},       {"aliases", spec.aliases},
      {"order", spec.order},     {"plugin", spec.plugin},     {"version", spec.version},
      {"dry_run", spec.dry_run}, {"settings", spec.settings}, {"not_identity", spec.not_identity},
      {"dataset", spec.dataset}, {"schema", spec.schema}};
  if (spec.design != Design{}) json["design"] = spec.design;
  if (!spec.candidates.empty()) json["candidates"] = spec.candidates;
  if (!spec.builds.empty()) json["builds"] = spec.builds;
  if (!spec.script_files.empty()) json["script_files"] = spec.script_files;
  json["with_choices"] = spec.with_choices;
}

void from_json(const Json& json, ExperimentSpec& spec) {
  spec = {json.at("name"),
          json.at("label"),
          json.at("aliases"),
          json.at("order"),
          json.at("plugin"),
          json.at("version"),
          json.at("dry_run"),
          json.at("settings").get<Settings>(),
          json.at("not_identity"),
          json.at("dataset").get<Dataset>(),
          json.at("schema").get<Schema>(),
          json.value("design", Design{}),
          json.value("candidates", std::vector<std::string>()),
          json.value("builds", std::vector<PluginBuild>()),
          json.value("script_files", ScriptFiles())};
  // Releases 1 and 2 did not record these. They shipped three such settings.
  if (!spec.RunsCommand()) spec.with_choices = {"dataset", "precision", "kernels"};
  spec.with_choices = json.value("with_choices", spec.with_choices);
  if (spec.IsScriptOfRelease2()) MendValidationDirection(spec.schema);
}

void to_json(Json& json, const ArmSpec& arm) {
  json = {{"name", arm.name},
          {"label", arm.label},
          {"aliases", arm.aliases},
          {"order", arm.order},
          {"formula_hash", arm.formula_hash},
          {"formula", arm.formula},
          {"sweep", arm.sweep},
          {"sweep_parameter", arm.sweep_parameter}};
  if (!arm.tuned.values.empty()) json["tuned"] = arm.tuned;
}

void from_json(const Json& json, ArmSpec& arm) {
  arm = {json.at("name"),
         json.at("label"),
         json.at("aliases"),
         json.at("order"),
         json.at("formula").get<Formula>(),
         json.at("formula_hash"),
         json.at("sweep"),
         json.at("sweep_parameter"),
         json.value("tuned", Settings{})};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReporterChoice, name, settings)

namespace {

using SizesByName = std::map<std::string, std::int64_t>;

constexpr std::array<std::string_view, 5> kStatusNames = {"pending", "running", "done", "diverged",
                                                          "failed"};

// Calls `decode`, which may throw, on the file's JSON.
template <typename Decode>
auto Read(const fs::path& file, Decode decode) -> absl::StatusOr<decltype(decode(Json()))> {
  UELU_ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  try {
    const Json json = Json::parse(text);
    if (const std::int64_t format = json.at("format"); format > kFolderFormat) {
      return absl::InvalidArgumentError(absl::StrCat(file.string(), " has format ", format,
                                                     ", but this release of uelu reads up to ",
                                                     kFolderFormat, "; use a later release"));
    }
    return decode(json);
  } catch (const std::exception& error) {
    return absl::DataLossError(absl::StrCat(file.string(), " is damaged: ", error.what()));
  }
}

// Reporters evaluate the formula and write to the schema's files, so neither is taken on trust.
ExperimentSpec Checked(ExperimentSpec experiment) {
  OrThrow(CheckName(experiment.schema.curve_file));
  for (const Metric& metric : experiment.schema.curve_metrics) {
    if (!metric.figure.empty()) OrThrow(CheckName(metric.figure));
  }
  for (const std::string& candidate : experiment.candidates) OrThrow(CheckName(candidate));
  const Design& design = experiment.design;
  if (design.IsSequential() && (design.first_look > std::ssize(design.seeds) ||
                                design.seeds.size() > statistics::kMostSequentialSeeds)) {
    throw std::invalid_argument("its sequential test has impossible numbers of seeds");
  }
  return experiment;
}

ArmSpec Checked(ArmSpec arm) {
  OrThrow(CheckName(arm.name));
  OrThrow(formula::Check(arm.formula));
  return arm;
}

}  // namespace

std::string_view StatusName(std::uint32_t status) { return kStatusNames.at(status); }

absl::StatusOr<ExperimentRecord> ReadExperimentRecord(const fs::path& file) {
  return Read(file, [](const Json& json) {
    ExperimentRecord record{Checked(json.at("experiment").get<ExperimentSpec>())};
    for (const Json& arm : json.at("activations"))
      record.arms.push_back(Checked(arm.get<ArmSpec>()));
    return record;
  });
}

absl::Status WriteExperimentRecord(const fs::path& file, const ExperimentRecord& record) {
  return WriteFile(file, PrettyJson({{"format", kFolderFormat},
                                     {"experiment", record.experiment},
                                     {"activations", record.arms}}));
}

absl::StatusOr<RunRecord> ReadRunRecord(const fs::path& file) {
  return Read(file, [](const Json& json) {
    const auto status = std::ranges::find(kStatusNames, json.at("status").get<std::string>());
    if (status == kStatusNames.end()) throw std::invalid_argument("its status is unknown");
    return RunRecord{
        Checked(json.at("experiment").get<ExperimentSpec>()),
        Checked(json.at("activation").get<ArmSpec>()),
        {json.at("seed"), static_cast<std::uint32_t>(status - kStatusNames.begin()),
         json.at("message"), json.at("tables"), json.at("facts").get<Settings>().values},
        json.at("attempts"),
        json.at("threads"),
        json.at("seconds"),
        json.value("files", SizesByName()),
        json.value("furthest", SizesByName()),
        json.value("stalls", 0),
        json.value("script_files", FileUse())};
  });
}

absl::Status WriteRunRecord(const fs::path& file, const RunRecord& record) {
  Json json = {{"format", kFolderFormat},
               {"status", StatusName(record.result.status)},
               {"message", record.result.message},
               {"seed", record.result.seed},
               {"attempts", record.attempts},
               {"threads", record.threads},
               {"seconds", record.seconds},
               {"files", record.files},
               {"furthest", record.furthest},
               {"stalls", record.stalls},
               {"facts", Settings{record.result.facts}},
               {"experiment", record.experiment},
               {"activation", record.arm},
               {"tables", record.result.tables}};
  if (record.script_files != FileUse()) json["script_files"] = record.script_files;
  return WriteFile(file, PrettyJson(json));
}

absl::StatusOr<History> ReadHistoryRecord(const fs::path& file) {
  return Read(file, [](const Json& json) {
    History history;
    json.at("activations").get_to(history.arms);
    json.at("metrics").get_to(history.metrics);
    for (const auto& [name, versions] : history.arms) {
      for (const SeenArm& seen : versions) OrThrow(formula::Check(seen.formula));
    }
    return history;
  });
}

absl::Status WriteHistoryRecord(const fs::path& file, const History& history) {
  const std::string text = PrettyJson(
      {{"format", kFolderFormat}, {"metrics", history.metrics}, {"activations", history.arms}});
  return ReadFile(file).value_or("") == text ? absl::OkStatus() : WriteFile(file, text);
}

absl::StatusOr<ReportPreferences> ReadReportPreferences(const fs::path& root) {
  absl::StatusOr<ReportPreferences> preferences = Read(StudyFile(root), [](const Json& json) {
    ReportPreferences read{json.at("reporters")};
    // The folder may have come from another machine.
    for (const std::string& folder : json.at("plugin_dirs").get<std::vector<std::string>>()) {
      if (std::error_code ignored; fs::exists(folder, ignored))
        read.plugin_dirs.emplace_back(folder);
    }
    return read;
  });
  if (absl::IsDataLoss(preferences.status())) {
    Warn(absl::StrCat(preferences.status().message(), "; using the default reporters"));
    return ReportPreferences{};
  }
  return absl::IsNotFound(preferences.status()) ? ReportPreferences{} : preferences;
}

absl::Status WriteReportPreferences(const fs::path& root, const ReportPreferences& preferences) {
  const std::vector<std::string> folders(preferences.plugin_dirs.begin(),
                                         preferences.plugin_dirs.end());
  return WriteFile(StudyFile(root), PrettyJson({{"format", kFolderFormat},
                                                {"reporters", preferences.reporters},
                                                {"plugin_dirs", folders}}));
}

}  // namespace uelu::host
