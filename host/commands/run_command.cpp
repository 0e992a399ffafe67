// `uelu-host run`: plans a study from a protocol, does its runs, and reports.
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "host/commands/study_runner.hpp"
#include "host/plan/arms.hpp"
#include "host/plan/plan.hpp"
#include "host/report/report.hpp"
#include "host/strategy/strategy.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

class RunCommand : public Command {
 public:
  void Declare(Options& options) override {
    protocol_.Declare(options);
    options.List("--experiments", "NAME", plan_.selection.experiments, "Only these experiments");
    options.List("--activations", "NAME", plan_.selection.activations,
                 "These activations, in place of the protocol's");
    options.List("--seeds", "N", plan_.selection.seeds,
                 "These seeds, or a range such as 1-10, in place of the protocol's");
    DeclareDesign(options, plan_);
    options.Text("--output-root", "DIR", output_root_,
                 "Where results go; else the protocol's output_root, or ./study_outputs");
    run_.Declare(options);
    options.Flag("--print-only", run_.print_only,
                 "Print each run's command, or the Slurm scripts, and touch nothing");
    options.Flag("--skip-runs", skip_runs_, "Only report on the runs that are there");
    options.Flag("--part", run_.assurances.is_part,
                 "One of several commands whose seeds were chosen together");
    options.Text("--only", "FOLDER", only_,
                 "Do only this experiment, or this run: mixer/runs/gelu/seed-1");
    options.Text("--directory", "DIR", directory_, "Act as if the command were given there");
  }

  absl::Status Run() override {
    UELU_RETURN_IF_ERROR(CheckOptions());
    if (!directory_.empty() && chdir(directory_.c_str()) != 0)
      return Invalid("--directory ", directory_, ": ", std::strerror(errno));
    if (protocol_.file.empty() && protocol_.profile.empty() && !protocol_.formulas.empty())
      protocol_.profile = "compare";
    UELU_ASSIGN_OR_RETURN(const LoadedProtocol loaded, protocol_.Load());
    UELU_ASSIGN_OR_RETURN(
        const Execution execution,
        run_.ExecutionIn(output_root_.empty() ? loaded.protocol.output_root : output_root_));
    if (skip_runs_) return OnlyReport(loaded, execution.root);
    UELU_ASSIGN_OR_RETURN(const Study study, Plan(loaded));
    WarnOfFaultyFormulas(study);
    if (const std::string cost = DescribeMostRuns(study); !cost.empty())
      run_.print_only ? Print("# " + cost + "\n") : Say(cost);
    if (!run_.print_only || run_.UsesSlurm())
      return RunStudy(study, execution, loaded.catalog, run_);
    for (const PlannedExperiment& experiment : study.experiments) {
      // An adaptive experiment's runs are not known in advance, so it gets one command. Several
      // copies of that command can share the runs.
      if (experiment.spec.design.IsAdaptive()) {
        PrintThisCommand({"--only", experiment.spec.name});
        continue;
      }
      for (const Trial& trial : DueTrials(experiment, {}).trials)
        PrintThisCommand({"--only", trial.Folder()});
    }
    return absl::OkStatus();
  }

 private:
  absl::Status CheckOptions() const {
    if (skip_runs_ && run_.no_report)
      return Invalid("--skip-runs with --no-report leaves nothing to do");
    if (!only_.empty() && (run_.UsesSlurm() || run_.print_only || skip_runs_))
      return Invalid(
          "--only does its runs here and now, so it cannot go with --executor slurm, --print-only "
          "or --skip-runs");
    return CheckSelection(plan_.selection);
  }

  // With --only, one experiment is still planned whole, so that its seeds are chosen together.
  absl::StatusOr<Study> Plan(const LoadedProtocol& loaded) {
    UELU_ASSIGN_OR_RETURN(Study study, PlanStudy(loaded.protocol, loaded.catalog, plan_));
    if (only_.empty()) return study;
    const fs::path only = (fs::path(only_) / "").parent_path();
    std::erase_if(study.experiments,
                  [&](const PlannedExperiment& e) { return e.spec.name != *only.begin(); });
    for (const PlannedExperiment& experiment : study.experiments) {
      if (only == experiment.spec.name) return study;
      run_.only_run = only;
      if (!experiment.spec.design.IsAdaptive() &&
          std::ranges::count(DueTrials(experiment, {}).trials, only, &Trial::Folder) > 0)
        return study;
    }
    return NotFound("--only ", only_,
                    " is not the folder of an experiment, or of a run with fixed seeds, in this "
                    "study; --print-only lists those");
  }

  absl::Status OnlyReport(const LoadedProtocol& loaded, const fs::path& root) const {
    const auto in_results = [&](const std::string& typed) { return FindBaselineIn(root, typed); };
    UELU_ASSIGN_OR_RETURN(auto reporters, PlanReporters(loaded.protocol, loaded.catalog,
                                                        plan_.overrides, in_results));
    if (!run_.print_only) {
      return Report({.study_dir = root,
                     .selection = plan_.selection,
                     .reporters = std::move(reporters),
                     .json = run_.json},
                    loaded.catalog);
    }
    PrintThisCommand({});
    return absl::OkStatus();
  }

  // Prints the command as the user typed it, with `more` and without --print-only. It gains
  // --directory, so that it can be given in any folder.
  void PrintThisCommand(std::vector<std::string> more) const {
    std::vector<std::string> words = arguments;
    std::erase_if(words, [](const std::string& word) { return word.starts_with("--print-only"); });
    more.insert(more.end(), {"--directory", fs::current_path()});
    words.insert(std::ranges::find(words, "--"), more.begin(), more.end());
    words.insert(words.begin(), HostExecutable());
    Print(ShellLine(words) + "\n");
  }

  ProtocolOptions protocol_;
  PlanOptions plan_;
  RunOptions run_;
  std::string output_root_;
  std::string only_;
  std::string directory_;
  bool skip_runs_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace uelu::host
