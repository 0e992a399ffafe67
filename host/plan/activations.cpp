#include "host/plan/activations.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "host/catalog/shadowing.hpp"
#include "host/plan/overrides.hpp"
#include "host/plan/own_settings.hpp"
#include "host/study/names.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

constexpr std::int64_t kAfterTheProtocol = 1'000'000;

// Unlike Catalog::FindActivation, it ignores aliases and clashes. Null if there is none.
const Listed<Activation>* PluginNamed(const Catalog& catalog, std::string_view name) {
  const auto found = std::ranges::find_if(
      catalog.activations, [&](const auto& listed) { return SameName(listed.plugin.name, name); });
  return found == catalog.activations.end() ? nullptr : &*found;
}

void TakeFormulaOf(const Activation& plugin, ResolvedActivation& resolved) {
  const bool is_mlp = plugin.role == UELU_ROLE_MLP;
  resolved.activation.formula = is_mlp ? plugin.formula : Formula();
  resolved.roles.assign(is_mlp ? 0 : 1, {plugin.role, plugin.formula});
}

ResolvedActivation OfPlugin(const Listed<Activation>& listed, std::int64_t order, bool by_default) {
  ResolvedActivation resolved{listed.plugin, {},         listed.origin.file,
                              order,         by_default, listed.clash};
  TakeFormulaOf(listed.plugin, resolved);
  return resolved;
}

// Whether the entry writes out a formula for the plugin's role.
bool Replaces(const ActivationEntry& entry, const Activation& plugin) {
  return entry.formula || formula::FindFormula(entry.roles, plugin.role) != nullptr;
}

// Lays the entry's other roles over the formulas that it has from elsewhere.
absl::Status AddRoles(const ActivationEntry& entry, ResolvedActivation& resolved) {
  std::vector<RoleFormula> taken = resolved.Formulas();
  std::erase_if(taken, [&](const RoleFormula& other) {
    return formula::FindFormula(entry.roles, other.role) != nullptr;
  });
  const std::vector<Setting> theirs = formula::ParameterSettings(taken);
  for (const RoleFormula& own : entry.roles) {
    for (const Parameter& parameter : own.formula.parameters) {
      if (std::ranges::count(theirs, parameter.name, &Setting::name) == 0) continue;
      return Invalid(entry.place, " has a parameter \"", parameter.name, "\", and so has \"",
                     entry.plugin, "\"; rename the entry's");
    }
    formula::SetFormula(own, resolved.roles);
  }
  return absl::OkStatus();
}

// Fills in the formula that the entry takes from a plugin. An entry that names no plugin needs none
// if it has other roles or settings of its own, since it then modifies the baseline.
absl::Status ResolvePlugin(const ActivationEntry& entry, const Protocol& protocol,
                           const Catalog& catalog, ResolvedActivation& resolved) {
  Activation& activation = resolved.activation;
  const DefiningFile deriver = DefiningFile::OfProtocol(entry.plugin_file);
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
  const bool changes_the_baseline =
      !entry.NamesAPlugin() && (!entry.roles.empty() || entry.HasOwnSettings());
  if (changes_the_baseline &&
      (plugin.ok() ? Replaces(entry, (*plugin)->plugin) : absl::IsNotFound(plugin.status())))
    return absl::OkStatus();
  for (const Node& setting : entry.settings) {
    if (absl::IsNotFound(plugin.status()) && !entry.NamesAPlugin() &&
        AnExperimentHas(protocol, catalog, setting.key))
      return MisplacedExperimentSetting(setting, entry.name);
  }
  UELU_RETURN_IF_ERROR(At(entry.plugin_place, plugin.status()));
  const Activation& base = (*plugin)->plugin;
  TakeFormulaOf(base, resolved);
  activation.citation = base.citation;
  resolved.file = (*plugin)->origin.file;
  if (SameName(base.name, entry.name)) {
    activation.name = base.name;
    activation.aliases.insert(activation.aliases.end(), base.aliases.begin(), base.aliases.end());
    if (activation.label.empty()) activation.label = base.label;
  }
  return absl::OkStatus();
}

// Fills in the formulas that the entry writes out, or takes from another entry or from a plugin.
// Another entry's `experiment` table comes with its formulas.
absl::Status ResolveFormulas(const ActivationEntry& entry, const Protocol& protocol,
                             const Catalog& catalog, ResolvedActivation& resolved,
                             std::size_t depth = 0) {
  if (entry.formula) {
    resolved.activation.formula = *entry.formula;
    resolved.roles = entry.roles;
    return absl::OkStatus();
  }
  if (depth > protocol.activations.size()) return Invalid(entry.plugin_place, " makes a cycle");
  const auto written =
      std::ranges::find_if(protocol.activations, [&](const ActivationEntry& other) {
        const bool only_sets =
            other.HasOwnSettings() && PluginNamed(catalog, other.name) == nullptr;
        return &other != &entry && (other.formula || !other.roles.empty() || only_sets) &&
               SameName(other.name, entry.plugin) &&
               MayDeriveFrom(DefiningFile::OfProtocol(entry.plugin_file),
                             DefiningFile::OfProtocol(other.file));
      });
  if (written == protocol.activations.end()) {
    UELU_RETURN_IF_ERROR(ResolvePlugin(entry, protocol, catalog, resolved));
  } else {
    ResolvedActivation base;
    UELU_RETURN_IF_ERROR(ResolveFormulas(*written, protocol, catalog, base, depth + 1));
    resolved.activation.formula = std::move(base.activation.formula);
    resolved.roles = std::move(base.roles);
    std::ranges::copy_if(written->settings, std::back_inserter(base.settings), IsOwnSettings);
    resolved.settings.insert(resolved.settings.begin(), base.settings.begin(), base.settings.end());
  }
  return AddRoles(entry, resolved);
}

absl::Status ResolveEntry(const ActivationEntry& entry, const Protocol& protocol,
                          const Catalog& catalog, ResolvedActivation& resolved) {
  // An entry that only configures the plugin of its own name is not a second definition of it.
  const Listed<Activation>* plugin = PluginNamed(catalog, entry.name);
  if (plugin != nullptr &&
      (Replaces(entry, plugin->plugin) || !SameName(entry.plugin, entry.name))) {
    UELU_ASSIGN_OR_RETURN(
        const bool plugin_wins,
        Shadows(plugin->origin, DefiningFile::OfProtocol(entry.file), "activation", entry.name));
    if (plugin_wins) {
      resolved = OfPlugin(*plugin, resolved.order, resolved.by_default);
      return plugin->clash;
    }
  }
  return ResolveFormulas(entry, protocol, catalog, resolved);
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
    activations.push_back(OfPlugin(listed, kAfterTheProtocol, /*by_default=*/false));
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
