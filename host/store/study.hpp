// An output folder as a whole, for reports.
#ifndef UELU_HOST_STORE_STUDY_HPP_
#define UELU_HOST_STORE_STUDY_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <map>
#include <string>
#include <uelu/results.hpp>
#include <vector>

namespace uelu::host {

struct ReporterChoice {
  std::string name;     // of the plugin
  Settings settings{};  // only those that the user set
};

// What the last `run` recorded, so that `report` needs no protocol.
struct ReportPreferences {
  std::vector<ReporterChoice> reporters{};  // empty for all the shipped ones
  std::vector<std::filesystem::path> plugin_dirs{};
};

struct Study {
  std::vector<ExperimentResults> experiments;  // in the protocol's order, as their arms are
  // From each alias to the name that it stands for.
  std::map<std::string, std::string> experiment_aliases;
  std::map<std::string, std::string> activation_aliases;
};

// Whether `run` has planned anything there. A folder of the Python study is not ours.
bool IsOurStudy(const std::filesystem::path& root);

// Every run, planned ones too. NotFound if there are none. A run whose record is damaged reads as
// failed; runs of one experiment that are not comparable are InvalidArgument.
absl::StatusOr<Study> ReadStudy(const std::filesystem::path& root);

// The defaults if none were recorded.
absl::StatusOr<ReportPreferences> ReadReportPreferences(const std::filesystem::path& root);
absl::Status WriteReportPreferences(const std::filesystem::path& root,
                                    const ReportPreferences& preferences);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_STUDY_HPP_
