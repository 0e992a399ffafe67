// Figures of the comparisons against a setting over which an experiment is swept.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/figures/setting_axis.hpp"

namespace uelu::reporters {
namespace {

// Each experiment of a sweep, with its place on the horizontal axis.
using SweepPoints = std::vector<std::pair<const ExperimentReport*, Value>>;

SettingAxis AxisOf(const std::string& label, const SweepPoints& points) {
  std::vector<Value> values;
  for (const auto& [experiment, value] : points) values.push_back(value);
  return {label, values};
}

Panel DifferencesPanel(const SweepPoints& points, const SettingAxis& x,
                       std::map<std::size_t, LegendEntry>& legend) {
  Panel panel{.x = x.axis(), .y = DifferenceAxis(*points.front().first)};
  std::map<std::size_t, std::vector<Point>> by_arm;
  for (const auto& [experiment, value] : points) {
    const auto arms = static_cast<double>(experiment->comparisons.size());
    double shift = -(arms + 1) / 2;
    for (const Comparison& c : experiment->comparisons) {
      const ArmReport& arm = experiment->arms[c.arm];
      ++shift;
      if (c.difference.n == 0) continue;
      const double position = x.PositionOf(value, shift * std::min(0.015, 0.1 / arms));
      by_arm[arm.colour].push_back(DifferenceAt(position, *experiment, c));
      legend.try_emplace(arm.colour, LegendEntry{arm.label, ArmStyle(arm.colour)});
      if (!arm.IsHealthy()) panel.notes.push_back(WarningMark(by_arm[arm.colour].back(), arm));
    }
  }
  for (auto& [colour, marks] : by_arm) {
    std::ranges::sort(marks, {}, &Point::x);
    Series line{Mark::kCurve, ArmStyle(colour)};
    for (const Point& mark : marks) line.points.push_back({mark.x, mark.y});
    panel.series.insert(panel.series.end(), {line, {Mark::kColumn, ArmStyle(colour), marks}});
  }
  return panel;
}

// The same experiments, placed by the size of the baseline's model, where a run recorded that.
SweepPoints WithParameterCounts(const SweepPoints& points) {
  SweepPoints counted;
  for (const auto& [experiment, value] : points) {
    const std::vector<const RunResult*>& done = experiment->arms[experiment->baseline].done;
    const auto count =
        done.empty() ? std::nullopt : NumericFact(*done.front(), UELU_FACT_PARAMETERS);
    if (count && std::isfinite(*count)) counted.emplace_back(experiment, Value::Number("", *count));
  }
  return counted;
}

}  // namespace

void AddExperimentSweeps(const StudyReport& study, Figures& figures) {
  std::map<std::pair<std::string, std::string>, SweepPoints> sweeps;
  for (const ExperimentReport& experiment : study) {
    const Design& design = experiment.results->design;
    if (const Value* value = experiment.results->settings.Find(design.sweep_setting)) {
      sweeps[{design.sweep, design.sweep_setting}].emplace_back(&experiment, *value);
    }
  }
  for (const auto& [key, points] : sweeps) {
    if (points.size() < 2) continue;  // the forest plot has it all
    const auto& [name, setting] = key;
    const int direction = statistics::Direction(points.front().first->primary);
    Figure& figure = AddFigure(
        figures, study, absl::StrCat(name, "_sweep_", setting),
        absl::StrCat("Paired differences against ", setting, ": ", name),
        absl::StrCat("Each activation’s difference from the baseline against ", setting, " in ",
                     name, ", with the interval that each experiment’s verdict rests on.",
                     direction == 0  ? ""
                     : direction > 0 ? " Higher is better."
                                     : " Lower is better.",
                     " A point with no interval has a sign test or a withheld verdict, and ! marks "
                     "unstable runs."));
    std::map<std::size_t, LegendEntry> legend;
    figure.panels.push_back(DifferencesPanel(points, AxisOf(setting, points), legend));
    const SweepPoints counted = WithParameterCounts(points);
    if (const SettingAxis x = AxisOf("Parameters", counted); x.Varies())
      figure.panels.push_back(DifferencesPanel(counted, x, legend));
    for (const auto& [colour, entry] : legend) figure.legend.push_back(entry);
    if (legend.empty()) figure.panels.clear();
  }
}

}  // namespace uelu::reporters
