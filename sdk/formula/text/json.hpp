// A formula as JSON. Output folders and checkpoints hold it, so keys are only ever added. Reading
// throws a std::exception if the JSON has another shape.
#ifndef UELU_SDK_FORMULA_TEXT_JSON_HPP_
#define UELU_SDK_FORMULA_TEXT_JSON_HPP_

#include <nlohmann/json.hpp>
#include <uelu/formula.hpp>

namespace uelu {

using Json = nlohmann::ordered_json;

// JSON has no NaN or infinity, so those are the texts "nan", "inf" and "-inf".
Json NumberToJson(double number);
double NumberFromJson(const Json& json);

// nlohmann_json finds these by name.
void to_json(Json& json, const Formula& formula);
void from_json(const Json& json, Formula& formula);

}  // namespace uelu

#endif  // UELU_SDK_FORMULA_TEXT_JSON_HPP_
