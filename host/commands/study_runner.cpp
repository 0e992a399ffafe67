#include "host/commands/study_runner.hpp"

#include <absl/strings/str_join.h>

#include "host/commands/choices.hpp"
#include "host/executor/local.hpp"
#include "host/executor/placement.hpp"
#include "host/executor/search_progress.hpp"
#include "host/executor/slurm.hpp"
#include "host/plan/search.hpp"
#include "host/plan/settle.hpp"
#include "host/report/live_report.hpp"
#include "host/report/report.hpp"
#include "host/store/scan.hpp"
#include "host/store/seen.hpp"
#include "host/store/study_folder.hpp"
#include "host/strategy/strategy.hpp"
#include "host/terminal/console.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kMostJobs = 1024;

// Calls `place`, which settles the study's device and precision, partly from the folder's earlier
// runs. It is called again if the folder's experiments change meanwhile: another host may have
// added some, whose choices then hold, or --force may have archived some, whose choices no longer
// do.
absl::StatusOr<Placement> PlaceAndSettle(const Study& planned, const fs::path& root,
                                         const RunOptions& options,
                                         const std::function<absl::StatusOr<Placement>()>& place) {
  const std::vector<std::string> entered = ExperimentsIn(root);
  UELU_ASSIGN_OR_RETURN(Placement placed, place());
  WriteSettledValues(placed.study);
  if (options.force && !entered.empty()) {
    UELU_RETURN_IF_ERROR(
        StudyFolder(root, placed.study, DueTrials, options.assurances).ArchiveConflicts());
  }
  if (ExperimentsIn(root) != entered) {
    UELU_ASSIGN_OR_RETURN(placed, place());
    WriteSettledValues(placed.study);
  }
  if (const std::string text = DescribeSettledPrecision(planned, placed.study); !text.empty())
    Say(text);
  return placed;
}

absl::Status RunOnSlurm(const Study& planned, const Execution& execution,
                        const RunOptions& options) {
  const FollowUp follow_up{!options.no_report, options.force};
  if (options.print_only) {
    UELU_ASSIGN_OR_RETURN(const auto runs,
                          StudyFolder(execution.root, planned, DueTrials).ListDue());
    UELU_ASSIGN_OR_RETURN(const auto jobs, MakeSlurmJobs(runs, planned, execution, follow_up));
    PrintSlurmJobs(jobs);
    return absl::OkStatus();
  }
  UELU_RETURN_IF_ERROR(
      MakeSlurmJobs({}, planned, execution, follow_up).status());  // checks the settings
  if (FindProgram("sbatch").empty()) {
    return NotFound(
        "--executor slurm needs sbatch, which is not in PATH; run it on the cluster's login node");
  }
  UELU_RETURN_IF_ERROR(CheckOutputRoot(execution.root, planned));
  const auto place = [&] { return PlaceOnSlurm(planned, execution); };
  UELU_ASSIGN_OR_RETURN(const Placement placed,
                        PlaceAndSettle(planned, execution.root, options, place));
  StudyFolder folder(execution.root, placed.study, DueTrials, options.assurances);
  UELU_ASSIGN_OR_RETURN(std::vector<PlannedRun> runs, folder.EnterDue(options.force));
  if (folder.search() != nullptr) SayProgress(*folder.search(), runs, /*jobs=*/0);
  if (options.only_new_runs) {
    // A run that failed or was cancelled is left for the user, or the rounds might never end.
    std::erase_if(runs, [](const PlannedRun& run) { return !run.is_new; });
    if (runs.empty()) {
      Say("There is no further round.");
      return absl::OkStatus();
    }
  }
  UELU_ASSIGN_OR_RETURN(const auto jobs,
                        MakeSlurmJobs(runs, placed.study, placed.execution, follow_up));
  return SubmitSlurmJobs(jobs, execution.root);
}

