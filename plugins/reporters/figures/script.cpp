#include "plugins/reporters/figures/script.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>

#include <algorithm>

#include "plugins/reporters/figures/layout.hpp"
#include "plugins/reporters/output/text.hpp"
#include "sdk/base/numbers.hpp"

namespace uelu::reporters {
namespace {

constexpr std::string_view kFrame =
    "unset key\n"
    "set border 3 back lw 0.7 lc rgb '#444444'\n"
    "set tics nomirror out scale 0.5, 0\n"
    "set grid back lt 1 lw 0.5 lc rgb '#E8E8E8'\n"
    "set errorbars 0.5\n"
    "set multiplot\n";

// Separates the items of a list, with a continued line. gnuplot 6.0 takes whatever is past the
// first 2,048 bytes of a line for a new command.
constexpr std::string_view kAnd = ", \\\n";

constexpr double kRemarkLine = 0.105;  // inches
constexpr int kDot = 7;                // a gnuplot point type

std::string LineOf(const Style& style, double width) {
  return absl::StrFormat("lc rgb '%s' lw %g dt %d", style.colour, width, style.dash);
}

std::string MarkerOf(const Style& style, double size = 1) {
  return absl::StrFormat("lc rgb '%s' pt %d ps marker_size * %g", style.colour, style.marker, size);
}

std::string DotOf(const Style& style) {
  // The first two digits make the colour partly transparent.
  return MarkerOf({"#90" + style.colour.substr(1), kDot}, 0.8);
}

// Markers are few and staggered, so that one curve's do not hide another's.
DataBlock BlockOf(const Panel& panel, std::size_t index) {
  const Series& series = panel.series[index];
  constexpr std::size_t kMarkersPerCurve = 6;
  const std::size_t every = std::max<std::size_t>(1, series.points.size() / kMarkersPerCurve);
  const std::size_t stagger = index * std::max<std::size_t>(1, every / panel.series.size());
  DataBlock block;
  for (const Point& p : series.points) {
    if (!Drawable(p.x) || !Drawable(p.y)) continue;
    const bool marked = (block.size() + stagger) % every == 0;
    block.push_back({p.x, p.y, Drawable(p.low) ? p.low : p.y, Drawable(p.high) ? p.high : p.y,
                     marked ? 1.0 : 0.0});
  }
  return block;
}

class Writer {
 public:
  Writer(double width, double height) : script_{width, height} { script_.commands = kFrame; }

  void Title(const std::string& title) {
    Label(FitToWidth(title, script_.width * 0.82), Screen(script_.width / 2, 0.17),
          "center font ',9.5'");
  }

  void Legend(const LegendEntry& entry, const PlacedText& at) {
    const auto point = [&](double right, double down) {
      return Screen(at.left + right, at.middle + down);
    };
    if (entry.mark == Mark::kBarUp || entry.mark == Mark::kBarAcross) {
      Command("set object rectangle from ", point(0.08, 0.05), " to ",
              point(kLegendSample - 0.05, -0.05), " noclip fc rgb '", entry.style.colour,
              "' fs solid 1 noborder");
    } else if (entry.mark == Mark::kCurve || entry.mark == Mark::kRow) {
      Command("set arrow from ", point(0, 0), " to ", point(kLegendSample - 0.05, 0), " nohead ",
              LineOf(entry.style, 1.4));
    }
    if (entry.mark == Mark::kDots || entry.style.marker != 0) {
      const std::string marker = entry.mark == Mark::kDots
                                     ? DotOf(entry.style)
                                     : MarkerOf(entry.style, entry.mark == Mark::kRing ? 2.4 : 1.2);
      Label("", point(kLegendSample / 2 - 0.025, 0), "point " + marker);
    }
    Label(at.text, point(kLegendSample, 0), "left");
  }

  void Plot(const Panel& panel, const PlacedPanel& placed) {
    const Box& box = placed.box;
    script_.commands +=
        absl::StrFormat("set margins at screen %f, at screen %f, at screen %f, at screen %f\n",
                        box.left / script_.width, (box.left + box.width) / script_.width,
                        1 - (box.top + box.height) / script_.height, 1 - box.top / script_.height);
    SetAxis("x", placed.x);
    SetAxis("y", placed.y);
    Annotate(panel, placed);
    Command("plot ", Clauses(panel));
    Command("unset label; unset arrow; unset object");
  }

  Script Finish() && {
    Command("unset multiplot");
    return std::move(script_);
  }

 private:
  template <typename... Parts>
  void Command(const Parts&... parts) {
    absl::StrAppend(&script_.commands, parts..., "\n");
  }

  std::string Screen(double x, double y) const {
    return absl::StrFormat("screen %f, screen %f", x / script_.width, 1 - y / script_.height);
  }

  void Label(const std::string& text, const std::string& position, const std::string& options) {
    Command("set label ", QuoteGnuplot(text), " at ", position, " front ", options);
  }

  void SetAxis(std::string_view axis, const Scale& scale) {
    Command("unset logscale ", axis);
    Command("set ", axis, "range [", absl::StrFormat("%.17e:%.17e", scale.from, scale.to), "]");
    if (scale.log) Command("set logscale ", axis);
    const std::string ticks =
        absl::StrJoin(scale.ticks, kAnd, [](std::string* text, const auto& tick) {
          // gnuplot reads a tick's text as a printf format.
          absl::StrAppend(text, QuoteGnuplot(absl::StrReplaceAll(tick.second, {{"%", "%%"}})), " ",
                          FormatNumber(tick.first));
        });
    Command("set ", axis, "tics (", ticks, ") offset ", axis == "x" ? "0, 0.3" : "0.4, 0");
  }

