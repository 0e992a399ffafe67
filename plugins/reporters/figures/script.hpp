// A figure as gnuplot's commands.
#ifndef UELU_PLUGINS_REPORTERS_FIGURES_SCRIPT_HPP_
#define UELU_PLUGINS_REPORTERS_FIGURES_SCRIPT_HPP_

#include <array>
#include <string>
#include <vector>

#include "plugins/reporters/figures/figure.hpp"

namespace uelu::reporters {

using DataBlock = std::vector<std::array<double, 5>>;  // x, y, low, high, and 1 to mark the point

struct Script {
  double width = 0;  // in inches
  double height = 0;
  std::vector<DataBlock> blocks{};  // which the commands know as $d0, $d1, …
  std::string commands{};           // for any terminal
};

Script ScriptOf(const Figure& figure);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_FIGURES_SCRIPT_HPP_
