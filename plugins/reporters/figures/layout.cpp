#include "plugins/reporters/figures/layout.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "plugins/reporters/output/text.hpp"

namespace uelu::reporters {
namespace {

constexpr double kLine = 0.17;
constexpr double kTitleHeight = 0.32;
constexpr double kEdge = 0.08;
constexpr double kBelowAxis = 0.48;
constexpr double kRightOfAxis = 0.18;

// A character's approximate width in inches, in DejaVu Sans at 8 points.
double WidthOf(char32_t c) {
  if (std::u32string_view(U"fijlrt Il.,:;!|()[]-").find(c) != std::u32string_view::npos)
    return 0.04;
  if (std::u32string_view(U"mwMW@%…").find(c) != std::u32string_view::npos || c >= U'⺀')
    return 0.11;
  return c >= 'a' && c <= 'z' ? 0.068 : 0.077;
}

double WidthOf(const std::string& text) {
  double width = 0;
  for (const char32_t c : CodePoints(text)) width += WidthOf(c);
  return width;
}

std::vector<std::string> FitApart(const std::vector<std::string>& texts, double inches) {
  return ShortenApart(texts,
                      [inches](const std::string& text) { return FitToWidth(text, inches); });
}

// Every position along one axis that the panel's marks reach.
std::vector<double> Positions(const Panel& panel, bool along_x) {
  std::vector<double> values;
  for (const Series& series : panel.series) {
    const bool level = series.mark == Mark::kRow || series.mark == Mark::kBarAcross;
    for (const Point& point : series.points) {
      if (!Drawable(point.x) || !Drawable(point.y)) continue;
      values.push_back(along_x ? point.x : point.y);
      if (level == along_x) values.insert(values.end(), {point.low, point.high});
    }
  }
  return values;
}

double RoomLeftOf(const Panel& panel, const Scale& y) {
  double widest = 0;
  for (const auto& tick : y.ticks) widest = std::max(widest, WidthOf(tick.second));
  return widest + 0.14 + (panel.y.label.empty() ? 0 : kLine + 0.05);
}

// The text in one line or, if that is too wide, in two. The first line is as short as can be, so
// that a verdict's word stands above what qualifies it.
std::vector<std::string> Wrapped(const std::string& text, double inches) {
  std::size_t cut = text.find(' ');
  if (WidthOf(text) <= inches || cut == std::string::npos) return {FitToWidth(text, inches)};
  for (std::size_t next = text.find(' ', cut + 1);
       next != std::string::npos && WidthOf(text.substr(cut + 1)) > inches &&
       WidthOf(text.substr(0, next)) <= inches;
       next = text.find(' ', next + 1))
    cut = next;
  return {FitToWidth(text.substr(0, cut), inches), FitToWidth(text.substr(cut + 1), inches)};
}

// Wraps the panel's remarks, and returns the width that they need at its right.
double PlaceRemarks(const Panel& panel, double most, PlacedPanel& placed) {
  constexpr double kSmaller = 7 / Typography::kLayoutFontSize;
  double widest = 0;
  for (const std::string& remark : panel.y.remarks) {
    for (const std::string& line : placed.remarks.emplace_back(Wrapped(remark, most / kSmaller)))
      widest = std::max(widest, kSmaller * WidthOf(line));
  }
  return widest;
}

// Drops each tick of a horizontal axis whose text would run into the one before it.
void ThinTicks(double inches, Scale& scale) {
  const auto along = [&](double x) { return scale.log ? std::log(x) : x; };
  double free_from = -std::numeric_limits<double>::infinity();
  for (auto& [x, text] : std::exchange(scale.ticks, {})) {
    const double middle =
        inches * (along(x) - along(scale.from)) / (along(scale.to) - along(scale.from));
    if (middle - WidthOf(text) / 2 < free_from) continue;
    free_from = middle + WidthOf(text) / 2 + 0.04;
    scale.ticks.emplace_back(x, std::move(text));
  }
}

// Round ticks that crowd get a larger step, so that they stay evenly spaced.
Scale HorizontalScale(const Panel& panel, double inches) {
  const std::vector<double> values = Positions(panel, true);
  Scale scale;
  for (const double share : {1.0, 0.7, 0.5}) {
    scale = ChooseScale(panel.x, values, share * std::clamp(inches / 0.55, 3.5, 8.0));
    const std::size_t wanted = scale.ticks.size();
    ThinTicks(inches, scale);
    if (scale.ticks.size() == wanted) break;
  }
  return scale;
}

std::size_t RowsOf(const Figure& figure) {
  return (figure.panels.size() + figure.columns - 1) / figure.columns;
}

void PlacePanels(const Figure& figure, double panel_height, Layout& layout) {
  // Two rows of two look better than three and one.
  const std::size_t rows = RowsOf(figure);
  const std::size_t columns = (figure.panels.size() + rows - 1) / rows;
  const double cell = (figure.width - kEdge) / static_cast<double>(columns);
  const bool titled =
      std::ranges::any_of(figure.panels, [](const Panel& p) { return !p.title.empty(); });
  const double above = titled ? kLine + 0.07 : 0.04;
  const double row_height = above + panel_height + kBelowAxis;

  double gutter = 0;
  double remarks = 0;
  for (const Panel& panel : figure.panels) {
    const double intervals = std::clamp(panel_height / 0.42, 3.5, 6.0);
    Axis y = panel.y;
    y.names = FitApart(y.names, 0.3 * cell);
    layout.panels.push_back(
        {.box = {}, .x = {}, .y = ChooseScale(y, Positions(panel, false), intervals)});
    gutter = std::max(gutter, RoomLeftOf(panel, layout.panels.back().y));
    remarks = std::max(remarks, PlaceRemarks(panel, 0.28 * cell, layout.panels.back()));
  }
  const double width = std::max(cell - gutter - remarks - kRightOfAxis, 0.3);
  for (std::size_t i = 0; i < figure.panels.size(); ++i) {
    const std::size_t row = i / columns;
    const double left = kEdge + cell * static_cast<double>(i % columns);
    PlacedPanel& placed = layout.panels[i];
    placed.box = {left + gutter, layout.height + row_height * static_cast<double>(row) + above,
                  width, panel_height};
    placed.x_label_width =
        width + 0.4 + 2 * std::min(std::max(gutter - kRightOfAxis, 0.0), remarks);
    placed.y_label_left = left + kLine / 2;
    placed.x = HorizontalScale(figure.panels[i], width);
  }
  layout.height += row_height * static_cast<double>(rows);

  std::vector<std::string> titles;
  for (const Panel& panel : figure.panels) titles.push_back(panel.title);
  titles = FitApart(titles, width + 0.4);
  for (std::size_t i = 0; i < titles.size(); ++i) layout.panels[i].title = titles[i];
}

// The legend is a grid below the panels, where it hides no data however many entries it has.
void PlaceLegend(const Figure& figure, Layout& layout) {
  if (figure.legend.empty()) return;
  double cell = 0;
  std::vector<std::string> texts;
  for (const LegendEntry& entry : figure.legend) texts.push_back(entry.text);
  for (const std::string& text : FitApart(texts, std::min(2.6, figure.width - 0.6))) {
    layout.legend.push_back({text});
    cell = std::max(cell, kLegendSample + WidthOf(layout.legend.back().text) + 0.2);
  }
  const std::size_t count = figure.legend.size();
  const auto most =
      std::max<std::size_t>(1, static_cast<std::size_t>((figure.width - kEdge) / cell));
  const std::size_t rows = (count + most - 1) / most;
  const std::size_t columns = (count + rows - 1) / rows;
  const double left = (figure.width - cell * static_cast<double>(columns)) / 2 + 0.07;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t row = i / columns;
    layout.legend[i].left = left + cell * static_cast<double>(i % columns);
    layout.legend[i].middle = layout.height + kLine * (static_cast<double>(row) + 0.5);
  }
  layout.height += kLine * static_cast<double>(rows) + kEdge;
}

Layout LayOutWith(const Figure& figure, double panel_height) {
  Layout layout{.height = figure.title.empty() ? kEdge : kTitleHeight};
  PlacePanels(figure, panel_height, layout);
  PlaceLegend(figure, layout);
  return layout;
}

}  // namespace

Layout LayOut(const Figure& figure) {
  constexpr double kLowestPanel = 0.3;
  Layout layout = LayOutWith(figure, figure.panel_height);
  if (figure.height == 0) return layout;
  const double stretch = (figure.height - layout.height) / static_cast<double>(RowsOf(figure));
  return LayOutWith(figure, std::max(figure.panel_height + stretch, kLowestPanel));
}

std::string FitToWidth(const std::string& text, double inches) {
  const std::size_t bracket = text.ends_with(']') ? text.rfind(" [") : std::string::npos;
  const bool caveat = bracket != std::string::npos && text.size() - bracket < 32;
  const std::string ending = caveat ? text.substr(bracket) : "";
  const std::string body = text.substr(0, text.size() - ending.size());
  constexpr std::size_t kShortest = 8;
  constexpr std::size_t kLongest = 140;
  std::size_t length = std::min(Length(body), kLongest);
  while (length > kShortest && WidthOf(Shorten(body, length) + ending) > inches) --length;
  return Shorten(body, length) + ending;
}

}  // namespace uelu::reporters
