#include "host/plan/activations.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "host/catalog/shadowing.hpp"
#include "host/study/names.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

constexpr std::int64_t kAfterTheProtocol = 1'000'000;

// Unlike Catalog::FindActivation, it ignores aliases and clashes. Null if there is none.
const Listed<Activation>* PluginNamed(const Catalog& catalog, std::string_view name) {
  const auto found = std::ranges::find_if(
      catalog.activations, [&](const auto& listed) { return SameName(listed.plugin.name, name); });
  return found == catalog.activations.end() ? nullptr : &*found;
}

// Fills in the formula that the entry writes out, or takes from another entry or from a plugin.
absl::Status ResolveFormula(const ActivationEntry& entry, const Protocol& protocol,
                            const Catalog& catalog, ResolvedActivation& resolved) {
  Activation& activation = resolved.activation;
  const DefiningFile deriver = DefiningFile::OfProtocol(entry.plugin_file);
  const auto written = std::ranges::find_if(protocol.activations, [&](const auto& other) {
    return other.formula && SameName(other.name, entry.plugin) &&
           MayDeriveFrom(deriver, DefiningFile::OfProtocol(other.file));
  });
  if (written != protocol.activations.end()) {
    activation.formula = *written->formula;
    return absl::OkStatus();
  }

  const bool derives = !SameName(entry.plugin, entry.name);
  absl::StatusOr<const Listed<Activation>*> plugin = catalog.FindActivation(entry.plugin);
  if (const auto* named = PluginNamed(catalog, entry.plugin); named && named->shadowed) {
    if (derives && !MayDeriveFrom(deriver, named->origin)) plugin = named->shadowed.get();
    // A shipped protocol's parameter values were chosen for the shipped plugin, so a user's plugin
    // that replaces it keeps its own defaults. The protocol's sweeps still apply, since they are
    // what it is run for.
    std::erase_if(resolved.settings, [&](const Node& setting) {
      return !derives && DefiningFile::OfProtocol(setting.file).shipped &&
             setting.kind != Node::Kind::kList;
    });
  }
  UELU_RETURN_IF_ERROR(At(entry.plugin_place, plugin.status()));
  const Activation& base = (*plugin)->plugin;
  activation.formula = base.formula;
  activation.citation = base.citation;
  resolved.file = (*plugin)->origin.file;
  if (SameName(base.name, entry.name)) {
    activation.name = base.name;
    activation.aliases.insert(activation.aliases.end(), base.aliases.begin(), base.aliases.end());
    if (activation.label.empty()) activation.label = base.label;
  }
  return absl::OkStatus();
}

absl::Status ResolveEntry(const ActivationEntry& entry, const Protocol& protocol,
                          const Catalog& catalog, ResolvedActivation& resolved) {
  // An entry that only configures the plugin of its own name is not a second definition of it.
  const bool defines = entry.formula || !SameName(entry.plugin, entry.name);
  if (const auto* plugin = PluginNamed(catalog, entry.name); defines && plugin != nullptr) {
    UELU_ASSIGN_OR_RETURN(
        const bool plugin_wins,
        Shadows(plugin->origin, DefiningFile::OfProtocol(entry.file), "activation", entry.name));
    if (plugin_wins) {
      UELU_RETURN_IF_ERROR(plugin->clash);
      resolved = {plugin->plugin, {}, plugin->origin.file, resolved.order, resolved.by_default};
      return absl::OkStatus();
    }
  }
  return ResolveFormula(entry, protocol, catalog, resolved);
}

}  // namespace

std::vector<ResolvedActivation> ResolveActivations(const Protocol& protocol,
                                                   const Catalog& catalog) {
  std::vector<ResolvedActivation> activations;
  std::set<std::string> taken;
  for (const ActivationEntry& entry : protocol.activations) {
    ResolvedActivation resolved{{entry.name, entry.label, entry.aliases, {}},
                                entry.settings,
                                entry.file,
                                std::ssize(activations),
                                entry.by_default};
    resolved.problem = ResolveEntry(entry, protocol, catalog, resolved);
    activations.push_back(std::move(resolved));
    taken.insert(absl::AsciiStrToLower(entry.name));
  }
  // An alias of the user's hides a shipped plugin of that name, unless the protocol names the
  // plugin. Otherwise a later release could break the alias by shipping such a plugin.
  std::vector<std::string> aliases;
  for (const ActivationEntry& entry : protocol.activations)
    std::ranges::copy(entry.aliases, std::back_inserter(aliases));
  for (const Listed<Activation>& listed : catalog.activations) {
    if (!listed.origin.shipped)
      std::ranges::copy(listed.plugin.aliases, std::back_inserter(aliases));
  }
  for (const Listed<Activation>& listed : catalog.activations) {
    if (taken.contains(absl::AsciiStrToLower(listed.plugin.name))) continue;
    if (listed.origin.shipped && AmongNames(listed.plugin.name, aliases)) continue;
    activations.push_back(
        {listed.plugin, {}, listed.origin.file, kAfterTheProtocol, false, listed.clash});
  }
  for (ResolvedActivation& resolved : activations) {
    if (resolved.activation.label.empty()) resolved.activation.label = resolved.activation.name;
    taken.insert(absl::AsciiStrToLower(resolved.activation.name));
  }
  // A name wins over an alias, and an earlier alias over a later one.
  for (ResolvedActivation& resolved : activations) {
    std::erase_if(resolved.activation.aliases, [&](const std::string& alias) {
      return !taken.insert(absl::AsciiStrToLower(alias)).second;
    });
  }
  return activations;
}

absl::StatusOr<const ResolvedActivation*> FindActivation(
    const std::vector<ResolvedActivation>& activations, std::string_view name) {
  const auto names_of = [](const auto& r) {
    return std::tie(r.activation.name, r.activation.aliases);
  };
  return FindNamed(activations, name, names_of,
                   absl::StrCat("there is no activation \"", name, "\""));
}

}  // namespace uelu::host
