// A formula as JSON. Output folders and checkpoints hold it, so keys are only ever added. Reading
// throws a std::exception if the JSON has another shape.
#ifndef UELU_SDK_FORMULA_TEXT_JSON_HPP_
#define UELU_SDK_FORMULA_TEXT_JSON_HPP_

#include <nlohmann/json.hpp>
#include <uelu/formula.hpp>

namespace uelu {

using Json = nlohmann::ordered_json;

// The one way to write a number that may not be finite. JSON has no NaN or infinity, so those
// become the strings "nan", "inf" and "-inf". Reading also accepts a finite number in a string.
Json NumberToJson(double number);
double NumberFromJson(const Json& json);

// nlohmann_json finds these by name.
void to_json(Json& json, const Formula& formula);
void from_json(const Json& json, Formula& formula);

}  // namespace uelu

#endif  // UELU_SDK_FORMULA_TEXT_JSON_HPP_
