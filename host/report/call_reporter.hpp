// Calling a reporter in a child process.
#ifndef UELU_HOST_REPORT_CALL_REPORTER_HPP_
#define UELU_HOST_REPORT_CALL_REPORTER_HPP_

#include <absl/status/status.h>

#include <filesystem>

#include "host/catalog/catalog.hpp"
#include "host/study/selection.hpp"

namespace uelu::host {

// The child gets the results from LoadResults(study_dir, selection). Settings that `settings`
// lacks take their defaults, and `output_dir` is made if need be. What the reporter prints and
// notices reaches the user.
absl::Status CallReporter(const Listed<ReporterPlugin>& reporter, const Settings& settings,
                          const std::filesystem::path& study_dir, const Selection& selection,
                          const std::filesystem::path& output_dir);

}  // namespace uelu::host

#endif  // UELU_HOST_REPORT_CALL_REPORTER_HPP_
