// Figures of the deciding metric with its intervals: the forest plot, and sweeps of a parameter.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <map>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/figures/scale.hpp"
#include "plugins/reporters/output/text.hpp"

namespace uelu::reporters {
namespace {

// Each seed's difference, just below the comparison's row, where it hides nothing.
Series SeedDots(const ExperimentReport& experiment, const Comparison& c, double row) {
  constexpr double kBelow = 0.3;
  const ArmReport& arm = experiment.arms[c.arm];
  Series dots{Mark::kDots, ArmStyle(arm.colour)};
  for (const auto& [own, baseline] : c.runs) {
    const double difference =
        *own->Final(experiment.primary.name) - *baseline->Final(experiment.primary.name);
    dots.points.push_back({ScaleOf(experiment.primary) * difference, row + kBelow});
  }
  return dots;
}

Panel ForestPanel(const ExperimentReport& experiment) {
  const int direction = statistics::Direction(experiment.primary);
  const char* hint = direction == 0 ? "" : direction > 0 ? "; right is better" : "; left is better";
  Panel panel{.title = experiment.Title(), .x = DifferenceAxis(experiment)};
  panel.x.label += hint;
  std::vector<std::string> labels;
  for (const ArmReport& arm : experiment.arms) labels.push_back(arm.label);
  labels = ShortenApart(labels, 20);
  for (const Comparison& c : experiment.comparisons) {
    const ArmReport& arm = experiment.arms[c.arm];
    const auto row = static_cast<double>(panel.y.names.size());
    panel.y.names.push_back(absl::StrCat(labels[c.arm], " (", c.pairs, ")"));
    panel.y.remarks.push_back(VerdictText(experiment, c));
    if (Series seeds = SeedDots(experiment, c, row); !seeds.points.empty())
      panel.series.push_back(std::move(seeds));
    if (c.difference.n == 0) continue;
    Point point = DifferenceAt(row, experiment, c);
    std::swap(point.x, point.y);
    panel.series.push_back({Mark::kRow, ArmStyle(arm.colour), {point}});
  }
  return panel;
}

// The parameters of all the arm's formulas, named as in the protocol: without a role's prefix.
std::vector<Parameter> WrittenParameters(const Arm& arm) {
  std::vector<Parameter> parameters = arm.formula.parameters;
  for (const RoleFormula& other : arm.roles)
    parameters.insert(parameters.end(), other.formula.parameters.begin(),
                      other.formula.parameters.end());
  return parameters;
}

std::optional<double> SweptValue(const Arm& arm) {
  for (const Parameter& parameter : WrittenParameters(arm)) {
    if (parameter.name == arm.sweep_parameter) return parameter.value;
    if (parameter.name + "_end" == arm.sweep_parameter) return parameter.end_value;
  }
  return NumericSetting(arm.settings, arm.sweep_parameter);
}

bool DifferInTheSweptValueAlone(const Arm& a, const Arm& b) {
  const auto the_rest = [](const Arm& arm) {
    std::vector<Parameter> parameters = WrittenParameters(arm);
    for (Parameter& parameter : parameters) {
      if (parameter.name == arm.sweep_parameter) parameter.value = 0;
      if (parameter.name + "_end" == arm.sweep_parameter) parameter.end_value = 0;
    }
    std::vector<Value> settings = arm.settings.values;
    std::erase_if(settings, [&](const Value& value) { return value.name == arm.sweep_parameter; });
    return std::pair(parameters, settings);
  };
  return a.sweep_parameter == b.sweep_parameter && the_rest(a) == the_rest(b);
}

using Curve = std::vector<const ArmReport*>;

bool IsShown(const ExperimentReport& experiment, const ArmReport* arm) {
  return std::ranges::count(experiment.unshown, arm) == 0;
}

void AddSweep(const ExperimentReport& experiment, const std::string& name, const Curve& arms,
              Figures& figures) {
  const Arm& first = *arms.front()->arm;
  const std::string symbol = Symbol(first.sweep_parameter);
  const Metric& metric = experiment.primary;
  Figure& figure = AddFigure(figures, experiment.Whole(), "sweep_" + name, "Sweep of " + symbol,
                             absl::StrCat(Heading(metric), " against ", symbol, ": means over ",
                                          SeedCount(experiment.Whole()), " with 95% intervals."));
  Panel panel{.x = {.label = symbol}, .y = {.label = Heading(metric)}};
  panel.series.push_back({Mark::kCurve, {"#BBBBBB"}});
  // So many error bars would run together, so the line has a band for the arms that are not shown.
  const bool all_shown =
      std::ranges::all_of(arms, [&](const ArmReport* arm) { return IsShown(experiment, arm); });
  std::vector<Point> line;
  Series others{Mark::kDots, {kNeutralColour}};
  for (const ArmReport* arm : arms) {
    const statistics::Summary s = arm->Final(metric.name);
    const double mean = ScaleOf(metric) * s.mean;
    const double margin = ScaleOf(metric) * statistics::HalfWidth(s);
    const Point point{*SweptValue(*arm->arm), mean, mean - margin, mean + margin};
    line.push_back(all_shown ? Point{point.x, mean} : point);
    if (!IsShown(experiment, arm)) {
      others.points.push_back({point.x, mean});
      if (!arm->IsHealthy()) panel.notes.push_back({point.x, mean, "     !"});
      continue;
    }
    panel.series.push_back({Mark::kColumn, ArmStyle(arm->colour), {point}});
    figure.legend.push_back({arm->label + RunProblems(*arm), ArmStyle(arm->colour), Mark::kColumn});
  }
  std::ranges::sort(line, {}, &Point::x);
  panel.x.log = line.back().x >= 20 * line.front().x;
  panel.series.front().points = std::move(line);
  if (!all_shown) {
    figure.legend.push_back({"Other values", others.style, Mark::kDots});
    panel.series.insert(panel.series.begin() + 1, std::move(others));
  }
  if (!panel.notes.empty()) figure.caption += " A ! marks diverged or unstable runs.";

  const ArmReport& baseline = experiment.arms[experiment.baseline];
  if (const statistics::Summary s = baseline.Final(metric.name);
      s.n > 0 && baseline.arm->sweep != first.sweep) {
    panel.y.rules = {ScaleOf(metric) * s.mean};
    figure.legend.push_back({"Mean of " + baseline.label, {kNeutralColour, 0, 2}});
  }
  figure.panels = {std::move(panel)};
}

}  // namespace

Axis DifferenceAxis(const ExperimentReport& experiment) {
  return {.label = absl::StrCat(Heading(experiment.primary), " minus ",
                                experiment.arms[experiment.baseline].label, "’s"),
          .origin = 0,
          .margin = ScaleOf(experiment.primary) * experiment.results->design.margin};
}

Point DifferenceAt(double x, const ExperimentReport& experiment, const Comparison& c) {
  const double scale = ScaleOf(experiment.primary);
  if (!c.interval) return {x, scale * c.difference.mean};
  return {x, scale * c.difference.mean, scale * c.interval->low, scale * c.interval->high};
}

void AddForest(const StudyReport& study, Figures& figures) {
  Figure& figure = AddFigure(
      figures, study, "paired_differences", "Paired differences from the baseline",
      "Differences from the baseline, paired by seed: each seed’s, and their mean with the "
      "interval "
      "that the verdict rests on. The number of pairs is in brackets. The tables say why a verdict "
      "is withheld.");
  figure.legend = {{"Mean and interval", {kNeutralColour, ArmStyle(0).marker}, Mark::kRow},
                   {"One seed", {kNeutralColour}, Mark::kDots}};
  figure.columns = 1;
  figure.panel_height = 0.4;
  for (const ExperimentReport& experiment : study) {
    Panel panel = ForestPanel(experiment);
    if (panel.series.empty()) continue;
    figure.panel_height =
        std::max(figure.panel_height, 0.25 * static_cast<double>(panel.y.names.size()));
    figure.panels.push_back(std::move(panel));
  }
}

void AddSweeps(const ExperimentReport& experiment, Figures& figures) {
  // A sweep is one line however many points it has, so it includes the arms that are not leaders.
  Curve arms;
  for (const ArmReport& arm : experiment.arms) arms.push_back(&arm);
  arms.insert(arms.end(), experiment.unshown.begin(), experiment.unshown.end());
  // In the protocol's order, so that a figure's name does not depend on the results.
  std::ranges::sort(arms, {}, &ArmReport::arm);
  std::map<std::string, std::vector<Curve>> sweeps;
  for (const ArmReport* report : arms) {
    const ArmReport& arm = *report;
    const std::optional<double> value = SweptValue(*arm.arm);
    if (arm.arm->sweep.empty() || !value || !Drawable(*value) ||
        arm.Final(experiment.primary.name).n == 0) {
      continue;
    }
    std::vector<Curve>& curves = sweeps[arm.arm->sweep];
    const auto curve = std::ranges::find_if(curves, [&](const Curve& others) {
      return DifferInTheSweptValueAlone(*others.front()->arm, *arm.arm);
    });
    (curve == curves.end() ? curves.emplace_back() : *curve).push_back(&arm);
  }
  for (const auto& [sweep, curves] : sweeps) {
    for (std::size_t i = 0; i < curves.size(); ++i) {
      const auto is_shown = [&](const ArmReport* arm) { return IsShown(experiment, arm); };
      if (std::ranges::any_of(curves[i], is_shown))
        AddSweep(experiment, i == 0 ? sweep : absl::StrCat(sweep, "_", i + 1), curves[i], figures);
    }
  }
}

}  // namespace uelu::reporters
