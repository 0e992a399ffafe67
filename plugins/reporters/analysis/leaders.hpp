// Cutting a report on many activations down to the best of them, for its tables and figures.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_LEADERS_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_LEADERS_HPP_

#include <cstddef>
#include <string>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// The study as it is, if it has at most `most` activations. Otherwise each experiment has its
// baseline and then the leaders, best first, with the statistics that they have in `study`, which
// must outlive the result.
//
// The experiments take turns to name their best until there are `most`, and each names at least
// one. A leader is shown in every experiment that has it, so that its rows and lines are whole.
StudyReport LeadersOf(const StudyReport& study, std::size_t most);

// How many arms are not shown, with their verdicts and failures. Empty if all are shown.
std::string UnshownArms(const ExperimentReport& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_LEADERS_HPP_
