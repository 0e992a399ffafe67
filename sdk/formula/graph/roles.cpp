#include "sdk/formula/graph/roles.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "sdk/base/digest.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/check.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/parameters.hpp"

namespace uelu::formula {

const Role* FindRole(std::string_view name) {
  const auto* found = std::ranges::find(kRoles, name, &Role::name);
  return found == kRoles.end() ? nullptr : found;
}

absl::StatusOr<const Role*> RoleNamed(std::string_view name) {
  if (const Role* role = FindRole(name)) return role;
  return Invalid("\"", name, "\" is not a role; the roles are ", absl::StrJoin(RoleNames(), ", "));
}

std::vector<std::string> RoleNames(std::uint64_t takes) {
  std::vector<std::string> names;
  for (const Role& role : kRoles) {
    if ((role.takes & ~takes) == 0) names.emplace_back(role.name);
  }
  return names;
}

absl::Status Check(const RoleFormula& formula) {
  UELU_ASSIGN_OR_RETURN(const Role* role, RoleNamed(formula.role));
  UELU_RETURN_IF_ERROR(Check(formula.formula));
  if (role->has_second_input || !IsGated(formula.formula)) return absl::OkStatus();
  return Invalid("it reads u, but a formula for ", role->name, " has only the input z");
}

const Formula* FindFormula(std::span<const RoleFormula> formulas, std::string_view role) {
  const auto found = std::ranges::find(formulas, role, &RoleFormula::role);
  return found == formulas.end() ? nullptr : &found->formula;
}

void SetFormula(RoleFormula formula, std::vector<RoleFormula>& formulas) {
  std::erase_if(formulas, [&](const RoleFormula& old) { return old.role == formula.role; });
  formulas.push_back(std::move(formula));
  std::ranges::sort(formulas, {}, [](const RoleFormula& each) { return FindRole(each.role); });
}

std::vector<Setting> ParameterSettings(std::span<const RoleFormula> formulas) {
  std::vector<Setting> settings;
  for (const RoleFormula& each : formulas) {
    for (Setting& setting : ParameterSettings(each.formula)) {
      if (std::ranges::count(settings, setting.name(), &Setting::name) == 0)
        settings.push_back(std::move(setting));
    }
  }
  return settings;
}

std::vector<Parameter> NamedParameters(std::span<const RoleFormula> formulas) {
  std::vector<Parameter> parameters;
  for (const auto& [role, formula] : formulas) {
    for (const Parameter& parameter : formula.parameters)
      parameters.emplace_back(parameter).name = NameInRole(role, parameter.name);
  }
  return parameters;
}

std::string Hash(std::span<const RoleFormula> formulas) {
  std::string lines;
  for (const auto& [role, formula] : formulas)
    absl::StrAppend(&lines, role, " ", Hash(formula), "\n");
  return Sha256Of(lines);
}

std::string ToText(std::span<const RoleFormula> formulas) {
  return absl::StrJoin(formulas, "; ", [](std::string* text, const RoleFormula& each) {
    absl::StrAppend(text, each.role == UELU_ROLE_MLP ? "" : each.role + " = ",
                    ToText(each.formula));
  });
}

bool AreSame(const Formula& a, const Formula& b) {
  return std::ranges::is_permutation(a.parameters, b.parameters) && Hash(a) == Hash(b);
}

bool AreSame(std::span<const RoleFormula> a, std::span<const RoleFormula> b) {
  return std::ranges::equal(a, b, [](const RoleFormula& x, const RoleFormula& y) {
    return x.role == y.role && AreSame(x.formula, y.formula);
  });
}

}  // namespace uelu::formula
