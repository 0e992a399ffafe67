// Figures against an experiment's settings: those that are swept, and those that are tuned.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/output/text.hpp"

namespace uelu::reporters {
namespace {

// A horizontal axis for some values of one setting. Values that are not numbers take equal steps.
class SettingAxis {
 public:
  SettingAxis(const std::string& label, const std::vector<Value>& values)
      : axis_{.label = OneLine(label)} {
    constexpr std::size_t kMostTicks = 7;
    std::map<double, std::string> ticks;
    for (const Value& value : values) {
      const std::optional<double> number = statistics::NumberOf(value);
      const double x =
          positions_
              .emplace(ValueText(value), number.value_or(static_cast<double>(positions_.size())))
              .first->second;
      ticks[x] = number ? Abbreviated(*number) : OneLine(ValueText(value));
    }
    if (ticks.empty()) return;
    low_ = ticks.begin()->first;
    high_ = ticks.rbegin()->first;
    axis_.log = low_ > 0 && high_ >= 3 * low_;
    if (ticks.size() > kMostTicks && statistics::NumberOf(values.front())) return;
    std::vector<std::string> texts;
    for (const auto& [x, text] : ticks) texts.push_back(text);
    texts = ShortenApart(texts, 12);
    for (const auto& [x, text] : ticks) axis_.ticks.emplace_back(x, texts[axis_.ticks.size()]);
  }

  const Axis& axis() const { return axis_; }
  bool Varies() const { return high_ > low_; }

  // `shift` is a share of the axis's length, to keep marks at one value apart.
  double PositionOf(const Value& value, double shift = 0) const {
    const double x = positions_.at(ValueText(value));
    return axis_.log ? x * std::pow(high_ / low_, shift) : x + shift * (high_ - low_);
  }

 private:
  static std::string Abbreviated(double number) {
    if (number >= 1e6) return absl::StrFormat("%.3gM", number / 1e6);
    return number >= 1e4 ? absl::StrFormat("%.4gk", number / 1e3) : ShortNumber(number);
  }

  Axis axis_;
  std::map<std::string, double> positions_;
  double low_ = 0;
  double high_ = 0;
};

// A "!" to the right of a point, for diverged or unstable runs.
Note WarningMark(const Point& point, const ArmReport& arm) {
  return {point.x, point.y, "     !", ArmStyle(arm.colour).colour};
}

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

// Adds the arm's scores along one tuned setting, with the others as in `held`.
void AddScoresAlong(const std::string& setting, const ExperimentResults& results,
                    const ArmReport& arm, const Settings& held, const SettingAxis& x,
                    Panel& panel) {
  const double scale = ScaleOf(statistics::TuningMetricOf(results.schema).metric);
  Series series{Mark::kCurve, ArmStyle(arm.colour)};
  for (std::size_t i = 0; i < arm.candidates.size(); ++i) {
    const Settings& settings = results.candidates[i].settings;
    const auto is_held = [&](const Value& value) {
      return value.name == setting || std::ranges::count(held.values, value) > 0;
    };
    if (arm.candidates[i].score.n == 0 || settings.Find(setting) == nullptr ||
        !std::ranges::all_of(statistics::TunedValues(results, settings), is_held))
      continue;
    series.points.push_back(
        {x.PositionOf(*settings.Find(setting)), scale * arm.candidates[i].score.mean});
    if (arm.candidates[i].unstable + arm.candidates[i].diverged > 0)
      panel.notes.push_back(WarningMark(series.points.back(), arm));
  }
  std::ranges::sort(series.points, {}, &Point::x);
  if (!series.points.empty()) panel.series.push_back(std::move(series));
}

Panel TuningPanel(const ExperimentReport& experiment, const std::string& setting) {
  constexpr int kRing = 6;  // a gnuplot point type
  const ExperimentResults& results = *experiment.results;
  const Metric metric = statistics::TuningMetricOf(results.schema).metric;
  std::vector<Value> values;
  for (const ExperimentResults& candidate : results.candidates) {
    if (const Value* value = candidate.settings.Find(setting)) values.push_back(*value);
  }
  const SettingAxis x(setting, values);
  Panel panel{.x = x.axis(), .y = {.label = Heading(metric)}};
  for (const ArmReport& arm : experiment.arms) {
    const Settings& held = results.candidates[arm.chosen.value_or(0)].settings;
    AddScoresAlong(setting, results, arm, held, x, panel);
    if (!arm.chosen || arm.candidates[*arm.chosen].score.n == 0 || held.Find(setting) == nullptr)
      continue;
    const Point chosen{x.PositionOf(*held.Find(setting)),
                       ScaleOf(metric) * arm.candidates[*arm.chosen].score.mean};
    panel.series.push_back({Mark::kRing, {ArmStyle(arm.colour).colour, kRing}, {chosen}});
  }
  return panel;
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

void AddTuning(const ExperimentReport& experiment, Figures& figures) {
  const ExperimentResults& results = *experiment.results;
  if (results.candidates.empty()) return;
  Figure& figure =
      AddFigure(figures, experiment, "tuning", "Tuning",
                absl::StrCat("Each activation’s score at each candidate, on the tuning seeds (n = ",
                             results.design.tune_seeds.size(),
                             "). A ring marks its choice, which passes over candidates with "
                             "diverged or unstable runs (!).",
                             results.design.tuned.size() > 1
                                 ? " In each panel, the other settings are as chosen."
                                 : ""));
  for (const std::string& setting : results.design.tuned) {
    if (Panel panel = TuningPanel(experiment, setting); !panel.series.empty())
      figure.panels.push_back(std::move(panel));
  }
  for (const ArmReport& arm : experiment.arms)
    figure.legend.push_back({arm.label, ArmStyle(arm.colour)});
}

}  // namespace uelu::reporters
