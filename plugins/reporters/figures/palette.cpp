// Colours that readers with a colour vision deficiency can tell apart.
#include <absl/strings/str_format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "plugins/reporters/figures/figures.hpp"

namespace uelu::reporters {

Style ArmStyle(std::size_t colour) {
  // Okabe and Ito's palette without its yellow, which is faint on white; then Paul Tol's colours.
  constexpr std::array kColours = {"#000000", "#E69F00", "#56B4E9", "#009E73",
                                   "#CC79A7", "#0072B2", "#D55E00", "#882255",
                                   "#999933", "#332288", "#888888", "#44AA99"};
  constexpr std::array kMarkers = {7, 5, 9, 11, 2, 13, 15, 6, 4, 8, 12, 10};
  const std::size_t round = colour / kColours.size();
  return {kColours[colour % kColours.size()], kMarkers[(colour + round) % kMarkers.size()],
          1 + static_cast<int>(round % 5)};
}

Style SiteStyle(std::size_t site, std::size_t sites) {
  // Samples of viridis, short of its palest end.
  constexpr std::array<std::array<double, 3>, 5> kStops = {
      {{68, 1, 84}, {62, 76, 138}, {37, 130, 142}, {53, 183, 121}, {189, 214, 38}}};
  const double position =
      sites < 2 ? 0
                : static_cast<double>(site * (kStops.size() - 1)) / static_cast<double>(sites - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(position), kStops.size() - 2);
  const auto mix = [&](std::size_t channel) {
    return std::lround(std::lerp(kStops[stop][channel], kStops[stop + 1][channel],
                                 position - static_cast<double>(stop)));
  };
  return {absl::StrFormat("#%02X%02X%02X", mix(0), mix(1), mix(2))};
}

Style RegionStyle(std::size_t region) {
  constexpr std::array kColours = {"#364B7A", "#DDE3EA", "#DDAA33"};
  return {kColours.at(region)};
}

}  // namespace uelu::reporters
