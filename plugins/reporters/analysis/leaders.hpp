// Cutting a report on many activations down to the best of them, for its tables and figures.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_LEADERS_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_LEADERS_HPP_

#include <cstddef>
#include <string>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// Returns a copy of the study if it has at most `most` activations. Otherwise each experiment keeps
// its baseline and then the leaders, best first, with the statistics that they have in `study`,
// which must outlive the result.
//
// The leaders are chosen round-robin: each experiment adds its best arm, and then its next best,
// until there are `most`. The first round is always completed. A leader is shown in every
// experiment that has it, so that its rows and lines have no gaps.
StudyReport LeadersOf(const StudyReport& study, std::size_t most);

// How many arms are not shown, with their verdicts and failures. Empty if all are shown.
std::string UnshownArms(const ExperimentReport& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_LEADERS_HPP_
