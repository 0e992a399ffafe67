// Figures of what changes over training.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/figures/samples.hpp"
#include "sdk/statistics/outcome.hpp"

namespace uelu::reporters {
namespace {

constexpr std::size_t kLongCurve = 6;  // points

LegendEntry EntryOf(const ArmReport& arm) {
  const std::string seeds =
      arm.left_out.total() == 0 ? "" : absl::StrCat(" (n = ", arm.done.size(), ")");
  const std::string unstable =
      arm.unstable == 0 ? "" : absl::StrCat(" (", arm.unstable, " unstable)");
  return {arm.label + seeds + unstable, ArmStyle(arm.colour)};
}

// Adds a dotted curve for each unfinished run. Such runs count in no mean.
void AddUnfinished(const ArmReport& arm, const Schema& schema, const Metric& metric, Panel& panel,
                   Figure& figure) {
  const Style dotted{.colour = ArmStyle(arm.colour).colour, .dash = 3};
  const std::size_t before = panel.series.size();
  for (const RunResult& run : arm.arm->runs) {
    const Table* curve = run.status < UELU_RUN_DONE ? run.Find(UELU_TABLE_CURVE) : nullptr;
    Samples samples;
    for (std::size_t row = 0; curve != nullptr && row < curve->rows(); ++row)
      samples.Add(curve->At(row, schema.step_name), curve->At(row, metric.name));
    if (std::vector<Point> points = samples.Means(ScaleOf(metric)); !points.empty())
      panel.series.push_back({Mark::kCurve, dotted, std::move(points)});
  }
  if (panel.series.size() > before) figure.legend.push_back({arm.label + " (unfinished)", dotted});
}

// Adds a panel with each arm's curve, and the legend, unless no arm has a curve.
void AddCurvePanel(const ExperimentReport& experiment, const Metric& metric, Figure& figure) {
  const Schema& schema = experiment.results->schema;
  Panel panel{.x = {.label = schema.step_label, .integers = true},
              .y = {.label = Heading(metric), .log = statistics::Direction(metric) < 0}};
  for (const ArmReport& arm : experiment.arms) {
    std::vector<Point> points = MeanCurve(arm, schema, metric);
    if (points.empty()) continue;
    panel.x.integers &=
        std::ranges::all_of(points, [](const Point& p) { return p.x == std::floor(p.x); });
    panel.series.push_back({Mark::kCurve, ArmStyle(arm.colour), std::move(points)});
    figure.legend.push_back(EntryOf(arm));
  }
  for (const auto* arms : {&experiment.arms, &experiment.waiting}) {
    for (const ArmReport& arm : *arms) AddUnfinished(arm, schema, metric, panel, figure);
  }
  if (!panel.series.empty()) figure.panels.push_back(std::move(panel));
}

// Adds a panel for the second half of training, since the early fall dwarfs the later differences.
void AddCloseUp(Figure& figure) {
  Panel close_up = figure.panels.front();
  const std::vector<Point>& first = close_up.series.front().points;
  if (first.size() < kLongCurve) return;
  const double middle = first[(first.size() - 1) / 2].x;
  for (Series& series : close_up.series) {
    std::erase_if(series.points, [middle](const Point& point) { return point.x < middle; });
  }
  figure.panels.front().title = "All of training";
  close_up.title = "Second half";
  figure.panels.push_back(std::move(close_up));
}

std::string BandCaption(const ExperimentReport& experiment) {
  return "Lines are means over " + SeedCount(experiment) + ", and bands ± one sd.";
}

// The range of the panel's bands, and of 0, over the last three quarters of training.
std::pair<double, double> LateRange(const Panel& panel) {
  const std::vector<Point>& points = panel.series.front().points;
  const double from = points.size() < kLongCurve
                          ? points.front().x
                          : std::lerp(points.front().x, points.back().x, 0.25);
  std::pair<double, double> range{0, 0};
  for (const Point& point : points) {
    if (point.x >= from && Drawable(point.low) && Drawable(point.high))
      range = {std::min(range.first, point.low), std::max(range.second, point.high)};
  }
  return range;
}

// Gives the panels one scale, so that they can be compared by eye. One whose differences would
// flatten the others' keeps a scale of its own.
void ShareScale(std::span<Panel> panels) {
  constexpr double kOutlier = 6;  // times the median extent
  std::vector<std::pair<double, double>> ranges;
  std::vector<double> extents;
  for (const Panel& panel : panels) {
    const auto [low, high] = ranges.emplace_back(LateRange(panel));
    if (high > low) extents.push_back(high - low);
  }
  if (extents.empty()) return;
  std::ranges::sort(extents);
  const auto is_outlier = [&](const std::pair<double, double>& range) {
    return range.second - range.first > kOutlier * extents[(extents.size() - 1) / 2];
  };
  std::pair<double, double> shared{0, 0};
  for (const auto& range : ranges) {
    if (!is_outlier(range))
      shared = {std::min(shared.first, range.first), std::max(shared.second, range.second)};
  }
  for (std::size_t i = 0; i < panels.size(); ++i) {
    const auto [low, high] = is_outlier(ranges[i]) ? ranges[i] : shared;
    const double room = 0.15 * (high - low);
    panels[i].y.range = {low - room, high + room};
    if (is_outlier(ranges[i])) panels[i].title += " [own scale]";
  }
}

// Adds a panel for each arm's difference from the baseline, and removes the first panel's bands.
// Most of a band's width is variation between seeds, which pairing cancels.
void AddDifferencePanels(const ExperimentReport& experiment, const Metric& metric, Figure& figure) {
  for (const Comparison& c : experiment.comparisons) {
    std::vector<Point> points = DifferenceCurve(experiment, c, metric);
    if (points.empty()) continue;
    const ArmReport& arm = experiment.arms[c.arm];
    figure.panels.push_back(
        {.title = arm.label + RunProblems(arm),
         .x = figure.panels.front().x,
         .y = {.label = "Difference from " + experiment.arms[experiment.baseline].label,
               .origin = 0},
         .series = {{Mark::kCurve, ArmStyle(arm.colour), std::move(points)}}});
  }
  if (figure.panels.size() == 1) return;
  figure.panels.front().title = "Means";
  for (Series& series : figure.panels.front().series) {
    for (Point& point : series.points) point.low = point.high = point.y;
  }
  ShareScale(std::span(figure.panels).subspan(1));
  figure.columns = figure.panels.size() > 4 ? 3 : 2;
  figure.panel_height = figure.panels.size() > 4 ? 1.3 : figure.panels.size() > 2 ? 1.7 : 2.3;
}

}  // namespace

std::vector<Point> MeanCurve(const ArmReport& arm, const Schema& schema, const Metric& metric) {
  Samples samples;
  ForEachRow(arm, UELU_TABLE_CURVE, [&](const Table& table, std::size_t row) {
    samples.Add(table.At(row, schema.step_name), table.At(row, metric.name));
  });
  return samples.Means(ScaleOf(metric), arm.deviation);
}

std::vector<Point> DifferenceCurve(const ExperimentReport& experiment, const Comparison& c,
                                   const Metric& metric) {
  const auto by_step = [&](const RunResult& run) {
    std::map<double, double> values;
    const Table* curve = run.Find(UELU_TABLE_CURVE);
    for (std::size_t row = 0; curve != nullptr && row < curve->rows(); ++row) {
      const std::optional<double> step = curve->At(row, experiment.results->schema.step_name);
      const std::optional<double> value = curve->At(row, metric.name);
      if (step && value && Drawable(*step)) values[*step] = ScaleOf(metric) * *value;
    }
    return values;
  };
  std::map<double, std::vector<double>> differences;
  for (const auto& [own, baseline] : c.runs) {
    const std::map<double, double> theirs = by_step(*baseline);
    for (const auto& [step, value] : by_step(*own)) {
      if (theirs.contains(step)) differences[step].push_back(value - theirs.at(step));
    }
  }
  std::vector<Point> points;
  for (const auto& [step, values] : differences) {
    const statistics::Summary summary = statistics::Summarize(values);
    if (!Drawable(summary.mean) || !Drawable(summary.sd)) continue;
    const statistics::Interval interval = statistics::IntervalOf(summary);
    points.push_back({step, summary.mean, interval.low, interval.high});
  }
  return points;
}

void AddCurves(const ExperimentReport& experiment, Figures& figures) {
  const Schema& schema = experiment.results->schema;
  for (const Metric& metric : schema.curve_metrics) {
    if (metric.figure.empty() && &metric != statistics::TrackingMetric(schema) &&
        !metric.name.ends_with("loss"))
      continue;
    Figure& figure =
        AddFigure(figures, experiment, metric.figure.empty() ? metric.name : metric.figure,
                  Heading(metric), Heading(metric) + " over training. ");
    AddCurvePanel(experiment, metric, figure);
    if (figure.panels.empty()) continue;
    AddDifferencePanels(experiment, metric, figure);
    if (figure.panels.size() == 1) {
      figure.caption += BandCaption(experiment);
      AddCloseUp(figure);
      continue;
    }
    absl::StrAppend(
        &figure.caption, "First the means over ", SeedCount(experiment),
        "; then each difference from the baseline, paired by seed, on a scale that "
        "suits the last three quarters. A band is the 95% interval at each step. It "
        "allows for neither tuning nor the number of comparisons, so it is no verdict.");
  }
}

void AddParameters(const ExperimentReport& experiment, Figures& figures) {
  std::vector<std::string> columns = RecordedColumns(*experiment.results, UELU_TABLE_CURVE);
  std::ranges::sort(columns, std::greater());  // the trainable ones first
  for (const std::string& column : columns) {
    const bool learned = column.starts_with(kTrainablePrefix);
    if (!learned && !column.starts_with(kDynamicPrefix)) continue;
    const std::string name = column.substr((learned ? kTrainablePrefix : kDynamicPrefix).size());
    const std::string subject = (learned ? "Learned " : "Scheduled ") + Symbol(name);
    Figure& figure = AddFigure(
        figures, experiment, (learned ? "learned_" : "scheduled_") + name, subject,
        absl::StrCat(subject, " over training. ", learned ? BandCaption(experiment) : ""));
    figure.panel_height = 1.9;
    AddCurvePanel(experiment, {column, Symbol(name)}, figure);
  }
}

}  // namespace uelu::reporters
