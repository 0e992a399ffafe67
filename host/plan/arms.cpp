#include "host/plan/arms.hpp"

#include <absl/strings/str_cat.h>

#include <map>

#include "host/plan/grid.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/names.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/parameters.hpp"

namespace uelu::host {
namespace {

constexpr std::size_t kLargestSweep = 10'000;

absl::StatusOr<ArmSpec> ArmAt(const ResolvedActivation& resolved, const Combination& combination) {
  const Activation& activation = resolved.activation;
  ArmSpec arm{activation.name + NameSuffix(combination.swept),
              activation.label + LabelSuffix(combination.swept), activation.aliases,
              resolved.order};
  for (const Value& value : combination.swept) {
    arm.sweep = activation.name;
    // A figure's horizontal axis is the last number that is swept.
    if (value.type == UELU_TYPE_NUMBER) arm.sweep_parameter = value.name;
    arm.aliases.clear();
  }
  arm.formula = formula::WithSettings(activation.formula, combination.settings);
  arm.formula_hash = formula::Hash(arm.formula);
  UELU_RETURN_IF_ERROR(CheckName(arm.name));
  UELU_RETURN_IF_ERROR(At(arm.name, formula::Check(arm.formula)));
  return arm;
}

}  // namespace

absl::StatusOr<std::vector<ArmSpec>> ArmsOf(const ResolvedActivation& resolved,
                                            const std::vector<Node>& overrides) {
  UELU_RETURN_IF_ERROR(resolved.problem);
  const std::vector<Setting> declared = formula::ParameterSettings(resolved.activation.formula);
  std::map<std::string, Axis> by_name;
  for (const std::vector<Node>* nodes : {&resolved.settings, &overrides}) {
    for (const Node& node : *nodes) {
      UELU_ASSIGN_OR_RETURN(const Axis axis,
                            ReadAxis(declared, resolved.activation.name, node, ItemsOf(node)));
      by_name.insert_or_assign(axis.points[0][0].name, axis);
    }
  }
  // In the declared order, so that an arm's name does not depend on how it was asked for.
  std::vector<Axis> axes;
  for (const Setting& setting : declared) {
    if (by_name.contains(setting.name())) axes.push_back(by_name.at(setting.name()));
  }
  UELU_ASSIGN_OR_RETURN(
      const std::vector<Combination> combinations,
      Combine(axes, kLargestSweep, absl::StrCat("the sweep of \"", resolved.activation.name, "\""),
              "arms"));
  std::vector<ArmSpec> arms;
  for (const Combination& combination : combinations) {
    UELU_ASSIGN_OR_RETURN(ArmSpec arm, ArmAt(resolved, combination));
    arms.push_back(std::move(arm));
  }
  return arms;
}

}  // namespace uelu::host
