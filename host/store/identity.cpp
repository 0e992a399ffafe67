#include "host/store/identity.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "host/study/setting_text.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/parameters.hpp"

namespace uelu::host {
namespace {

std::string Changed(std::string_view what, std::string_view now, std::string_view before) {
  return absl::StrCat(what, " is ", now.empty() ? "empty" : now, ", but was ",
                      before.empty() ? "empty" : before);
}

bool IsAbsolutePath(const Value& value) {
  return value.type == UELU_TYPE_PATH && value.text.starts_with('/');
}

std::string ChangedSettings(const Settings& recorded, const Settings& wanted,
                            const std::vector<Setting>& declared,
                            const std::vector<std::string>& ignored) {
  std::vector<std::string> changes;
  for (const Value& now : wanted.values) {
    const Value* before = recorded.Find(now.name);
    if (before == nullptr) {
      const auto setting = std::ranges::find(declared, now.name, &Setting::name);
      if (setting == declared.end()) continue;
      before = &setting->default_value;
    }
    if (now == *before || IsAbsolutePath(now) || IsAbsolutePath(*before) ||
        std::ranges::count(ignored, now.name) > 0 || FormatValue(now) == FormatValue(*before)) {
      continue;
    }
    changes.push_back(Changed(now.name, FormatValue(now), FormatValue(*before)));
  }
  return absl::StrJoin(changes, "; ");
}

// A script's settings have no defaults for a record to fall back on.
std::string AddedOrRemovedSetting(const ExperimentSpec& recorded, const ExperimentSpec& wanted) {
  for (const auto& [has, lacks, change] : {std::tuple{&wanted, &recorded, " has been added"},
                                           {&recorded, &wanted, " has been removed"}}) {
    for (const Value& value : has->settings.values) {
      if (lacks->settings.Find(value.name) == nullptr &&
          std::ranges::count(has->not_identity, value.name) == 0)
        return absl::StrCat("the setting ", value.name, change);
    }
  }
  return "";
}

std::string Describe(const Dataset& dataset) {
  return absl::StrCat("\"", dataset.description, "\" (", dataset.fingerprint.substr(0, 12), ")");
}

}  // namespace

std::string Difference(const ExperimentSpec& recorded, const ExperimentSpec& wanted,
                       const std::vector<Setting>& declared) {
  if (wanted.plugin != recorded.plugin)
    return Changed("the plugin", wanted.plugin, recorded.plugin);
  if (wanted.version != recorded.version) {
    return Changed("the plugin's version", absl::StrCat(wanted.version),
                   absl::StrCat(recorded.version));
  }
  if (wanted.dry_run != recorded.dry_run) {
    return wanted.dry_run ? "this is a dry run, but they were not"
                          : "they were a dry run, but this is not";
  }
  if (wanted.design.tuned != recorded.design.tuned) {
    return Changed("the list of tuned settings", absl::StrJoin(wanted.design.tuned, ", "),
                   absl::StrJoin(recorded.design.tuned, ", "));
  }
  std::string settings = wanted.RunsCommand() ? AddedOrRemovedSetting(recorded, wanted) : "";
  if (settings.empty())
    settings = ChangedSettings(recorded.settings, wanted.settings, declared, wanted.not_identity);
  if (!settings.empty() || wanted.dataset.fingerprint == recorded.dataset.fingerprint) {
    return settings;
  }
  return Changed("the dataset", Describe(wanted.dataset), Describe(recorded.dataset));
}

std::string Difference(const ArmSpec& recorded, const ArmSpec& wanted) {
  if (wanted.formula_hash != recorded.formula_hash) {
    const std::string now = formula::ToText(wanted.formula);
    const std::string before = formula::ToText(recorded.formula);
    return now == before ? "the formula has other regions, or other kinds or bounds of parameters"
                         : Changed("the formula", now, before);
  }
  if (wanted.formula.parameters == recorded.formula.parameters) {
    const std::string tuned = ChangedSettings(recorded.tuned, wanted.tuned, {}, {});
    return tuned.empty() ? "" : "after tuning, " + tuned;
  }
  // `scope` and `weight_decay` only repeat what each parameter's own settings say.
  return ChangedSettings(Settings::Defaults(formula::ParameterSettings(recorded.formula)),
                         Settings::Defaults(formula::ParameterSettings(wanted.formula)), {},
                         {"scope", "weight_decay"});
}

std::string Difference(const Design& recorded, const Design& wanted) {
  if (!recorded.IsSequential()) return "";
  const auto terms = [](const Design& design) {
    return std::array<std::pair<std::string, std::string>, 4>{
        {{"max_seeds", design.IsSequential() ? absl::StrCat(design.seeds.size()) : "not set"},
         {"the first look", absl::StrCat(design.first_look, " seeds")},
         {"the order of the seeds", absl::StrJoin(design.seeds, " ")},
         {"margin", design.margin > 0 ? FormatNumber(design.margin) : "not set"}}};
  };
  const auto now = terms(wanted);
  const auto before = terms(recorded);
  const auto [changed, old] = std::ranges::mismatch(now, before);
  if (changed == now.end()) return "";
  return Changed(changed->first, changed->second, old->second) + " when the sequential test began";
}

}  // namespace uelu::host
