#include "host/plan/arms.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <functional>

#include "host/plan/overrides.hpp"
#include "host/plan/own_settings.hpp"
#include "host/plan/reporter_choices.hpp"
#include "host/plan/sweep.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::host {
namespace {

constexpr std::size_t kLargestSweep = 10'000;

absl::StatusOr<std::vector<const ResolvedActivation*>> ChooseActivations(
    const std::vector<ResolvedActivation>& activations, const std::vector<std::string>& names) {
  std::vector<const ResolvedActivation*> chosen;
  for (const ResolvedActivation& resolved : activations) {
    if (names.empty() && (resolved.by_default || resolved.problem.ok()))
      chosen.push_back(&resolved);
  }
  for (const std::string& name : names) {
    UELU_ASSIGN_OR_RETURN(const ResolvedActivation* resolved, FindActivation(activations, name));
    chosen.push_back(resolved);
  }
  if (chosen.empty()) return NotFound("there are no activations; give --plugin-dir");
  return chosen;
}

}  // namespace

absl::StatusOr<std::vector<ArmSpec>> ArmsOf(const ResolvedActivation& resolved,
                                            const std::vector<Node>& overrides,
                                            const std::vector<Setting>& of_experiment) {
  UELU_RETURN_IF_ERROR(resolved.problem);
  const Activation& activation = resolved.activation;
  const std::vector<Setting> declared = formula::ParameterSettings(resolved.Formulas());
  Sweep sweep(declared, activation.name);
  for (const std::vector<Node>* nodes : {&resolved.settings, &overrides}) {
    for (const Node& node : *nodes) {
      if (IsOwnSettings(node)) continue;
      if (FindSetting(declared, node.key) == nullptr &&
          FindSetting(of_experiment, node.key) != nullptr)
        return MisplacedExperimentSetting(node, activation.name);
      UELU_RETURN_IF_ERROR(sweep.Set(node, ItemsOf(node)));
    }
  }
  UELU_ASSIGN_OR_RETURN(
      const std::vector<SweepPoint> points,
      sweep.Points({}, kLargestSweep, absl::StrCat("the sweep of \"", activation.name, "\""),
                   "arms"));
  std::vector<ArmSpec> arms;
  for (const SweepPoint& point : points) {
    ArmSpec arm{.name = activation.name + NameSuffix(point.swept),
                .label = activation.label + LabelSuffix(point.swept),
                .aliases = point.swept.empty() ? activation.aliases : std::vector<std::string>(),
                .order = resolved.order,
                .formula = formula::WithSettings(activation.formula, point.settings),
                .sweep = point.swept.empty() ? "" : activation.name,
                .sweep_parameter = point.plotted};
    if (resolved.HasOwnMlp()) arm.formula_hash = formula::Hash(arm.formula);
    for (const auto& [role, formula] : resolved.roles)
      arm.roles.push_back({role, formula::WithSettings(formula, point.settings)});
    UELU_RETURN_IF_ERROR(CheckName(arm.name));
    for (const RoleFormula& each : arm.Formulas())
      UELU_RETURN_IF_ERROR(At(arm.name, formula::Check(each)));
    arms.push_back(std::move(arm));
  }
  return arms;
}

absl::StatusOr<Formula> SharedMlp(const std::vector<ResolvedActivation>& activations,
                                  const ActivationChanges& changes, const std::string& baseline) {
  using Preference = std::function<bool(const ResolvedActivation&)>;
  const auto is_named = [&](const auto& it) { return AmongNames(baseline, {it.name, it.label}); };
  const auto is_gelu = [](const ResolvedActivation& r) {
    return SameName(r.activation.name, kUsualBaseline);
  };
  const bool may_be_of_a_sweep = !FindActivation(activations, baseline).ok();
  const std::vector<Preference> preferences = {
      [&](const auto& r) { return is_named(r.activation); },
      [&](const auto& r) {
        return may_be_of_a_sweep && absl::StartsWithIgnoreCase(baseline, r.activation.name + "_");
      },
      [&](const auto& r) { return r.by_default && is_gelu(r); },
      [](const auto& r) { return r.by_default; }, is_gelu};
  for (const Preference& prefers : preferences) {
    for (const ResolvedActivation& resolved : activations) {
      if (!resolved.HasOwnMlp() || !prefers(resolved)) continue;
      const auto changed = changes.find(&resolved);
      UELU_ASSIGN_OR_RETURN(
          const std::vector<ArmSpec> arms,
          ArmsOf(resolved, changed == changes.end() ? std::vector<Node>() : changed->second));
      const auto named = std::ranges::find_if(arms, is_named);
      return (named == arms.end() ? arms.front() : *named).formula;
    }
  }
  return NotFound("no activation has a formula for the MLP; give one `plugin` or `formula`");
}

absl::StatusOr<std::vector<ArmSpec>> ArmsAlone(const Protocol& protocol, const Catalog& catalog,
                                               const std::vector<std::string>& names,
                                               const std::vector<std::string>& changes) {
  const std::vector<ResolvedActivation> activations = ResolveActivations(protocol, catalog);
  UELU_ASSIGN_OR_RETURN(const auto chosen, ChooseActivations(activations, names));
  UELU_ASSIGN_OR_RETURN(const auto overrides,
                        ReadOverrides(changes, protocol, activations, catalog));
  for (const Override& change : overrides) {
    if (change.experiment == nullptr && std::ranges::count(chosen, change.activation) > 0) continue;
    return Invalid(change.node.place,
                   ": this command takes only ACTIVATION.SETTING, of one that is chosen");
  }
  std::vector<ArmSpec> arms;
  for (const ResolvedActivation* resolved : chosen) {
    UELU_RETURN_IF_ERROR(resolved->problem);
    std::vector<Node> own;
    for (const Override& change : overrides) {
      if (change.activation == resolved) own.push_back(change.node);
    }
    UELU_ASSIGN_OR_RETURN(const std::vector<ArmSpec> more, ArmsOf(*resolved, own));
    arms.insert(arms.end(), more.begin(), more.end());
  }
  return arms;
}

}  // namespace uelu::host
