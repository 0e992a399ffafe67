#include "host/store/identity.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "host/store/migrate.hpp"
#include "host/store/rounding.hpp"
#include "host/study/gains.hpp"
#include "host/study/setting_text.hpp"
#include "host/study/settled.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/precision.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/weights/safetensors.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

std::string Changed(std::string_view what, std::string_view now, std::string_view before) {
  return absl::StrCat(what, " is ", now.empty() ? "empty" : now, ", but was ",
                      before.empty() ? "empty" : before);
}

constexpr std::string_view kMetadataPrefix = "uelu.";

// A kind of term in an identity.
struct TermKind {
  std::string_view name;     // or the start of several names, if it ends in a dot
  std::string_view subject;  // what a message calls it; empty to use the rest of the name
  std::string_view caption;  // a readable term that messages show in place of a hash
};

// A message tells only of the first kind that differs, since the later ones often follow from it.
constexpr std::array<TermKind, 11> kTermKinds = {
    {{"plugin", "the plugin", ""},
     {"version", "the plugin's version", ""},
     {"dry_run", "--dry-run-modules", ""},
     {"formula_hash", "the formula", "formula"},
     {"roles_hash", "what it has besides the MLP", "roles"},
     {"parameter.", "", ""},
     {"own_settings", "what it sets of its own", ""},
     {"setting.", "", ""},
     {kRoundingFact, "what bf16 rounds", ""},
     {"data", "the dataset", "data_description"},
     {"seed", "the seed", ""}}};

std::string DescribeChange(const TermKind& kind, const std::string& name, const Identity& recorded,
                           const Identity& wanted) {
  const std::string caption(kind.caption);
  if (name == "data" && !recorded.contains(caption))
    return "the data, or its alphabet or tokenizer, is not the same";
  const std::string& shown =
      recorded.contains(caption) && wanted.contains(caption) ? caption : name;
  if (recorded.at(shown) == wanted.at(shown))
    return "the formula has other regions, or other kinds or bounds of parameters";
  return Changed(kind.subject.empty() ? name.substr(kind.name.size()) : kind.subject,
                 wanted.at(shown), recorded.at(shown));
}

// An absolute path is left out, since the data's fingerprint stands for the file.
void AddTerm(std::string_view kind, const Value& value, Identity& identity) {
  if (value.type != UELU_TYPE_PATH || !value.text.starts_with('/'))
    identity[absl::StrCat(kind, value.name)] = FormatValue(value);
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

Identity IdentityWithout(const std::vector<std::string>& ignored,
                         const ExperimentSpec& experiment) {
  const Dataset& data = experiment.dataset;
  Identity identity = {{"plugin", experiment.plugin},
                       {"version", absl::StrCat(experiment.version)},
                       {"dry_run", experiment.dry_run ? "on" : "off"},
                       {"data", data.fingerprint},
                       {"data_description", absl::StrCat("\"", data.description, "\" (",
                                                         data.fingerprint.substr(0, 12), ")")}};
  for (const Value& value : experiment.settings.values) {
    if (std::ranges::count(ignored, value.name) == 0) AddTerm("setting.", value, identity);
  }
  // An experiment that uses no gain has no gain settings, which is the same as having their
  // defaults.
  for (const Setting& gain : GainSettings()) {
    if (experiment.settings.Find(gain.name()) == nullptr &&
        std::ranges::count(ignored, gain.name()) == 0)
      AddTerm("setting.", gain.default_value, identity);
  }
  return identity;
}

}  // namespace

Identity IdentityOf(const ExperimentSpec& experiment) {
  return IdentityWithout(experiment.not_identity, experiment);
}

