#include "host/report/report.hpp"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#include "host/import/python_study.hpp"
#include "host/plan/reporter_choices.hpp"
#include "host/report/redaction.hpp"
#include "host/report/reporters.hpp"
#include "host/report/search_results.hpp"
#include "host/report/select.hpp"
#include "host/store/lock.hpp"
#include "host/store/results.hpp"
#include "host/store/seen.hpp"
#include "host/store/stale_events.hpp"
#include "host/study/layout.hpp"
#include "host/study/names.hpp"
#include "host/terminal/console.hpp"
#include "host/worker/worker.hpp"
#include "sdk/base/event_files.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPaletteOrder = "palette_order";
// The reporter that makes what --json prints, and the file that it writes that to.
constexpr const char* kJsonReporter = "paper";
constexpr const char* kJsonFile = "comparisons.json";

// The host and each reporter's process all read the folder, and only one of them should warn.
absl::StatusOr<StudyResults> ReadAnyStudy(const fs::path& root, bool warn) {
  if (IsOurStudy(root)) return ReadStudy(root);
  UELU_ASSIGN_OR_RETURN(ImportedStudy imported, ImportPythonStudy(root));
  if (warn) std::ranges::for_each(imported.warnings, Warn);
  return std::move(imported.results);
}

// Gives each activation the same colour in a selection's figures as in the whole study's.
void KeepColours(const StudyResults& study, std::vector<ChosenReporter>& reporters) {
  std::vector<std::string> names;
  for (const ExperimentResults& experiment : study.experiments) {
    for (const Arm& arm : experiment.arms) names.push_back(arm.name);
  }
  for (ChosenReporter& reporter : reporters) {
    if (!Declares(reporter, kPaletteOrder)) continue;
    const Value* chosen = reporter.settings.Find(kPaletteOrder);
    reporter.settings.Set(Value::Text(
        kPaletteOrder,
        absl::StrCat(chosen == nullptr ? "" : chosen->text, ",", absl::StrJoin(names, ","))));
  }
}

bool HasNewBaseline(const ChosenReporter& reporter) { return !reporter.baseline_place.empty(); }

absl::Status CheckBaselines(const StudyResults& study, std::vector<ChosenReporter>& reporters) {
  for (ChosenReporter& reporter : reporters) {
    if (!HasNewBaseline(reporter)) continue;
    const auto baseline = FindBaseline(study, reporter.settings.Text(kBaseline));
    UELU_RETURN_IF_ERROR(At(reporter.baseline_place, baseline.status()));
    reporter.settings.Set(Value::Text(kBaseline, *baseline));
  }
  return absl::OkStatus();
}

absl::Status CheckChosenFolder(const ReportJob& job) {
  const std::string place = "--out " + job.output_dir.string();
  std::error_code ignored;
  if (Exists(job.output_dir) && !fs::is_directory(job.output_dir, ignored))
    return Invalid(place + " is a file; give a folder");
  if (!fs::equivalent(job.output_dir, job.study_dir, ignored)) {
    if (!IsOurStudy(job.output_dir)) return absl::OkStatus();
    return Invalid(place +
                   " holds another study, whose report would be replaced; give another folder");
  }
  if (job.selection.empty()) return absl::OkStatus();
  return Invalid(place +
                 " would replace the whole study's report with a selection; "
                 "give another folder, or leave out --out");
}

// Where the report goes. Bad input is found here, before anything is written.
absl::StatusOr<fs::path> ChooseReportFolder(const ReportJob& job,
                                            std::vector<ChosenReporter>& reporters) {
  if (FindRacedExperiment(job.study_dir) &&
      (!job.selection.experiments.empty() || std::ranges::any_of(reporters, HasNewBaseline))) {
    return Invalid(job.study_dir.string(),
                   " holds a search, whose finalists are judged on all its experiments and against "
                   "its best rival; "
                   "leave out --experiments and the baseline");
  }
  fs::path folder = job.study_dir;
  if (!job.selection.empty() || !IsOurStudy(job.study_dir) ||
      std::ranges::any_of(reporters, HasNewBaseline)) {
    UELU_ASSIGN_OR_RETURN(StudyResults study, ReadAnyStudy(job.study_dir, /*warn=*/true));
    UELU_RETURN_IF_ERROR(CheckBaselines(study, reporters));
    if (!job.selection.empty()) KeepColours(study, reporters);
    UELU_ASSIGN_OR_RETURN(const auto selected, SelectResults(std::move(study), job.selection));
    if (!job.selection.empty())
      folder = SelectionsDir(folder) / SelectionName(selected, job.selection);
  }
  if (job.output_dir.empty()) return folder;
  UELU_RETURN_IF_ERROR(CheckChosenFolder(job));
  return job.output_dir;
}

// Keeps refreshing the lock, since a report can take longer than kLockLifetime.
std::jthread KeepFresh(const Lock& lock) {
  return std::jthread([&lock](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock held(mutex);
    std::condition_variable_any timer;
    while (!timer.wait_for(held, stop, kLockLifetime / 4, [&] { return stop.stop_requested(); }))
      lock.Refresh();
  });
}

// Whether --json needs kJsonReporter, and the job names only other reporters.
bool LacksJsonReporter(const ReportJob& job) {
  return job.json && !job.reporters.empty() &&
         std::ranges::none_of(job.reporters, [](const ReporterChoice& choice) {
           return SameName(choice.name, kJsonReporter);
         });
}

