// `uelu-host run`: protocol -> plan -> executor -> report.
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "host/commands/next_round.hpp"
#include "host/commands/study_options.hpp"
#include "host/executor/local.hpp"
#include "host/executor/slurm.hpp"
#include "host/plan/device.hpp"
#include "host/plan/formula_checks.hpp"
#include "host/plan/prepare.hpp"
#include "host/report/live_report.hpp"
#include "host/report/report.hpp"
#include "host/store/seen.hpp"
#include "host/study/installation.hpp"
#include "host/study/layout.hpp"
#include "host/terminal/console.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

using Words = std::vector<std::string>;

constexpr std::int64_t kMostJobs = 1024;

class RunCommand : public Command {
 public:
  void Declare(Options& options) override {
    protocol_.Declare(options);
    options.List("--experiments", "NAME", selection_.experiments, "Only these experiments");
    options.List("--activations", "NAME", selection_.activations,
                 "These activations, in place of the protocol's");
    options.List("--seeds", "N", selection_.seeds,
                 "These seeds, or a range such as 1-10, in place of the protocol's");
    DeclareOverrides(options, overrides_);
    options.Repeated("--tune", "KEY=A,B,C", design_.tune,
                     "Gives each activation its best of these values");
    options.Text("--max-seeds", "N", design_.max_seeds,
                 "Adds seeds, up to N, until each comparison is decided");
    options.Text("--margin", "X", design_.margin, "A smaller difference is equivalence");
    options.Text("--output-root", "DIR", output_root_,
                 "Where results go; else the protocol's output_root, or ./study_outputs");
    data_.Declare(options);
    compute_.Declare(options);
    options.Integer("--jobs", 1, kMostJobs, jobs_,
                    "Runs at a time; by default one for each GPU or core");
    options.Text("--executor", "NAME", executor_, "local (the default) or slurm");
    options.Flag("--print-only", print_only_,
                 "Print each run's command, or the Slurm scripts, and touch nothing");
    options.Flag("--dry-run-modules", dry_run_, "Shrink each experiment to seconds");
    options.Flag("--skip-runs", skip_runs_, "Only report on the runs that are there");
    options.Flag("--no-report", no_report_, "Only do the runs");
    options.Flag("--force", force_, "Archive the runs that are not comparable with these");
    options.Flag("--results-unchanged", results_unchanged_,
                 "The rebuilt plugin or edited script gives the same results as before");
    options.Flag("--fail-fast", execution_.fail_fast, "Stop at the first run that goes wrong");
    options.Flag("--part", is_part_, "One of several commands whose seeds were chosen together");
  }

  absl::Status Run() override {
    UELU_RETURN_IF_ERROR(CheckOptions());
    UELU_ASSIGN_OR_RETURN(loaded_, protocol_.Load());
    execution_.root =
        AbsolutePath(output_root_.empty() ? loaded_.protocol.output_root : output_root_);
    execution_.request.checkpoint_seconds = loaded_.protocol.checkpoint_seconds;
    if (skip_runs_) return OnlyReport();

    UELU_ASSIGN_OR_RETURN(
        plan_, MakePlan(loaded_.protocol, loaded_.catalog, selection_, overrides_, design_));
    plan_.is_part = is_part_;
    plan_.results_unchanged = results_unchanged_;
    std::erase_if(plan_.experiments, [](const PlannedExperiment& e) { return e.arms.empty(); });
    WarnOfFaultyFormulas(plan_);
    AllocateMachine(jobs_);
    if (const std::string cost = MostCost(); !cost.empty())
      print_only_ ? Print("# " + cost + "\n") : Say(cost);
    if (print_only_ && executor_ == "local") return PrintCommands();
    if (executor_ == "slurm") return RunOnSlurm();

    UELU_RETURN_IF_ERROR(CheckOutputRoot(execution_.root, plan_));
    UELU_RETURN_IF_ERROR(PrepareToRunHere());
    const bool has_gpus = !execution_.allocation.gpus.empty();
    UELU_RETURN_IF_ERROR(SettleAutoDevice(has_gpus));
    const std::size_t guessed = machine_.gpus.size();
    for (const PlannedExperiment& experiment : plan_.experiments) {
      if (experiment.gpus > 0) machine_ = WithGpus(machine_, experiment.gpus);
    }
    // The jobs were counted for other devices than these.
    if (machine_.gpus.size() != guessed || (has_gpus && execution_.request.device == "cpu")) {
      AllocateMachine(jobs_);
      UELU_RETURN_IF_ERROR(PrepareToRunHere());
    }
    std::vector<PlannedRun> runs;
    UELU_RETURN_IF_ERROR(Execute(runs));
    return Conclude(runs);
  }

