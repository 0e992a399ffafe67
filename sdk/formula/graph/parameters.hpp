// A formula's parameters: the settings that they give a run, and their values during training.
#ifndef UELU_SDK_FORMULA_GRAPH_PARAMETERS_HPP_
#define UELU_SDK_FORMULA_GRAPH_PARAMETERS_HPP_

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <uelu/expr.hpp>
#include <uelu/formula.hpp>
#include <uelu/setting.hpp>
#include <vector>

#include "sdk/formula/graph/derivative.hpp"

namespace uelu::formula {

// In the order of UELU_SCHEDULE_* and UELU_SCOPE_*.
inline constexpr std::array<std::string_view, 3> kScheduleNames{"linear", "cosine", "constant"};
inline constexpr std::array<std::string_view, 3> kScopeNames{"model", "layer", "channel"};

// What a run may set, with the formula's own values as defaults. Each parameter NAME gives NAME; a
// scheduled one also NAME_end and NAME_schedule; a trainable one also NAME_scope and
// NAME_weight_decay, and NAME_sd or NAME_half_width if it starts at random. With any trainable
// parameter come `scope` and `weight_decay`, for all of them at once: NAME_scope and
// NAME_weight_decay win where they are given.
std::vector<Setting> ParameterSettings(const Formula& formula);

// As ParameterSettings, but without the shared `scope` and `weight_decay`, whose defaults only
// repeat those of the first trainable parameter.
std::vector<Setting> SettingsOfEachParameter(const Formula& formula);

// The formula with the settings that were given, which the caller has checked against
// ParameterSettings.
Formula WithSettings(Formula formula, const Settings& settings);

// For each parameter, whether the formula's output or one of its regions' bounds reads it.
std::vector<bool> UsedParameters(const Formula& formula);

// The formula with only the parameters that are `kept`. No node may read any other.
Formula WithOnlyParameters(Formula formula, const std::vector<bool>& kept);

// A parameter's value during `step` of `steps`, counted from 1.
double ScheduledValue(const Parameter& parameter, std::int64_t step, std::int64_t steps);

// Training updates a weight that may be any number, and this maps it to a value above the bound.
inline Expr BoundedValue(const Expr& weight, const Expr& bound) { return bound + softplus(weight); }

// BoundedValue and its derivative for one parameter, as a graph whose input z is the weight. Empty
// unless the parameter is trainable and has a bound. It is kept apart from the formula's own graph
// so that it runs once for each weight, and not for each input.
std::optional<Derivatives> ValueFromWeight(const Parameter& parameter);

// The weight that gives a trainable parameter its initial value.
double InitialWeight(const Parameter& parameter);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_GRAPH_PARAMETERS_HPP_