absl::Status CallReporter(const ChosenReporter& reporter, const ReportJob& job,
                          const fs::path& folder) {
  return CallAndWait(ReporterCall(reporter, job.study_dir, job.selection, folder),
                     "reporter " + reporter.listed->plugin.name)
      .status();
}

// Runs kJsonReporter, and prints its file. If the user did not name that reporter, it writes to a
// temporary folder, so that --json changes no file of the report.
absl::Status CallAndPrintJson(ChosenReporter reporter, const ReportJob& job, fs::path folder) {
  std::error_code ignored;
  fs::path temporary;
  const absl::Cleanup remover = [&] { fs::remove_all(temporary, ignored); };
  if (LacksJsonReporter(job)) {
    UELU_ASSIGN_OR_RETURN(temporary, MakeTemporaryFolder("comparisons"));
    folder = temporary;
    reporter.settings.Set(Value::Bool("figures", false));
  }
  // A reporter whose figures fail still writes the file, but an earlier report's must not be read.
  fs::remove(folder / kJsonFile, ignored);
  absl::Status status = CallReporter(reporter, job, folder);
  const absl::StatusOr<std::string> json = ReadFile(folder / kJsonFile);
  if (json.ok()) PrintReserved(*json);
  status.Update(json.status());
  return status;
}

// Whether the TensorBoard events in the report's folder are this study's. In a folder that --out
// names, they count as such only if this report writes events.
bool OwnsEvents(const ReportJob& job, const std::vector<ChosenReporter>& reporters) {
  const auto writes_events = [](const ChosenReporter& reporter) {
    return reporter.listed->plugin.name == kTensorBoard;
  };
  return IsOurStudy(job.study_dir) &&
         (job.output_dir.empty() || std::ranges::any_of(reporters, writes_events));
}

// A reporter that fails does not stop the others, unless they would fail in the same way.
absl::Status CallAll(const std::vector<ChosenReporter>& reporters, const ReportJob& job,
                     const fs::path& folder) {
  absl::Status last_failure;
  for (const ChosenReporter& reporter : reporters) {
    absl::Status status = job.json && reporter.listed->plugin.name == kJsonReporter
                              ? CallAndPrintJson(reporter, job, folder)
                              : CallReporter(reporter, job, folder);
    if (status.ok()) continue;
    if (!last_failure.ok()) Warn(last_failure.message());
    if (IsBadInput(status) || absl::IsCancelled(status)) return status;
    last_failure = std::move(status);
  }
  return last_failure;
}

}  // namespace

absl::StatusOr<ReportRequest> LoadResults(const fs::path& study_dir, const Selection& selection) {
  ReportRequest request{.study_dir = study_dir};
  UELU_ASSIGN_OR_RETURN(const std::optional<RecordedSearch> search, ReadSearch(study_dir));
  if (search) request.search = ResultsOf(*search);
  UELU_ASSIGN_OR_RETURN(StudyResults study, ReadAnyStudy(study_dir, /*warn=*/false));
  if (search && study.experiments.empty()) return request;
  // A finalist must win on every rung, and a reporter could not tell that one is missing.
  for (const std::string& name :
       search ? search->record.plan.experiments : std::vector<std::string>()) {
    if (std::ranges::count(study.experiments, name, &ExperimentResults::name) == 0)
      return NotFound("the search has lost its runs of ", name, "; give `search` again to do them");
  }
  Redact(study);
  UELU_ASSIGN_OR_RETURN(request.experiments, SelectResults(std::move(study), selection));
  return request;
}

absl::StatusOr<std::string> FindBaselineIn(const fs::path& study_dir, const std::string& typed) {
  UELU_ASSIGN_OR_RETURN(const StudyResults study, ReadAnyStudy(study_dir, /*warn=*/false));
  return FindBaseline(study, typed);
}

absl::Status CheckCanPrintJson(const Catalog& catalog) {
  return At("--json", catalog.FindReporter(kJsonReporter).status());
}

absl::Status Report(const ReportJob& job, const Catalog& catalog) {
  if (job.json) {
    UELU_RETURN_IF_ERROR(CheckCanPrintJson(catalog));
    ReserveStandardOutput();
  }
  std::vector<ReporterChoice> choices = job.reporters;
  if (LacksJsonReporter(job)) choices.push_back({kJsonReporter});
  UELU_ASSIGN_OR_RETURN(std::vector<ChosenReporter> reporters,
                        ChooseReporters(choices, catalog, job.assignments));
  UELU_ASSIGN_OR_RETURN(const fs::path folder, ChooseReportFolder(job, reporters));

  // The reporters read the runs under the lock, so if two hosts report, the later report is the
  // more complete.
  UELU_RETURN_IF_ERROR(MakeFolder(folder));
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Lock> lock, Lock::Await(folder, kReportLock));
  const std::jthread refresher = KeepFresh(*lock);
  // Wherever the report goes, its results have been seen.
  UELU_RETURN_IF_ERROR(RecordStudySeen(job.study_dir, Occasion::kReport));
  if (OwnsEvents(job, reporters)) RemoveStaleEvents(job.study_dir, folder);
  UELU_RETURN_IF_ERROR(CallAll(reporters, job, folder));
  Say("The report is in " + folder.string());
  return absl::OkStatus();
}

}  // namespace uelu::host
