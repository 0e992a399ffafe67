// Finding the comparisons that no test can make valid.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_WITHHOLDING_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_WITHHOLDING_HPP_

#include <cstddef>
#include <span>
#include <string>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// Why the arm gets no verdict against the baseline, and the way out. Empty if it may have one.
// `unfinished` counts the seeds of a fixed design that were planned for both and gave no pair.
std::string ReasonToWithhold(const ExperimentReport& experiment, const ArmReport& arm,
                             std::span<const statistics::Pair> pairs, std::size_t unfinished);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_WITHHOLDING_HPP_
