// The names of plugins, experiments and activations, which become the names of files.
#ifndef UELU_HOST_STUDY_NAMES_HPP_
#define UELU_HOST_STUDY_NAMES_HPP_

#include <absl/status/status.h>

#include <string>
#include <string_view>
#include <vector>

namespace uelu::host {

// InvalidArgument unless the name is one file name that stays inside its folder, and can be typed
// as the value of an option.
absl::Status CheckName(std::string_view name);

bool SameName(std::string_view a, std::string_view b);
bool AmongNames(std::string_view name, const std::vector<std::string>& names);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_NAMES_HPP_
