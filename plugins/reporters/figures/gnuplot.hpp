// Drawing a study's figures.
#ifndef UELU_PLUGINS_REPORTERS_FIGURES_GNUPLOT_HPP_
#define UELU_PLUGINS_REPORTERS_FIGURES_GNUPLOT_HPP_

#include <absl/status/status.h>

#include <map>
#include <string>
#include <uelu/setting.hpp>
#include <vector>

#include "plugins/reporters/analysis/search.hpp"
#include "plugins/reporters/figures/figure.hpp"

namespace uelu::reporters {

enum class Format { kPng, kPdf, kSvg };

struct Drawing {
  Figure figure;
  std::map<Format, std::string> images{};
};

// The drawn figures. It holds a status, since a report is written even if they cannot be drawn.
struct Gallery {
  std::vector<Drawing> drawings{};  // all of them, or none
  absl::Status status{};            // NotFound if there is no gnuplot
};

// Runs gnuplot once, for all the figures in all the formats, unless the `figures` setting is off.
// It uses UELU_GNUPLOT if that is set. Otherwise it tries the gnuplot beside uelu-host, the one
// that CMake found, and the one in PATH, in that order.
Gallery DrawFigures(const StudyReport& study, const std::optional<SearchReport>& search,
                    const Settings& settings, const std::vector<Format>& formats);

// Call it once the report is written. It gives a notice if gnuplot is missing, and throws if
// gnuplot failed.
void ExplainMissingFigures(const Gallery& gallery, const std::string& report, const Host& host);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_FIGURES_GNUPLOT_HPP_
