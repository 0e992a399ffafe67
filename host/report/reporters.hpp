// Which reporters a report runs, and with what settings.
#ifndef UELU_HOST_REPORT_REPORTERS_HPP_
#define UELU_HOST_REPORT_REPORTERS_HPP_

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/study/specs.hpp"
#include "host/worker/channel.hpp"

namespace uelu::host {

struct ChosenReporter {
  const Listed<ReporterPlugin>* listed = nullptr;
  Settings settings{};
  std::string baseline_place{};  // the --set that gave it a baseline, if one did
};

// With no choices, every reporter in the catalog runs, but for the live ones. So that the reports
// agree, a setting that is given to one reporter also goes to any other that declares it and has no
// value of its own. An assignment is a --set: NAME=VALUE for each reporter that has the setting, or
// REPORTER.NAME=VALUE for one.
absl::StatusOr<std::vector<ChosenReporter>> ChooseReporters(
    const std::vector<ReporterChoice>& choices, const Catalog& catalog,
    const std::vector<std::string>& assignments = {});

bool Declares(const ChosenReporter& reporter, std::string_view setting);

// The call with which a worker runs the reporter on LoadResults(study_dir, selection).
Call ReporterCall(const ChosenReporter& chosen_reporter, const std::filesystem::path& study_dir,
                  const Selection& selection, const std::filesystem::path& output_dir);

}  // namespace uelu::host

#endif  // UELU_HOST_REPORT_REPORTERS_HPP_
