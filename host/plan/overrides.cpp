#include "host/plan/overrides.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <iterator>

#include "host/protocol/setting_value.hpp"
#include "host/study/gains.hpp"
#include "host/study/names.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

struct Owners {
  const Protocol& protocol;
  const std::vector<ResolvedActivation>& activations;
  const Catalog& catalog;

  absl::StatusOr<Override> Address(const std::string& owner, const Node& node) const {
    const ExperimentEntry* experiment = FindExperiment(protocol, owner).value_or(nullptr);
    const ResolvedActivation* resolved = FindActivation(activations, owner).value_or(nullptr);
    const auto reporter = catalog.FindReporter(owner);
    if (resolved != nullptr &&
        ((experiment == nullptr && absl::IsNotFound(reporter.status())) ||
         FindSetting(formula::ParameterSettings(resolved->Formulas()), node.key) != nullptr)) {
      return Override{.node = node, .activation = resolved};
    }
    if (experiment != nullptr) return Override{node, experiment};
    if (!absl::IsNotFound(reporter.status())) {
      UELU_RETURN_IF_ERROR(reporter.status());
      return Override{.node = node, .reporter = *reporter};
    }
    if (SameName(owner, "slurm")) return Override{.node = node, .slurm = true};
    std::string_view arm = owner;
    if (!absl::ConsumeSuffix(&arm, absl::StrCat(".", kOwnSettings)))
      return AddressPair(owner, node);
    const Node table{.key = kOwnSettings, .place = node.place, .children = {node}};
    if (const auto found = FindActivation(activations, arm); found.ok())
      return Override{.node = table, .activation = *found};
    return AddressPair(std::string(arm), table);
  }

  // A key with no owner goes to the experiments if any has that setting. Otherwise it goes to each
  // of the study's reporters that has it, as in `report`.
  std::vector<Override> AddressBare(const Node& node) const {
    std::vector<Override> overrides;
    if (AnExperimentHas(protocol, catalog, node.key)) return {{node}};
    for (const Listed<ReporterPlugin>& reporter : catalog.reporters) {
      if (UsesReporter(protocol, reporter) &&
          FindSetting(reporter.plugin.settings, node.key) != nullptr) {
        overrides.push_back({.node = node, .reporter = &reporter});
      }
    }
    if (overrides.empty()) overrides.push_back({node});
    return overrides;
  }

  // Names may have dots of their own, so each dot is tried.
  absl::StatusOr<Override> AddressPair(const std::string& owner, const Node& node) const {
    absl::Status fault;
    for (std::size_t dot = owner.find('.'); dot != std::string::npos;
         dot = owner.find('.', dot + 1)) {
      const auto experiment = FindExperiment(protocol, owner.substr(0, dot));
      const auto resolved = FindActivation(activations, owner.substr(dot + 1));
      if (experiment.ok() && resolved.ok()) return Override{node, *experiment, *resolved};
      if (experiment.ok() || fault.ok())
        fault = experiment.ok() ? resolved.status() : experiment.status();
    }
    if (!fault.ok()) return At(node.place, fault);
    if (owner == kOwnSettings)
      return Invalid(node.place, ": say whose it is, as in NAME.", kOwnSettings, ".", node.key,
                     "=VALUE");
    std::vector<std::string> names;
    for (const ExperimentEntry& entry : protocol.experiments) {
      names.push_back(entry.name);
      names.insert(names.end(), entry.aliases.begin(), entry.aliases.end());
    }
    for (const ResolvedActivation& resolved : activations)
      names.push_back(resolved.activation.name);
    for (const auto& reporter : catalog.reporters) names.push_back(reporter.plugin.name);
    names.emplace_back("slurm");
    return Invalid(node.place, ": there is no experiment, activation or reporter \"", owner, "\"",
                   Suggestion(owner, names), catalog.BrokenHint());
  }
};

}  // namespace

absl::StatusOr<const ExperimentEntry*> FindExperiment(const Protocol& protocol,
                                                      std::string_view name) {
  const auto names_of = [](const Entry& entry) { return std::tie(entry.name, entry.aliases); };
  return FindNamed(
      protocol.experiments, name, names_of,
      absl::StrCat("there is no experiment \"", name, "\" in ", protocol.file.string()));
}

bool UsesReporter(const Protocol& protocol, const Listed<ReporterPlugin>& reporter) {
  if (protocol.reporters.empty())
    return reporter.HasShippedName() && !reporter.plugin.live &&
           !(reporter.shadowed && reporter.shadowed->plugin.live);
  return std::ranges::any_of(protocol.reporters, [&](const Entry& entry) {
    return SameName(entry.name, reporter.plugin.name);
  });
}

bool AnExperimentHas(const Protocol& protocol, const Catalog& catalog, const std::string& setting) {
  return std::ranges::any_of(protocol.experiments, [&](const ExperimentEntry& entry) {
    const auto listed = catalog.FindExperiment(entry.plugin, entry.name);
    return listed.ok() &&
           FindSetting(WithGainSettings((*listed)->plugin.settings), setting) != nullptr;
  });
}

absl::StatusOr<Assignment> ParseAssignment(const std::string& option, const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::string key(absl::StripAsciiWhitespace(text.substr(0, equals)));
  if (equals == std::string::npos || key.empty() || key.starts_with('.')) {
    return Invalid(option, " takes KEY=VALUE, as in `", option,
                   option == "--set" ? " mixer.epochs=1" : " lr=1e-3,2e-3", "`, not \"", text,
                   "\"");
  }
  const std::size_t dot = key.rfind('.');
  return Assignment{
      dot == std::string::npos ? "" : key.substr(0, dot),
      Node::Typed(key.substr(dot + 1), text.substr(equals + 1), absl::StrCat(option, " ", key))};
}

absl::StatusOr<std::vector<Override>> ReadOverrides(
    const std::vector<std::string>& texts, const Protocol& protocol,
    const std::vector<ResolvedActivation>& activations, const Catalog& catalog,
    const std::string& option) {
  const Owners owners{protocol, activations, catalog};
  std::vector<Override> overrides;
  for (const std::string& text : texts) {
    UELU_ASSIGN_OR_RETURN(const auto parsed, ParseAssignment(option, text));
    const auto& [owner, node] = parsed;
    if (owner.empty()) {
      std::ranges::move(owners.AddressBare(node), std::back_inserter(overrides));
      continue;
    }
    UELU_ASSIGN_OR_RETURN(Override addressed, owners.Address(owner, node));
    overrides.push_back(std::move(addressed));
  }
  std::ranges::stable_partition(overrides,
                                [](const Override& o) { return o.experiment == nullptr; });
  return overrides;
}

}  // namespace uelu::host
