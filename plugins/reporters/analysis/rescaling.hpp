// Whether each activation is the baseline rescaled, and how near it comes to that.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_RESCALING_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_RESCALING_HPP_

#include <string>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// Fills in each arm's `nearest` and, with `detect`, its `rescaling`. Both stay empty if the arm's
// formula was not recorded, or if it differs from the baseline in more than its MLP. `nearest` also
// stays empty if its learned parameters were not recorded.
void FindRescalings(bool detect, ExperimentReport& experiment);

// A sentence for each arm that has a nearest rescaled baseline, and is not that baseline itself.
std::vector<std::string> NearestFindings(const ExperimentReport& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_RESCALING_HPP_
