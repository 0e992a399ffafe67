// What the name of a script's metric says about it.
#ifndef UELU_HOST_STUDY_METRIC_NAMES_HPP_
#define UELU_HOST_STUDY_METRIC_NAMES_HPP_

#include <optional>
#include <string>
#include <uelu/setting.hpp>

namespace uelu::host {

// Whether less of the metric is better. Empty unless its name leaves no doubt: it is a usual name
// such as "loss", or it measures the same as the metric `other`.
std::optional<bool> IsLowerBetterByName(const std::string& metric, const std::string& other,
                                        bool is_lower_better_for_other);

// The setting that tells the script plugin which metrics to look for.
Setting ScriptMetricsSetting(const std::string& deciding, const std::string& validation);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_METRIC_NAMES_HPP_
