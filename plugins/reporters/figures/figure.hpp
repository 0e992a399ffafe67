// A figure as plain data. script.hpp turns it into gnuplot's commands.
#ifndef UELU_PLUGINS_REPORTERS_FIGURES_FIGURE_HPP_
#define UELU_PLUGINS_REPORTERS_FIGURES_FIGURE_HPP_

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace uelu::reporters {

struct Style {
  std::string colour = "#000000";
  int marker = 0;  // a gnuplot point type; 0 for none
  int dash = 1;    // a gnuplot dash type; 1 is solid
};

inline constexpr const char* kMarginColour = "#E4ECF4";
inline constexpr const char* kNeutralColour = "#666666";
inline constexpr int kRingMarker = 6;

struct Point {
  double x = 0;
  double y = 0;
  double low = y;  // ends of the band or bar: along x for kRow and kBarAcross, and else along y
  double high = y;
};

enum class Mark {
  kCurve,      // a line with a few markers, in a band
  kColumn,     // markers with vertical error bars
  kRow,        // markers with horizontal error bars
  kMarkers,    // markers alone
  kRing,       // large markers, to single out points of a curve
  kDots,       // small, faint dots, for the values behind a mean or beside a line
  kBarUp,      // bars at x, from low to high
  kBarAcross,  // bars at y, from low to high
};

struct Series {
  Mark mark = Mark::kCurve;
  Style style{};
  std::vector<Point> points{};
};

struct Axis {
  std::string label{};
  bool integers = false;  // ticks only at whole numbers
  bool log = false;       // ignored unless every value is positive
  std::optional<std::pair<double, double>> range{};
  std::vector<double> covers{};        // values that it must reach, besides the panel's own
  std::vector<std::string> names{};    // of the categories at 0, 1, …, from the top down
  std::vector<std::string> remarks{};  // on those categories, at the right of the panel
  std::optional<double> origin{};      // the value that means no difference, marked by a solid line
  double margin = 0;                   // shaded on each side of the origin
  std::vector<double> rules{};         // values to mark with a dashed line
  std::vector<std::pair<double, std::string>> ticks{};  // if empty, round numbers are chosen
};

// Text centred on a point.
struct Note {
  double x = 0;
  double y = 0;
  std::string text;
  std::string colour = "#000000";
};

struct Panel {
  std::string title{};
  Axis x{};
  Axis y{};
  std::vector<Series> series{};
  std::vector<Note> notes{};
};

struct LegendEntry {
  std::string text;
  Style style;
  Mark mark = Mark::kCurve;
};

// The reporters' settings for all figures. Sizes are in inches, and the font's in points.
struct Typography {
  static constexpr double kLayoutFontSize = 8;

  double width = 6.5;
  double height = 0;
  std::string font = "DejaVu Sans";
  double font_size = kLayoutFontSize;
  bool titles = true;

  // Figures are laid out for kLayoutFontSize, and then scaled by this factor to the chosen size.
  double Zoom() const { return font_size / kLayoutFontSize; }
};

// Figure::experiment for the figures of a search's race. No experiment's name has a slash.
inline constexpr const char* kSearchFigures = "/search";

struct Figure {
  std::string name;  // of its files, without an extension
  std::string title;
  std::string caption;
  std::vector<Panel> panels{};
  std::vector<LegendEntry> legend{};
  std::size_t columns = 2;    // the most panels side by side
  double panel_height = 2.3;  // in inches, within the axes
  std::string experiment{};   // its name; empty for a figure of the whole study
  std::string caveat{};       // the end of the title, which is shown even if titles are off
  double width = 6.5;         // in inches: a letter page within one-inch margins
  double height = 0;          // if it is not 0, the panels stretch to give it
};

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_FIGURES_FIGURE_HPP_
