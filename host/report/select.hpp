// Selecting the part of a study's results that a report is about.
#ifndef UELU_HOST_REPORT_SELECT_HPP_
#define UELU_HOST_REPORT_SELECT_HPP_

#include <absl/status/statusor.h>

#include <string>
#include <uelu/results.hpp>
#include <vector>

#include "host/study/selection.hpp"
#include "host/study/study.hpp"

namespace uelu::host {

// Names and aliases match in any letter case, and a sweep's name stands for all its arms. A name or
// seed that has no run is NotFound.
absl::StatusOr<std::vector<ExperimentResults>> SelectResults(StudyResults study,
                                                             const Selection& selection);

// A folder's name, such as "mixer_gelu+tuelu_seeds-1+2", that is the same however the selection was
// spelt. `selected` is what SelectResults gave for it.
std::string SelectionName(const std::vector<ExperimentResults>& selected,
                          const Selection& selection);

}  // namespace uelu::host

#endif  // UELU_HOST_REPORT_SELECT_HPP_
