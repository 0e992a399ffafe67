// Pieces of HTML. Every text given here is escaped.
#ifndef UELU_PLUGINS_REPORTERS_HTML_MARKUP_HPP_
#define UELU_PLUGINS_REPORTERS_HTML_MARKUP_HPP_

#include <string>
#include <string_view>

#include "plugins/reporters/figures/gnuplot.hpp"
#include "plugins/reporters/tables/grid.hpp"

namespace uelu::reporters {

// <tag>text</tag>
std::string Element(std::string_view tag, std::string_view text);

// Empty if the grid has no rows.
std::string TableHtml(const Grid& grid);

// The figures of that experiment or, for no name, of the whole study. Each is an <img> that holds
// its SVG, so its ids stay its own and nothing in it can run.
std::string FiguresHtml(const Gallery& gallery, const std::string& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_HTML_MARKUP_HPP_
