// Checking a value against a plugin's declarations.
#ifndef UELU_HOST_PROTOCOL_SETTING_VALUE_HPP_
#define UELU_HOST_PROTOCOL_SETTING_VALUE_HPP_

#include <absl/status/statusor.h>

#include <string_view>
#include <uelu/setting.hpp>
#include <vector>

#include "host/protocol/node.hpp"

namespace uelu::host {

// Finds a setting by its exact name, or else in any letter case. Null if there is none.
const Setting* FindSetting(const std::vector<Setting>& declared, std::string_view name);

// The hint to append to an error which says that `typed` is not one of the settings `names`.
std::string HintForSetting(const std::string& typed, const std::vector<std::string>& names);

// Reads `node` as a value of the setting that its key names. `declared` are the settings of the
// plugin `owner`, which an error names.
absl::StatusOr<Value> ReadSetting(const std::vector<Setting>& declared, std::string_view owner,
                                  const Node& node);
absl::StatusOr<Value> ReadValue(const Setting& setting, const Node& node);

// The value that `--set name=text` gives, checked against the declarations of plugin `owner`.
absl::StatusOr<Value> ParseSetting(const std::vector<Setting>& declared, std::string_view owner,
                                   std::string_view name, std::string_view text);

// The items of a list, or of typed text such as "0.5,1,2" or "[1]". Empty if it is not a list.
std::vector<Node> ItemsOf(const Node& node);

}  // namespace uelu::host

#endif  // UELU_HOST_PROTOCOL_SETTING_VALUE_HPP_
