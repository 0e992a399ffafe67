#include "host/plan/arms.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <map>
#include <set>

#include "host/protocol/setting_value.hpp"
#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/check.hpp"
#include "sdk/formula/identity.hpp"
#include "sdk/formula/parameters.hpp"

namespace uelu::host {
namespace {

constexpr std::size_t kLargestSweep = 10'000;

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
absl::StatusOr<ArmSpec> ArmAt(const ResolvedActivation& resolved, const std::vector<Axis>& axes,
                              std::size_t index) {
  const Activation& activation = resolved.activation;
  ArmSpec arm{activation.name, activation.label, activation.aliases, resolved.order};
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

absl::StatusOr<std::vector<ArmSpec>> ArmsOf(const ResolvedActivation& resolved,
                                            const std::vector<Node>& overrides) {
  UELU_RETURN_IF_ERROR(resolved.problem);
  const std::vector<Setting> declared = formula::ParameterSettings(resolved.activation.formula);
  std::map<std::string, Axis> by_name;
  for (const std::vector<Node>* nodes : {&resolved.settings, &overrides}) {
    for (const Node& node : *nodes) {
      UELU_ASSIGN_OR_RETURN(const Axis axis, ReadAxis(declared, resolved.activation.name, node));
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
      return absl::InvalidArgumentError(absl::StrCat("the sweep of \"", resolved.activation.name,
                                                     "\" has more arms than the limit of ",
                                                     kLargestSweep));
    }
  }
  std::vector<ArmSpec> arms;
  while (arms.size() < count) {
    UELU_ASSIGN_OR_RETURN(ArmSpec arm, ArmAt(resolved, axes, arms.size()));
    arms.push_back(std::move(arm));
  }
  return arms;
}

}  // namespace uelu::host
