#include "sdk/formula/graph/check.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <string>
#include <uelu/scalar.hpp>

#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/parameters.hpp"

namespace uelu::formula {
namespace {

constexpr std::size_t kMaxNameLength = 64;

absl::Status CheckNumber(std::string_view what, double value) {
  if (std::abs(value) <= std::numeric_limits<float>::max()) return absl::OkStatus();
  return Invalid(what, " is ", FormatNumber(value), ", but must be finite in float32");
}

absl::Status CheckValue(std::string_view what, double value, const Parameter& parameter) {
  UELU_RETURN_IF_ERROR(CheckNumber(what, value));
  if (!parameter.lower_bound || value > *parameter.lower_bound) return absl::OkStatus();
  return Invalid(what, " is ", FormatNumber(value), ", but must be above ",
                 FormatNumber(*parameter.lower_bound));
}

bool IsName(std::string_view name, std::string_view punctuation) {
  return !name.empty() && name.size() <= kMaxNameLength && !absl::ascii_isdigit(name.front()) &&
         std::ranges::all_of(name, [&](char c) {
           return absl::ascii_isalnum(c) || punctuation.find(c) != std::string_view::npos;
         });
}

absl::Status CheckParameter(const Parameter& parameter) {
  if (!IsName(parameter.name, "_")) {
    return Invalid("a name is up to ", kMaxNameLength,
                   " ASCII letters, digits and underscores, and does not start with a digit");
  }
  if (parameter.name == "z") return Invalid("z is the input; choose another name");
  if (!parameter.weight_name.empty() && !IsName(parameter.weight_name, "_.")) {
    return Invalid("a weight's name is up to ", kMaxNameLength,
                   " ASCII letters, digits, underscores and dots, and does not start with a digit");
  }
  if (parameter.kind > UELU_PARAMETER_TRAINABLE) return Invalid("unknown kind ", parameter.kind);
  if (parameter.scope > UELU_SCOPE_CHANNEL) return Invalid("unknown scope ", parameter.scope);
  if (parameter.schedule > UELU_SCHEDULE_CONSTANT)
    return Invalid("unknown schedule ", parameter.schedule);
  UELU_RETURN_IF_ERROR(CheckNumber("its spread", parameter.spread));
  if (parameter.spread < 0) return Invalid("its spread is negative");
  if (parameter.spread > 0 && (parameter.kind != UELU_PARAMETER_TRAINABLE || parameter.lower_bound))
    return Invalid("only a trainable parameter with no bound can start at random");
  UELU_RETURN_IF_ERROR(CheckNumber("its bound", parameter.lower_bound.value_or(0)));
  UELU_RETURN_IF_ERROR(CheckValue("its value", parameter.value, parameter));
  return parameter.kind == UELU_PARAMETER_SCHEDULED
             ? CheckValue("its end value", parameter.end_value, parameter)
             : CheckNumber("its end value", parameter.end_value);
}

absl::Status CheckParameters(const Formula& formula) {
  if (formula.parameters.size() > kMaxParameters) {
    return Invalid("the formula has ", formula.parameters.size(), " parameters; the limit is ",
                   kMaxParameters);
  }
  std::set<std::string> weights;
  for (const Parameter& parameter : formula.parameters) {
    const std::string place = absl::StrCat(
        "parameter \"", absl::Utf8SafeCEscape(parameter.name.substr(0, 2 * kMaxNameLength)), "\"");
    UELU_RETURN_IF_ERROR(At(place, CheckParameter(parameter)));
    if (!parameter.weight_name.empty() && !weights.insert(parameter.weight_name).second)
      return Invalid(place, ": another parameter has the weight name ", parameter.weight_name);
  }
  std::set<std::string> settings;
  for (const Setting& setting : ParameterSettings(formula)) {
    if (settings.insert(setting.name()).second) continue;
    return Invalid("the parameters give two settings named \"", setting.name(),
                   "\"; rename a parameter");
  }
  return absl::OkStatus();
}

absl::Status CheckNode(const UeluNode& node, std::size_t index, std::size_t parameter_count) {
  const Operation* operation = FindOperation(node.op);
  if (operation == nullptr)
    return Invalid("unknown operation ", node.op, "; the plugin may need a newer uelu");
  for (const std::uint32_t operand : OperandsOf(node)) {
    if (operand >= index) return Invalid("its operand ", operand, " is not an earlier node");
  }
  if (node.op == UELU_OP_INPUT && node.operands[0] > UELU_INPUT_U) {
    return Invalid("it reads input ", node.operands[0],
                   ", but an activation has only input 0, z, and input 1, u");
  }
  if (node.op == UELU_OP_PARAMETER && node.operands[0] >= parameter_count) {
    return Invalid("it reads parameter ", node.operands[0], ", but the formula has ",
                   parameter_count);
  }
  const std::size_t used =
      node.op == UELU_OP_PARAMETER || node.op == UELU_OP_INPUT ? 1 : operation->arity;
  if (std::any_of(node.operands + used, std::end(node.operands), [](auto i) { return i != 0; }) ||
      (node.op != UELU_OP_CONSTANT && node.constant != 0)) {
    return Invalid("the fields that \"", operation->spelling, "\" does not use must be 0");
  }
  return CheckNumber("a constant", node.constant);
}

absl::Status CheckReductions(const Formula& formula) {
  std::vector<std::size_t> depths;
  std::size_t count = 0;
  for (const UeluNode& node : formula.nodes) {
    std::size_t depth = 0;
    for (const std::uint32_t operand : OperandsOf(node)) depth = std::max(depth, depths[operand]);
    if (IsReduction(node.op) && ++depth > kMaxReductionDepth)
      return Invalid("the formula nests reductions past the limit of ", kMaxReductionDepth,
                     " deep");
    if (IsReduction(node.op) && ++count > kMaxReductions)
      return Invalid("the formula has more reductions than the limit of ", kMaxReductions);
    depths.push_back(depth);
  }
  return absl::OkStatus();
}

absl::Status CheckRoots(const Formula& formula) {
  const std::size_t count = formula.nodes.size();
  if (formula.output >= count) {
    return Invalid("the output is node ", formula.output, ", but the formula has ", count,
                   " nodes");
  }
  if (!formula.regions) return absl::OkStatus();
  const std::vector<bool> depends = DependsOnInput(formula.nodes);
  for (const std::uint64_t bound : {formula.regions->closed_below, formula.regions->open_above}) {
    if (bound >= count) {
      return Invalid("a region's bound is node ", bound, ", but the formula has ", count, " nodes");
    }
    if (depends[bound]) return Invalid("a region's bound may use parameters, but not z or u");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Check(const Formula& formula) {
  if (formula.nodes.size() > kMaxNodes) {
    return Invalid("the formula has ", formula.nodes.size(), " nodes; the limit is ", kMaxNodes);
  }
  UELU_RETURN_IF_ERROR(CheckParameters(formula));
  for (std::size_t i = 0; i < formula.nodes.size(); ++i) {
    const absl::Status status = CheckNode(formula.nodes[i], i, formula.parameters.size());
    if (!status.ok()) return At(absl::StrCat("node ", i, " of the formula"), status);
  }
  if (IsGated(formula) && std::ranges::count(formula.parameters, "u", &Parameter::name) > 0)
    return Invalid("parameter \"u\": u is the second input; choose another name");
  UELU_RETURN_IF_ERROR(CheckReductions(formula));
  return CheckRoots(formula);
}

}  // namespace uelu::formula
