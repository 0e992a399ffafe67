// Colours that readers with a colour vision deficiency can tell apart.
#ifndef UELU_PLUGINS_REPORTERS_FIGURES_PALETTE_HPP_
#define UELU_PLUGINS_REPORTERS_FIGURES_PALETTE_HPP_

#include <cstddef>

#include "plugins/reporters/figures/figure.hpp"

namespace uelu::reporters {

// Twelve colours, each with its own marker. After those, the pairs and the dashes change.
Style ArmStyle(std::size_t rank);

// Dark to light, with depth.
Style SiteStyle(std::size_t site, std::size_t sites);

// Closed, transition or open: 0, 1 or 2.
Style RegionStyle(std::size_t region);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_FIGURES_PALETTE_HPP_
