// The figure of each arm's tuning runs, against each tuned setting.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/figures/scale.hpp"
#include "plugins/reporters/figures/setting_axis.hpp"

namespace uelu::reporters {
namespace {

// A candidate at which an arm has a score.
struct Tried {
  const Settings* settings;
  double score;
  bool is_chosen;
  bool is_healthy;
};

// The scores of the arm's tuning runs at one candidate, by seed. Runs whose health is worse than
// `worst` are left out.
std::map<std::int64_t, double> ScoresAt(const ExperimentResults& candidate, const Arm& arm,
                                        const Schema& schema, statistics::Health worst) {
  std::map<std::int64_t, double> scores;
  const Arm* there = candidate.Find(arm.name);
  if (there == nullptr) return scores;
  for (const RunResult& run : there->runs) {
    const std::optional<double> score = statistics::TuningScoreOf(run, schema);
    if (score && Drawable(*score) && statistics::HealthOf(run, schema) <= worst)
      scores[run.seed] = *score;
  }
  return scores;
}

// Only some candidates get further seeds, so a lucky seed would distort the curve. This estimates
// each further seed's offset: its mean score above the planned seeds, at the candidates with both.
std::map<std::int64_t, double> LuckOfFurtherSeeds(const ExperimentResults& results,
                                                  const Arm& arm) {
  const auto is_planned = [&](std::int64_t seed) {
    return std::ranges::count(results.design.tune_seeds, seed) > 0;
  };
  std::map<std::int64_t, std::vector<double>> leads;
  for (const ExperimentResults& candidate : results.candidates) {
    const std::map<std::int64_t, double> scores =
        ScoresAt(candidate, arm, results.schema, statistics::Health::kStable);
    std::vector<double> planned;
    for (const auto& [seed, score] : scores) {
      if (is_planned(seed)) planned.push_back(score);
    }
    for (const auto& [seed, score] : scores) {
      if (!is_planned(seed) && !planned.empty())
        leads[seed].push_back(score - statistics::Summarize(planned).mean);
    }
  }
  std::map<std::int64_t, double> luck;
  for (const auto& [seed, values] : leads) luck[seed] = statistics::Summarize(values).mean;
  return luck;
}

std::vector<Tried> TriedBy(const ExperimentResults& results, const ArmReport& arm) {
  const double scale = ScaleOf(statistics::TuningMetricOf(results.schema).metric);
  std::map<std::int64_t, double> luck = LuckOfFurtherSeeds(results, *arm.arm);
  std::vector<Tried> tried;
  for (std::size_t i = 0; i < arm.candidates.size(); ++i) {
    const statistics::CandidateScore& at = arm.candidates[i];
    std::vector<double> scores;
    for (const auto& [seed, score] :
         ScoresAt(results.candidates[i], *arm.arm, results.schema, statistics::Health::kUnstable))
      scores.push_back(scale * (score - luck[seed]));
    if (scores.empty()) continue;
    tried.push_back({&results.candidates[i].settings, statistics::Summarize(scores).mean,
                     arm.chosen == i, at.unstable + at.diverged == 0});
  }
  return tried;
}

// The tuned values other than that setting's. Candidates that share them make a slice.
std::vector<Value> OtherValues(const ExperimentResults& results, const Tried& tried,
                               const std::string& setting) {
  std::vector<Value> values = statistics::TunedValues(results, *tried.settings);
  std::erase_if(values, [&](const Value& value) { return value.name == setting; });
  return values;
}

// How far apart two slices are, by the ratios of their numbers. Other values are far if they
// differ.
double SliceDistance(const std::vector<Value>& a, const std::vector<Value>& b) {
  constexpr double kFar = 100;
  double distance = 0;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (a[i] == b[i]) continue;
    const double apart = std::log(statistics::NumberOf(a[i]).value_or(NAN) /
                                  statistics::NumberOf(b[i]).value_or(NAN));
    distance += std::isfinite(apart) ? std::abs(apart) : kFar;
  }
  return distance;
}

// The candidate that tuning chose or, while tuning goes on, the best so far.
const Tried& ChosenOrBest(const ExperimentResults& results, const std::vector<Tried>& tried) {
  const int direction = statistics::Direction(statistics::TuningMetricOf(results.schema).metric);
  return *std::ranges::max_element(tried, {}, [&](const Tried& one) {
    return std::tuple(one.is_chosen, one.is_healthy, direction * one.score);
  });
}

// The slice through the chosen candidate. A choice between the grid's points may be alone in its
// slice, and then this is the nearest slice with enough points to show an optimum.
std::vector<Value> SliceToDraw(const ExperimentResults& results, const std::vector<Tried>& tried,
                               const std::string& setting) {
  constexpr std::ptrdiff_t kEnough = 3;
  std::vector<std::vector<Value>> slices;
  for (const Tried& one : tried) slices.push_back(OtherValues(results, one, setting));
  const std::vector<Value> wanted = OtherValues(results, ChosenOrBest(results, tried), setting);
  return std::ranges::min(slices, {}, [&](const std::vector<Value>& slice) {
    return std::tuple(-std::min(std::ranges::count(slices, slice), kEnough),
                      SliceDistance(slice, wanted));
  });
}

void AddArmsScores(const ExperimentResults& results, const ArmReport& arm, std::vector<Tried> tried,
                   const std::string& setting, const SettingAxis& x, Panel& panel) {
  std::erase_if(tried, [&](const Tried& one) { return one.settings->Find(setting) == nullptr; });
  if (tried.empty()) return;
  const Style style = ArmStyle(arm.colour);
  const Value& first = *tried.front().settings->Find(setting);
  const bool is_fixed = std::ranges::all_of(
      tried, [&](const Tried& one) { return *one.settings->Find(setting) == first; });
  if (is_fixed) {
    tried = {ChosenOrBest(results, tried)};
    if (!panel.title.empty()) panel.title += " [one value]";
  }
  const std::vector<Value> slice = SliceToDraw(results, tried, setting);
  Series line{Mark::kCurve, style};
  Series ring{Mark::kRing, {style.colour, kRingMarker}};
  Series others{Mark::kDots, style};
  for (const Tried& one : tried) {
    const Point point{x.PositionOf(*one.settings->Find(setting)), one.score};
    (OtherValues(results, one, setting) == slice ? line : others).points.push_back(point);
    if (one.is_chosen) ring.points.push_back(point);
    if (!one.is_healthy) panel.notes.push_back(WarningMark(point, arm));
  }
  std::ranges::sort(line.points, {}, &Point::x);
  for (Series* series : {&line, &ring, &others}) {
    if (!series->points.empty()) panel.series.push_back(std::move(*series));
  }
}

SettingAxis AxisOfCandidates(const ExperimentResults& results, const std::string& setting) {
  std::vector<Value> values;
  for (const ExperimentResults& candidate : results.candidates) {
    if (const Value* value = candidate.settings.Find(setting)) values.push_back(*value);
  }
  return {setting, values};
}

// Gives all the panels one vertical range, and those of each setting one horizontal range.
void ShareAxes(std::vector<Panel>& panels) {
  std::map<std::string, std::vector<double>> xs;
  std::vector<double> ys;
  for (const Panel& panel : panels) {
    for (const Series& series : panel.series) {
      for (const Point& point : series.points) {
        xs[panel.x.label].push_back(point.x);
        ys.push_back(point.y);
      }
    }
  }
  if (ys.empty()) return;
  const auto [low, high] = std::ranges::minmax(ys);
  const double room = 0.06 * (high - low);  // for a ring
  for (Panel& panel : panels) {
    panel.x.covers = xs[panel.x.label];
    panel.y.covers = {low - room, high + room};
  }
}

}  // namespace

