// How each activation's lead changes along a ladder, or along another sweep of one number.
#ifndef UELU_PLUGINS_REPORTERS_ANALYSIS_RUNGS_HPP_
#define UELU_PLUGINS_REPORTERS_ANALYSIS_RUNGS_HPP_

#include <string>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"

namespace uelu::reporters {

// What happens to the size of a lead, or of a deficit.
enum class Trend { kCannotTell, kGrows, kFades, kReverses };

// A lead reverses if the two intervals lie on opposite sides of 0. Otherwise it grows or fades only
// if its change exceeds the intervals' half-widths, added in quadrature. Pass the verdicts'
// intervals, which already allow for tuning, for stopping early and for multiple comparisons.
Trend TrendOf(const statistics::Estimate& first, const statistics::Estimate& last);

struct LadderFindings {
  std::string title;
  std::vector<std::string> sentences{};  // one for each activation
};

// An entry for each sweep with two experiments or more, if they differ along one number.
std::vector<LadderFindings> FindingsAcrossRungs(const StudyReport& study);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_ANALYSIS_RUNGS_HPP_
