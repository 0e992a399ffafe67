// Figures of a search's race. Each has a panel for each rung, since scores on different rungs are
// not comparable.
#include <absl/functional/function_ref.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/figures/scale.hpp"

namespace uelu::reporters {
namespace {

using Range = std::pair<double, double>;

constexpr std::size_t kFewDots = 600;

const Style kCandidateStyle{.colour = "#5B8DB8"};
const Style kRivalStyle{.colour = "#000000", .marker = 4};
const Style kFinalistStyle{.colour = "#D55E00", .marker = 13};
const Style kRecordStyle{.colour = "#0072B2"};

// The range of the values without their bad outliers, widened to cover `kept`. An outlier is over
// three times as far from the best value as the value two thirds of the way down the ranking.
Range RangeWithoutTheTerrible(std::vector<double> values, int direction,
                              const std::vector<double>& kept) {
  std::ranges::sort(values, {}, [direction](double value) { return -direction * value; });
  if (values.size() > 3) {
    const double best = values.front();
    const double reach = 3 * std::abs(values[2 * (values.size() - 1) / 3] - best);
    if (reach > 0) std::erase_if(values, [&](double v) { return std::abs(v - best) > reach; });
  }
  values.insert(values.end(), kept.begin(), kept.end());
  const auto [low, high] = std::ranges::minmax(values);
  return {low, high};
}

bool Holds(const Range& range, double value) {
  return value >= range.first && value <= range.second;
}

// Keeps one point in each cell of a grid about as fine as a dot, so that the files stay small.
void ThinDots(std::vector<Point>& points, bool log_x) {
  constexpr double kCells = 36;
  if (points.size() <= kFewDots) return;
  const auto along = [log_x](const Point& p) { return log_x ? std::log(p.x) : p.x; };
  const auto [left, right] = std::ranges::minmax(points, {}, &Point::x);
  const auto [bottom, top] = std::ranges::minmax(points, {}, &Point::y);
  const auto cell = [](double value, double low, double high) {
    return high > low ? std::floor(kCells * (value - low) / (high - low)) : 0;
  };
  std::set<std::pair<double, double>> taken;
  for (const Point& p : std::exchange(points, {})) {
    if (taken.emplace(cell(along(p), along(left), along(right)), cell(p.y, bottom.y, top.y)).second)
      points.push_back(p);
  }
}

// A point for each candidate that has one, by its part in the search.
struct Scatter {
  std::vector<Point> candidates;
  std::vector<Point> rivals;
  std::vector<Point> finalists;

  Scatter(const SearchResults& search,
          absl::FunctionRef<std::optional<Point>(const SearchCandidate&)> point_of) {
    for (const SearchCandidate& candidate : search.candidates) {
      const std::optional<Point> point = point_of(candidate);
      if (!point || !Drawable(point->x) || !Drawable(point->y)) continue;
      (candidate.Is(UELU_CANDIDATE_RIVAL)      ? rivals
       : candidate.Is(UELU_CANDIDATE_FINALIST) ? finalists
                                               : candidates)
          .push_back(*point);
    }
  }

  bool HasOnlyRivals() const { return candidates.empty() && finalists.empty(); }

  // Removes the bad outliers along that coordinate, and returns how many there were. The finalists
  // and the best of the rivals stay.
  std::size_t DropOutliers(double Point::* coordinate, int direction) {
    std::vector<double> values;
    std::vector<double> kept;
    for (const auto* points : {&candidates, &rivals, &finalists}) {
      for (const Point& point : *points) values.push_back(point.*coordinate);
    }
    for (const Point& point : finalists) kept.push_back(point.*coordinate);
    const auto merit = [&](const Point& point) { return direction * (point.*coordinate); };
    if (!rivals.empty()) kept.push_back(std::ranges::max(rivals, {}, merit).*coordinate);
    const Range range = RangeWithoutTheTerrible(std::move(values), direction, kept);
    const auto is_outside = [&](const Point& point) { return !Holds(range, point.*coordinate); };
    return std::erase_if(candidates, is_outside) + std::erase_if(rivals, is_outside);
  }

