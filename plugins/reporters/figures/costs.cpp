// Figures of what an activation costs in time, and of what it is worth in steps.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/figures/samples.hpp"
#include "plugins/reporters/figures/setting_axis.hpp"
#include "plugins/reporters/output/text.hpp"

namespace uelu::reporters {
namespace {

bool IsTimed(const Comparison& c) { return c.step_time && c.difference.n > 0; }

// The second half of each learning curve against time: its steps are scaled by the arm's relative
// step time. An arm's curve is the baseline's plus its paired difference, since the two may have
// run on different numbers of seeds.
Panel CurvesAgainstTime(const ExperimentReport& experiment) {
  const Schema& schema = experiment.results->schema;
  const auto metric = std::ranges::find_if(
      schema.curve_metrics, [](const Metric& m) { return m.Is(UELU_METRIC_PRIMARY); });
  if (metric == schema.curve_metrics.end()) return {};
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  const std::vector<Point> curve = MeanCurve(baseline, schema, *metric);
  if (curve.size() < 2 || curve.back().x <= 0) return {};
  const double steps = curve.back().x;

  Panel panel{.title = "Second half of training",
              .x = {.label = "Training time, relative to " + baseline.label},
              .y = {.label = Heading(*metric)},
              .series = {{Mark::kCurve, ArmStyle(baseline.colour)}}};
  std::map<double, double> late;
  for (const Point& point : std::span(curve).subspan((curve.size() - 1) / 2)) {
    late[point.x] = point.y;
    panel.series.back().points.push_back({point.x / steps, point.y});
  }
  for (const Comparison& c : experiment.comparisons) {
    if (!IsTimed(c)) continue;
    Series& series =
        panel.series.emplace_back(Series{Mark::kCurve, ArmStyle(experiment.arms[c.arm].colour)});
    for (const Point& point : DifferenceCurve(experiment, c, *metric)) {
      if (late.contains(point.x))
        series.points.push_back({c.step_time->ratio * point.x / steps, late[point.x] + point.y});
    }
  }
  return panel;
}

Panel ResultsAgainstTime(const ExperimentReport& experiment) {
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  Panel panel{.title = "Final result",
              .x = {.label = "Time of a step, relative to " + baseline.label, .origin = 1},
              .y = DifferenceAxis(experiment),
              .series = {{Mark::kColumn, ArmStyle(baseline.colour), {{1, 0}}}}};
  for (const Comparison& c : experiment.comparisons) {
    if (!IsTimed(c)) continue;
    const Style style = ArmStyle(experiment.arms[c.arm].colour);
    const Point point = DifferenceAt(c.step_time->ratio, experiment, c);
    panel.series.push_back({Mark::kColumn, style, {point}});
    if (const std::optional<statistics::Interval>& time = c.step_time->interval)
      panel.series.push_back({Mark::kRow, style, {{point.x, point.y, time->low, time->high}}});
  }
  return panel;
}

// The baseline's runs at each length, minus its runs of the same seeds at the full length.
Samples BaselineByLength(const ExperimentReport& experiment, Series& seeds) {
  const ExperimentResults& results = *experiment.results;
  const Arm& baseline = *experiment.arms[experiment.baseline].arm;
  const Metric& metric = experiment.primary;
  Samples samples;
  for (const ExperimentResults& other : results.lengths) {
    const Arm* arm = other.Find(baseline.name);
    const std::optional<double> length = NumericSetting(other.settings, results.length_setting);
    if (arm == nullptr || !length) continue;
    for (const RunResult& run : arm->runs) {
      const RunResult* full = baseline.Find(run.seed);
      if (full == nullptr) continue;
      const double difference = ScaleOf(metric) * (run.Final(metric.name).value_or(NAN) -
                                                   full->Final(metric.name).value_or(NAN));
      if (!Drawable(difference)) continue;
      samples.Add(length, difference);
      seeds.points.push_back({*length, difference});
    }
  }
  return samples;
}

// The part of the baseline's fitted curve that has differences from `low` to `high`.
Series FittedCurve(const ExperimentReport& experiment, double length, double low, double high) {
  constexpr int kPieces = 60;
  Series curve{Mark::kCurve, {ArmStyle(experiment.arms[experiment.baseline].colour).colour}};
  for (int i = 0; experiment.length_curve && i <= kPieces; ++i) {
    const double difference = std::lerp(low, high, static_cast<double>(i) / kPieces);
    const double lead =
        statistics::Direction(experiment.primary) * difference / ScaleOf(experiment.primary);
    if (const auto ratio = experiment.length_curve->ComputeRatio({lead, {lead, lead}}))
      curve.points.push_back({length / ratio->value, difference});
  }
  return curve;
}

// Joins each arm's result to the length of training at which the baseline would reach it.
Panel MatchingLengths(const ExperimentReport& experiment, double length) {
  Panel panel{.title = "Where the baseline has each result",
              .x = {.label = OneLine(experiment.results->length_setting), .rules = {length}},
              .y = DifferenceAxis(experiment)};
  panel.y.margin = 0;
  double low = 0;
  double high = 0;
  for (const Comparison& c : experiment.comparisons) {
    const std::optional<statistics::Estimate>& ratio = c.worth.on_curve;
    if (!ratio) continue;
    const Point result = DifferenceAt(length, experiment, c);
    low = std::min(low, result.low);
    high = std::max(high, result.high);
    const Style style = ArmStyle(experiment.arms[c.arm].colour);
    const Point match{length / ratio->value, result.y, length / ratio->interval.high,
                      length / ratio->interval.low};
    panel.series.push_back(
        {Mark::kCurve, {style.colour, 0, 3}, {{length, result.y}, {match.x, match.y}}});
    panel.series.push_back({Mark::kRow, style, {match}});
  }
  if (!panel.series.empty())
    panel.series.insert(panel.series.begin(), FittedCurve(experiment, length, low, high));
  return panel;
}

}  // namespace

void AddWallClock(const ExperimentReport& experiment, Figures& figures) {
  if (std::ranges::none_of(experiment.comparisons, IsTimed)) return;
  Figure& figure = AddFigure(
      figures, experiment, "wall_clock", "Quality against time",
      "Quality against the time of training steps alone, which is the tables’ Time. The final "
      "results have the intervals of the tables. An activation with no Time is left out.");
  figure.panels = {CurvesAgainstTime(experiment), ResultsAgainstTime(experiment)};
  std::erase_if(figure.panels, [](const Panel& panel) { return panel.series.empty(); });
  for (const ArmReport& arm : experiment.arms) {
    const Comparison* c = experiment.ComparisonOf(arm);
    if (c == nullptr || IsTimed(*c))
      figure.legend.push_back({arm.label + RunProblems(arm), ArmStyle(arm.colour)});
  }
}

void AddLengths(const ExperimentReport& experiment, Figures& figures) {
  const ExperimentResults& results = *experiment.results;
  const ArmReport& baseline = experiment.arms[experiment.baseline];
  const std::optional<double> length = NumericSetting(results.settings, results.length_setting);
  Series seeds{Mark::kDots, ArmStyle(baseline.colour)};
  Samples samples = BaselineByLength(experiment, seeds);
  if (!length || seeds.points.empty()) return;
  samples.Add(length, 0);

  Figure& figure = AddFigure(
      figures, experiment, "lengths", "The length of training",
      absl::StrCat(baseline.label,
                   " at other lengths, on the same seeds, beside each activation’s "
                   "result at the full length. The close-up carries each result across to the "
                   "baseline’s fitted curve: the full length over the length there is the "
                   "compute that the activation needs, over the baseline’s."));
  Series means{Mark::kCurve, ArmStyle(baseline.colour)};
  std::vector<Value> lengths;
  for (const Point& mean : samples.Means()) {
    means.points.push_back({mean.x, mean.y});
    lengths.push_back(Value::Number("", mean.x));
  }
  const SettingAxis x(results.length_setting, lengths);
  Panel whole{.title = "All lengths",
              .x = x.axis(),
              .y = DifferenceAxis(experiment),
              .series = {means, seeds}};
  whole.y.margin = 0;
  figure.legend = {{baseline.label, means.style}};
  for (const Comparison& c : experiment.comparisons) {
    if (c.difference.n == 0) continue;
    const ArmReport& arm = experiment.arms[c.arm];
    whole.series.push_back(
        {Mark::kColumn, ArmStyle(arm.colour), {DifferenceAt(*length, experiment, c)}});
    figure.legend.push_back({arm.label, ArmStyle(arm.colour), Mark::kColumn});
  }
  figure.panel_height = 1.9;
  figure.panels = {std::move(whole), MatchingLengths(experiment, *length)};
  if (figure.panels.back().series.empty()) figure.panels.pop_back();
}

}  // namespace uelu::reporters
