// Figures of the function that each site has learned, over the range of that site's inputs.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "plugins/reporters/analysis/wording.hpp"
#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/figures/samples.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/sampler.hpp"

namespace uelu::reporters {
namespace {

const Style kStartStyle{.colour = "#000000", .dash = 2};
const Style kInputsStyle{.colour = "#999999"};

void AddShapeRow(const Table& table, std::size_t row, Samples& site) {
  site.AddWithBand(table.At(row, "z"), table.At(row, "median"), table.At(row, "lower"),
                   table.At(row, "upper"));
}

// The range of z in which the inputs' density is visible, and at least [-2, 2].
std::pair<double, double> SpanOf(const std::vector<Point>& density) {
  constexpr double kVisibleShare = 0.01;  // of the peak
  std::pair<double, double> span{-2, 2};
  for (const Point& point : density) {
    if (point.y > kVisibleShare * std::ranges::max(density, {}, &Point::y).y)
      span = {std::min(span.first, point.x), std::max(span.second, point.x)};
  }
  return span;
}

Panel ShapePanel(std::vector<Point> shape, std::vector<Point> density,
                 const formula::Sampler& start, const Style& style) {
  Panel panel{.x = {.label = "z", .range = SpanOf(density)}, .y = {.label = "f(z)"}};
  const auto outside = [range = *panel.x.range](const Point& point) {
    return point.x < range.first || point.x > range.second;
  };
  std::erase_if(shape, outside);
  std::erase_if(density, outside);

  Series first{Mark::kCurve, kStartStyle};
  double bottom = 0;
  double top = 0;
  for (const Point& point : shape) {
    first.points.push_back({point.x, start.InDouble(point.x).value});
    bottom = std::min(bottom, point.low);
    top = std::max(top, point.high);
  }
  const double peak = density.empty() ? 0 : std::ranges::max(density, {}, &Point::y).y;
  for (Point& point : density) {
    const double height = bottom + 0.6 * (top - bottom) * point.y / peak;
    point = {point.x, height, bottom, height};
  }
  panel.series = {{Mark::kCurve, kInputsStyle, std::move(density)},
                  {Mark::kCurve, style, std::move(shape)},
                  std::move(first)};
  return panel;
}

}  // namespace

void AddLearnedShapes(const ExperimentReport& experiment, std::string_view role, Figures& figures) {
  constexpr int kMostArms = 12;
  int drawn = 0;
  for (const ArmReport& arm : experiment.arms) {
    const Lines shapes = LinesBySite(arm, NameInRole(role, UELU_TABLE_SHAPES), AddShapeRow);
    const Formula* written = FormulaOf(*arm.arm, role);
    if (shapes.empty() || written == nullptr) continue;
    const std::optional<formula::Gains> gains =
        role == UELU_ROLE_MLP ? TrainedGains(experiment, arm) : formula::Gains();
    if (!gains || ++drawn > kMostArms) continue;
    Figure& figure = AddFigure(
        figures, experiment.Whole(), role, "shapes_" + arm.arm->name,
        arm.label + " as learned" + PlotAssumption(*written),
        absl::StrCat(
            arm.label,
            " at each site in the scored checkpoint, as a mean over seeds, over the histogram of "
            "the site's inputs. Where channels differ, the line is their median and the band spans "
            "their deciles."));
    const formula::Sampler start(formula::WithGains(*written, *gains));
    const Style style{.colour = ArmStyle(arm.colour).colour};
    Lines densities = Densities(arm, role);
    for (const auto& [site, shape] : shapes) {
      figure.panels.push_back(ShapePanel(shape, densities[site], start, style));
      figure.panels.back().title = "Site " + ShortNumber(site);
    }
    figure.legend = {{"Learned", style}, {"Inputs", kInputsStyle}, {"At the start", kStartStyle}};
    // Parameters that start at random give no single starting shape to draw.
    if ((formula::NeedsOf(*written) & UELU_TAKES_RANDOM_STARTS) != 0) {
      figure.legend.pop_back();
      for (Panel& panel : figure.panels) panel.series.pop_back();
    }
    figure.columns = 3;
    figure.panel_height = 1.3;
  }
}

}  // namespace uelu::reporters