absl::StatusOr<std::vector<PlannedRun>> RunHere(const Study& planned, Execution execution,
                                                const Catalog& catalog, const RunOptions& options) {
  UELU_RETURN_IF_ERROR(CheckOutputRoot(execution.root, planned));
  const bool does_all = options.only_run.empty();
  std::size_t runs_at_most = does_all ? CountRuns(planned).first : 1;
  if (planned.search) {
    runs_at_most = kMostRuns;
    // The number of threads changes a run's rounding, and so can change the race's winner. It must
    // not depend on --jobs.
    if (execution.threads == 0) execution.threads = 1;
  }
  const auto place = [&] { return PlaceHere(planned, execution, runs_at_most, options.jobs); };
  UELU_ASSIGN_OR_RETURN(Placement placed, PlaceAndSettle(planned, execution.root, options, place));
  LiveReport live(execution.root, planned.reporters, catalog);
  if (!options.no_report) placed.execution.follow = std::bind_front(&LiveReport::Follow, &live);
  StudyFolder folder(execution.root, placed.study, DueTrials, options.assurances);
  const auto next_round = [&]() -> absl::StatusOr<std::vector<PlannedRun>> {
    UELU_ASSIGN_OR_RETURN(std::vector<PlannedRun> runs, folder.EnterDue(options.force));
    if (folder.search() != nullptr)
      SayProgress(*folder.search(), runs, placed.execution.allocation.jobs);
    std::erase_if(runs, [&](const PlannedRun& run) {
      return !does_all && run.trial.Folder() != options.only_run;
    });
    return runs;
  };
  UELU_ASSIGN_OR_RETURN(std::vector<PlannedRun> runs,
                        ExecuteInRounds(next_round, placed.execution));
  if (folder.search() != nullptr && StopSignal() == 0) SayWhatIsLeftUndone(*folder.search());
  return runs;
}

}  // namespace

void RunOptions::Declare(Options& options) {
  data.Declare(options);
  compute.Declare(options);
  options.Integer("--jobs", 1, kMostJobs, jobs,
                  "Runs at a time; by default one for each GPU or core");
  options.Text("--executor", "NAME", executor, "local (the default) or slurm");
  options.Flag("--no-report", no_report, "Only do the runs");
  options.Flag("--json", json, kJsonHelp);
  options.Flag("--force", force, "Archive the runs that are not comparable with these");
  options.Flag("--results-unchanged", assurances.results_unchanged,
               "The rebuilt plugin or edited script gives the same results as before");
  options.Flag("--fail-fast", fail_fast, "Stop at the first run that goes wrong");
}

absl::StatusOr<Execution> RunOptions::ExecutionIn(const fs::path& root) const {
  UELU_RETURN_IF_ERROR(OneOf("--executor", executor, Executors()).status());
  if (json && (no_report || print_only || UsesSlurm())) {
    return Invalid("--json prints the report's comparisons, and with ",
                   no_report    ? "--no-report"
                   : print_only ? "--print-only"
                                : "--executor slurm",
                   " this command makes none; give `report ", root.string(),
                   " --json` once the runs are done");
  }
  Execution execution{
      .root = AbsolutePath(root), .threads = compute.threads, .fail_fast = fail_fast};
  UELU_RETURN_IF_ERROR(data.ApplyTo(execution.request));
  UELU_RETURN_IF_ERROR(compute.ApplyTo(execution.request));
  return execution;
}

std::string DescribeMostRuns(const Study& study) {
  const RunCounts counts = CountRuns(study);
  if (counts.tuning + counts.further == 0 || study.search) return "";
  std::vector<std::string> parts = {absl::StrCat(counts.first, " on the first seeds")};
  if (counts.further > 0)
    parts.push_back(absl::StrCat("up to ", counts.further, " on further seeds"));
  if (counts.lengths > 0) parts.push_back(absl::StrCat(counts.lengths, " at other lengths"));
  const bool tunes_freely = std::ranges::any_of(study.experiments, [](const PlannedExperiment& e) {
    return e.spec.design.IsTuned() && !e.spec.grid.listed_only;
  });
  if (counts.tuning > 0) {
    parts.push_back(absl::StrCat(tunes_freely ? "up to " : "", counts.tuning, " to tune",
                                 tunes_freely ? ", which seldom needs most of them" : ""));
  }
  return absl::StrCat("At most ", counts.Most(), " runs: ", absl::StrJoin(parts, ", "), ".");
}

absl::Status RunStudy(const Study& study, const Execution& execution, const Catalog& catalog,
                      const RunOptions& options) {
  if (options.UsesSlurm()) return RunOnSlurm(study, execution, options);
  if (options.json) {
    UELU_RETURN_IF_ERROR(CheckCanPrintJson(catalog));
    ReserveStandardOutput();  // before the runs, since an experiment may print too
  }
  UELU_ASSIGN_OR_RETURN(const std::vector<PlannedRun> runs,
                        RunHere(study, execution, catalog, options));
  absl::Status reported;
  if (StopSignal() == 0) {
    // Even with no report, each run's metric has been printed.
    reported = options.no_report ? RecordStudySeen(execution.root, Occasion::kOther)
                                 : Report({.study_dir = execution.root,
                                           .reporters = study.reporters,
                                           .assignments = study.report_overrides,
                                           .json = options.json},
                                          catalog);
  }
  absl::Status summary = Summarise(runs);
  if (reported.ok() || absl::IsCancelled(reported)) return summary;
  const std::string failure = absl::StrCat("the report failed: ", reported.message());
  if (summary.ok()) return absl::AbortedError(failure);
  Warn(failure);
  return summary;
}

}  // namespace uelu::host