Identity IdentityOf(const ArmSpec& arm) {
  Identity identity = {{"formula_hash", arm.formula_hash},
                       {"formula", formula::ToText(arm.formula)}};
  identity["roles_hash"] = arm.roles.empty() ? kNoneOfItsOwn : formula::Hash(arm.roles);
  identity["roles"] = arm.roles.empty() ? kNoneOfItsOwn : formula::ToText(arm.roles);
  identity["own_settings"] =
      arm.settings.values.empty() ? kNoneOfItsOwn : FormatValues(arm.settings.values);
  for (const auto& [role, formula] : arm.Formulas()) {
    for (const Setting& setting : formula::SettingsOfEachParameter(formula))
      AddTerm("parameter." + NameInRole(role, ""), setting.default_value, identity);
  }
  for (const Value& value : arm.settings.values) AddTerm("setting.", value, identity);
  for (const Value& value : arm.tuned.values) AddTerm("setting.", value, identity);
  return identity;
}

Identity IdentityOf(const Trial& trial) {
  Identity identity = IdentityOf(*trial.arm);
  identity.merge(IdentityOf(*trial.experiment));
  if (TrainsInBf16(*trial.experiment, *trial.arm)) identity[kRoundingFact] = kRoundsActivations;
  if (IgnoresGatedWidth({trial.arm.get(), 1}, *trial.experiment))
    identity.erase(absl::StrCat("setting.", kGatedWidth));
  identity["seed"] = absl::StrCat(trial.seed);
  return identity;
}

Identity CheckpointMetadata(const Identity& identity) {
  Identity metadata;
  for (const auto& [name, text] : identity) {
    // The description may name a user's file, and checkpoints are shared.
    if (name != "data_description") metadata[absl::StrCat(kMetadataPrefix, name)] = text;
  }
  return metadata;
}

Identity IdentityOfCheckpoint(const fs::path& file) {
  Identity recorded;
  for (const auto& [key, text] : weights::ReadSafetensorsMetadata(file).value_or(Identity())) {
    if (std::string_view name = key; absl::ConsumePrefix(&name, kMetadataPrefix))
      recorded.emplace(name, text);
  }
  return recorded;
}

std::string CheckpointDifference(const fs::path& file, const Identity& wanted) {
  Identity recorded = IdentityOfCheckpoint(file);
  MigrateCheckpointIdentity(wanted, recorded);
  return Difference(recorded, wanted);
}

std::string Difference(const Identity& recorded, const Identity& wanted) {
  for (const TermKind& kind : kTermKinds) {
    std::vector<std::string> changes;
    for (const auto& [name, text] : wanted) {
      if (kind.name.ends_with('.') ? !name.starts_with(kind.name) : name != kind.name) continue;
      const auto before = recorded.find(name);
      if (before != recorded.end() && before->second != text)
        changes.push_back(DescribeChange(kind, name, recorded, wanted));
    }
    if (!changes.empty()) return absl::StrJoin(changes, "; ");
  }
  return "";
}

std::string Difference(const ExperimentSpec& recorded, const ExperimentSpec& wanted,
                       const std::vector<Setting>& declared) {
  if (wanted.plugin == recorded.plugin && wanted.design.tuned != recorded.design.tuned) {
    return Changed("the list of tuned settings", absl::StrJoin(wanted.design.tuned, ", "),
                   absl::StrJoin(recorded.design.tuned, ", "));
  }
  if (wanted.RunsCommand() && recorded.RunsCommand()) {
    if (std::string change = AddedOrRemovedSetting(recorded, wanted); !change.empty())
      return change;
  }
  // A setting that the record left out of its identity must still agree, if `wanted` includes it.
  Identity before = IdentityWithout(wanted.not_identity, recorded);
  for (const Setting& setting : declared) {
    if (recorded.settings.Find(setting.name()) == nullptr && !IsSettledOnce(setting))
      AddTerm("setting.", setting.default_value, before);
  }
  return Difference(before, IdentityOf(wanted));
}

std::string Difference(const ArmSpec& recorded, const ArmSpec& wanted) {
  const bool same_arm = wanted.formula_hash == recorded.formula_hash &&
                        wanted.formula.parameters == recorded.formula.parameters &&
                        wanted.settings.values == recorded.settings.values &&
                        formula::AreSame(wanted.roles, recorded.roles);
  if (same_arm && wanted.tuned.values == recorded.tuned.values) return "";
  const std::string difference = Difference(IdentityOf(recorded), IdentityOf(wanted));
  return same_arm && !difference.empty() ? "after tuning, " + difference : difference;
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
