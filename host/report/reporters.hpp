// Which reporters a report runs, and with what settings.
#ifndef UELU_HOST_REPORT_REPORTERS_HPP_
#define UELU_HOST_REPORT_REPORTERS_HPP_

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "host/catalog/catalog.hpp"
#include "host/study/specs.hpp"

namespace uelu::host {

struct ChosenReporter {
  const Listed<ReporterPlugin>* listed = nullptr;
  Settings settings{};
  std::string baseline_place{};  // the --set that gave it a baseline, if one did
};

// No choices means every reporter in the catalog but the live ones. So that the reports agree, a
// setting given to one also goes to each other that declares it in the same way and was not given
// its own.
absl::StatusOr<std::vector<ChosenReporter>> ChooseReporters(
    const std::vector<ReporterChoice>& choices, const Catalog& catalog);

// Applies --set NAME=VALUE to each reporter that has the setting, or REPORTER.NAME=VALUE to one.
absl::Status ApplyReporterSetting(const std::string& assignment,
                                  std::vector<ChosenReporter>& reporters);

bool Declares(const ChosenReporter& reporter, std::string_view setting);

}  // namespace uelu::host

#endif  // UELU_HOST_REPORT_REPORTERS_HPP_
