#include "host/study/gains.hpp"

#include <algorithm>

#include "sdk/base/status.hpp"
#include "sdk/formula/scale/gains.hpp"

namespace uelu::host {

std::vector<Setting> GainSettings() {
  return {Setting::Number(formula::kInputGain, 1, "Each formula f(z) is trained as f(gain * z)")
              .AtLeast(1e-6)
              .AtMost(1e6),
          Setting::Bool(formula::kMatchOutput, false,
                        "Scales each formula's output to GELU's RMS on standard normal inputs")};
}

bool IsGainSetting(const std::string& name) {
  return name == formula::kInputGain || name == formula::kMatchOutput;
}

std::vector<Setting> WithGainSettings(std::vector<Setting> declared) {
  if (std::ranges::none_of(declared, IsGainSetting, &Setting::name))
    std::ranges::copy(GainSettings(), std::back_inserter(declared));
  return declared;
}

ExperimentSpec WithOwnSettings(ExperimentSpec spec, const Settings& own) {
  for (const Value& value : own.values) {
    if (IsGainSetting(value.name) && spec.settings.Find(value.name) == nullptr) {
      for (const Setting& gain : GainSettings()) spec.AddSetting(gain);
      spec.has_gains = true;
    }
    spec.settings.Set(value);
  }
  return spec;
}

Settings SettingsForPlugin(const ExperimentSpec& spec) {
  Settings settings = spec.settings;
  if (spec.has_gains)
    std::erase_if(settings.values, [](const Value& value) { return IsGainSetting(value.name); });
  return settings;
}

absl::StatusOr<Formula> FormulaForPlugin(const ExperimentSpec& spec, const Formula& formula) {
  if (!spec.has_gains) return formula;
  UELU_ASSIGN_OR_RETURN(const formula::Gains gains, formula::GainsOf(formula, spec.settings));
  return formula::WithGains(formula, gains);
}

}  // namespace uelu::host
