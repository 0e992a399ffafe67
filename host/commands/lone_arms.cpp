#include "host/commands/lone_arms.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "host/plan/activations.hpp"
#include "host/plan/arms.hpp"
#include "host/plan/overrides.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

absl::StatusOr<std::vector<const ResolvedActivation*>> Choose(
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
  if (chosen.empty()) return absl::NotFoundError("there are no activations; give --plugin-dir");
  return chosen;
}

}  // namespace

absl::StatusOr<std::vector<ArmSpec>> ArmsAlone(const LoadedProtocol& loaded,
                                               const std::vector<std::string>& names,
                                               const std::vector<std::string>& changes) {
  const std::vector<ResolvedActivation> activations =
      ResolveActivations(loaded.protocol, loaded.catalog);
  UELU_ASSIGN_OR_RETURN(const auto chosen, Choose(activations, names));
  UELU_ASSIGN_OR_RETURN(const auto overrides,
                        ReadOverrides(changes, loaded.protocol, activations, loaded.catalog));
  for (const Override& change : overrides) {
    if (change.experiment == nullptr && std::ranges::count(chosen, change.activation) > 0) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        change.node.place, ": this command takes only ACTIVATION.SETTING, of one that is chosen"));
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
