// `uelu-host list`: what can be run, and where each thing comes from.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <array>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <system_error>

#include "host/commands/study_options.hpp"
#include "host/plan/arms.hpp"
#include "host/plan/experiments.hpp"
#include "host/plan/overrides.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/store/json.hpp"
#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

using Rows = std::vector<std::vector<std::string>>;

struct Item {
  std::string name;
  std::string about{};  // a label, or a plugin's help
  std::vector<std::string> aliases{};
  std::string file{};
  std::vector<Setting> declared{};
  std::vector<Node> settings{};  // those that the protocol gives
  std::string plugin{};
  std::string formula{};
  bool by_default = false;
  absl::Status problem{};
  std::string citation{};
  std::vector<std::string> roles{};  // the roles of an activation's formulas, or a model's
};

struct Section {
  const char* key;
  const char* heading;
  std::vector<Item> items{};
};

using Sections = std::array<Section, 4>;

Item ExperimentItem(const ExperimentEntry& entry, const Catalog& catalog) {
  const auto plugin = catalog.FindExperiment(entry.plugin, entry.name);
  return {entry.name,
          entry.label.empty() && plugin.ok() ? (*plugin)->plugin.help : entry.label,
          entry.aliases,
          plugin.ok() ? (*plugin)->origin.file : entry.file,
          plugin.ok() ? (*plugin)->plugin.settings : std::vector<Setting>{},
          entry.settings,
          entry.plugin,
          "",
          entry.by_default,
          At(entry.plugin_place, plugin.status()),
          "",
          plugin.ok() ? formula::RoleNames((*plugin)->plugin.takes) : std::vector<std::string>()};
}

Item ActivationItem(const ResolvedActivation& resolved) {
  const Activation& activation = resolved.activation;
  const std::vector<RoleFormula> formulas = resolved.Formulas();
  const auto roles = std::views::transform(formulas, &RoleFormula::role);
  return {activation.name,
          activation.label,
          activation.aliases,
          resolved.file,
          formula::ParameterSettings(formulas),
          resolved.settings,
          "",
          formula::ToText(formulas),
          resolved.by_default,
          ArmsOf(resolved, {}).status(),
          activation.citation,
          {roles.begin(), roles.end()}};
}

Item PluginItem(const auto& listed) {
  return {.name = listed.plugin.name,
          .about = listed.plugin.help,
          .file = listed.origin.file,
          .declared = listed.plugin.settings,
          .problem = listed.clash};
}

absl::Status CheckActivationSettings(const ExperimentEntry& entry,
                                     const std::vector<ResolvedActivation>& activations) {
  for (const Node& table : entry.activations) {
    const auto resolved = FindActivation(activations, table.key);
    UELU_RETURN_IF_ERROR(At(table.place, resolved.status()));
    if ((*resolved)->problem.ok())
      UELU_RETURN_IF_ERROR(ArmsOf(**resolved, table.children).status());
  }
  return absl::OkStatus();
}

Sections Gather(const LoadedProtocol& loaded) {
  Sections sections = {Section{"experiments", "Experiments"},
                       {"activations", "Activations"},
                       {"experiment_plugins", "Experiment plugins"},
                       {"reporters", "Reporters"}};
  auto& [experiments, activations, plugins, reporters] = sections;
  const std::vector<ResolvedActivation> available =
      ResolveActivations(loaded.protocol, loaded.catalog);
  for (const ExperimentEntry& entry : loaded.protocol.experiments) {
    Item& item = experiments.items.emplace_back(ExperimentItem(entry, loaded.catalog));
    if (const auto plugin = loaded.catalog.FindExperiment(entry.plugin, entry.name); plugin.ok())
      item.problem.Update(ExperimentsOf(entry, **plugin).status());
    item.problem.Update(CheckActivationSettings(entry, available));
  }
  for (const ResolvedActivation& resolved : available)
    activations.items.push_back(ActivationItem(resolved));
  for (const auto& listed : loaded.catalog.experiments)
    plugins.items.emplace_back(PluginItem(listed)).roles = formula::RoleNames(listed.plugin.takes);
  for (const auto& listed : loaded.catalog.reporters) {
    Item& item = reporters.items.emplace_back(PluginItem(listed));
    item.by_default = UsesReporter(loaded.protocol, listed);
    for (const Entry& entry : loaded.protocol.reporters) {
      if (SameName(entry.name, item.name)) item.settings = entry.settings;
    }
    // So that a value which `run` would refuse is never shown as the one in use.
    for (const Node& node : item.settings)
      item.problem.Update(ReadSetting(item.declared, item.name, node).status());
  }
  return sections;
}

