// Figures of what changes over training.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/figures/samples.hpp"
#include "sdk/statistics/outcome.hpp"

namespace uelu::reporters {
namespace {

constexpr std::size_t kLongCurve = 6;  // points

std::vector<Point> MeanCurve(const ArmReport& arm, const Schema& schema, const Metric& metric) {
  Samples samples;
  ForEachRow(arm, UELU_TABLE_CURVE, [&](const Table& table, std::size_t row) {
    samples.Add(table.At(row, schema.step_name), table.At(row, metric.name));
  });
  return samples.Means(ScaleOf(metric), arm.deviation);
}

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

// The mean time since training began, at each step.
std::map<double, double> TimeByStep(const ArmReport& arm, const Schema& schema) {
  const bool cumulative = HasCumulativeSeconds(schema);
  std::map<double, double> times;
  double elapsed = 0;
  for (const Point& point : MeanCurve(arm, schema, {"seconds"})) {
    elapsed = cumulative ? point.y : elapsed + point.y;
    times[point.x] = elapsed;
  }
  return times;
}

Panel CurvesAgainstTime(const ExperimentReport& experiment) {
  const Schema& schema = experiment.results->schema;
  const auto metric = std::ranges::find_if(
      schema.curve_metrics, [](const Metric& m) { return m.Is(UELU_METRIC_PRIMARY); });
  if (metric == schema.curve_metrics.end()) return {};
  Panel panel{.title = "During training",
              .x = {.label = "Time (s)"},
              .y = {.label = Heading(*metric), .log = statistics::Direction(*metric) < 0}};
  for (const ArmReport& arm : experiment.arms) {
    const std::map<double, double> times = TimeByStep(arm, schema);
    Series series{Mark::kCurve, ArmStyle(arm.colour)};
    for (const Point& point : MeanCurve(arm, schema, *metric)) {
      const auto time = times.find(point.x);
      if (time != times.end())
        series.points.push_back({time->second, point.y, point.low, point.high});
    }
    // The first point is an untrained model's score, which would flatten the rest.
    if (series.points.size() >= kLongCurve) series.points.erase(series.points.begin());
    if (!series.points.empty()) panel.series.push_back(std::move(series));
  }
  return panel;
}

Panel ResultsAgainstTime(const ExperimentReport& experiment) {
  Panel panel{.title = "Final result",
              .x = {.label = "Total time (s)"},
              .y = {.label = Heading(experiment.primary)}};
  const double scale = ScaleOf(experiment.primary);
  for (const ArmReport& arm : experiment.arms) {
    const statistics::Summary time = arm.Final(kTotalSeconds);
    const statistics::Summary s = arm.Final(experiment.primary.name);
    if (time.n == 0 || s.n == 0) continue;
    const Point point{time.mean, scale * s.mean, scale * (s.mean - s.sd), scale * (s.mean + s.sd)};
    panel.series.push_back({Mark::kColumn, ArmStyle(arm.colour), {point}});
  }
  return panel;
}

}  // namespace

void AddCurves(const ExperimentReport& experiment, Figures& figures) {
  const Schema& schema = experiment.results->schema;
  for (const Metric& metric : schema.curve_metrics) {
    if (metric.figure.empty() && &metric != statistics::TrackingMetric(schema) &&
        !metric.name.ends_with("loss"))
      continue;
    Figure& figure = AddFigure(
        figures, experiment, metric.figure.empty() ? metric.name : metric.figure, Heading(metric),
        absl::StrCat(Heading(metric), " over training. ", BandCaption(experiment)));
    AddCurvePanel(experiment, metric, figure);
    if (!figure.panels.empty()) AddCloseUp(figure);
  }
}

void AddWallClock(const ExperimentReport& experiment, Figures& figures) {
  Figure& figure = AddFigure(
      figures, experiment, "wall_clock", "Quality against time",
      "Quality against wall-clock time: means over " + SeedCount(experiment) + " ± one sd.");
  figure.panels = {CurvesAgainstTime(experiment), ResultsAgainstTime(experiment)};
  std::erase_if(figure.panels, [](const Panel& panel) { return panel.series.empty(); });
  for (const ArmReport& arm : experiment.arms) {
    if (!arm.done.empty()) figure.legend.push_back(EntryOf(arm));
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
