// The tables, and a document that holds them and the figures.
#ifndef UELU_PLUGINS_REPORTERS_PAPER_LATEX_HPP_
#define UELU_PLUGINS_REPORTERS_PAPER_LATEX_HPP_

#include "plugins/reporters/analysis/study.hpp"
#include "plugins/reporters/figures/gnuplot.hpp"
#include "plugins/reporters/output/publish.hpp"

namespace uelu::reporters {

// tables/*.tex and report.tex. They need no more than LaTeX's base and recommended packages.
Files LatexFiles(const StudyReport& study, const Gallery& gallery);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_PAPER_LATEX_HPP_
