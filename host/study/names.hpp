// Names: of plugins, experiments and activations, which become file names, and of a script's
// metrics.
#ifndef UELU_HOST_STUDY_NAMES_HPP_
#define UELU_HOST_STUDY_NAMES_HPP_

#include <optional>
#include <string>
#include <string_view>
#include <uelu/setting.hpp>
#include <vector>

#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"

namespace uelu::host {

// InvalidArgument unless the name is one file name that stays inside its folder, and can be typed
// as the value of an option.
absl::Status CheckName(std::string_view name);

// Names are compared without regard to letter case.
bool SameName(std::string_view a, std::string_view b);
bool AmongNames(std::string_view name, const std::vector<std::string>& names);

// Finds the first item named `typed`, in any letter case, or else the last with that alias.
// `names_of` gives an item's name and aliases. The NotFound error is `complaint`, followed by any
// name that `typed` may be a misspelling of.
template <typename Item>
absl::StatusOr<const Item*> FindNamed(const std::vector<Item>& items, std::string_view typed,
                                      const auto& names_of, std::string_view complaint) {
  const Item* found = nullptr;
  std::vector<std::string> valid;
  for (const Item& item : items) {
    const auto& [name, aliases] = names_of(item);
    if (SameName(typed, name)) return &item;
    if (AmongNames(typed, aliases)) found = &item;
    valid.push_back(name);
    valid.insert(valid.end(), aliases.begin(), aliases.end());
  }
  if (found != nullptr) return found;
  const std::string hint = Suggestion(typed, valid);
  return NotFound(complaint,
                  hint.empty() && !valid.empty() ? "; `uelu-host list` shows them all" : hint);
}

// Whether a lower value of the metric is better. Empty unless its name leaves no doubt: it is a
// common name such as "loss", or it differs from the metric `other` only in words such as "val".
std::optional<bool> IsLowerBetterByName(const std::string& metric, const std::string& other,
                                        bool is_lower_better_for_other);

// The setting that tells the script plugin which metrics to look for.
Setting ScriptMetricsSetting(const std::string& deciding, const std::string& validation);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_NAMES_HPP_
