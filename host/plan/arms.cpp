#include "host/plan/arms.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/catalog/installation.hpp"
#include "host/catalog/names.hpp"
#include "host/cli/console.hpp"
#include "host/protocol/setting_text.hpp"
#include "host/protocol/setting_value.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/formula/check.hpp"
#include "sdk/formula/identity.hpp"
#include "sdk/formula/parameters.hpp"

namespace uelu::host {
namespace {

constexpr std::size_t kLargestSweep = 10'000;
constexpr std::int64_t kAfterTheProtocol = 1'000'000;

bool IsShipped(const std::filesystem::path& protocol_file) {
  std::error_code ignored;
  const std::filesystem::path folder = protocol_file.parent_path();
  return std::filesystem::equivalent(folder, ShippedProtocolDir(), ignored) ||
         std::filesystem::equivalent(folder, ShippedProtocolDir() / "future", ignored);
}

// Not by an alias, and whether or not the name clashes.
const Listed<Activation>* Named(const Catalog& catalog, std::string_view name) {
  const auto found = std::ranges::find_if(
      catalog.activations, [&](const auto& listed) { return SameName(listed.plugin.name, name); });
  return found == catalog.activations.end() ? nullptr : &*found;
}

// An entry with a formula, or over another plugin, defines its name, as a library may have too.
// Gives the library's activation if that wins.
absl::StatusOr<const Listed<Activation>*> Rival(const ActivationEntry& entry,
                                                const Catalog& catalog) {
  const Listed<Activation>* rival = Named(catalog, entry.name);
  const bool defines = entry.formula || !SameName(entry.plugin, entry.name);
  if (!defines || rival == nullptr) return nullptr;
  const std::string subject = absl::StrCat("the activation \"", entry.name, "\"");
  if (rival->shipped) {
    if (!IsShipped(entry.file)) {
      Notice(absl::StrCat(subject, " in ", entry.file.string(), " replaces the shipped one"));
    }
    return nullptr;
  }
  if (!IsShipped(entry.file)) {
    return absl::InvalidArgumentError(absl::StrCat(subject, " is in both ", entry.file.string(),
                                                   " and ", rival->file.string(),
                                                   "; remove or rename one"));
  }
  UELU_RETURN_IF_ERROR(rival->clash);
  Notice(absl::StrCat(subject, " in ", rival->file.string(), " replaces the shipped one"));
  return rival;
}

absl::Status Fill(const ActivationEntry& entry, const Protocol& protocol, const Catalog& catalog,
                  Offer& offer) {
  UELU_ASSIGN_OR_RETURN(const Listed<Activation>* plugin, Rival(entry, catalog));
  if (plugin != nullptr) {
    offer = {plugin->plugin, {}, plugin->file, offer.order, offer.by_default};
    return absl::OkStatus();
  }
  Activation& activation = offer.activation;
  // A user's uelu, formula or plugin, must not turn the shipped hard swish into something else.
  const bool means_shipped = IsShipped(entry.plugin_file);
  const auto written = std::ranges::find_if(protocol.activations, [&](const auto& other) {
    return other.formula && SameName(other.name, entry.plugin) &&
           (IsShipped(other.file) || !means_shipped);
  });
  if (written != protocol.activations.end()) {
    activation.formula = *written->formula;
    return absl::OkStatus();
  }
  const bool same_name = SameName(entry.plugin, entry.name);
  const Listed<Activation>* named = Named(catalog, entry.plugin);
  const Listed<Activation>* replaced = named == nullptr ? nullptr : named->replaced.get();
  const absl::StatusOr<const Listed<Activation>*> found =
      replaced != nullptr && means_shipped && !same_name ? replaced
                                                         : catalog.FindActivation(entry.plugin);
  UELU_RETURN_IF_ERROR(At(entry.plugin_place, found.status()));
  plugin = *found;
  if (replaced != nullptr && same_name) {
    // It keeps its own defaults, but a sweep is what the protocol is for.
    std::erase_if(offer.settings, [](const Node& setting) {
      return IsShipped(setting.file) && setting.kind != Node::Kind::kList;
    });
  }
  const Activation& base = plugin->plugin;
  activation.formula = base.formula;
  offer.file = plugin->file;
  if (SameName(base.name, entry.name)) {
    activation.name = base.name;
    activation.aliases.insert(activation.aliases.end(), base.aliases.begin(), base.aliases.end());
    if (activation.label.empty()) activation.label = base.label;
  }
  return absl::OkStatus();
}

// The values that one setting takes.
struct Axis {
  std::string name;
  std::vector<Value> values{};
  bool swept = false;
};

absl::StatusOr<Axis> ReadAxis(const std::vector<Setting>& declared, const std::string& owner,
                              const Node& node) {
  const std::vector<Node> items = ItemsOf(node);
  Axis axis{.name = "", .swept = !items.empty()};
  std::set<std::string> seen;
  for (const Node& item : axis.swept ? items : std::vector{node}) {
    UELU_ASSIGN_OR_RETURN(const Value value, ReadSetting(declared, owner, item));
    if (!seen.insert(FormatValue(value)).second) {
      return item.Error(
          absl::StrCat("has ", FormatValue(value), " repeated; give each value once"));
    }
    axis.name = value.name;
    axis.values.push_back(value);
  }
  return axis;
}

// The `index`th combination of the axes' values.
absl::StatusOr<ArmSpec> ArmAt(const Offer& offer, const std::vector<Axis>& axes,
                              std::size_t index) {
  const Activation& activation = offer.activation;
  ArmSpec arm{activation.name, activation.label, activation.aliases, offer.order};
  Settings settings;
  std::vector<std::string> remarks;
  for (const Axis& axis : axes) {
    const Value& value = axis.values[index % axis.values.size()];
    index /= axis.values.size();
    settings.Set(value);
    if (!axis.swept) continue;
    absl::StrAppend(&arm.name, "_", axis.name, "_", FormatValue(value));
    arm.sweep = activation.name;
    // A figure's horizontal axis is the last number that is swept.
    if (value.type == UELU_TYPE_NUMBER) arm.sweep_parameter = axis.name;
    remarks.push_back(absl::StrCat(axis.name, " = ", FormatValue(value)));
    arm.aliases.clear();
  }
  if (!remarks.empty()) absl::StrAppend(&arm.label, " (", absl::StrJoin(remarks, ", "), ")");
  arm.formula = formula::WithSettings(activation.formula, settings);
  arm.formula_hash = formula::Hash(arm.formula);
  UELU_RETURN_IF_ERROR(CheckName(arm.name));
  UELU_RETURN_IF_ERROR(At(arm.name, formula::Check(arm.formula)));
  return arm;
}

}  // namespace

std::vector<Offer> OfferActivations(const Protocol& protocol, const Catalog& catalog) {
  std::vector<Offer> offers;
  std::set<std::string> taken;
  for (const ActivationEntry& entry : protocol.activations) {
    Offer offer{{entry.name, entry.label, entry.aliases, {}},
                entry.settings,
                entry.file,
                std::ssize(offers),
                entry.by_default};
    offer.problem = Fill(entry, protocol, catalog, offer);
    offers.push_back(std::move(offer));
    taken.insert(absl::AsciiStrToLower(entry.name));
  }
  for (const Listed<Activation>& listed : catalog.activations) {
    if (taken.contains(absl::AsciiStrToLower(listed.plugin.name))) continue;
    offers.push_back({listed.plugin, {}, listed.file, kAfterTheProtocol, false, listed.clash});
  }
  for (Offer& offer : offers) {
    if (offer.activation.label.empty()) offer.activation.label = offer.activation.name;
    taken.insert(absl::AsciiStrToLower(offer.activation.name));
  }
  // A name wins over an alias, and an earlier alias over a later one.
  for (Offer& offer : offers) {
    std::erase_if(offer.activation.aliases, [&](const std::string& alias) {
      return !taken.insert(absl::AsciiStrToLower(alias)).second;
    });
  }
  return offers;
}

absl::StatusOr<const Offer*> FindOffer(const std::vector<Offer>& offers, std::string_view name) {
  std::vector<std::string> names;
  for (const Offer& offer : offers) {
    const Activation& activation = offer.activation;
    if (SameName(name, activation.name) || AmongNames(name, activation.aliases)) return &offer;
    names.push_back(activation.name);
    names.insert(names.end(), activation.aliases.begin(), activation.aliases.end());
  }
  return absl::NotFoundError(
      absl::StrCat("there is no activation \"", name, "\"", Suggestion(name, names)));
}

absl::StatusOr<std::vector<ArmSpec>> ArmsOf(const Offer& offer,
                                            const std::vector<Node>& overrides) {
  UELU_RETURN_IF_ERROR(offer.problem);
  const std::vector<Setting> declared = formula::ParameterSettings(offer.activation.formula);
  std::map<std::string, Axis> by_name;
  for (const std::vector<Node>* nodes : {&offer.settings, &overrides}) {
    for (const Node& node : *nodes) {
      UELU_ASSIGN_OR_RETURN(const Axis axis, ReadAxis(declared, offer.activation.name, node));
      by_name.insert_or_assign(axis.name, axis);
    }
  }
  // In the declared order, so that an arm's name does not depend on how it was asked for.
  std::vector<Axis> axes;
  std::size_t count = 1;
  for (const Setting& setting : declared) {
    if (!by_name.contains(setting.name())) continue;
    count *= axes.emplace_back(by_name.at(setting.name())).values.size();
    if (count > kLargestSweep) {
      return absl::InvalidArgumentError(absl::StrCat("the sweep of \"", offer.activation.name,
                                                     "\" has more arms than the limit of ",
                                                     kLargestSweep));
    }
  }
  std::vector<ArmSpec> arms;
  while (arms.size() < count) {
    UELU_ASSIGN_OR_RETURN(ArmSpec arm, ArmAt(offer, axes, arms.size()));
    arms.push_back(std::move(arm));
  }
  return arms;
}

}  // namespace uelu::host
