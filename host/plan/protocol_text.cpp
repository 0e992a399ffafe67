// Writing a search's protocol and command line as one protocol.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <map>
#include <system_error>

#include "host/catalog/shadowing.hpp"
#include "host/plan/overrides.hpp"
#include "host/plan/search.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/gains.hpp"
#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "host/study/settled.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/formula/text/line.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

std::string TomlList(const std::vector<Value>& values) {
  const auto append = [](std::string* text, const Value& value) { *text += TomlValue(value); };
  return absl::StrCat("[", absl::StrJoin(values, ", ", append), "]");
}

Value PathFrom(const fs::path& folder, const fs::path& path) {
  std::error_code ignored;
  return Value::Path("", fs::proximate(path, folder, ignored));
}

std::string TopKeys(const Protocol& protocol, const Catalog& catalog, const PlanOptions& options,
                    const PlannedExperiment& raced, const fs::path& root) {
  const bool is_shipped = DefiningFile::OfProtocol(AbsolutePath(protocol.file)).shipped;
  std::string text = absl::StrCat(
      "extends = ", TomlValue(PathFrom(is_shipped ? ShippedProtocolDir() : root, protocol.file)),
      "\noutput_root = \"finalists_outputs\"\n");
  if (catalog.plugin_dirs != protocol.plugin_dirs) {
    std::vector<Value> folders;
    for (const fs::path& folder : catalog.plugin_dirs) folders.push_back(PathFrom(root, folder));
    absl::StrAppend(&text, "plugin_dirs = ", TomlList(folders), "\n");
  }
  if (!options.selection.seeds.empty())
    absl::StrAppend(&text, "seeds = [", absl::StrJoin(raced.arms.front().seeds, ", "), "]\n");
  if (!options.max_seeds.empty())
    absl::StrAppend(&text, "max_seeds = ", raced.spec.design.seeds.size(), "\n");
  return text;
}

std::string SettingKey(const Value& value) {
  return absl::StrCat("settings.", TomlKey(value.name), " = ", TomlValue(value), "\n");
}

// The raced experiment's gains, whatever the command line set or tuned, and what the study settles.
std::string ExperimentKeys(const PlanOptions& options, const std::vector<Override>& overrides,
                           const ExperimentEntry& entry, const PlannedExperiment& raced) {
  const ExperimentSpec& spec = raced.spec;
  std::string text;
  for (const Value& value : spec.settings.values) {
    const auto sets_it = [&](const Override& item) {
      return SameName(item.node.key, value.name) &&
             (item.IsBare() || (item.experiment == &entry && item.activation == nullptr));
    };
    const Setting* declared = FindSetting(raced.declared, value.name);
    const bool is_to_be_settled = declared != nullptr && IsSettledForTheStudy(*declared) &&
                                  IsLeftToThePlugin(*declared, spec.settings);
    if (!(spec.has_gains && IsGainSetting(value.name)) && !is_to_be_settled &&
        std::ranges::none_of(overrides, sets_it))
      continue;
    const auto axis = std::ranges::find(spec.grid.axes, value.name, &GridAxis::setting);
    text += axis == spec.grid.axes.end()
                ? SettingKey(value)
                : absl::StrCat("tune.", TomlKey(value.name), " = ", TomlList(axis->listed), "\n");
  }
  if (!options.margin.empty())
    absl::StrAppend(&text, "margin = ", TomlValue(Value::Number("", spec.design.margin)), "\n");
  if (!options.rungs.empty()) absl::StrAppend(&text, "rungs = ", options.rungs, "\n");
  return text;
}

absl::StatusOr<std::string> ActivationKeys(const ResolvedActivation& resolved,
                                           const std::vector<Override>& overrides,
                                           const std::vector<ArmSpec>& rivals) {
  const Activation& activation = resolved.activation;
  const bool is_rival = std::ranges::any_of(rivals, [&](const ArmSpec& arm) {
    return arm.name == activation.name || arm.sweep == activation.name;
  });
  // A typed entry that took no part in the search is in no file that this one extends.
  if (resolved.file == "--formula" && !is_rival && resolved.Formulas().size() > 1) return "";
  std::string text = is_rival == resolved.by_default
                         ? ""
                         : absl::StrCat("default = ", is_rival ? "true" : "false", "\n");
  if (resolved.file == "--formula") {
    for (const auto& [role, formula] : resolved.Formulas())
      text += formula::ToTomlKeys(formula, role);
  }
  std::map<std::string, std::string> settings;  // the last value of each counts
  for (const Override& item : overrides) {
    if (item.activation != &resolved || IsOwnSettings(item.node)) continue;
    const std::vector<Node> items = ItemsOf(item.node);
    std::vector<Value> values;
    for (const Node& node : items.empty() ? std::vector{item.node} : items) {
      UELU_ASSIGN_OR_RETURN(
          values.emplace_back(),
          ReadSetting(formula::ParameterSettings(resolved.Formulas()), activation.name, node));
    }
    settings[values.front().name] = items.empty() ? TomlValue(values.front()) : TomlList(values);
  }
  for (const auto& [name, value] : settings)
    absl::StrAppend(&text, "settings.", name, " = ", value, "\n");
  return text;
}

}  // namespace

absl::StatusOr<std::string> ProtocolTextOf(const Protocol& protocol, const Catalog& catalog,
                                           const PlanOptions& options, const Study& study,
                                           const fs::path& root) {
  const PlannedExperiment& raced = study.experiments.front();
  const std::vector<ResolvedActivation> activations = ResolveActivations(protocol, catalog);
  std::vector<std::string> typed = options.overrides;
  typed.insert(typed.end(), options.tune.begin(), options.tune.end());
  UELU_ASSIGN_OR_RETURN(const std::vector<Override> overrides,
                        ReadOverrides(typed, protocol, activations, catalog));

  std::string text =
      "# A search's finalists beside its rivals, for `uelu-host run` and `uelu-host export`.\n"
      "# The search's report says whether any is better. Each `search` writes this file anew.\n\n" +
      TopKeys(protocol, catalog, options, raced, root);
  const auto add_table = [&](const char* kind, const std::string& name, const std::string& keys) {
    if (!keys.empty()) absl::StrAppend(&text, "\n[", kind, ".", TomlKey(name), "]\n", keys);
  };
  for (const ExperimentEntry& entry : protocol.experiments) {
    const bool is_raced = &entry == &protocol.experiments.at(raced.spec.order);
    std::string keys = is_raced == entry.by_default
                           ? ""
                           : absl::StrCat("default = ", is_raced ? "true" : "false", "\n");
    if (is_raced) keys += ExperimentKeys(options, overrides, entry, raced);
    add_table("experiments", entry.name, keys);
  }
  for (const ResolvedActivation& resolved : activations) {
    UELU_ASSIGN_OR_RETURN(const std::string keys, ActivationKeys(resolved, overrides, raced.arms));
    add_table("activations", resolved.activation.name, keys);
  }
  return text;
}

void WriteSettledValues(Study& prepared) {
  if (!prepared.search) return;
  const PlannedExperiment& raced = prepared.experiments.front();
  for (const Setting& setting : raced.declared) {
    const Value* value = raced.spec.settings.Find(setting.name());
    if (!IsSettledForTheStudy(setting) || value == nullptr) continue;
    absl::StrReplaceAll({{SettingKey(Value::Text(value->name, "auto")), SettingKey(*value)}},
                        &prepared.search->protocol_text);
  }
}

}  // namespace uelu::host
