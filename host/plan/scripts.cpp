// Experiments whose settings and metrics the protocol declares, and not the plugin.
#include <absl/strings/str_join.h>

#include <algorithm>

#include "host/plan/experiments.hpp"
#include "host/study/gains.hpp"
#include "host/study/names.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

// Declares the setting that `node` gives, with the type of its values. If some are whole numbers
// and some are not, it is a number.
absl::Status DeclareFrom(const Node& node, std::vector<Setting>& settings) {
  if (node.key.find('.') != std::string::npos ||
      AmongNames(node.key, {"command", "directory", "seed", "folder"}))
    return node.Error("cannot name a script's setting; choose another name, with no dot");
  const std::string help = "Declared by the protocol";
  for (const Node& value : node.kind == Node::Kind::kList ? node.children : std::vector{node}) {
    const auto known = std::ranges::find(settings, node.key, &Setting::name);
    if (known != settings.end()) {
      if (value.kind == Node::Kind::kNumber && known->default_value.type == UELU_TYPE_INTEGER)
        *known = Setting::Number(node.key, static_cast<double>(known->default_value.integer), help);
    } else if (value.kind == Node::Kind::kBool) {
      settings.push_back(Setting::Bool(node.key, value.integer != 0, help));
    } else if (value.kind == Node::Kind::kInteger) {
      settings.push_back(Setting::Integer(node.key, value.integer, help));
    } else if (value.kind == Node::Kind::kNumber) {
      settings.push_back(Setting::Number(node.key, value.number, help));
    } else if (value.kind == Node::Kind::kText) {
      settings.push_back(Setting::Text(node.key, value.text, help));
    } else {
      return value.MustBe("a number, a text, true or false");
    }
  }
  return absl::OkStatus();
}

absl::Status Declare(const ExperimentEntry& entry, ExperimentPlugin& plugin) {
  const ScriptKeys& keys = *entry.script;
  std::vector<Node> given = entry.settings;
  given.insert(given.end(), entry.tune.begin(), entry.tune.end());
  for (const Node& rung : entry.ladder)
    given.insert(given.end(), rung.children.begin(), rung.children.end());
  for (const Node& node : given) {
    // A gain is the host's setting, unless the command asks for one of that name.
    const auto asks_for_it = [&](const Node& word) {
      return word.text.find("{" + node.key) != std::string::npos;
    };
    if (!IsGainSetting(node.key) || std::ranges::any_of(keys.command, asks_for_it))
      UELU_RETURN_IF_ERROR(DeclareFrom(node, plugin.settings));
  }
  const auto word = [](std::string* text, const Node& node) { *text += node.text; };
  plugin.settings.push_back(
      Setting::Text("command", absl::StrJoin(keys.command, "\n", word), "The entry's command")
          .ChangesDataOrMetric());
  plugin.settings.push_back(
      Setting::Path("directory", keys.command.front().file.parent_path(), "Where it runs"));
  plugin.settings.push_back(ScriptMetricsSetting(keys.metric, keys.validation_metric));

  const auto better = [](bool lower) -> std::uint32_t {
    return lower ? UELU_METRIC_LOWER_IS_BETTER : UELU_METRIC_HIGHER_IS_BETTER;
  };
  constexpr std::uint32_t kShown = UELU_METRIC_TABULATED | UELU_METRIC_AGGREGATED;
  const std::string& validation = keys.validation_metric;
  const std::uint32_t validation_better = better(keys.lower_validation_is_better);
  std::vector<Metric>& finals = plugin.schema.final_metrics;
  plugin.schema.curve_metrics.push_back(
      {validation, validation, validation_better | UELU_METRIC_PRIMARY});
  finals.push_back(
      {keys.metric, keys.metric, better(keys.lower_is_better) | kShown | UELU_METRIC_PRIMARY});
  if (validation != keys.metric)
    finals.push_back({validation, validation, validation_better | kShown});
  finals.back().flags |= UELU_METRIC_VALIDATION;
  return absl::OkStatus();
}

}  // namespace

absl::Status DeclareScripts(const Protocol& protocol, Catalog& catalog) {
  for (const ExperimentEntry& entry : protocol.experiments) {
    const auto listed = catalog.FindExperiment(entry.plugin);
    if (!listed.ok()) {
      if (entry.script && absl::IsNotFound(listed.status()) && entry.plugin == entry.name)
        return Invalid(entry.place + " has a command, so it needs plugin = \"script\"");
      continue;
    }
    const bool takes_command = ((*listed)->plugin.takes & UELU_TAKES_COMMAND) != 0;
    if (takes_command != entry.script.has_value()) {
      return Invalid(entry.place, takes_command
                                      ? " needs command, metric and better"
                                      : " has a command, which only plugin = \"script\" takes");
    }
    if (takes_command)
      UELU_RETURN_IF_ERROR(
          Declare(entry, catalog.by_entry.emplace(entry.name, **listed).first->second.plugin));
  }
  return absl::OkStatus();
}

}  // namespace uelu::host
