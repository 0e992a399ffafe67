// `uelu-host task`: one run that `run` has planned, as a task of a Slurm array. All that decides
// its result comes from the output folder, so editing the protocol meanwhile changes nothing.
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <csignal>
#include <limits>

#include "host/commands/study_options.hpp"
#include "host/executor/local.hpp"
#include "host/executor/slurm.hpp"
#include "host/report/live_report.hpp"
#include "host/store/scan.hpp"
#include "host/study/layout.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

class TaskCommand : public Command {
 public:
  void Declare(Options& options) override {
    constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
    options.Text("OUTPUT_ROOT", "", root_, "");
    options.Text("EXPERIMENT", "", experiment_, "");
    options.Text("ACTIVATION", "", arm_, "");
    options.Integer("SEED", 0, kMost, seed_, "");
    options.Text("--library", "FILE", library_, "Has the experiment's plugin");
    options.Integer("--cpus", 1, kMost, cpus_, "Threads, unless the run began with others");
    options.Text("--checkpoint-seconds", "SECONDS", checkpoint_seconds_, "");
    data_.Declare(options);
    compute_.Declare(options);
    options.Require("SEED");
    options.Require("--library");
  }

  absl::Status Run() override {
    DeferStopSignals();
    UELU_ASSIGN_OR_RETURN(Execution execution,
                          ExecutionOf(root_, data_, compute_, checkpoint_seconds_));
    execution.allocation = {.threads = execution.threads_chosen ? compute_.threads : cpus_,
                            .memory_bytes = ThisMachine().MemoryOfOne(1)};

    const std::filesystem::path folder = execution.root / experiment_;
    UELU_ASSIGN_OR_RETURN(const ExperimentRecord recorded,
                          ReadExperimentRecord(ExperimentFile(folder)));
    const auto arm = std::ranges::find(recorded.arms, arm_, &ArmSpec::name);
    if (arm == recorded.arms.end()) {
      return absl::NotFoundError(absl::StrCat(folder.string(), " has no plan for \"", arm_, "\""));
    }
    PlannedExperiment experiment{.spec = recorded.experiment,
                                 .library = library_,
                                 .is_candidate = IsCandidateDir(experiment_)};
    experiment.spec.name = experiment_;
    UELU_ASSIGN_OR_RETURN(const FoundRun found, ReadRun(folder, arm_, seed_));
    std::vector<PlannedRun> runs = {{&experiment, &*arm, seed_, found.status, found.message,
                                     found.record ? found.record->attempts : 0}};
    UELU_RETURN_IF_ERROR(Execute(runs, execution));

    // Slurm requeues a task that it preempts, but not one that runs out of time.
    if (StopSignal() == SIGUSR1 && !IsFinished(runs.front().status)) {
      constexpr std::int64_t kMostStalls = 3;
      if (runs.front().stalls >= kMostStalls) {
        return absl::AbortedError(absl::StrCat(runs.front().Title(), " got no further in ",
                                               runs.front().stalls,
                                               " attempts in a row, so it is not requeued; raise "
                                               "slurm.time, and give the same command again"));
      }
      UELU_RETURN_IF_ERROR(RequeueThisTask());
    }
    return Summarise(runs);
  }

 private:
  static absl::Status Execute(std::vector<PlannedRun>& runs, Execution execution) {
    UELU_ASSIGN_OR_RETURN(const ReportPreferences preferences,
                          ReadReportPreferences(execution.root));
    LiveReport live(execution.root, preferences.reporters,
                    Catalog::Load(preferences.plugin_dirs).value_or(Catalog()));
    execution.follow = std::bind_front(&LiveReport::Follow, &live);
    ExecuteLocally(runs, execution);
    return absl::OkStatus();
  }

  std::string root_;
  std::string experiment_;
  std::string arm_;
  std::int64_t seed_ = 0;
  std::string library_;
  std::int64_t cpus_ = 1;
  std::string checkpoint_seconds_ = "60";
  DataOptions data_;
  ComputeOptions compute_;
};

}  // namespace

std::unique_ptr<Command> MakeTaskCommand() { return std::make_unique<TaskCommand>(); }

}  // namespace uelu::host
