#include "host/plan/reporter_choices.hpp"

#include <algorithm>

#include "host/protocol/setting_value.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {

absl::StatusOr<std::vector<ReporterChoice>> ResolveReporters(
    const Protocol& protocol, const Catalog& catalog,
    const std::vector<ResolvedActivation>& activations, const std::vector<Override>& overrides,
    const OtherBaselines& others) {
  std::vector<ReporterChoice> choices;
  const auto set = [&](const Listed<ReporterPlugin>& listed, const std::vector<Node>& nodes) {
    const ReporterPlugin& plugin = listed.plugin;
    auto choice = std::ranges::find(choices, plugin.name, &ReporterChoice::name);
    if (choice == choices.end()) choice = choices.insert(choice, {plugin.name});
    for (const Node& node : nodes) {
      UELU_ASSIGN_OR_RETURN(Value value, ReadSetting(plugin.settings, plugin.name, node));
      if (IsBaseline(listed, value.name)) {
        absl::StatusOr<std::string> baseline = FindBaseline(activations, value.text);
        if (!baseline.ok() && others) baseline = others(value.text);
        UELU_RETURN_IF_ERROR(At(node.place, baseline.status()));
        value.text = *baseline;
      }
      choice->settings.Set(value);
    }
    return absl::OkStatus();
  };
  for (const Entry& entry : protocol.reporters) {
    const auto reporter = catalog.FindReporter(entry.name);
    UELU_RETURN_IF_ERROR(At(entry.place, reporter.status()));
    UELU_RETURN_IF_ERROR(set(**reporter, entry.settings));
  }
  for (const Listed<ReporterPlugin>& reporter : catalog.reporters) {
    if (protocol.reporters.empty() && UsesReporter(protocol, reporter)) {
      choices.push_back({reporter.plugin.name});
    }
  }
  for (const Override& item : overrides) {
    if (item.reporter != nullptr) UELU_RETURN_IF_ERROR(set(*item.reporter, {item.node}));
    if (item.IsBare() && !AnExperimentHas(protocol, catalog, item.node.key)) {
      return item.node.Error("is not a setting of any experiment or reporter");
    }
  }
  return choices;
}

}  // namespace uelu::host
