#include "plugins/reporters/analysis/changes.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/output/text.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/statistics/outcome.hpp"

namespace uelu::reporters {
namespace {

bool HasOnlyAnMlp(const Arm& arm) { return arm.roles.empty() && arm.settings.values.empty(); }

std::vector<std::string> ChangedSettings(const ExperimentResults& results, const Arm& arm,
                                         const Arm& baseline) {
  std::set<std::string> names;
  for (const Arm* each : {&arm, &baseline}) {
    for (const Value& value : each->settings.values) names.insert(value.name);
  }
  const Settings ours = SettingsOf(results, arm);
  const Settings theirs = SettingsOf(results, baseline);
  std::vector<std::string> changes;
  for (const std::string& name : names) {
    // Either may be null: an experiment that uses no gain does not list the gains' settings.
    const Value* now = ours.Find(name);
    const Value* before = theirs.Find(name);
    if (now != nullptr && before != nullptr && *now == *before) continue;
    changes.push_back(absl::StrCat(
        OneLine(name), now == nullptr ? " is not set" : " = " + ShortLabel(ValueText(*now)),
        before == nullptr || now == nullptr ? "" : ", not " + ShortLabel(ValueText(*before))));
  }
  return changes;
}

// Such as " with cap = 5". It lists the values of all the parameters or, if `before` is the same
// expression, only what differs from it.
std::string ParametersText(const Formula& now, const Formula* before) {
  const std::vector<Setting> ours = formula::SettingsOfEachParameter(now);
  const bool is_same_expression = before != nullptr && formula::Hash(now) == formula::Hash(*before);
  const std::vector<Setting> theirs =
      is_same_expression ? formula::SettingsOfEachParameter(*before) : std::vector<Setting>();
  std::vector<std::string> parts;
  for (const Setting& setting : ours) {
    const Value& value = setting.default_value;
    const bool is_shown =
        is_same_expression ? std::ranges::count(theirs, value, &Setting::default_value) == 0
                           : std::ranges::count(now.parameters, value.name, &Parameter::name) > 0;
    if (is_shown) parts.push_back(absl::StrCat(value.name, " = ", ValueText(value)));
  }
  return parts.empty() ? "" : " with " + absl::StrJoin(parts, ", ");
}

std::vector<std::string> ChangedFormulas(const Arm& arm, const Arm& baseline) {
  constexpr std::size_t kLongestFormula = 80;
  const std::vector<RoleFormula> ours = FormulasOf(arm);
  const std::vector<RoleFormula> theirs = FormulasOf(baseline);
  std::vector<std::string> changes;
  for (const formula::Role& role : formula::kRoles) {
    const Formula* now = formula::FindFormula(ours, role.name);
    const Formula* before = formula::FindFormula(theirs, role.name);
    if (now == nullptr) {
      if (before != nullptr) changes.push_back(absl::StrCat("no formula for ", role.name));
    } else if (before == nullptr || !formula::AreSame(*now, *before)) {
      changes.push_back(absl::StrCat(role.name, " = ",
                                     Shorten(formula::ToText(*now), kLongestFormula),
                                     ParametersText(*now, before)));
    }
  }
  return changes;
}

}  // namespace

bool DifferOnlyInTheMlp(const ExperimentResults& results, const Arm& arm, const Arm& baseline) {
  return formula::AreSame(arm.roles, baseline.roles) &&
         ChangedSettings(results, arm, baseline).empty();
}

std::string ChangesText(const ExperimentReport& experiment, const ArmReport& arm) {
  const Arm& baseline = *experiment.arms[experiment.baseline].arm;
  if (arm.arm == &baseline || (HasOnlyAnMlp(*arm.arm) && HasOnlyAnMlp(baseline))) return "";
  std::vector<std::string> changes = ChangedFormulas(*arm.arm, baseline);
  for (std::string& change : ChangedSettings(*experiment.results, *arm.arm, baseline))
    changes.push_back(std::move(change));
  return changes.empty() ? "nothing" : absl::StrJoin(changes, "; ");
}

std::optional<double> RatioOfFact(const ExperimentReport& experiment, const ArmReport& arm,
                                  std::string_view fact) {
  const double ratio =
      arm.Fact(fact).value_or(NAN) / experiment.arms[experiment.baseline].Fact(fact).value_or(NAN);
  return std::isfinite(ratio) ? std::optional(ratio) : std::nullopt;
}

double RatioOfLength(const ExperimentReport& experiment, const ArmReport& arm) {
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  if (arm.arm->settings.values.empty() && baseline.arm->settings.values.empty()) return 1;
  const auto length = [&](const ArmReport& each) {
    return each.done.empty()
               ? NAN
               : statistics::LastStep(*each.done.front(), experiment.results->schema).value_or(NAN);
  };
  const double ratio = length(arm) / length(baseline);
  return std::isnormal(ratio) ? ratio : 1;
}

bool HasOtherEpochs(const ExperimentReport& experiment, const ArmReport& arm) {
  const auto batch_size = [&](const ArmReport& each) {
    return NumericSetting(SettingsOf(*experiment.results, *each.arm), "batch_size");
  };
  return experiment.results->schema.step_name == "epoch" &&
         batch_size(arm) != batch_size(experiment.arms[experiment.baseline]);
}

std::string WhatDiffers(const ExperimentReport& experiment) {
  return AboutArms(
      experiment,
      absl::StrCat("What differs from ", experiment.arms[experiment.baseline].label, ": "),
      [&](const ArmReport& arm) { return ChangesText(experiment, arm); });
}

std::string UnequalSizes(const ExperimentReport& experiment) {
  const std::string steps = OneLine(experiment.results->schema.step_name) + "s";
  const auto excess = [&](const ArmReport& arm) {
    std::vector<std::string> parts;
    for (const auto& [ratio, what] :
         {std::pair{RatioOfFact(experiment, arm, UELU_FACT_PARAMETERS), "parameters"},
          {RatioOfFact(experiment, arm, UELU_FACT_STEP_FLOPS), "FLOPs in a step"},
          {RatioOfLength(experiment, arm), steps.c_str()}}) {
      const double share = ratio.value_or(1) - 1;
      if (std::abs(share) > kMatchedSize)
        parts.push_back(absl::StrFormat("%.1f%% %s %s", 100 * std::abs(share),
                                        share > 0 ? "more" : "fewer", what));
    }
    if (HasOtherEpochs(experiment, arm)) parts.emplace_back("another number of steps in an epoch");
    return absl::StrJoin(parts, " and ");
  };
  return AboutArms(experiment,
                   absl::StrCat("Not the size of the model with ",
                                experiment.arms[experiment.baseline].label, ": "),
                   excess);
}

}  // namespace uelu::reporters
