#include "host/study/setting_text.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "sdk/base/numbers.hpp"
#include "sdk/formula/text/json.hpp"

namespace uelu::host {
namespace {

std::string DescribeBounds(const Setting& setting) {
  const auto has = [&](std::uint32_t flag) { return (setting.flags & flag) != 0; };
  std::vector<std::string> bounds;
  if (has(UELU_SETTING_HAS_MINIMUM)) {
    bounds.push_back(absl::StrCat(has(UELU_SETTING_EXCLUDES_MINIMUM) ? "above " : "at least ",
                                  FormatNumber(setting.minimum)));
  }
  if (has(UELU_SETTING_HAS_MAXIMUM)) {
    bounds.push_back(absl::StrCat(has(UELU_SETTING_EXCLUDES_MAXIMUM) ? "below " : "at most ",
                                  FormatNumber(setting.maximum)));
  }
  return bounds.empty() ? "" : absl::StrCat(" (", absl::StrJoin(bounds, " and "), ")");
}

}  // namespace

std::string FormatValue(const Value& value) {
  switch (value.type) {
    case UELU_TYPE_BOOL:
      return value.integer != 0 ? "true" : "false";
    case UELU_TYPE_INTEGER:
      return absl::StrCat(value.integer);
    case UELU_TYPE_NUMBER:
      return FormatNumber(value.number);
    default:
      return value.text;
  }
}

std::string TomlValue(const Value& value) {
  // JSON's texts and numbers are TOML's too. A script's 1.0 must stay a number, and not become 1.
  if (value.type == UELU_TYPE_NUMBER && std::isfinite(value.number))
    return Json(value.number).dump();
  if (value.type != UELU_TYPE_TEXT && value.type != UELU_TYPE_PATH) return FormatValue(value);
  return Json(value.text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string TomlKey(const std::string& key) {
  const auto is_bare = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; };
  return std::ranges::all_of(key, is_bare) ? key : TomlValue(Value::Text("", key));
}

std::string FormatValues(const std::vector<Value>& values) {
  return absl::StrJoin(values, ", ", [](std::string* text, const Value& value) {
    absl::StrAppend(text, value.name, " = ", FormatValue(value));
  });
}

std::vector<Value> Abridged(std::vector<Value> values) {
  for (Value& value : values) {
    if (value.type == UELU_TYPE_PATH) value.text = std::filesystem::path(value.text).filename();
  }
  return values;
}

std::string NameSuffix(const std::vector<Value>& values) {
  std::string suffix;
  for (const Value& value : Abridged(values))
    absl::StrAppend(&suffix, "_", value.name, "_", FormatValue(value));
  return suffix;
}

std::string LabelSuffix(const std::vector<Value>& values) {
  return values.empty() ? "" : absl::StrCat(" (", FormatValues(Abridged(values)), ")");
}

bool IsInRange(const Setting& setting, double number) {
  const auto has = [&](std::uint32_t flag) { return (setting.flags & flag) != 0; };
  const bool is_high_enough =
      has(UELU_SETTING_EXCLUDES_MINIMUM) ? number > setting.minimum : number >= setting.minimum;
  const bool is_low_enough =
      has(UELU_SETTING_EXCLUDES_MAXIMUM) ? number < setting.maximum : number <= setting.maximum;
  return (is_high_enough || !has(UELU_SETTING_HAS_MINIMUM)) &&
         (is_low_enough || !has(UELU_SETTING_HAS_MAXIMUM));
}

std::string DescribeRange(const Setting& setting) {
  const std::string choices = absl::StrCat("\"", absl::StrJoin(setting.choices, "\", \""), "\"");
  switch (setting.default_value.type) {
    case UELU_TYPE_BOOL:
      return "true or false";
    case UELU_TYPE_INTEGER:
      return "a whole number" + DescribeBounds(setting);
    case UELU_TYPE_NUMBER:
      return "a number" + DescribeBounds(setting);
    case UELU_TYPE_PATH:
      return setting.choices.empty() ? "a path" : choices + " or a path";
    default:
      return setting.choices.empty() ? "a text" : "one of " + choices;
  }
}

}  // namespace uelu::host
