// What to tell the author of a script that ended without one of its metrics.
#ifndef UELU_HOST_EXECUTOR_MISSING_METRIC_HPP_
#define UELU_HOST_EXECUTOR_MISSING_METRIC_HPP_

#include <string>
#include <uelu/results.hpp>

namespace uelu::host {

// The end of an error message: which metrics the run did print, and how to print this one.
std::string HowToPrintMetric(const std::string& metric, const RunResult& run);

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_MISSING_METRIC_HPP_
