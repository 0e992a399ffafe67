// The shipped reporters' `baseline`. They see only the results, where a misspelt name looks like
// one that has not run yet, so the host checks it for them.
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <set>

#include "host/plan/reporter_choices.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

// The name of a sweep's arm, such as "uelu_beta_2" for "uelu_beta_2.0" or "UELU (beta = 2)". The
// arm need not be in this protocol, since an earlier command may have swept it.
std::optional<std::string> SweptArm(const ResolvedActivation& resolved, std::string typed) {
  const Activation& activation = resolved.activation;
  if (absl::StartsWithIgnoreCase(typed, activation.label + " (")) {
    typed =
        activation.name + absl::StrReplaceAll(typed.substr(activation.label.size()),
                                              {{" (", "_"}, {" = ", "_"}, {", ", "_"}, {")", ""}});
  }
  std::string arm = activation.name;
  if (!absl::StartsWithIgnoreCase(typed, arm)) return std::nullopt;
  typed.erase(0, arm.size());
  const std::vector<Setting> declared = formula::ParameterSettings(resolved.Formulas());
  for (const Setting& setting : declared) {
    const std::string start = absl::StrCat("_", setting.name(), "_");
    if (!absl::StartsWithIgnoreCase(typed, start)) continue;
    const std::size_t end = typed.find('_', start.size());
    const absl::StatusOr<Value> value = ParseSetting(declared, activation.name, setting.name(),
                                                     typed.substr(0, end).substr(start.size()));
    if (!value.ok()) continue;
    absl::StrAppend(&arm, start, FormatValue(*value));
    typed.erase(0, end);
  }
  for (const Node& own : OwnSettingsIn(resolved.settings)) {
    if (own.kind == Node::Kind::kList && absl::StartsWithIgnoreCase(typed, "_" + own.key + "_"))
      return arm + typed;
  }
  return typed.empty() ? std::optional(arm) : std::nullopt;
}

}  // namespace

std::string BaselineOf(const std::vector<ReporterChoice>& reporters, const std::string& otherwise) {
  for (const ReporterChoice& reporter : reporters) {
    if (const Value* baseline = reporter.settings.Find(kBaseline)) return baseline->text;
  }
  return otherwise;
}

bool IsBaseline(const Listed<ReporterPlugin>& reporter, std::string_view setting) {
  return reporter.origin.shipped && setting == kBaseline;
}

absl::StatusOr<std::string> FindBaseline(const std::vector<ResolvedActivation>& activations,
                                         const std::string& typed) {
  for (const ResolvedActivation& resolved : activations) {
    if (AmongNames(typed, {resolved.activation.name, resolved.activation.label})) return typed;
  }
  for (const ResolvedActivation& resolved : activations) {
    if (const std::optional<std::string> arm = SweptArm(resolved, typed)) return *arm;
  }
  UELU_ASSIGN_OR_RETURN(const ResolvedActivation* resolved, FindActivation(activations, typed));
  return resolved->activation.name;
}

absl::StatusOr<std::string> FindBaseline(const StudyResults& study, const std::string& typed) {
  std::set<std::string> names;
  for (const ExperimentResults& experiment : study.experiments) {
    for (const Arm& arm : experiment.arms) {
      if (AmongNames(typed, {arm.name, arm.label})) return typed;
      names.insert(arm.name);
    }
  }
  for (const auto& [alias, name] : study.activation_aliases) {
    if (SameName(typed, alias) && names.contains(name)) return name;
  }
  return NotFound("the results have no activation \"", typed, "\"",
                  Suggestion(typed, std::vector(names.begin(), names.end())));
}

}  // namespace uelu::host
