#include "sdk/formula/text/json.hpp"

#include <absl/strings/numbers.h>

#include <cmath>

#include "sdk/base/numbers.hpp"

namespace uelu {
namespace {

Json ParameterToJson(const Parameter& parameter) {
  Json json = {
      {"name", parameter.name},
      {"kind", parameter.kind},
      {"value", NumberToJson(parameter.value)},
      {"end_value", NumberToJson(parameter.end_value)},
      {"lower_bound", parameter.lower_bound ? NumberToJson(*parameter.lower_bound) : Json()},
      {"schedule", parameter.schedule},
      {"scope", parameter.scope},
      {"weight_decay", parameter.weight_decay},
      {"weight_name", parameter.weight_name}};
  if (parameter.spread != 0)
    json.update({{"spread", NumberToJson(parameter.spread)}, {"uniform", parameter.uniform}});
  return json;
}

Parameter ParameterFromJson(const Json& json) {
  const Json& bound = json.at("lower_bound");
  return {json.at("name"),
          json.at("kind"),
          NumberFromJson(json.at("value")),
          NumberFromJson(json.at("end_value")),
          bound.is_null() ? std::nullopt : std::optional(NumberFromJson(bound)),
          json.at("schedule"),
          json.at("scope"),
          json.at("weight_decay"),
          json.at("weight_name"),
          NumberFromJson(json.value("spread", Json(0))),
          json.value("uniform", false)};
}

}  // namespace

Json NumberToJson(double number) {
  return std::isfinite(number) ? Json(number) : Json(FormatNumber(number));
}

double NumberFromJson(const Json& json) {
  double number = 0;
  if (json.is_string() && absl::SimpleAtod(json.get<std::string>(), &number)) return number;
  return json.get<double>();
}

void to_json(Json& json, const Formula& formula) {
  json = {{"nodes", Json::array()},
          {"parameters", Json::array()},
          {"output", formula.output},
          {"regions", nullptr}};
  for (const UeluNode& node : formula.nodes) {
    json["nodes"].push_back({node.op, node.operands[0], node.operands[1], node.operands[2],
                             NumberToJson(node.constant)});
  }
  for (const Parameter& parameter : formula.parameters) {
    json["parameters"].push_back(ParameterToJson(parameter));
  }
  if (formula.regions)
    json["regions"] = {formula.regions->closed_below, formula.regions->open_above};
}

void from_json(const Json& json, Formula& formula) {
  for (const Json& node : json.at("nodes")) {
    formula.nodes.push_back(
        {node.at(0), {node.at(1), node.at(2), node.at(3)}, NumberFromJson(node.at(4))});
  }
  for (const Json& parameter : json.at("parameters")) {
    formula.parameters.push_back(ParameterFromJson(parameter));
  }
  formula.output = json.at("output");
  if (const Json& regions = json.at("regions"); !regions.is_null()) {
    formula.regions = {regions.at(0), regions.at(1)};
  }
}

}  // namespace uelu
