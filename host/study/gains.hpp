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

// A plugin's settings with GainSettings appended, or unchanged if the plugin itself declares either
// name.
std::vector<Setting> WithGainSettings(std::vector<Setting> declared);

// The experiment with an arm's own settings laid over its settings. They may include gains.
ExperimentSpec WithOwnSettings(ExperimentSpec spec, const Settings& own);

// The settings to give the plugin: those of `spec` without the host's gains. The caller has already
// applied the arm's tuned and own settings to `spec`.
Settings SettingsForPlugin(const ExperimentSpec& spec);
// The formula to give the plugin, with the experiment's gains built in. InvalidArgument if
// `match_output` cannot be met at this input gain, as when the formula overflows.
absl::StatusOr<Formula> FormulaForPlugin(const ExperimentSpec& spec, const Formula& formula);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_GAINS_HPP_
