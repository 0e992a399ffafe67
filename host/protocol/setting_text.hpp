// Settings as the command line spells them.
#ifndef UELU_HOST_PROTOCOL_SETTING_TEXT_HPP_
#define UELU_HOST_PROTOCOL_SETTING_TEXT_HPP_

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::host {

// The value that `--set name=text` gives, checked against the declarations of plugin `owner`.
absl::StatusOr<Value> ParseSetting(const std::vector<Setting>& declared, std::string_view owner,
                                   std::string_view name, std::string_view text);

// Text that ParseSetting reads back as the same value.
std::string FormatValue(const Value& value);

// What the setting takes, such as "a whole number, at least 1".
std::string DescribeRange(const Setting& setting);

}  // namespace uelu::host

#endif  // UELU_HOST_PROTOCOL_SETTING_TEXT_HPP_
