// The checks of a formula that come before training.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "host/plan/arms.hpp"
#include "host/study/gains.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/formula/inspect/audit.hpp"

namespace uelu::host {

std::string MissingPlaceOf(const std::string& role, const ExperimentPlugin& plugin) {
  if ((formula::FindRole(role)->takes & ~plugin.takes) == 0) return "";
  return absl::StrCat(role, ": the plugin \"", plugin.name, "\" has no such place, but only ",
                      absl::StrJoin(formula::RoleNames(plugin.takes), ", "));
}

std::string UnmetNeedOf(const RoleFormula& formula, const ExperimentPlugin& plugin) {
  if (const std::string missing = MissingPlaceOf(formula.role, plugin); !missing.empty())
    return "has a formula for " + missing;
  std::uint64_t lacking = formula::NeedsOf(formula.formula) & ~plugin.takes;
  // A model that has a gate on attention gives it its u, whatever its MLPs take.
  if (formula.role != UELU_ROLE_MLP) lacking &= ~std::uint64_t{UELU_TAKES_GATES};
  for (const auto& [need, what, flag] :
       {std::tuple{UELU_TAKES_GATES, "is gated, and needs a second input u", "UELU_TAKES_GATES"},
        {UELU_TAKES_REDUCTIONS, "reduces over channels", "UELU_TAKES_REDUCTIONS"},
        {UELU_TAKES_RANDOM_STARTS, "has a parameter that starts at random",
         "UELU_TAKES_RANDOM_STARTS"}}) {
    if ((lacking & need) != 0)
      return absl::StrCat(what, ": the plugin \"", plugin.name, "\" does not declare ", flag);
  }
  return "";
}

absl::Status CheckTaken(const ArmSpec& arm, const std::string& place,
                        const ExperimentPlugin& plugin) {
  const std::vector<RoleFormula> formulas = arm.Formulas();
  for (const RoleFormula& each : formulas) {
    const std::string need = UnmetNeedOf(each, plugin);
    if (need.empty()) continue;
    return Invalid(place, " cannot train \"", arm.name, "\", which ", need,
                   ". Leave one of the two out with --experiments or --activations");
  }
  std::set<std::string> names;
  for (const Parameter& parameter : formula::NamedParameters(formulas)) {
    if (names.insert(parameter.name).second) continue;
    return Invalid("the tables would call two parameters of \"", arm.name, "\" ", parameter.name,
                   "; rename one");
  }
  return absl::OkStatus();
}

absl::Status CheckOutputCanBeMatched(const ArmSpec& arm, const PlannedExperiment& experiment) {
  const auto match = [&](const ExperimentSpec& spec) {
    return FormulaForPlugin(WithOwnSettings(spec, arm.settings), arm.formula).status();
  };
  const auto matches = [&](const ExperimentSpec& spec) { return match(spec).ok(); };
  if (std::ranges::any_of(experiment.candidates, matches)) return absl::OkStatus();
  return At(absl::StrCat(experiment.spec.name, " ", arm.name),
            match(experiment.candidates.empty() ? experiment.spec : experiment.candidates.front()));
}

void WarnOfFaultyFormulas(const Study& study) {
  constexpr std::size_t kMostOfOneSweep = 16;
  std::map<std::string, std::vector<std::vector<Parameter>>> audited;  // by the formula's hash
  std::set<std::string> said;
  const auto audit = [&](const std::string& arm, const RoleFormula& each) {
    const std::string hash = formula::Hash(each.formula);
    auto& variants = audited[hash];
    if (variants.size() == kMostOfOneSweep ||
        std::ranges::count(variants, each.formula.parameters) > 0)
      return;
    variants.push_back(each.formula.parameters);
    const formula::Findings findings = formula::Audit(each.formula);
    for (const auto* list : {&findings.faults, &findings.warnings}) {
      for (const std::string& finding : *list) {
        if (!said.insert(hash + finding).second) continue;
        Warn(absl::StrCat("in the ", each.role == UELU_ROLE_MLP ? "" : each.role + " ",
                          "formula of ", arm, ", ", finding));
      }
    }
  };
  for (const PlannedExperiment& experiment : study.experiments) {
    for (const ArmSpec& arm : experiment.arms) {
      for (const RoleFormula& each : arm.Formulas()) audit(arm.name, each);
    }
  }
}

}  // namespace uelu::host
