// Converting each activation's difference from the baseline into compute saved or lost.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_WORTH_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_WORTH_HPP_

#include <string>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// Fills in each comparison's `worth`, from the baseline's runs at other lengths.
void AddWorth(ExperimentReport& experiment);

// "TUELU needs 7% [4, 10] less compute for GELU’s loss, …" for each arm, or why there is no figure.
std::vector<std::string> WorthFindings(const ExperimentReport& experiment);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_WORTH_HPP_
