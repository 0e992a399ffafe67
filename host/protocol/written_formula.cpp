// The formulas that a protocol writes out: the keys formula, parameters and regions, and a key for
// each role besides the MLP's.
#include <absl/strings/str_cat.h>

#include "host/protocol/entries.hpp"
#include "host/protocol/setting_value.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/formula/text/line.hpp"
#include "sdk/formula/text/parse.hpp"

namespace uelu::host {
namespace {

using Kind = Node::Kind;

absl::StatusOr<Parameter> ReadParameter(const Node& node) {
  if (node.kind != Kind::kTable) {
    UELU_ASSIGN_OR_RETURN(const Value value, ReadValue(Setting::Number(node.key, 0, ""), node));
    return Parameter{.name = node.key, .value = value.number};
  }
  TableReader table(node);
  const std::optional<Value> above = table.Read(Setting::Number("above", 0, ""));
  const auto bounded = [&](const char* key) {
    const Setting setting = Setting::Number(key, 0, "");
    return table.Read(above ? setting.Above(above->number) : setting);
  };
  const std::optional<Value> value = bounded("value");
  const std::optional<Value> end = bounded("end");
  const std::optional<Value> deviation = table.Read(Setting::Number("sd", 0, "").AtLeast(0));
  const std::optional<Value> half_width =
      table.Read(Setting::Number("half_width", 0, "").AtLeast(0));
  const std::optional<Value> trainable = table.Read(Setting::Bool("trainable", false, ""));
  const std::optional<Value> schedule =
      table.Read(Setting::Text("schedule", "", "").OneOf({"linear", "cosine", "constant"}));
  UELU_RETURN_IF_ERROR(table.Finish());
  if (!value) return node.Error("needs a value, as in { value = 1.0, trainable = true }");
  if (schedule && !end) return node.Error("has a schedule, so it needs an `end` value");

  Parameter parameter{.name = node.key, .value = value->number};
  if (above) parameter.lower_bound = above->number;
  if (deviation && half_width) return node.Error("has both sd and half_width; keep one");
  if (deviation || half_width) parameter.spread = (deviation ? deviation : half_width)->number;
  parameter.uniform = half_width && parameter.spread > 0;
  if (trainable && trainable->integer != 0) {
    if (end) return node.Error("is trainable, so it cannot have an `end` value too");
    parameter.kind = UELU_PARAMETER_TRAINABLE;
  } else if (end) {
    parameter.kind = UELU_PARAMETER_SCHEDULED;
    parameter.end_value = end->number;
    if (schedule && schedule->text == "cosine") parameter.schedule = UELU_SCHEDULE_COSINE;
    if (schedule && schedule->text == "constant") parameter.schedule = UELU_SCHEDULE_CONSTANT;
  }
  return parameter;
}

absl::StatusOr<std::string> ReadEdge(const Node& node) {
  if (node.kind == Kind::kText) return node.text;
  UELU_ASSIGN_OR_RETURN(const Value value, ReadValue(Setting::Number(node.key, 0, ""), node));
  return FormatNumber(value.number);
}

absl::StatusOr<Formula> Build(formula::Source source, const Node& expression, const Node* regions) {
  source.expression = expression.text;
  // It is parsed without the regions first, so that an error names the line of the key that is at
  // fault.
  absl::StatusOr<Formula> formula = formula::Parse(source);
  if (!formula.ok()) return At(expression.place, formula.status());
  if (regions == nullptr) return formula;
  if (regions->kind != Kind::kList || regions->children.size() != 2) {
    return regions->Error("must be two edges, as in [\"-beta\", \"beta\"]");
  }
  UELU_ASSIGN_OR_RETURN(const std::string closed_below, ReadEdge(regions->children[0]));
  UELU_ASSIGN_OR_RETURN(const std::string open_above, ReadEdge(regions->children[1]));
  source.regions = {closed_below, open_above};
  formula = formula::Parse(source);
  if (!formula.ok()) return At(regions->place, formula.status());
  return formula;
}

// Builds the formula of one role. It keeps only the parameters that it reads, and marks those in
// `is_read`.
absl::StatusOr<RoleFormula> BuildForRole(formula::Source source, const Node& expression,
                                         std::vector<bool>& is_read) {
  for (Parameter& parameter : source.parameters) {
    if (parameter.kind == UELU_PARAMETER_TRAINABLE)
      parameter.scope = formula::WrittenScope(expression.key);
  }
  UELU_ASSIGN_OR_RETURN(const Formula whole, Build(source, expression, nullptr));
  const std::vector<bool> used = formula::UsedParameters(whole);
  for (std::size_t i = 0; i < is_read.size(); ++i) is_read[i] = is_read[i] || used[i];
  RoleFormula built{expression.key, formula::WithOnlyParameters(whole, used)};
  UELU_RETURN_IF_ERROR(At(expression.place, formula::Check(built)));
  return built;
}

absl::Status ReadFormulas(TableReader& table, formula::Source source, ActivationEntry& entry) {
  const Node* expression = table.Text("formula");
  std::vector<const Node*> of_roles;
  for (const formula::Role& role : formula::kOtherRoles) of_roles.push_back(table.Text(role.name));
  std::erase(of_roles, nullptr);
  const std::vector<Node> parameters = table.Entries("parameters");
  const Node* regions = table.Find("regions");
  if (expression == nullptr && regions != nullptr)
    return regions->Error("needs a formula beside it");

  for (const Node& node : parameters) {
    UELU_ASSIGN_OR_RETURN(source.parameters.emplace_back(), ReadParameter(node));
  }
  std::vector<bool> is_read(parameters.size());  // by a formula besides the MLP's
  for (const Node* node : of_roles) {
    UELU_ASSIGN_OR_RETURN(entry.roles.emplace_back(), BuildForRole(source, *node, is_read));
  }
  if (expression != nullptr) {
    UELU_ASSIGN_OR_RETURN(const Formula whole, Build(source, *expression, regions));
    // The MLP's formula also keeps the parameters that no formula reads, since they are part of its
    // hash.
    std::vector<bool> kept = formula::UsedParameters(whole);
    for (std::size_t i = 0; i < is_read.size(); ++i) kept[i] = kept[i] || !is_read[i];
    for (std::size_t i = is_read.size(); i < kept.size(); ++i) kept[i] = true;
    entry.formula = formula::WithOnlyParameters(whole, kept);
    return absl::OkStatus();
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (is_read[i]) continue;
    return parameters[i].Error(absl::StrCat(
        of_roles.empty() ? "needs a formula beside it" : "is in no formula of its entry",
        "; a plugin's is set as settings.", parameters[i].key));
  }
  return absl::OkStatus();
}

}  // namespace

void ReadWrittenFormulas(TableReader& table, std::span<const Activation> earlier,
                         std::span<const Activation> plugins, ActivationEntry& entry) {
  table.Check(ReadFormulas(table, {.expression = "", .own = earlier, .plugins = plugins}, entry));
}

}  // namespace uelu::host