 private:
  absl::Status CheckOptions() {
    UELU_ASSIGN_OR_RETURN(executor_, OneOf("--executor", executor_, {"local", "slurm"}));
    if (skip_runs_ && no_report_) {
      return absl::InvalidArgumentError("--skip-runs with --no-report leaves nothing to do");
    }
    for (const Words* names :
         {&selection_.experiments, &selection_.activations, &selection_.seeds}) {
      if (names->empty() || !names->back().ends_with(".toml")) continue;
      return absl::InvalidArgumentError(absl::StrCat(
          names->back(), " was read as part of the list before it; give the protocol first"));
    }
    execution_.threads_chosen = compute_.threads != 0;
    execution_.request.dry_run = dry_run_;
    UELU_RETURN_IF_ERROR(data_.ApplyTo(execution_.request));
    return compute_.ApplyTo(execution_.request);
  }

  void AllocateMachine(std::int64_t jobs) {
    execution_.allocation =
        Allocate(machine_, execution_.request.device, plan_.CountRuns(), jobs, compute_.threads);
  }

  // Empty unless results decide how many runs there are.
  std::string MostCost() const {
    if (std::ranges::none_of(plan_.experiments,
                             [](const PlannedExperiment& e) { return e.spec.design.IsAdaptive(); }))
      return "";
    std::size_t tuning = 0;
    for (const PlannedExperiment& e : plan_.experiments)
      tuning += e.arms.size() * e.candidates.size() * e.spec.design.tune_seeds.size();
    return absl::StrCat("At most ", plan_.CountMostRuns(), " runs: ", tuning, " to tune, ",
                        plan_.CountRuns(), " on the first seeds, and up to ",
                        plan_.CountMostRuns() - plan_.CountRuns() - tuning, " on further seeds.");
  }

  absl::Status OnlyReport() const {
    const auto in_results = [this](const std::string& typed) {
      return FindBaselineIn(execution_.root, typed);
    };
    UELU_ASSIGN_OR_RETURN(auto reporters,
                          PlanReporters(loaded_.protocol, loaded_.catalog, overrides_, in_results));
    if (!print_only_) {
      return Report({execution_.root, selection_, std::move(reporters)}, loaded_.catalog);
    }
    Print(ShellLine(ReportCommand()) + "\n");
    return absl::OkStatus();
  }

  Words ReportCommand() const {
    Words words = {HostExecutable(), "report", execution_.root};
    for (const std::string& text : plan_.overrides) {
      if (absl::StrContainsIgnoreCase(text, absl::StrCat(".", kFigures, "=")))
        words.insert(words.end(), {"--set", text});
    }
    for (const auto& [flag, values] : {std::pair{"--experiments", &selection_.experiments},
                                       {"--activations", &selection_.activations},
                                       {"--seeds", &selection_.seeds}}) {
      if (!skip_runs_ || values->empty()) continue;
      words.emplace_back(flag);
      words.insert(words.end(), values->begin(), values->end());
    }
    return words;
  }

