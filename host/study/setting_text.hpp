// Settings as the command line spells them.
#ifndef UELU_HOST_STUDY_SETTING_TEXT_HPP_
#define UELU_HOST_STUDY_SETTING_TEXT_HPP_

#include <string>
#include <uelu/setting.hpp>

namespace uelu::host {

// Text that `--set` reads back as the same value.
std::string FormatValue(const Value& value);

// The value, and the key, as a protocol would spell them.
std::string TomlValue(const Value& value);
std::string TomlKey(const std::string& key);

// "lr = 0.001, n_embd = 64".
std::string FormatValues(const std::vector<Value>& values);

// The values, with each path shortened to its file name.
std::vector<Value> Abridged(std::vector<Value> values);

// The suffix that swept values add to a name, such as "_beta_2_scope_layer". Paths are Abridged.
std::string NameSuffix(const std::vector<Value>& values);

// The same for a label: " (beta = 2, scope = layer)". Both are empty for no values.
std::string LabelSuffix(const std::vector<Value>& values);

// Whether the number is within the setting's bounds.
bool IsInRange(const Setting& setting, double number);

// What the setting takes, such as "a whole number, at least 1".
std::string DescribeRange(const Setting& setting);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_SETTING_TEXT_HPP_
