// The checks of a formula that come before training.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "host/plan/arms.hpp"
#include "host/terminal/console.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/audit.hpp"

namespace uelu::host {

std::string UnmetNeedOf(const Formula& formula, const ExperimentPlugin& plugin) {
  const std::uint64_t lacking = formula::NeedsOf(formula) & ~plugin.takes;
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

void WarnOfFaultyFormulas(const Study& study) {
  constexpr std::size_t kMostOfOneSweep = 16;
  std::map<std::string, std::vector<std::vector<Parameter>>> audited;  // by the formula's hash
  std::set<std::string> said;
  for (const PlannedExperiment& experiment : study.experiments) {
    for (const ArmSpec& arm : experiment.arms) {
      auto& variants = audited[arm.formula_hash];
      if (variants.size() == kMostOfOneSweep ||
          std::ranges::count(variants, arm.formula.parameters) > 0)
        continue;
      variants.push_back(arm.formula.parameters);
      const formula::Findings findings = formula::Audit(arm.formula);
      for (const auto* list : {&findings.faults, &findings.warnings}) {
        for (const std::string& finding : *list) {
          if (said.insert(arm.formula_hash + finding).second)
            Warn(absl::StrCat("in the formula of ", arm.name, ", ", finding));
        }
      }
    }
  }
}

}  // namespace uelu::host
