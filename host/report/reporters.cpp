#include "host/report/reporters.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "host/plan/overrides.hpp"
#include "host/plan/reporter_choices.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"

namespace uelu::host {
namespace {

void Inherit(const Value& value, ChosenReporter& reporter) {
  if (reporter.settings.Find(value.name) != nullptr) return;
  const ReporterPlugin& plugin = reporter.listed->plugin;
  const auto accepted = ParseSetting(plugin.settings, plugin.name, value.name, FormatValue(value));
  if (accepted.ok() && FormatValue(*accepted) == FormatValue(value))
    reporter.settings.Set(*accepted);
}

absl::Status ApplyReporterSetting(const std::string& assignment,
                                  std::vector<ChosenReporter>& reporters) {
  const std::string place = "--set " + assignment;
  UELU_ASSIGN_OR_RETURN(const Assignment parsed, ParseAssignment("--set", assignment));
  const std::string key =
      parsed.owner.empty() ? parsed.node.key : parsed.owner + "." + parsed.node.key;
  std::vector<std::string> valid;
  bool applied = false;
  for (ChosenReporter& reporter : reporters) {
    const ReporterPlugin& plugin = reporter.listed->plugin;
    for (const Setting& setting : plugin.settings) {
      const std::string qualified = absl::StrCat(plugin.name, ".", setting.name());
      valid.push_back(absl::StrContains(key, '.') ? qualified : setting.name());
      if (!absl::EqualsIgnoreCase(key, valid.back())) continue;
      const auto value =
          ParseSetting(plugin.settings, plugin.name, setting.name(), parsed.node.text);
      if (!value.ok()) return At(place, value.status());
      reporter.settings.Set(*value);
      if (IsBaseline(*reporter.listed, value->name)) reporter.baseline_place = place;
      applied = true;
    }
  }
  if (applied) return absl::OkStatus();
  std::ranges::sort(valid);
  valid.erase(std::unique(valid.begin(), valid.end()), valid.end());
  return NotFound(place, ": no reporter has that setting", Suggestion(key, valid));
}

}  // namespace

absl::StatusOr<std::vector<ChosenReporter>> ChooseReporters(
    const std::vector<ReporterChoice>& choices, const Catalog& catalog,
    const std::vector<std::string>& assignments) {
  std::vector<ChosenReporter> reporters;
  for (const ReporterChoice& choice : choices) {
    UELU_ASSIGN_OR_RETURN(const auto* listed, catalog.FindReporter(choice.name));
    reporters.push_back({listed, choice.settings});
  }
  if (choices.empty()) {
    for (const Listed<ReporterPlugin>& listed : catalog.reporters) {
      if (listed.plugin.live) continue;
      UELU_RETURN_IF_ERROR(listed.clash);
      reporters.push_back({&listed});
    }
  }
  if (reporters.empty()) return NotFound("there is no reporter plugin" + catalog.BrokenHint());
  for (const ReporterChoice& choice : choices) {
    for (const Value& value : choice.settings.values) {
      for (ChosenReporter& reporter : reporters) Inherit(value, reporter);
    }
  }
  for (const std::string& assignment : assignments)
    UELU_RETURN_IF_ERROR(ApplyReporterSetting(assignment, reporters));
  return reporters;
}

bool Declares(const ChosenReporter& reporter, std::string_view setting) {
  return std::ranges::count(reporter.listed->plugin.settings, setting, &Setting::name) > 0;
}

Call ReporterCall(const ChosenReporter& chosen_reporter, const std::filesystem::path& study_dir,
                  const Selection& selection, const std::filesystem::path& output_dir) {
  const Listed<ReporterPlugin>& reporter = *chosen_reporter.listed;
  Call call{.kind = CallKind::kReport,
            .library = reporter.origin.file,
            .plugin = reporter.plugin.name,
            .request = {.settings = Settings::Defaults(reporter.plugin.settings),
                        .path = std::filesystem::absolute(output_dir)},
            .study_dir = std::filesystem::absolute(study_dir),
            .selection = selection};
  // A folder may have recorded the settings of another version of the reporter.
  for (const Value& chosen : chosen_reporter.settings.values) {
    const auto value = ParseSetting(reporter.plugin.settings, reporter.plugin.name, chosen.name,
                                    FormatValue(chosen));
    if (value.ok()) call.request.settings.Set(value->type == chosen.type ? chosen : *value);
  }
  return call;
}

}  // namespace uelu::host