absl::Status SelectByName(const std::string& name, Sections& sections) {
  std::vector<std::string> names;
  bool found = false;
  for (Section& section : sections) {
    for (const Item& item : section.items) names.push_back(item.name);
    std::erase_if(section.items, [&](const Item& item) {
      return !SameName(name, item.name) && !AmongNames(name, item.aliases);
    });
    found = found || !section.items.empty();
  }
  if (found) return absl::OkStatus();
  return NotFound("there is no protocol file or plugin \"", name, "\"", Suggestion(name, names));
}

// What the protocol gives the setting: nothing, one value, or those of a sweep.
std::vector<Value> ValuesOf(const Item& item, const Setting& setting) {
  std::vector<Value> values;
  for (const Node& node : item.settings) {
    if (FindSetting(item.declared, node.key) != &setting) continue;
    const std::vector<Node> items = ItemsOf(node);
    for (const Node& one : items.empty() ? std::vector{node} : items) {
      if (const auto value = ReadValue(setting, one); value.ok()) values.push_back(*value);
    }
  }
  return values;
}

Json ValueJson(const Value& value) {
  if (value.type == UELU_TYPE_PATH) return value.text;
  return Json(Settings{{value}}).front();
}

Json SettingJson(const Item& item, const Setting& setting) {
  constexpr std::array kTypes = {"", "bool", "integer", "number", "text", "path"};
  const auto bound = [&](std::uint32_t flag, double value) {
    return (setting.flags & flag) != 0 ? NumberToJson(value) : Json();
  };
  Json values = Json::array();
  for (const Value& value : ValuesOf(item, setting)) values.push_back(ValueJson(value));
  if (values.empty()) values.push_back(ValueJson(setting.default_value));
  return {{"name", setting.name()},
          {"type", kTypes.at(setting.default_value.type)},
          {"default", ValueJson(setting.default_value)},
          {"value", values.size() == 1 ? values.front() : values},
          {"minimum", bound(UELU_SETTING_HAS_MINIMUM, setting.minimum)},
          {"maximum", bound(UELU_SETTING_HAS_MAXIMUM, setting.maximum)},
          {"choices", (setting.flags & UELU_SETTING_FOLLOWS) != 0 ? std::vector<std::string>()
                                                                  : setting.choices},
          {"range", DescribeRange(setting)},
          {"help", setting.help}};
}

std::string AsJson(const Sections& sections, const Catalog& catalog) {
  Json json;
  for (const Section& section : sections) {
    Json& items = json[section.key] = Json::array();
    for (const Item& item : section.items) {
      Json settings = Json::array();
      for (const Setting& setting : item.declared) settings.push_back(SettingJson(item, setting));
      items.push_back({{"name", item.name},
                       {"label", item.about},
                       {"aliases", item.aliases},
                       {"file", item.file},
                       {"default", item.by_default},
                       {"settings", settings}});
      if (!item.plugin.empty()) items.back()["plugin"] = item.plugin;
      if (!item.formula.empty()) items.back()["formula"] = item.formula;
      if (!item.roles.empty()) items.back()["roles"] = item.roles;
      if (!item.citation.empty()) items.back()["citation"] = item.citation;
      if (!item.problem.ok()) items.back()["problem"] = item.problem.message();
    }
  }
  Json& broken = json["broken"] = Json::array();
  for (const Catalog::Broken& library : catalog.broken) {
    broken.push_back({{"file", library.file.string()}, {"problem", library.problem}});
  }
  return PrettyJson(json);
}

