// An activation that a protocol writes out, with the keys formula, parameters and regions.
#include "host/protocol/entries.hpp"
#include "host/protocol/setting_value.hpp"
#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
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

absl::StatusOr<Formula> Build(formula::Source source, const Node& expression,
                              const std::vector<Node>& parameters, const Node* regions) {
  for (const Node& node : parameters) {
    UELU_ASSIGN_OR_RETURN(source.parameters.emplace_back(), ReadParameter(node));
  }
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

}  // namespace

std::optional<Formula> ReadWrittenFormula(TableReader& table, std::span<const Activation> earlier,
                                          std::span<const Activation> plugins) {
  const Node* expression = table.Text("formula");
  const std::vector<Node> parameters = table.Entries("parameters");
  const Node* regions = table.Find("regions");
  if (expression == nullptr) {
    if (regions != nullptr) table.Check(regions->Error("needs a formula beside it"));
    for (const Node& parameter : parameters) {
      table.Check(parameter.Error("needs a formula beside it; a plugin's is set as settings." +
                                  parameter.key));
    }
    return std::nullopt;
  }
  const absl::StatusOr<Formula> formula =
      Build({.expression = expression->text, .own = earlier, .plugins = plugins}, *expression,
            parameters, regions);
  table.Check(formula.status());
  return formula.ok() ? std::optional(*formula) : std::nullopt;
}

}  // namespace uelu::host
