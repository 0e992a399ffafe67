// The call with which a child process runs a reporter.
#ifndef UELU_HOST_REPORT_REPORTER_CALL_HPP_
#define UELU_HOST_REPORT_REPORTER_CALL_HPP_

#include <filesystem>

#include "host/catalog/catalog.hpp"
#include "host/study/selection.hpp"
#include "host/worker/channel.hpp"

namespace uelu::host {

// The child gets the results from LoadResults(study_dir, selection). Settings that `settings`
// lacks take their defaults.
Call ReporterCall(const Listed<ReporterPlugin>& reporter, const Settings& settings,
                  const std::filesystem::path& study_dir, const Selection& selection,
                  const std::filesystem::path& output_dir);

}  // namespace uelu::host

#endif  // UELU_HOST_REPORT_REPORTER_CALL_HPP_