void AddTuning(const ExperimentReport& experiment, Figures& figures) {
  const ExperimentResults& results = *experiment.results;
  if (results.candidates.empty()) return;
  const bool several = results.design.tuned.size() > 1;
  Figure& figure = AddFigure(
      figures, experiment, "tuning", "Tuning",
      absl::StrCat("Each activation’s score at the candidates that it tried, on the tuning seeds. "
                   "A ring marks its choice, which passes over candidates with diverged or "
                   "unstable runs (!).",
                   several ? " Along a line the other settings are as chosen, or as near to that "
                             "as was tried. An activation that a setting cannot affect has one "
                             "value of it."
                           : ""));
  // With several settings each arm has many points, and so it gets a row of panels to itself.
  std::vector<SettingAxis> axes;
  for (const std::string& setting : results.design.tuned)
    axes.push_back(AxisOfCandidates(results, setting));
  const Axis y{.label = Heading(statistics::TuningMetricOf(results.schema).metric)};
  for (const ArmReport& arm : experiment.arms) {
    const std::vector<Tried> tried = TriedBy(results, arm);
    if (tried.empty()) continue;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (several || figure.panels.empty())
        figure.panels.push_back({.title = several ? arm.label : "", .x = axes[i].axis(), .y = y});
      AddArmsScores(results, arm, tried, results.design.tuned[i], axes[i], figure.panels.back());
    }
    if (!several) figure.legend.push_back({arm.label, ArmStyle(arm.colour)});
  }
  ShareAxes(figure.panels);
  figure.columns = axes.size() == 3 ? 3 : 2;
  if (figure.panels.size() > figure.columns)
    figure.panel_height = figure.panels.size() > 8 ? 0.9 : 1.3;
  if (several) figure.legend.push_back({"Through the choice, or near it", {kNeutralColour}});
  figure.legend.push_back({"Chosen", {kNeutralColour, kRingMarker}, Mark::kRing});
  if (several) figure.legend.push_back({"Other candidates", {kNeutralColour}, Mark::kDots});
}

}  // namespace uelu::reporters
