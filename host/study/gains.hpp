// The settings by which the host rescales every arm's MLP formula. Plugins see only the result.
#ifndef UELU_HOST_STUDY_GAINS_HPP_
#define UELU_HOST_STUDY_GAINS_HPP_

#include <absl/status/statusor.h>

#include <vector>

#include "host/study/specs.hpp"

namespace uelu::host {

// `input_gain` and `match_output`.
std::vector<Setting> GainSettings();
bool IsGainSetting(const std::string& name);

// A plugin's settings, with GainSettings. If the plugin has one of their names itself, it has none.
std::vector<Setting> WithGainSettings(std::vector<Setting> declared);

// The experiment as an arm with those settings of its own runs it. They may include gains.
ExperimentSpec WithOwnSettings(ExperimentSpec spec, const Settings& own);

// What the plugin is given for that experiment, whose settings include any that the arm has tuned.
Settings SettingsForPlugin(const ExperimentSpec& spec);
// InvalidArgument if no output gain can match the formula at this input gain, as when it overflows.
absl::StatusOr<Formula> FormulaForPlugin(const ExperimentSpec& spec, const Formula& formula);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_GAINS_HPP_
