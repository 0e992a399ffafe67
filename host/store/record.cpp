#include "host/store/record.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "host/store/json.hpp"
#include "host/study/layout.hpp"
#include "host/study/names.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/check.hpp"

namespace uelu::host {

namespace fs = std::filesystem;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExperimentSpec, name, label, aliases, order, plugin, version,
                                   dry_run, settings, not_identity, dataset, schema)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArmSpec, name, label, aliases, order, formula_hash, formula,
                                   sweep, sweep_parameter)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReporterChoice, name, settings)

namespace {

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
        json.at("seconds")};
  });
}

absl::Status WriteRunRecord(const fs::path& file, const RunRecord& record) {
  return WriteFile(file, PrettyJson({{"format", kFolderFormat},
                                     {"status", StatusName(record.result.status)},
                                     {"message", record.result.message},
                                     {"seed", record.result.seed},
                                     {"attempts", record.attempts},
                                     {"threads", record.threads},
                                     {"seconds", record.seconds},
                                     {"facts", Settings{record.result.facts}},
                                     {"experiment", record.experiment},
                                     {"activation", record.arm},
                                     {"tables", record.result.tables}}));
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