  // The options of this command that each run's own command needs too, with absolute paths.
  Words SharedArguments() const {
    const Request& request = execution_.request;
    Words words = {"--output-root", execution_.root};
    const auto add = [&](bool given, const Words& more) {
      if (given) words.insert(words.end(), more.begin(), more.end());
    };
    for (const std::string& folder : protocol_.plugin_dirs) {
      add(true, {"--plugin-dir", AbsolutePath(folder)});
    }
    for (const std::string& text : plan_.overrides) add(true, {"--set", text});
    for (const std::string& text : protocol_.formulas) add(true, {"--formula", text});
    add(!data_.data_dir.empty(), {"--data-dir", request.data_dir});
    add(!data_.mirror.empty(), {"--mirror", request.mirror});
    add(data_.offline, {"--offline"});
    add(request.device != "auto", {"--device", request.device});
    add(compute_.threads != 0, {"--threads", absl::StrCat(compute_.threads)});
    add(request.batch_threads != 0, {"--num-workers", absl::StrCat(request.batch_threads)});
    add(!design_.max_seeds.empty(), {"--max-seeds", design_.max_seeds});
    add(!design_.margin.empty(), {"--margin", design_.margin});
    add(dry_run_, {"--dry-run-modules"});
    add(no_report_, {"--no-report"});
    add(force_, {"--force"});
    add(results_unchanged_, {"--results-unchanged"});
    return words;
  }

  absl::Status PrintCommands() {
    UELU_ASSIGN_OR_RETURN(const bool adds_seeds, AddsSeedsAfterReport(execution_.root, plan_));
    for (const PlannedExperiment& experiment : plan_.experiments) {
      const auto print = [&](const Words& arms, const std::vector<std::int64_t>& seeds) {
        Words words = {HostExecutable(),
                       "run",
                       AbsolutePath(loaded_.protocol.file),
                       "--experiments",
                       experiment.spec.name,
                       "--activations"};
        words.insert(words.end(), arms.begin(), arms.end());
        words.emplace_back("--seeds");
        for (const std::int64_t seed : seeds) words.push_back(absl::StrCat(seed));
        Print(absl::StrCat(ShellLine(words), " ", ShellLine(SharedArguments()),
                           experiment.arguments.empty() ? "" : " ", ShellLine(experiment.arguments),
                           adds_seeds ? "\n" : " --part\n"));
      };
      Words arms;
      for (const ArmSpec& arm : experiment.arms) arms.push_back(arm.name);
      // Its runs are not known in advance. Copies of the one command share them.
      if (experiment.spec.design.IsAdaptive()) {
        print(arms, plan_.seeds);
        continue;
      }
      for (const std::int64_t seed : plan_.seeds) {
        for (const std::string& arm : arms) print({arm}, {seed});
      }
    }
    return absl::OkStatus();
  }

  absl::Status PrepareToRunHere() {
    for (PlannedExperiment& experiment : plan_.experiments) {
      const auto prepare_within = [&](std::int64_t memory_bytes) {
        Request request = execution_.request;
        request.threads = execution_.threads_chosen ? compute_.threads : machine_.cores;
        request.memory_bytes = memory_bytes;
        return Prepare(request, experiment);
      };
      absl::Status status = prepare_within(execution_.allocation.memory_bytes);
      if (status.ok()) continue;
      if (jobs_ != 0 || execution_.allocation.jobs == 1 || !IsBadInput(status)) return status;
      // If a model fits in memory alone, but not beside the other jobs, fewer jobs run at once.
      UELU_RETURN_IF_ERROR(prepare_within(machine_.MemoryOfOne(1)));
      do {
        AllocateMachine(execution_.allocation.jobs / 2);
      } while (execution_.allocation.jobs > 1 &&
               !prepare_within(execution_.allocation.memory_bytes).ok());
    }
    return absl::OkStatus();
  }

