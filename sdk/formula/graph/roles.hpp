// The roles, which are the places in a model that a formula can have, and an arm's set of formulas.
#ifndef UELU_SDK_FORMULA_GRAPH_ROLES_HPP_
#define UELU_SDK_FORMULA_GRAPH_ROLES_HPP_

#include <absl/status/statusor.h>

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <uelu/formula.hpp>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::formula {

struct Role {
  const char* name;
  std::uint64_t takes;  // the UELU_TAKES_* flag that an experiment needs for it; 0 if none
  bool has_second_input;
  const char* place;  // in words that can follow "It goes"
};

// In the order in which an arm lists its formulas.
inline constexpr std::array<Role, 4> kRoles = {{
    {UELU_ROLE_MLP, 0, true, "between an MLP's linear layers"},
    {UELU_ROLE_NORM, UELU_TAKES_NORM, false,
     "in place of a norm's normalising, before that norm's weight and bias"},
    {UELU_ROLE_ATTENTION_GATE, UELU_TAKES_ATTENTION_GATE, true,
     "on attention's output, before its projection; any u is a new projection of attention's "
     "input"},
    {UELU_ROLE_LOGITS, UELU_TAKES_LOGITS, false, "on the logits, before the loss"},
}};
inline constexpr std::span<const Role> kOtherRoles = std::span(kRoles).subspan(1);

// Null if there is no role of that name.
const Role* FindRole(std::string_view name);
// For a name that a user has given. InvalidArgument lists the roles.
absl::StatusOr<const Role*> RoleNamed(std::string_view name);

// The names of the roles that an experiment with those UELU_TAKES_* flags has.
std::vector<std::string> RoleNames(std::uint64_t takes = ~std::uint64_t{0});

// As Check. InvalidArgument too if the role is unknown, or has no u and the formula reads one.
absl::Status Check(const RoleFormula& formula);

// Null if none of them has that role.
const Formula* FindFormula(std::span<const RoleFormula> formulas, std::string_view role);

// Adds the formula, or replaces the one with the same role. The list stays in kRoles' order.
void SetFormula(RoleFormula formula, std::vector<RoleFormula>& formulas);

// The ParameterSettings of all the formulas. If several have a setting of the same name, it is
// listed once, and applies to each of them.
std::vector<Setting> ParameterSettings(std::span<const RoleFormula> formulas);

// All their parameters, under the names that a run's tables give them, such as "norm_alpha".
std::vector<Parameter> NamedParameters(std::span<const RoleFormula> formulas);

// One hash of the roles' names and of each formula's Hash.
std::string Hash(std::span<const RoleFormula> formulas);

// Such as "max(z, 0); norm = tanh(alpha * z)".
std::string ToText(std::span<const RoleFormula> formulas);

// Whether they compute the same, with the same values of their parameters.
bool AreSame(const Formula& a, const Formula& b);
bool AreSame(std::span<const RoleFormula> a, std::span<const RoleFormula> b);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_GRAPH_ROLES_HPP_