std::string Overview(const Sections& sections, const Protocol& protocol) {
  std::string text;
  for (const Section& section : sections) {
    Rows rows;
    for (const Item& item : section.items) {
      const bool is_elsewhere =
          !item.formula.empty() && item.roles != std::vector<std::string>{UELU_ROLE_MLP};
      rows.push_back({(item.by_default ? "* " : "  ") + item.name,
                      item.aliases.empty() ? "" : "(" + absl::StrJoin(item.aliases, ", ") + ")",
                      is_elsewhere
                          ? absl::StrCat(item.about, " [", absl::StrJoin(item.roles, ", "), "]")
                          : item.about,
                      item.problem.ok() ? item.file : "cannot be used"});
    }
    absl::StrAppend(&text, section.heading, "\n", Columns(rows), "\n");
  }
  return absl::StrCat(text, "* runs by default in ", protocol.file.string(),
                      "\n`uelu-host list NAME` shows the settings of one.\n");
}

std::string Details(const Section& section, const Item& item) {
  std::set<std::string> own;
  for (const Node& node : OwnSettingsIn(item.settings))
    own.insert(absl::StrCat(kOwnSettings, ".", node.key));
  Rows facts;
  for (const auto& [name, value] : {std::pair{"aliases", absl::StrJoin(item.aliases, ", ")},
                                    {"plugin", item.plugin},
                                    {"formula", item.formula},
                                    {"roles", absl::StrJoin(item.roles, ", ")},
                                    {"sets", absl::StrJoin(own, ", ")},
                                    {"source", item.citation},
                                    {"file", item.file}}) {
    if (!value.empty()) facts.push_back({name, value});
  }
  Rows settings = {{"setting", "default", item.settings.empty() ? "" : "protocol", "meaning"}};
  for (const Setting& setting : item.declared) {
    const auto format = [](std::string* text, const Value& value) { *text += FormatValue(value); };
    settings.push_back({setting.name(), FormatValue(setting.default_value),
                        absl::StrJoin(ValuesOf(item, setting), ", ", format),
                        absl::StrCat(setting.help, "; ", DescribeRange(setting))});
  }
  return absl::StrCat(section.heading, ": ", item.name, item.about.empty() ? "" : ", ", item.about,
                      "\n", Columns(facts, "  "), "\n",
                      item.declared.empty() ? "  It has no settings.\n" : Columns(settings, "  "));
}

class ListCommand : public Command {
 public:
  void Declare(Options& options) override {
    protocol_.Declare(options);
    options.Text("NAME", "", name_, "Show the settings of this experiment, activation or reporter");
    options.Flag("--json", json_, "Print one JSON object, with every setting");
  }

  absl::Status Run() override {
    const std::filesystem::path first = protocol_.file;
    if (std::error_code ignored; name_.empty() && first.extension() != ".toml" &&
                                 !first.has_parent_path() &&
                                 !std::filesystem::is_regular_file(first, ignored)) {
      std::swap(name_, protocol_.file);
    }
    UELU_ASSIGN_OR_RETURN(const LoadedProtocol loaded, protocol_.Load());
    Sections sections = Gather(loaded);
    if (!name_.empty()) UELU_RETURN_IF_ERROR(SelectByName(name_, sections));

    std::vector<std::string> details;
    absl::Status problem;
    for (const Section& section : sections) {
      for (const Item& item : section.items) {
        if (!name_.empty()) details.push_back(Details(section, item));
        if (absl::IsNotFound(item.problem)) {
          Warn(item.problem.message());
        } else {
          problem.Update(item.problem);
        }
      }
    }
    Print(json_           ? AsJson(sections, loaded.catalog)
          : name_.empty() ? Overview(sections, loaded.protocol)
                          : absl::StrJoin(details, "\n"));
    return problem;
  }

 private:
  ProtocolOptions protocol_;
  std::string name_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeListCommand() { return std::make_unique<ListCommand>(); }

}  // namespace uelu::host
