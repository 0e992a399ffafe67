// What the name of a script's metric says about it.
#ifndef UELU_HOST_STUDY_METRIC_NAMES_HPP_
#define UELU_HOST_STUDY_METRIC_NAMES_HPP_

#include <optional>
#include <string>

namespace uelu::host {

// Empty unless the name leaves no doubt: it is a usual one, or measures the same as `other` does.
std::optional<bool> IsLowerBetterByName(const std::string& metric, const std::string& other,
                                        bool is_lower_better_for_other);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_METRIC_NAMES_HPP_
