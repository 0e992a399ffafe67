// The activations that a command can use: a protocol's entries and the plugins, each name once.
#ifndef UELU_HOST_PLAN_ACTIVATIONS_HPP_
#define UELU_HOST_PLAN_ACTIVATIONS_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/protocol/protocol.hpp"

namespace uelu::host {

struct ResolvedActivation {
  // Its parameters have the values that the plugin or the written formula gives, before `settings`.
  // Its formula is the MLP's, and has no nodes if the arm is to use the baseline's.
  Activation activation;
  std::vector<Node> settings{};  // of its [activations.NAME] table
  std::filesystem::path file{};
  std::int64_t order = 0;
  bool by_default = false;
  absl::Status problem{};            // why it cannot be used, such as a plugin that is missing
  std::vector<RoleFormula> roles{};  // its formulas besides the MLP's

  bool HasOwnMlp() const { return !activation.formula.nodes.empty(); }
  std::vector<RoleFormula> Formulas() const { return AllFormulas(activation.formula, roles); }
};

// The protocol's entries in its order, and then the other plugins.
std::vector<ResolvedActivation> ResolveActivations(const Protocol& protocol,
                                                   const Catalog& catalog);

// By name or alias, in any letter case. NotFound suggests the nearest.
absl::StatusOr<const ResolvedActivation*> FindActivation(
    const std::vector<ResolvedActivation>& activations, std::string_view name);

}  // namespace uelu::host

#endif  // UELU_HOST_PLAN_ACTIVATIONS_HPP_