  absl::Status SettleAutoDevice(bool has_gpus) {
    if (execution_.request.device != "auto") return absl::OkStatus();
    UELU_ASSIGN_OR_RETURN(execution_.request.device,
                          SettleDevice(execution_.root, plan_, has_gpus));
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<PlannedRun>> Register() {
    return RegisterPlan(execution_.root, plan_, {plan_.lasting_reporters, loaded_.plugin_dirs},
                        force_);
  }

  absl::Status Execute(std::vector<PlannedRun>& runs) {
    LiveReport live(execution_.root, plan_.reporters, loaded_.catalog);
    Execution execution = execution_;
    if (!no_report_) execution.follow = std::bind_front(&LiveReport::Follow, &live);
    return ExecuteInRounds([this] { return Register(); }, execution, runs);
  }

  absl::Status RunOnSlurm() {
    SlurmOptions slurm{plan_.slurm, loaded_.protocol.sbatch_options,
                       no_report_ ? Words{} : ReportCommand()};
    if (print_only_) {
      UELU_ASSIGN_OR_RETURN(const std::vector<PlannedRun> runs, ListRuns(execution_.root, plan_));
      slurm.next_round = NextRoundWords(plan_, execution_, slurm, force_);
      UELU_ASSIGN_OR_RETURN(const auto jobs, MakeSlurmJobs(runs, execution_, slurm));
      PrintSlurmJobs(jobs);
      return absl::OkStatus();
    }
    UELU_RETURN_IF_ERROR(MakeSlurmJobs({}, execution_, slurm).status());  // checks the settings
    if (FindProgram("sbatch").empty()) {
      return absl::NotFoundError(
          "--executor slurm needs sbatch, which is not in PATH; run it on the cluster's login "
          "node");
    }
    UELU_RETURN_IF_ERROR(CheckOutputRoot(execution_.root, plan_));
    Request request = execution_.request;
    request.device = "";  // The login node's devices need not be those of the compute nodes.
    request.threads = execution_.allocation.threads;
    request.memory_bytes = SlurmMemoryBytes(plan_.slurm);
    for (PlannedExperiment& experiment : plan_.experiments) {
      UELU_RETURN_IF_ERROR(Prepare(request, experiment));
    }
    if (plan_.slurm.Integer("gpus") > 0) UELU_RETURN_IF_ERROR(SettleAutoDevice(/*has_gpus=*/true));
    UELU_ASSIGN_OR_RETURN(const std::vector<PlannedRun> runs, Register());
    slurm.next_round = NextRoundWords(plan_, execution_, slurm, force_);
    UELU_ASSIGN_OR_RETURN(const auto jobs, MakeSlurmJobs(runs, execution_, slurm));
    return SubmitSlurmJobs(jobs, execution_.root);
  }

  absl::Status ReportOnAll() const {
    return Report({.study_dir = execution_.root, .reporters = plan_.reporters}, loaded_.catalog);
  }

  absl::Status Conclude(const std::vector<PlannedRun>& runs) const {
    absl::Status reported;
    // Even with no report, each run's metric has been printed.
    if (StopSignal() == 0)
      reported = no_report_ ? RecordStudySeen(execution_.root, Occasion::kOther) : ReportOnAll();
    absl::Status summary = Summarise(runs);
    if (reported.ok() || absl::IsCancelled(reported)) return summary;
    const std::string failure = absl::StrCat("the report failed: ", reported.message());
    if (summary.ok()) return absl::AbortedError(failure);
    Warn(failure);
    return summary;
  }

  ProtocolOptions protocol_;
  DataOptions data_;
  ComputeOptions compute_;
  Selection selection_;
  Words overrides_;
  DesignOptions design_;
  std::string output_root_;
  std::string executor_ = "local";
  std::int64_t jobs_ = 0;
  bool print_only_ = false;
  bool dry_run_ = false;
  bool skip_runs_ = false;
  bool no_report_ = false;
  bool force_ = false;
  bool is_part_ = false;
  bool results_unchanged_ = false;

  Machine machine_ = ThisMachine();
  LoadedProtocol loaded_;
  Plan plan_;
  Execution execution_;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace uelu::host
