// `uelu-host resume OUTPUT_ROOT`: finishes what an output folder has planned, with no protocol.
#include "host/commands/study_runner.hpp"
#include "host/plan/recorded_study.hpp"
#include "host/report/reporters.hpp"
#include "host/store/study_folder.hpp"
#include "host/strategy/strategy.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

class ResumeCommand : public Command {
 public:
  // With `is_next_round`, this is the hidden command `next-round`, which the job that follows a
  // round on Slurm runs. It submits the next round, and prepares nothing again.
  explicit ResumeCommand(bool is_next_round) {
    run_.only_new_runs = is_next_round;
    if (is_next_round) run_.executor = "slurm";
  }

  void Declare(Options& options) override {
    options.Text("OUTPUT_ROOT", "DIR", root_, "The study's folder");
    options.Require();
    options.List("--experiments", "NAME", selection_.experiments, "Only these experiments");
    options.List("--activations", "NAME", selection_.activations, "Only these activations");
    options.Repeated(
        "--set", "KEY=VALUE", overrides_,
        "A setting that no result depends on: slurm.time=90, figures=false, or a path");
    options.Repeated("--plugin-dir", "DIR", plugin_dirs_,
                     "A folder with plugins of your own, in place of those that it recorded");
    run_.Declare(options);
  }

  absl::Status Run() override {
    UELU_ASSIGN_OR_RETURN(const Study study, Plan());
    UELU_ASSIGN_OR_RETURN(const Execution execution, run_.ExecutionIn(root_));
    const std::vector<fs::path>& folders = study.preferences.plugin_dirs;
    UELU_ASSIGN_OR_RETURN(const Catalog* catalog, CatalogFor({folders.begin(), folders.end()}));
    if (!run_.no_report || !study.report_overrides.empty()) {
      UELU_RETURN_IF_ERROR(
          ChooseReporters(study.reporters, *catalog, study.report_overrides).status());
    }
    if (const std::string cost = DescribeMostRuns(study); !cost.empty()) Say(cost);
    return RunStudy(study, execution, *catalog, run_);
  }

 private:
  // An experiment with no trial left needs neither its plugin nor its data, unless --force is to
  // archive some of its runs.
  absl::StatusOr<Study> Plan() {
    UELU_ASSIGN_OR_RETURN(Study study, ReadRecordedStudy(root_, selection_));
    UELU_ASSIGN_OR_RETURN(const auto runs, StudyFolder(root_, study, DueTrials).ListDue());
    std::set<fs::path> unfinished;
    for (const PlannedRun& run : runs) {
      if (!IsFinished(run.status)) unfinished.insert(*run.trial.Folder().begin());
    }
    for (PlannedExperiment& experiment : study.experiments) {
      // A race that goes on will have trials for all of its experiments.
      const bool has_trials =
          study.search ? !unfinished.empty() : unfinished.contains(experiment.spec.name);
      if (!has_trials && !run_.force) continue;
      const Setup setup = experiment.spec.setup;
      UELU_ASSIGN_OR_RETURN(const Catalog* catalog, CatalogFor(setup.plugin_dirs));
      UELU_RETURN_IF_ERROR(AttachPlugin(*catalog, experiment));
      experiment.as_recorded = run_.only_new_runs;
      if (run_.data.data_dir.empty() && Exists(setup.data_dir)) run_.data.data_dir = setup.data_dir;
    }
    for (const std::string& assignment : overrides_)
      UELU_RETURN_IF_ERROR(OverrideRecorded(assignment, study));
    for (const PlannedExperiment& experiment : study.experiments)
      UELU_RETURN_IF_ERROR(CheckCanStart(experiment));
    return study;
  }

  absl::Status CheckCanStart(const PlannedExperiment& experiment) const {
    const ExperimentSpec& spec = experiment.spec;
    if (run_.UsesSlurm() && spec.setup.slurm.values.empty()) {
      return Invalid(spec.name,
                     " has recorded no settings for Slurm; give its `run` command again, or the "
                     "settings, as in --set slurm.partition=long");
    }
    if (experiment.as_recorded || !spec.RunsCommand() || Exists(spec.settings.Path("directory")))
      return absl::OkStatus();
    return NotFound("the script of ", spec.name, " ran in ", spec.settings.Path("directory"),
                    ", which does not exist; say where it is now with --set directory=DIR");
  }

  // The folder may have come from another machine, where the plugins were elsewhere.
  absl::StatusOr<const Catalog*> CatalogFor(std::vector<std::string> recorded) {
    std::erase_if(recorded, [](const std::string& folder) { return !Exists(folder); });
    std::vector<fs::path> folders;
    for (const std::string& folder : plugin_dirs_.empty() ? recorded : plugin_dirs_)
      folders.push_back(AbsolutePath(folder));
    if (!catalogs_.contains(folders)) {
      UELU_ASSIGN_OR_RETURN(catalogs_[folders], Catalog::Load(folders));
    }
    return &catalogs_.at(folders);
  }

  std::string root_;
  Selection selection_;
  std::vector<std::string> overrides_;
  std::vector<std::string> plugin_dirs_;
  RunOptions run_;
  std::map<std::vector<fs::path>, Catalog> catalogs_;
};

}  // namespace

std::unique_ptr<Command> MakeResumeCommand() { return std::make_unique<ResumeCommand>(false); }
std::unique_ptr<Command> MakeNextRoundCommand() { return std::make_unique<ResumeCommand>(true); }

}  // namespace uelu::host