  void Annotate(const Panel& panel, const PlacedPanel& placed) {
    const Box& box = placed.box;
    const double centre = box.left + box.width / 2;
    Label(placed.title, Screen(centre, box.top - 0.12), "center");
    Label(FitToWidth(panel.x.label, placed.x_label_width),
          Screen(centre, box.top + box.height + 0.31), "center");
    Label(FitToWidth(panel.y.label, box.height + 0.6),
          Screen(placed.y_label_left, box.top + box.height / 2), "center rotate by 90");
    for (const Note& note : panel.notes) {
      Label(note.text, absl::StrCat("first ", FormatNumber(note.x), ", ", FormatNumber(note.y)),
            "center font ',7' tc rgb '" + note.colour + "'");
    }
    for (std::size_t row = 0; row < placed.remarks.size(); ++row) {
      const std::vector<std::string>& lines = placed.remarks[row];
      const double share = (placed.y.to - static_cast<double>(row)) / (placed.y.to - placed.y.from);
      double middle = box.top + share * box.height - (lines.size() > 1 ? kRemarkLine / 2 : 0);
      for (const std::string& line : lines) {
        Label(line, Screen(box.left + box.width + 0.08, middle), "left font ',7'");
        middle += kRemarkLine;
      }
    }
    MarkValues(panel.x, /*along_x=*/true);
    MarkValues(panel.y, /*along_x=*/false);
  }

  // Draws the axis's margin, origin and rules, each right across the panel.
  void MarkValues(const Axis& axis, bool along_x) {
    const auto across = [along_x](double from, double to) {
      return absl::Substitute(along_x ? "from first $0, graph 0 to first $1, graph 1"
                                      : "from graph 0, first $0 to graph 1, first $1",
                              FormatNumber(from), FormatNumber(to));
    };
    if (axis.origin && axis.margin > 0 && Drawable(axis.margin)) {
      Command("set object rectangle ",
              across(*axis.origin - axis.margin, *axis.origin + axis.margin), " behind fc rgb '",
              kMarginColour, "' fs solid 1 noborder");
    }
    if (axis.origin)
      Command("set arrow ", across(*axis.origin, *axis.origin), " nohead back ", LineOf({}, 0.9));
    for (const double value : axis.rules) {
      if (!Drawable(value)) continue;
      Command("set arrow ", across(value, value), " nohead back ",
              LineOf({kNeutralColour, 0, 2}, 0.8));
    }
  }

  // The arguments of `plot`. The bands come first, so that they lie under all the lines.
  std::string Clauses(const Panel& panel) {
    std::vector<std::string> bands = {"NaN"};
    std::vector<std::string> marks;
    for (std::size_t i = 0; i < panel.series.size(); ++i) {
      DataBlock block = BlockOf(panel, i);
      if (block.empty()) continue;
      const std::string data = absl::StrCat("$d", script_.blocks.size(), " using ");
      const bool spread =
          std::ranges::any_of(block, [](const auto& row) { return row[2] != row[3]; });
      if (panel.series[i].mark == Mark::kCurve && spread) {
        bands.push_back(absl::StrCat(data, "1:3:4 with filledcurves fc rgb '",
                                     panel.series[i].style.colour,
                                     "' fs transparent solid 0.16 noborder"));
      }
      marks.push_back(Clause(panel.series[i], data, block.size()));
      script_.blocks.push_back(std::move(block));
    }
    bands.insert(bands.end(), marks.begin(), marks.end());
    return absl::StrJoin(bands, kAnd);
  }

  static std::string Clause(const Series& series, const std::string& data, std::size_t points) {
    const Style& style = series.style;
    const std::string bar = " with boxxyerror fc rgb '" + style.colour + "' fs solid 1 noborder";
    switch (series.mark) {
      case Mark::kColumn:
        return absl::StrCat(data, "1:2:3:4 with yerrorbars lw 1.2 ", MarkerOf(style, 1.4));
      case Mark::kRow:
        return absl::StrCat(data, "1:2:3:4 with xerrorbars lw 1.2 ", MarkerOf(style, 1.4));
      case Mark::kMarkers:
        return absl::StrCat(data, "1:2 with points lw 1.2 ", MarkerOf(style, 1.4));
      case Mark::kRing:
        return absl::StrCat(data, "1:2 with points lw 1.2 ", MarkerOf(style, 3.2));
      case Mark::kDots:
        return absl::StrCat(data, "1:2 with points ", DotOf(style));
      case Mark::kBarUp:
        return absl::StrCat(data, "1:2:($1-0.4):($1+0.4):3:4", bar);
      case Mark::kBarAcross:
        return absl::StrCat(data, "1:2:3:4:($2-0.38):($2+0.38)", bar);
      case Mark::kCurve:
        break;
    }
    std::string line = absl::StrCat(data, "1:2 with lines ", LineOf(style, 1.2));
    if (style.marker == 0 && points > 1) return line;
    // A line through one point would not show, so it gets a dot.
    return absl::StrCat(line, ", ", data, "1:($5 > 0 ? $2 : NaN) with points ",
                        MarkerOf({style.colour, style.marker == 0 ? kDot : style.marker}));
  }

  Script script_;
};

}  // namespace

Script ScriptOf(const Figure& figure) {
  const Layout layout = LayOut(figure);
  Writer writer(figure.width, layout.height);
  writer.Title(figure.title);
  for (std::size_t i = 0; i < figure.legend.size(); ++i)
    writer.Legend(figure.legend[i], layout.legend[i]);
  for (std::size_t i = 0; i < figure.panels.size(); ++i)
    writer.Plot(figure.panels[i], layout.panels[i]);
  return std::move(writer).Finish();
}

}  // namespace uelu::reporters
