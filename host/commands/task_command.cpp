// `uelu-host task`: one run that `run` has planned, as a task of a Slurm array. All that decides
// its result comes from the output folder, so editing the protocol meanwhile changes nothing.
#include <absl/strings/str_cat.h>

#include <csignal>
#include <limits>

#include "host/catalog/probe.hpp"
#include "host/commands/study_options.hpp"
#include "host/executor/local.hpp"
#include "host/executor/slurm.hpp"
#include "host/report/live_report.hpp"
#include "host/store/migrate.hpp"
#include "host/store/rounding.hpp"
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
    options.Require();
    options.Text("--library", "FILE", library_, "Has the experiment's plugin");
    options.Require();
    options.Integer("--cpus", 1, kMost, cpus_, "Threads, unless the run began with others");
    data_.Declare(options);
    compute_.Declare(options);
  }

  absl::Status Run() override {
    DeferStopSignals();
    Execution execution{
        .root = AbsolutePath(root_),
        .allocation = {.threads = cpus_, .memory_bytes = ThisMachine().MemoryOfOne(1)},
        .threads = compute_.threads};
    UELU_RETURN_IF_ERROR(data_.ApplyTo(execution.request));
    UELU_RETURN_IF_ERROR(compute_.ApplyTo(execution.request));
    UELU_ASSIGN_OR_RETURN(const PlannedRun run, ReadPlannedRun(execution.root / experiment_));
    UELU_RETURN_IF_ERROR(CheckRounding(execution.root, run));
    UELU_ASSIGN_OR_RETURN(const ReportPreferences preferences,
                          ReadReportPreferences(execution.root));
    LiveReport live(execution.root, preferences.reporters,
                    Catalog::Load(preferences.plugin_dirs).value_or(Catalog()));
    execution.follow = std::bind_front(&LiveReport::Follow, &live);
    UELU_ASSIGN_OR_RETURN(const auto runs,
                          ExecuteInRounds([&] { return std::vector{run}; }, execution));
    // Slurm requeues a task that it preempts, but not one that runs out of time.
    if (StopSignal() == SIGUSR1 && !IsFinished(runs.front().status)) {
      constexpr std::int64_t kMostStalls = 3;
      if (runs.front().stalls >= kMostStalls) {
        return absl::AbortedError(absl::StrCat(runs.front().trial.Title(), " got no further in ",
                                               runs.front().stalls,
                                               " attempts in a row, so it is not requeued; raise "
                                               "slurm.time, and give the same command again"));
      }
      UELU_RETURN_IF_ERROR(RequeueThisTask());
    }
    return Summarise(runs);
  }

 private:
  // An earlier release may have queued the task.
  static absl::Status CheckRounding(const std::filesystem::path& root, const PlannedRun& run) {
    if (IsFinished(run.status) || !TrainsInBf16(*run.trial.experiment, *run.trial.arm))
      return absl::OkStatus();
    UELU_ASSIGN_OR_RETURN(const bool is_earlier, HasEarlierRounding(root));
    if (!is_earlier) return absl::OkStatus();
    Conflicts conflicts;
    UELU_RETURN_IF_ERROR(AddConflictsOfRounding(root, conflicts));
    return Refusal(root, conflicts);
  }

  // Sets the experiment's library, and fills in any settings that the record lacks, since the
  // plugin needs them all. MigrateGatedWidth, for one, may have removed a setting.
  absl::Status AttachLibrary(ExperimentSpec& spec) const {
    spec.setup.library = library_;
    UELU_ASSIGN_OR_RETURN(const Library library, std::move(ProbeLibraries({library_}).front()));
    for (const ExperimentPlugin& plugin : library.experiments) {
      if (plugin.name == spec.plugin) MigrateSettings(plugin.settings, spec);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<PlannedRun> ReadPlannedRun(const std::filesystem::path& folder) const {
    UELU_ASSIGN_OR_RETURN(ExperimentRecord recorded, ReadExperimentRecord(ExperimentFile(folder)));
    const ArmSpec* arm = recorded.FindArm(arm_);
    if (arm == nullptr) return NotFound(folder.string(), " has no plan for \"", arm_, "\"");
    recorded.experiment.name = experiment_;
    UELU_RETURN_IF_ERROR(AttachLibrary(recorded.experiment));
    UELU_ASSIGN_OR_RETURN(const FoundRun found, ReadRun(folder, arm_, seed_, Locks::kIgnore));
    const Trial trial{std::make_shared<const ExperimentSpec>(recorded.experiment),
                      std::make_shared<const ArmSpec>(*arm), seed_};
    return PlannedRun{trial, found.status, found.message,
                      found.record ? found.record->attempts : 0};
  }

  std::string root_;
  std::string experiment_;
  std::string arm_;
  std::int64_t seed_ = 0;
  std::string library_;
  std::int64_t cpus_ = 1;
  DataOptions data_;
  ComputeOptions compute_;
};

}  // namespace

std::unique_ptr<Command> MakeTaskCommand() { return std::make_unique<TaskCommand>(); }

}  // namespace uelu::host
