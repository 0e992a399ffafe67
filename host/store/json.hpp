// The SDK's values as JSON. This is part of the folder format, so keys are only ever added.
// Reading throws a std::exception if the JSON has another shape.
#ifndef UELU_HOST_STORE_JSON_HPP_
#define UELU_HOST_STORE_JSON_HPP_

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <uelu/results.hpp>

#include "sdk/formula/text/json.hpp"

namespace uelu {

// Indented, and ending in a line break. Bytes that are not UTF-8 become U+FFFD.
std::string PrettyJson(const Json& json);
// The same on one line, with no line break.
std::string CompactJson(const Json& json);

// nlohmann_json finds these by name.
void to_json(Json& json, const Value& value);  // with its name
void from_json(const Json& json, Value& value);
void to_json(Json& json, const Settings& settings);
void from_json(const Json& json, Settings& settings);

void to_json(Json& json, const Table& table);
void from_json(const Json& json, Table& table);
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RoleFormula, role, formula)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Activation, name, label, aliases, formula, citation,
                                                role)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Metric, name, label, flags, decimals, figure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schema, step_name, step_label, curve_file, curve_metrics,
                                   final_metrics)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dataset, fingerprint, description, flags, title)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Design, seeds, first_look, comparisons, baseline, margin,
                                   seeds_when_reported, tuned, tune_seeds, sweep, sweep_setting)

}  // namespace uelu

#endif  // UELU_HOST_STORE_JSON_HPP_
