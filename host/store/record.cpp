#include "host/store/record.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <system_error>

#include "host/store/json.hpp"
#include "host/store/migrate.hpp"
#include "host/store/record_json.hpp"
#include "host/study/layout.hpp"
#include "host/study/names.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/statistics/boundaries.hpp"

namespace uelu::host {

namespace fs = std::filesystem;

namespace {

using SizesByName = std::map<std::string, std::int64_t>;

constexpr std::array<std::string_view, 5> kStatusNames = {"pending", "running", "done", "diverged",
                                                          "failed"};

void CheckFormulas(const auto& arm) {
  OrThrow(formula::Check(arm.formula));
  for (const RoleFormula& role : arm.roles) OrThrow(formula::Check(role));
}

// A run's record leaves some keys out, and earlier releases did not have some.
Json WithDefaults(Json json, const Json& defaults, std::initializer_list<const char*> optional) {
  for (const char* key : optional) json.emplace(key, Json(defaults.at(key)));
  return json;
}

WallTimes WallTimesFrom(const Json& json) {
  std::vector<WallTimes::Step> steps;
  for (const Json& step : json) steps.push_back({step.at(0), step.at(1), step.at(2)});
  return WallTimes(std::move(steps));
}

}  // namespace

absl::Status UpdateRecord(const fs::path& file, const Json& json) {
  const std::string text = PrettyJson(json);
  return ReadFile(file).value_or("") == text ? absl::OkStatus() : WriteFile(file, text);
}

// Reporters write to the files that the schema names, so those names are checked.
ExperimentSpec ExperimentFrom(const Json& json) {
  static const Json kDefaults = ExperimentSpec();
  Json whole = WithDefaults(
      json, kDefaults,
      {"design", "grid", "lengths", "candidates", "is_other_length", "is_past_the_edge",
       "has_gains", "is_of_search", "is_heat", "builds", "script_files", "with_choices", "setup"});
  whole.at("dataset").emplace("title", "");
  ExperimentSpec experiment = whole;
  MigrateExperiment(json, experiment);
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
  const auto is_set = [&](const std::string& name) {
    return experiment.settings.Find(name) != nullptr;
  };
  const auto has_values = [&](const GridAxis& axis) {
    return !axis.listed.empty() && is_set(axis.setting()) && !design.tune_seeds.empty();
  };
  if (!std::ranges::all_of(experiment.grid.axes, has_values) ||
      (!experiment.lengths.shares.empty() && !is_set(experiment.lengths.setting)))
    throw std::invalid_argument("its grid or its lengths name no setting of its own");
  return experiment;
}

// Reporters evaluate the formula, so that is checked too.
ArmSpec ArmFrom(const Json& json) {
  static const Json kDefaults = {{"tuned", Settings()},
                                 {"seeds", Json::array()},
                                 {"roles", Json::array()},
                                 {"settings", Settings()}};
  ArmSpec arm = WithDefaults(json, kDefaults, {"tuned", "seeds", "roles", "settings"});
  OrThrow(CheckName(arm.name));
  CheckFormulas(arm);
  return arm;
}

std::string_view StatusName(std::uint32_t status) { return kStatusNames.at(status); }

absl::StatusOr<ExperimentRecord> ReadExperimentRecord(const fs::path& file) {
  return ReadRecord(file, [&](const Json& json) {
    ExperimentRecord record{ExperimentFrom(json.at("experiment"))};
    MigrateGrid(json.at("experiment"), file.parent_path(), record.experiment);
    for (const Json& arm : json.at("activations")) {
      record.arms.push_back(ArmFrom(arm));
      MigrateArm(arm, file.parent_path(), record.experiment, record.arms.back());
    }
    MigrateGatedWidth(record.arms, record.experiment);
    std::ranges::sort(record.arms, {}, &ArmSpec::name);
    return record;
  });
}

absl::Status WriteExperimentRecord(const fs::path& file, const ExperimentRecord& record) {
  return UpdateRecord(
      file,
      {{"format", kFolderFormat}, {"experiment", record.experiment}, {"activations", record.arms}});
}

absl::StatusOr<RunRecord> ReadRunRecord(const fs::path& file) {
  return ReadRecord(file, [](const Json& json) {
    const auto status = std::ranges::find(kStatusNames, json.at("status").get<std::string>());
    if (status == kStatusNames.end()) throw std::invalid_argument("its status is unknown");
    RunRecord record{
        ExperimentFrom(json.at("experiment")),
        ArmFrom(json.at("activation")),
        {json.at("seed"), static_cast<std::uint32_t>(status - kStatusNames.begin()),
         json.at("message"), json.at("tables"), json.at("facts").get<Settings>().values},
        json.at("attempts"),
        json.at("threads"),
        json.at("seconds"),
        json.value("files", SizesByName()),
        json.value("furthest", SizesByName()),
        json.value("stalls", 0),
        json.value("script_files", FileUse()),
        json.value("earlier_failures", 0),
        WallTimesFrom(json.value("wall_times", Json::array()))};
    MigrateRun(record);
    return record;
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
  // These may change while the run stays as it is, so only experiment.json has them.
  for (const char* key : {"builds", "script_files", "setup"}) json["experiment"].erase(key);
  json["activation"].erase("seeds");
  if (record.script_files != FileUse()) json["script_files"] = record.script_files;
  if (record.earlier_failures > 0) json["earlier_failures"] = record.earlier_failures;
  for (const auto& [step, unix_seconds, checksum] : record.wall_times.steps())
    json["wall_times"].push_back({step, unix_seconds, checksum});
  // A race has tens of thousands of these, and without indentation each fits one block of a disk.
  return WriteFile(file, record.experiment.is_heat ? CompactJson(json) + "\n" : PrettyJson(json));
}

absl::StatusOr<History> ReadHistoryRecord(const fs::path& file) {
  return ReadRecord(file, [](const Json& json) {
    History history;
    json.at("activations").get_to(history.arms);
    json.at("metrics").get_to(history.metrics);
    history.first_finalists = json.value("first_finalists", 0);
    for (const auto& [name, versions] : history.arms) {
      for (const SeenArm& seen : versions) CheckFormulas(seen);
    }
    return history;
  });
}

absl::Status WriteHistoryRecord(const fs::path& file, const History& history) {
  Json json = {
      {"format", kFolderFormat}, {"metrics", history.metrics}, {"activations", history.arms}};
  if (history.first_finalists > 0) json["first_finalists"] = history.first_finalists;
  return UpdateRecord(file, json);
}

absl::StatusOr<ReportPreferences> ReadReportPreferences(const fs::path& root) {
  absl::StatusOr<ReportPreferences> preferences = ReadRecord(StudyFile(root), [](const Json& json) {
    ReportPreferences read{json.at("reporters")};
    // The folder may have come from another machine.
    for (const std::string& folder : json.at("plugin_dirs").get<std::vector<std::string>>()) {
      if (Exists(folder)) read.plugin_dirs.emplace_back(folder);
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
  return UpdateRecord(
      StudyFile(root),
      {{"format", kFolderFormat}, {"reporters", preferences.reporters}, {"plugin_dirs", folders}});
}

}  // namespace uelu::host
