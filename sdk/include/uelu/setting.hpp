// Declaring a plugin's settings, and reading their values.
#ifndef UELU_SETTING_HPP_
#define UELU_SETTING_HPP_

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "abi.h"
#include "detail/loan.hpp"

namespace uelu {

// A named value. Only the field that `type` names is used.
struct Value {
  std::string name;
  std::uint32_t type = UELU_TYPE_TEXT;
  std::int64_t integer = 0;
  double number = 0;
  std::string text{};

  static Value Bool(std::string name, bool value) {
    return {std::move(name), UELU_TYPE_BOOL, value ? 1 : 0};
  }
  static Value Integer(std::string name, std::int64_t value) {
    return {std::move(name), UELU_TYPE_INTEGER, value};
  }
  static Value Number(std::string name, double value) {
    return {std::move(name), UELU_TYPE_NUMBER, 0, value};
  }
  static Value Text(std::string name, std::string value) {
    return {std::move(name), UELU_TYPE_TEXT, 0, 0, std::move(value)};
  }
  static Value Path(std::string name, std::string value) {
    return {std::move(name), UELU_TYPE_PATH, 0, 0, std::move(value)};
  }

  bool operator==(const Value&) const = default;

  const UeluValue* Lend(Loan& loan) const {
    return loan.Own(
        UeluValue{sizeof(UeluValue), type, name.c_str(), integer, number, text.c_str()});
  }
  static Value Copy(const UeluValue* lent) {
    const auto v = detail::ReadStruct(lent, "a value");
    return {detail::Text(v.name), v.type, v.integer, v.number, detail::Text(v.text)};
  }
};

// A declaration, such as Setting::Integer("epochs", 20, "Passes over the data").AtLeast(1).
struct Setting {
  Value default_value;
  std::string help;
  std::uint32_t flags = 0;  // UELU_SETTING_*
  double minimum = 0;
  double maximum = 0;
  std::vector<std::string> choices{};

  static Setting Bool(std::string name, bool value, std::string help) {
    return {Value::Bool(std::move(name), value), std::move(help)};
  }
  static Setting Integer(std::string name, std::int64_t value, std::string help) {
    return {Value::Integer(std::move(name), value), std::move(help)};
  }
  static Setting Number(std::string name, double value, std::string help) {
    return {Value::Number(std::move(name), value), std::move(help)};
  }
  static Setting Text(std::string name, std::string value, std::string help) {
    return {Value::Text(std::move(name), std::move(value)), std::move(help)};
  }
  static Setting Path(std::string name, std::string value, std::string help) {
    return {Value::Path(std::move(name), std::move(value)), std::move(help)};
  }

  // Each of these returns a copy with one more constraint or flag. See UELU_SETTING_*.
  Setting AtLeast(double bound) const {
    Setting bounded = With(UELU_SETTING_HAS_MINIMUM);
    bounded.minimum = bound;
    return bounded;
  }
  Setting AtMost(double bound) const {
    Setting bounded = With(UELU_SETTING_HAS_MAXIMUM);
    bounded.maximum = bound;
    return bounded;
  }
  Setting Above(double bound) const { return AtLeast(bound).With(UELU_SETTING_EXCLUDES_MINIMUM); }
  Setting Below(double bound) const { return AtMost(bound).With(UELU_SETTING_EXCLUDES_MAXIMUM); }
  Setting NotIdentity() const { return With(UELU_SETTING_NOT_IDENTITY); }
  Setting ChangesDataOrMetric() const { return With(UELU_SETTING_CHANGES_DATA_OR_METRIC); }
  Setting Follows(const std::string& leader) const {
    return OneOf({leader}).With(UELU_SETTING_FOLLOWS);
  }
  Setting OneOf(std::vector<std::string> texts) const {
    Setting limited = *this;
    limited.choices = std::move(texts);
    return limited;
  }
  Setting With(std::uint32_t more_flags) const {
    Setting flagged = *this;
    flagged.flags |= more_flags;
    return flagged;
  }

  const std::string& name() const { return default_value.name; }

  const UeluSetting* Lend(Loan& loan) const {
    return loan.Own(UeluSetting{sizeof(UeluSetting), flags, default_value.Lend(loan), help.c_str(),
                                minimum, maximum, loan.Texts(choices), choices.size()});
  }
  static Setting Copy(const UeluSetting* lent) {
    const auto s = detail::ReadStruct(lent, "a setting");
    return {Value::Copy(s.default_value),
            detail::Text(s.help),
            s.flags,
            s.minimum,
            s.maximum,
            detail::CopyTexts(s.choices, s.choice_count)};
  }
};

// Values by name. Asking for an undeclared one, or with the wrong type, throws std::logic_error.
struct Settings {
  std::vector<Value> values;

  static Settings Defaults(const std::vector<Setting>& declared) {
    Settings settings;
    for (const Setting& setting : declared) settings.values.push_back(setting.default_value);
    return settings;
  }

  const Value* Find(std::string_view name) const {
    for (const Value& value : values) {
      if (value.name == name) return &value;
    }
    return nullptr;
  }

  // Replaces the value of that name, or adds it.
  void Set(Value value) {
    for (Value& old : values) {
      if (old.name == value.name) {
        old = std::move(value);
        return;
      }
    }
    values.push_back(std::move(value));
  }

  bool Bool(std::string_view name) const { return Get(name, UELU_TYPE_BOOL).integer != 0; }
  std::int64_t Integer(std::string_view name) const { return Get(name, UELU_TYPE_INTEGER).integer; }
  double Number(std::string_view name) const { return Get(name, UELU_TYPE_NUMBER).number; }
  std::string Text(std::string_view name) const { return Get(name, UELU_TYPE_TEXT).text; }
  std::string Path(std::string_view name) const { return Get(name, UELU_TYPE_PATH).text; }

 private:
  const Value& Get(std::string_view name, std::uint32_t type) const {
    const Value* value = Find(name);
    if (value == nullptr || value->type != type) {
      throw std::logic_error("the plugin reads the setting \"" + std::string(name) +
                             "\", which it did not declare with that type");
    }
    return *value;
  }
};

}  // namespace uelu

#endif  // UELU_SETTING_HPP_
