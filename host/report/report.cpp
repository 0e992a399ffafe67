#include "host/report/report.hpp"

#include "host/worker/call_reporter.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {

absl::StatusOr<std::vector<ExperimentResults>> LoadResults(const std::filesystem::path& study_dir,
                                                           const Selection&) {
  UELU_ASSIGN_OR_RETURN(Study study, ReadStudy(study_dir));
  return std::move(study.experiments);
}

absl::Status Report(const ReportJob& job, const Catalog& catalog) {
  std::vector<ReporterChoice> choices = job.reporters;
  for (const Listed<ReporterPlugin>& reporter : catalog.reporters) {
    if (job.reporters.empty() && reporter.shipped) choices.push_back({reporter.plugin.name});
  }
  for (const ReporterChoice& choice : choices) {
    UELU_ASSIGN_OR_RETURN(const auto* reporter, catalog.FindReporter(choice.name));
    UELU_RETURN_IF_ERROR(
        CallReporter(*reporter, choice.settings, job.study_dir, {}, job.study_dir));
  }
  return absl::OkStatus();
}

}  // namespace uelu::host