  void AddTo(Panel& panel) && {
    ThinDots(candidates, panel.x.log);
    panel.series.insert(panel.series.begin(),
                        {Mark::kDots, kCandidateStyle, std::move(candidates)});
    panel.series.push_back({Mark::kMarkers, kRivalStyle, std::move(rivals)});
    panel.series.push_back({Mark::kMarkers, kFinalistStyle, std::move(finalists)});
  }
};

void FinishScatters(const SearchReport& search, std::size_t off_scale, Figure& figure) {
  figure.legend.insert(figure.legend.begin(), {{"Candidate", kCandidateStyle, Mark::kDots},
                                               {"Rival", kRivalStyle, Mark::kMarkers}});
  if (!search.finalists.empty())
    figure.legend.insert(figure.legend.begin() + 2, {"Finalist", kFinalistStyle, Mark::kMarkers});
  if (search.counts.trained > kFewDots)
    figure.caption += " Where dots overlap, one stands for many.";
  if (off_scale > 0) {
    absl::StrAppend(&figure.caption, " The axes leave out ", Counted(off_scale, "point"),
                    " far worse than the rest.");
  }
}

void ArrangeRungs(Figure& figure) {
  figure.columns = 3;
  figure.panel_height = figure.panels.size() < 3 ? 2.3 : 1.8;
}

// The points whose y is better than that of every point with a smaller x, joined by steps that
// go on to `end`.
std::vector<Point> Records(std::vector<Point> points, int direction, double end) {
  std::ranges::sort(points, {}, [&](const Point& p) { return std::pair(p.x, -direction * p.y); });
  std::vector<Point> steps;
  for (const Point& point : points) {
    if (!steps.empty() && direction * (point.y - steps.back().y) <= 0) continue;
    if (!steps.empty()) steps.push_back({point.x, steps.back().y});
    steps.push_back(point);
  }
  if (!steps.empty() && end > steps.back().x) steps.push_back({end, steps.back().y});
  return steps;
}

// A score as figures show it, or NaN if there is none.
double ShownScore(const SearchResults& search, const SearchCandidate* candidate, std::size_t rung) {
  if (candidate == nullptr) return NAN;
  return ScaleOf(search.metric) * ScoreOn(*candidate, rung).value_or(NAN);
}

// An axis from the first candidate's run to the race's last. It is logarithmic, since the best
// score improves most often early on.
Axis AxisOfRuns(const SearchResults& search) {
  std::int64_t first = search.race_runs;
  for (const SearchCandidate& candidate : search.candidates) {
    if (!candidate.scores.empty() && !candidate.Is(UELU_CANDIDATE_RIVAL))
      first = std::min(first, candidate.scores.front().race_runs);
  }
  Axis axis{.label = "Runs of the race",
            .integers = true,
            .log = true,
            .covers = {static_cast<double>(first), static_cast<double>(search.race_runs)}};
  for (std::int64_t decade = 1; decade <= search.race_runs; decade *= 10) {
    const auto runs = static_cast<double>(decade);
    if (decade >= first) axis.ticks.emplace_back(runs, CountText(runs));
  }
  if (axis.ticks.size() < 2) axis.ticks.clear();
  return axis;
}

std::optional<Panel> ProgressPanel(const SearchReport& search, std::size_t rung) {
  const SearchResults& results = *search.results;
  std::vector<Point> points;
  std::vector<double> scores;
  for (const SearchCandidate& candidate : results.candidates) {
    const double score = ShownScore(results, &candidate, rung);
    if (!Drawable(score) || candidate.Is(UELU_CANDIDATE_RIVAL)) continue;
    points.push_back({static_cast<double>(candidate.scores[rung].race_runs), score});
    scores.push_back(score);
  }
  if (points.empty()) return std::nullopt;
  Panel panel{.title = absl::StrCat("Rung ", rung + 1, " (n = ", search.rungs[rung].entered, ")"),
              .x = AxisOfRuns(results),
              .y = {.label = Heading(results.metric)}};
  const double rival = ShownScore(results, search.rungs[rung].best_rival, rung);
  if (Drawable(rival)) panel.y.rules = {rival};
  std::vector<Point> steps =
      Records(std::move(points), DirectionOf(results), static_cast<double>(results.race_runs));
  const Range range = RangeWithoutTheTerrible(scores, DirectionOf(results), panel.y.rules);
  std::erase_if(steps, [&](const Point& step) { return !Holds(range, step.y); });
  panel.series = {{Mark::kCurve, kRecordStyle, std::move(steps)}};
  return panel;
}

}  // namespace

void AddRaceProgress(const SearchReport& search, Figures& figures) {
  Figure& figure = AddFigure(
      figures, search, "progress", "The best score against runs",
      absl::StrCat(
          "The best ", HeadingWithDirection(search.results->metric),
          " that a candidate had on each rung, against the runs of the whole race. The "
          "best of many scores improves by luck too, so passing the rival is no verdict."));
  for (std::size_t rung = 0; rung < search.rungs.size(); ++rung) {
    if (std::optional<Panel> panel = ProgressPanel(search, rung))
      figure.panels.push_back(*std::move(panel));
  }
  figure.legend = {{"Best candidate so far", kRecordStyle}, {"Best rival", {kNeutralColour, 0, 2}}};
  ArrangeRungs(figure);
}

void AddRaceCosts(const SearchReport& search, Figures& figures) {
  const SearchResults& results = *search.results;
  Figure& figure = AddFigure(
      figures, search, "costs", "Cost against gain",
      absl::StrCat("Each formula’s lead in ", Heading(results.metric),
                   " over the best rival on each rung, against the cost of its value and gradient. "
                   "Up and left is better. These are the race’s scores, and no verdicts."));
  std::size_t off_scale = 0;
  for (std::size_t rung = 0; rung < search.rungs.size(); ++rung) {
    const double rival = ShownScore(results, search.rungs[rung].best_rival, rung);
    Scatter scatter(results, [&](const SearchCandidate& candidate) -> std::optional<Point> {
      if (!(candidate.cost > 0)) return std::nullopt;
      return Point{candidate.cost,
                   DirectionOf(results) * (ShownScore(results, &candidate, rung) - rival)};
    });
    if (scatter.HasOnlyRivals()) continue;
    off_scale += scatter.DropOutliers(&Point::y, 1);
    std::vector<Point> all = scatter.candidates;
    for (const auto* points : {&scatter.rivals, &scatter.finalists})
      all.insert(all.end(), points->begin(), points->end());
    const double dearest = std::ranges::max(all, {}, &Point::x).x;
    Panel& panel = figure.panels.emplace_back(
        Panel{.title = absl::StrCat("Rung ", rung + 1, " (n = ", search.rungs[rung].entered, ")"),
              .x = {.label = "Cost, relative to GELU", .log = true},
              .y = {.label = "Lead in " + Heading(results.metric), .origin = 0},
              .series = {{Mark::kCurve, kRecordStyle, Records(std::move(all), 1, dearest)}}});
    std::move(scatter).AddTo(panel);
  }
  figure.legend = {{"Pareto front", kRecordStyle}};
  FinishScatters(search, off_scale, figure);
  ArrangeRungs(figure);
}

void AddRungPredictions(const SearchReport& search, Figures& figures) {
  const SearchResults& results = *search.results;
  Figure& figure = AddFigure(
      figures, search, "rungs", "How well each rung predicted the next",
      absl::StrCat(HeadingWithDirection(results.metric),
                   " on each rung against the rung before. ρ is the rank correlation of the n "
                   "candidates that have both scores. Only the promoted ones are seen, which "
                   "lowers it."));
  std::size_t off_scale = 0;
  for (std::size_t rung = 0; rung + 1 < search.rungs.size(); ++rung) {
    Scatter scatter(results, [&](const SearchCandidate& candidate) {
      return Point{ShownScore(results, &candidate, rung),
                   ShownScore(results, &candidate, rung + 1)};
    });
    if (scatter.HasOnlyRivals()) continue;
    off_scale += scatter.DropOutliers(&Point::x, DirectionOf(results));
    off_scale += scatter.DropOutliers(&Point::y, DirectionOf(results));
    const auto& [best_rival, entered, correlation, pairs] = search.rungs[rung];
    const std::string rho =
        correlation ? "ρ = " + MetricText(*correlation, {.name = "", .decimals = 2}) + ", " : "";
    std::move(scatter).AddTo(figure.panels.emplace_back(
        Panel{.title = absl::StrCat(rho, "n = ", pairs),
              .x = {.label = absl::StrCat(Heading(results.metric), " on rung ", rung + 1)},
              .y = {.label = absl::StrCat(Heading(results.metric), " on rung ", rung + 2)}}));
  }
  FinishScatters(search, off_scale, figure);
  ArrangeRungs(figure);
}

}  // namespace uelu::reporters
