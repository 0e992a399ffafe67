// Settings whose "auto" a plugin replaces once for a whole study. See abi/ext/settled.h.
#ifndef UELU_HOST_STUDY_SETTLED_HPP_
#define UELU_HOST_STUDY_SETTLED_HPP_

#include <uelu/abi/ext/settled.h>

#include <uelu/setting.hpp>

namespace uelu::host {

inline bool IsSettledOnce(const Setting& setting) {
  return (setting.flags & UELU_SETTING_SETTLED_ONCE) != 0;
}

// Whether one value holds for all the study's experiments. A setting that changes the data is
// instead settled separately for each experiment.
inline bool IsSettledForTheStudy(const Setting& setting) {
  return IsSettledOnce(setting) && (setting.flags & UELU_SETTING_CHANGES_DATA_OR_METRIC) == 0;
}

// Whether the setting is settled once, and `settings` has it as "auto".
inline bool IsLeftToThePlugin(const Setting& setting, const Settings& settings) {
  const Value* value = settings.Find(setting.name());
  return IsSettledOnce(setting) && value != nullptr && value->text == "auto";
}

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_SETTLED_HPP_
