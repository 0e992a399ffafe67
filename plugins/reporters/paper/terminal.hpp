// The short form of the report, for standard output.
#ifndef UELU_PLUGINS_REPORTERS_PAPER_TERMINAL_HPP_
#define UELU_PLUGINS_REPORTERS_PAPER_TERMINAL_HPP_

#include <string>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// For each experiment, the deciding metric and the comparisons, in aligned columns.
std::string TerminalSummary(const StudyReport& study);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_PAPER_TERMINAL_HPP_
