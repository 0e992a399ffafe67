// Each activation against the baseline, paired by seed.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_COMPARISONS_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_COMPARISONS_HPP_

#include <vector>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// One for each arm but the baseline. The experiment's tests are one family, with a 5% chance of any
// false verdict.
std::vector<Comparison> CompareWithBaseline(const ExperimentReport& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_COMPARISONS_HPP_
