#include "sdk/formula/graph/parameters.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <string>
#include <uelu/definition.hpp>
#include <utility>

#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

using Choices = std::array<std::string_view, 3>;

Setting Choice(std::string name, const Choices& choices, std::uint16_t chosen, std::string help) {
  return Setting::Text(std::move(name), std::string(choices.at(chosen)), std::move(help))
      .OneOf({choices.begin(), choices.end()});
}

std::uint16_t Chosen(const Value& value, const Choices& choices) {
  return std::ranges::find(choices, value.text) - choices.begin();
}

Setting InRange(const Parameter& parameter, std::string name, double value, std::string help) {
  const Setting setting = Setting::Number(std::move(name), value, std::move(help));
  return parameter.lower_bound ? setting.Above(*parameter.lower_bound) : setting;
}

std::string SpreadName(const Parameter& p) { return p.name + (p.uniform ? "_half_width" : "_sd"); }

std::vector<Setting> SettingsOf(const Parameter& p) {
  switch (p.kind) {
    case UELU_PARAMETER_SCHEDULED:
      return {InRange(p, p.name, p.value, "A scheduled parameter, at the start of training"),
              InRange(p, p.name + "_end", p.end_value, p.name + " at the end of training"),
              Choice(p.name + "_schedule", kScheduleNames, p.schedule,
                     "How " + p.name + " goes from start to end")};
    case UELU_PARAMETER_TRAINABLE:
      return {InRange(p, p.name, p.value, "A trainable parameter, at the start of training"),
              Choice(p.name + "_scope", kScopeNames, p.scope, "What shares one value of " + p.name),
              Setting::Bool(p.name + "_weight_decay", p.weight_decay,
                            "Whether weight decay applies to " + p.name)};
    default:
      return {InRange(p, p.name, p.value, "A fixed parameter")};
  }
}

bool IsTrainable(const Parameter& parameter) { return parameter.kind == UELU_PARAMETER_TRAINABLE; }

}  // namespace

std::vector<Setting> SettingsOfEachParameter(const Formula& formula) {
  std::vector<Setting> settings;
  for (const Parameter& parameter : formula.parameters) {
    std::ranges::move(SettingsOf(parameter), std::back_inserter(settings));
    if (parameter.spread == 0) continue;
    settings.push_back(Setting::Number(SpreadName(parameter), parameter.spread,
                                       "Of the random start around " + parameter.name)
                           .Above(0));
  }
  return settings;
}

std::vector<Setting> ParameterSettings(const Formula& formula) {
  std::vector<Setting> settings = SettingsOfEachParameter(formula);
  const auto first = std::ranges::find_if(formula.parameters, IsTrainable);
  if (first != formula.parameters.end()) {
    settings.push_back(Choice("scope", kScopeNames, first->scope,
                              "What shares one value of each trainable parameter"));
    settings.push_back(Setting::Bool("weight_decay", first->weight_decay,
                                     "Whether weight decay applies to the trainable parameters"));
  }
  return settings;
}

Formula WithSettings(Formula formula, const Settings& settings) {
  const auto own_or_shared = [&](const Parameter& p, const std::string& name) {
    const Value* own = settings.Find(p.name + "_" + name);
    return own != nullptr ? own : settings.Find(name);
  };
  for (Parameter& p : formula.parameters) {
    if (const Value* value = settings.Find(p.name)) p.value = value->number;
    if (p.kind == UELU_PARAMETER_SCHEDULED) {
      if (const Value* value = settings.Find(p.name + "_end")) p.end_value = value->number;
      if (const Value* value = settings.Find(p.name + "_schedule")) {
        p.schedule = Chosen(*value, kScheduleNames);
      }
    } else if (IsTrainable(p)) {
      if (const Value* value = settings.Find(SpreadName(p)); value != nullptr && p.spread != 0)
        p.spread = value->number;
      if (const Value* value = own_or_shared(p, "scope")) p.scope = Chosen(*value, kScopeNames);
      if (const Value* value = own_or_shared(p, "weight_decay")) {
        p.weight_decay = value->integer != 0;
      }
    }
  }
  return formula;
}

std::vector<bool> UsedParameters(const Formula& formula) {
  std::vector<std::uint32_t> roots(1, formula.output);
  if (formula.regions) {
    roots.push_back(formula.regions->closed_below);
    roots.push_back(formula.regions->open_above);
  }
  const std::vector<bool> needed = NeededBy(formula.nodes, roots);
  std::vector<bool> used(formula.parameters.size());
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (needed[i] && formula.nodes[i].op == UELU_OP_PARAMETER)
      used[formula.nodes[i].operands[0]] = true;
  }
  return used;
}

Formula WithOnlyParameters(Formula formula, const std::vector<bool>& kept) {
  std::vector<std::uint32_t> indices;
  for (Parameter& parameter : std::exchange(formula.parameters, {})) {
    indices.push_back(formula.parameters.size());
    if (kept[indices.size() - 1]) formula.parameters.push_back(std::move(parameter));
  }
  for (UeluNode& node : formula.nodes) {
    if (node.op == UELU_OP_PARAMETER) node.operands[0] = indices[node.operands[0]];
  }
  return formula;
}

double ScheduledValue(const Parameter& parameter, std::int64_t step, std::int64_t steps) {
  if (parameter.kind != UELU_PARAMETER_SCHEDULED || parameter.schedule == UELU_SCHEDULE_CONSTANT) {
    return parameter.value;
  }
  const double progress = std::clamp(
      static_cast<double>(step - 1) / static_cast<double>(std::max<std::int64_t>(1, steps - 1)),
      0.0, 1.0);
  const double weight = parameter.schedule == UELU_SCHEDULE_COSINE
                            ? (1 - std::cos(std::numbers::pi * progress)) / 2
                            : progress;
  return parameter.value + weight * (parameter.end_value - parameter.value);
}

std::optional<Derivatives> ValueFromWeight(const Parameter& parameter) {
  if (!IsTrainable(parameter) || !parameter.lower_bound) return std::nullopt;
  return Differentiate(
      Definition().Finish(BoundedValue(Definition::Input(), *parameter.lower_bound)));
}

double InitialWeight(const Parameter& parameter) {
  if (!parameter.lower_bound) return parameter.value;
  const double excess = parameter.value - *parameter.lower_bound;
  return excess + std::log(-std::expm1(-excess));
}

}  // namespace uelu::formula
