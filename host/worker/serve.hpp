// The worker's side of a call. A worker is the only process that loads a plugin.
#ifndef UELU_HOST_WORKER_SERVE_HPP_
#define UELU_HOST_WORKER_SERVE_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <functional>
#include <uelu/results.hpp>

#include "host/study/selection.hpp"

namespace uelu::host {

// Loads the results for a reporter. The worker reads them itself, since they may be large.
using ResultsLoader = std::function<absl::StatusOr<ReportRequest>(
    const std::filesystem::path& study_dir, const Selection& selection)>;

// Answers the calls that come from the socket on standard input, and then ends the process. It
// takes only one call, unless the plugin allows reuse (UELU_EXT_REUSE). It returns only if standard
// input is not a socket.
absl::Status ServeCalls(const ResultsLoader& load_results);

}  // namespace uelu::host

#endif  // UELU_HOST_WORKER_SERVE_HPP_
