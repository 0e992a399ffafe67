// A formula as plain data. Authors of activations build one through activation.hpp.
#ifndef UELU_FORMULA_HPP_
#define UELU_FORMULA_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "abi.h"
#include "detail/loan.hpp"

namespace uelu {

struct Parameter {
  std::string name;
  std::uint32_t kind = UELU_PARAMETER_FIXED;
  double value = 0;
  double end_value = 0;
  std::optional<double> lower_bound{};
  std::uint16_t schedule = UELU_SCHEDULE_LINEAR;
  std::uint16_t scope = UELU_SCOPE_MODEL;
  bool weight_decay = true;
  std::string weight_name{};
  double spread = 0;  // of a random initial value; see UeluParameter
  bool uniform = false;

  bool operator==(const Parameter&) const = default;

  const UeluParameter* Lend(Loan& loan) const {
    const std::uint32_t flags = (lower_bound ? UELU_PARAMETER_BOUNDED_BELOW : 0) |
                                (weight_decay ? 0 : UELU_PARAMETER_NO_WEIGHT_DECAY) |
                                (uniform ? UELU_PARAMETER_UNIFORM_START : 0);
    return loan.Own(UeluParameter{sizeof(UeluParameter), kind, name.c_str(), weight_name.c_str(),
                                  value, end_value, lower_bound.value_or(0), flags, schedule, scope,
                                  spread});
  }
  static Parameter Copy(const UeluParameter* lent) {
    const auto p = detail::ReadStruct(lent, "a parameter");
    const bool bounded = (p.flags & UELU_PARAMETER_BOUNDED_BELOW) != 0;
    return {detail::Text(p.name),
            p.kind,
            p.value,
            p.end_value,
            bounded ? std::optional(p.lower_bound) : std::nullopt,
            p.schedule,
            p.scope,
            (p.flags & UELU_PARAMETER_NO_WEIGHT_DECAY) == 0,
            detail::Text(p.weight_name),
            p.spread,
            (p.flags & UELU_PARAMETER_UNIFORM_START) != 0};
  }
};

// The nodes at which an input passes from closed to transition, and from transition to open.
struct RegionBounds {
  std::uint64_t closed_below = 0;
  std::uint64_t open_above = 0;
};

struct Formula {
  std::vector<UeluNode> nodes;
  std::vector<Parameter> parameters;
  std::uint64_t output = 0;
  std::optional<RegionBounds> regions{};

  const UeluFormula* Lend(Loan& loan) const {
    const RegionBounds bounds = regions.value_or(RegionBounds{});
    const std::uint32_t flags = regions ? UELU_FORMULA_HAS_REGIONS : 0;
    return loan.Own(UeluFormula{sizeof(UeluFormula), flags, nodes.data(), nodes.size(),
                                loan.List(parameters), parameters.size(), output,
                                bounds.closed_below, bounds.open_above});
  }
  static Formula Copy(const UeluFormula* lent) {
    const auto f = detail::ReadStruct(lent, "a formula");
    detail::RequireItems(f.nodes, f.node_count);
    Formula copy{{f.nodes, f.nodes + f.node_count},
                 detail::CopyList<Parameter>(f.parameters, f.parameter_count),
                 f.output};
    if ((f.flags & UELU_FORMULA_HAS_REGIONS) != 0) copy.regions = {f.closed_below, f.open_above};
    return copy;
  }
};

// A formula with the place in a model that it is for. See abi/ext/roles.h.
struct RoleFormula {
  std::string role;  // UELU_ROLE_*
  Formula formula;

  static const UeluRoleFormula* LendAll(const std::vector<RoleFormula>& formulas, Loan& loan) {
    std::vector<UeluRoleFormula> lent;
    lent.reserve(formulas.size());
    for (const auto& [role, formula] : formulas) lent.push_back({role.c_str(), formula.Lend(loan)});
    return loan.Own(std::move(lent))->data();
  }

  static std::vector<RoleFormula> CopyAll(const UeluRoleFormula* lent, std::uint64_t count) {
    detail::RequireItems(lent, count);
    std::vector<RoleFormula> copies;
    for (std::uint64_t i = 0; i < count; ++i)
      copies.push_back({detail::Text(lent[i].role), Formula::Copy(lent[i].formula)});
    return copies;
  }
};

// The name under which a run records one of a role's tables or parameters, such as "norm_shapes"
// for "shapes". Names in the MLP's role have no prefix.
inline std::string NameInRole(std::string_view role, std::string_view name) {
  return (role == UELU_ROLE_MLP ? "" : std::string(role) + "_") + std::string(name);
}

// The MLP's formula, if it has any nodes, and then the others.
inline std::vector<RoleFormula> AllFormulas(const Formula& mlp, std::vector<RoleFormula> others) {
  if (!mlp.nodes.empty()) others.insert(others.begin(), {UELU_ROLE_MLP, mlp});
  return others;
}

struct Activation {
  std::string name;
  std::string label;
  std::vector<std::string> aliases;
  Formula formula;
  std::string citation{};
  std::string role = UELU_ROLE_MLP;  // it crosses the ABI through abi/ext/roles.h

  const UeluActivation* Lend(Loan& loan) const {
    return loan.Own(UeluActivation{sizeof(UeluActivation), 0, name.c_str(), label.c_str(),
                                   loan.Texts(aliases), aliases.size(), formula.Lend(loan),
                                   citation.c_str()});
  }
  static Activation Copy(const UeluActivation* lent) {
    const auto a = detail::ReadStruct(lent, "an activation");
    return {detail::Text(a.name), detail::Text(a.label),
            detail::CopyTexts(a.aliases, a.alias_count), Formula::Copy(a.formula),
            detail::Text(a.citation)};
  }
};

}  // namespace uelu

#endif  // UELU_FORMULA_HPP_
