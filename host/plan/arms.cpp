#include "host/plan/arms.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "host/plan/overrides.hpp"
#include "host/plan/sweep.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/parameters.hpp"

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
                                            const std::vector<Node>& overrides) {
  UELU_RETURN_IF_ERROR(resolved.problem);
  const Activation& activation = resolved.activation;
  Sweep sweep(formula::ParameterSettings(activation.formula), activation.name);
  for (const std::vector<Node>* nodes : {&resolved.settings, &overrides}) {
    for (const Node& node : *nodes) UELU_RETURN_IF_ERROR(sweep.Set(node, ItemsOf(node)));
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
    arm.formula_hash = formula::Hash(arm.formula);
    UELU_RETURN_IF_ERROR(CheckName(arm.name));
    UELU_RETURN_IF_ERROR(At(arm.name, formula::Check(arm.formula)));
    arms.push_back(std::move(arm));
  }
  return arms;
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
