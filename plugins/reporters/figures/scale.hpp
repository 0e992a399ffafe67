// An axis's range and ticks. gnuplot's own choice fails on one point, and crowds small panels.
#ifndef UELU_PLUGINS_REPORTERS_FIGURES_SCALE_HPP_
#define UELU_PLUGINS_REPORTERS_FIGURES_SCALE_HPP_

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "plugins/reporters/figures/figure.hpp"

namespace uelu::reporters {

struct Scale {
  double from = 0;
  double to = 1;
  bool log = false;
  std::vector<std::pair<double, std::string>> ticks{};
};

// Whether gnuplot can place the value. It cannot place NaN, or the huge values of a diverging run.
bool Drawable(double value);

// A scale that covers the drawable `values`, with about that many intervals between round ticks.
Scale ChooseScale(const Axis& axis, std::span<const double> values, double intervals);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_FIGURES_SCALE_HPP_
