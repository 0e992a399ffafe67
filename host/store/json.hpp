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

// nlohmann_json finds these by name.
void to_json(Json& json, const Settings& settings);
void from_json(const Json& json, Settings& settings);

void to_json(Json& json, const Schema& schema);
void from_json(const Json& json, Schema& schema);
void to_json(Json& json, const Dataset& dataset);
void from_json(const Json& json, Dataset& dataset);
void to_json(Json& json, const Table& table);
void from_json(const Json& json, Table& table);
void to_json(Json& json, const Design& design);
void from_json(const Json& json, Design& design);

}  // namespace uelu

#endif  // UELU_HOST_STORE_JSON_HPP_
