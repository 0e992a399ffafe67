// Where a figure's parts go, in inches from its top left corner.
#ifndef UELU_PLUGINS_REPORTERS_FIGURES_LAYOUT_HPP_
#define UELU_PLUGINS_REPORTERS_FIGURES_LAYOUT_HPP_

#include <string>
#include <vector>

#include "plugins/reporters/figures/figure.hpp"
#include "plugins/reporters/figures/scale.hpp"

namespace uelu::reporters {

inline constexpr double kLegendSample = 0.3;

struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;
};

struct PlacedPanel {
  Box box;  // within the axes
  Scale x;
  Scale y;
  double x_label_width = 0;  // the most that it may take
  double y_label_left = 0;
  std::string title{};
  std::vector<std::vector<std::string>> remarks{};  // each in one line or two
};

struct PlacedText {
  std::string text;
  double left = 0;
  double middle = 0;
};

struct Layout {
  double height = 0;
  std::vector<PlacedPanel> panels{};
  std::vector<PlacedText> legend{};  // `left` is that of the sample, which the text follows
};

Layout LayOut(const Figure& figure);

// The text, shortened if it would be wider than that. A caveat in brackets at its end is kept.
std::string FitToWidth(const std::string& text, double inches);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_FIGURES_LAYOUT_HPP_
