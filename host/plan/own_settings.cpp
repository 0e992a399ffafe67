#include "host/plan/own_settings.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "host/plan/plan.hpp"
#include "host/plan/sweep.hpp"
#include "host/protocol/setting_value.hpp"
#include "host/study/names.hpp"
#include "host/study/setting_text.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

// A path is never part of an identity, since the data's fingerprint stands for it.
bool ChangesDataOrMetric(const Setting& setting) {
  return (setting.flags & UELU_SETTING_CHANGES_DATA_OR_METRIC) != 0 ||
         setting.default_value.type == UELU_TYPE_PATH;
}

absl::Status CheckMayBeOwn(const Node& node, std::span<const PlannedExperiment> experiments) {
  const PlannedExperiment& experiment = experiments.front();
  const Setting* setting = FindSetting(experiment.declared, node.key);
  if (setting == nullptr) return absl::OkStatus();  // reading it gives the error
  if (ChangesDataOrMetric(*setting)) {
    return node.Error(
        "changes the data or what is measured, so the arms could not be compared; "
        "sweep it in the experiment's settings instead");
  }
  if (experiment.Tunes(setting->name())) {
    return node.Error(
        absl::StrCat("is tuned for each arm of ", experiment.spec.name,
                     ", so an arm cannot set it; leave it out, or give the experiment one value"));
  }
  const Value* first = experiment.spec.settings.Find(setting->name());
  for (const PlannedExperiment& other : experiments) {
    const Value* value = other.spec.settings.Find(setting->name());
    if (first == nullptr || value == nullptr || *value == *first) continue;
    return node.Error(absl::StrCat(
        "is what differs between ", experiment.spec.name, " and ", other.spec.name,
        ", so the arm would be the same in both; leave it out, or give the experiment one value"));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<SweepPoint>> OwnPoints(const std::vector<Node>& nodes,
                                                  std::span<const PlannedExperiment> experiments) {
  const PlannedExperiment& experiment = experiments.front();
  // An arm changes only the settings that it names.
  std::vector<Setting> declared = experiment.declared;
  for (Setting& setting : declared) {
    if ((setting.flags & UELU_SETTING_FOLLOWS) != 0) setting.choices = {};
    setting.flags &= ~UELU_SETTING_FOLLOWS;
  }
  Sweep sweep(declared, experiment.spec.plugin);
  for (const Node& node : OwnSettingsIn(nodes)) {
    UELU_RETURN_IF_ERROR(CheckMayBeOwn(node, experiments));
    UELU_ASSIGN_OR_RETURN(const std::vector<Node> items, ListedValues(declared, node));
    UELU_RETURN_IF_ERROR(sweep.Set(node, items));
  }
  constexpr std::size_t kMostPoints = 1000;  // the plugin prepares each
  return sweep.Points({}, kMostPoints, "an activation's `experiment` table", "arms");
}

}  // namespace

absl::StatusOr<std::vector<ArmSpec>> AddOwnSettings(
    std::vector<ArmSpec> arms, const std::vector<Node>& nodes,
    std::span<const PlannedExperiment> experiments) {
  if (std::ranges::none_of(nodes, IsOwnSettings)) return arms;
  UELU_ASSIGN_OR_RETURN(const std::vector<SweepPoint> points, OwnPoints(nodes, experiments));
  if (arms.size() * points.size() > kMostRuns) return TooManyRuns();
  std::vector<ArmSpec> all;
  for (const ArmSpec& plain : arms) {
    for (const SweepPoint& point : points) {
      ArmSpec& arm = all.emplace_back(plain);
      arm.settings = point.settings;
      std::ranges::sort(arm.settings.values, {}, &Value::name);
      if (point.swept.empty()) continue;
      arm.name += NameSuffix(point.swept);
      arm.label += LabelSuffix(point.swept);
      arm.aliases = {};
      UELU_RETURN_IF_ERROR(CheckName(arm.name));
      if (!plain.sweep.empty()) continue;
      arm.sweep = plain.name;
      arm.sweep_parameter = point.plotted;
    }
  }
  return all;
}

absl::Status MisplacedExperimentSetting(const Node& setting, const std::string& activation) {
  return setting.Error(
      absl::StrCat("is not a setting of \"", activation,
                   "\", but the experiment's; to give this activation its own value, write ",
                   kOwnSettings, ".", setting.key));
}

}  // namespace uelu::host
