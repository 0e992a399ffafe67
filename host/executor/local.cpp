#include "host/executor/local.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>
#include <set>

#include "host/executor/estimate.hpp"
#include "host/store/open_round.hpp"
#include "host/study/layout.hpp"
#include "host/terminal/console.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

constexpr double kSecondsToSave = 15;
constexpr double kSecondsBetweenRedraws = 0.1;
// `timeout` and Slurm signal a process twice in quick succession, which is still one request.
constexpr double kSecondsOfOneSignal = 0.5;

// A tuning run may diverge: a good grid includes learning rates that are too high. So may any run
// of a search, which tries formulas that nobody has vouched for.
bool WentWrong(const PlannedRun& run) {
  const bool may_diverge = run.trial.IsTuning() || run.trial.experiment->is_of_search;
  return run.status == UELU_RUN_FAILED || (run.status == UELU_RUN_DIVERGED && !may_diverge);
}

bool IsFailedRaceRun(const PlannedRun& run) {
  return run.status == UELU_RUN_FAILED && run.trial.experiment->is_heat;
}

void WarnOfLostFiles(const std::vector<PlannedRun>& runs) {
  const auto has_lost = [](const PlannedRun& run) {
    return run.status == UELU_RUN_DONE && !run.message.empty();
  };
  const auto first = std::ranges::find_if(runs, has_lost);
  if (first == runs.end()) return;
  const auto others = std::count_if(first + 1, runs.end(), has_lost);
  Warn(absl::StrCat(
      first->trial.Title(), ": ", first->message,
      others > 0 ? absl::StrCat(", and `status` lists ", others, " more such runs") : "",
      ". The metrics stand; to train a run again, delete its folder"));
}

class Executor {
 public:
  Executor(std::vector<PlannedRun>& runs, const Execution& execution, WorkerPool& workers)
      : runs_(runs),
        execution_(execution),
        idle_workers_(workers),
        slots_(execution.allocation.jobs) {
    for (PlannedRun& run : runs) {
      if (IsFinished(run.status)) {
        Attempt::Begin(run, execution, 0, workers);  // only removes leftover checkpoints
        continue;
      }
      if (run.status == UELU_RUN_FAILED) run.status = UELU_RUN_PENDING;
      queue_.push_back(&run);
    }
  }

  void Run() {
    DeferStopSignals();
    Introduce();
    while (true) {
      bool ended = false;
      for (std::unique_ptr<Attempt>& attempt : slots_) {
        if (attempt == nullptr || !attempt->Poll()) continue;
        Announce(*attempt);
        TryAgainIfOfARace(attempt->run());
        attempt.reset();
        ended = true;
      }
      if (execution_.follow) execution_.follow(ended);
      if (StopSignal() != 0 || (execution_.fail_fast && went_wrong_)) {
        Stop();
      } else {
        FillSlots();
      }
      const std::vector<Worker*> workers = Workers();
      if (workers.empty() && (stopped_at_ || (queue_.empty() && elsewhere_.empty()))) break;
      Show();
      Worker::WaitForNews(workers);
    }
    ShowLiveLines({});
  }

 private:
  void Introduce() const {
    if (queue_.empty()) return;
    const Allocation& allocation = execution_.allocation;
    Say(absl::StrCat(queue_.size(), " of ", runs_.size(), " runs to do, ",
                     std::min<std::int64_t>(allocation.jobs, queue_.size()), " at a time with ",
                     allocation.threads, allocation.threads == 1 ? " thread" : " threads",
                     " each, in ", execution_.root.string()));
  }

  std::vector<Worker*> Workers() const {
    std::vector<Worker*> workers;
    for (const std::unique_ptr<Attempt>& attempt : slots_) {
      if (attempt != nullptr) workers.push_back(&attempt->worker());
    }
    return workers;
  }

  void FillSlots() {
    // The delay is random, so that two hosts that want the same run do not keep colliding.
    if (queue_.empty() && Now() > next_look_) {
      queue_.swap(elsewhere_);
      next_look_ = Now() + std::uniform_real_distribution(0.1, 0.5)(random_);
    }
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      while (slots_[slot] == nullptr && !queue_.empty() && !(execution_.fail_fast && went_wrong_)) {
        PlannedRun& run = *queue_.front();
        queue_.pop_front();
        slots_[slot] = Attempt::Begin(run, execution_, slot, idle_workers_);
        if (slots_[slot] != nullptr) continue;
        if (run.status == UELU_RUN_RUNNING) {
          elsewhere_.push_back(&run);
        } else {
          Announce(run, run.status == UELU_RUN_DONE ? "done by another host" : "");
          TryAgainIfOfARace(run);
        }
      }
    }
  }

  // Retries a race's failed run once, to tell a formula that always fails from an accident.
  void TryAgainIfOfARace(PlannedRun& run) {
    if (!IsFailedRaceRun(run) || run.failures >= kFailuresOfARaceRun || execution_.fail_fast ||
        !tried_again_.insert(&run).second)
      return;
    run.status = UELU_RUN_PENDING;
    queue_.push_back(&run);
  }

  void Stop() {
    if (!stopped_at_) {
      stopped_at_ = Now();
      if (!Workers().empty())
        Say("Saving the runs in progress. Press Ctrl-C again to stop at once.");
      for (Worker* worker : Workers()) worker->Stop();
    }
    const double waited = Now() - *stopped_at_;
    if (waited < kSecondsOfOneSignal) signals_heeded_ = StopSignalCount();
    if (waited < kSecondsToSave && StopSignalCount() == signals_heeded_) return;
    for (const Worker* worker : Workers()) worker->Kill();
  }

  std::string Prefix(const PlannedRun& run) const {
    return absl::StrCat("[", &run - runs_.data() + 1, "/", runs_.size(), "] ", run.trial.Title(),
                        ": ");
  }

  std::string TimeLeft() const {
    std::map<const PlannedRun*, std::optional<double>> running;
    for (const std::unique_ptr<Attempt>& attempt : slots_) {
      if (attempt != nullptr) running[&attempt->run()] = attempt->worker().meter().SecondsLeft();
    }
    Estimate estimate;
    bool may_go_on = false;
    for (const PlannedRun& run : runs_) {
      may_go_on =
          may_go_on || run.trial.IsForChoosing() || run.trial.experiment->design.IsSequential();
      const std::string& experiment = run.trial.experiment->name;
      if (run.status == UELU_RUN_DONE) estimate.AddFinished(experiment, run.seconds);
      if (run.status == UELU_RUN_PENDING) estimate.AddWaiting(experiment);
      if (run.status == UELU_RUN_RUNNING) estimate.AddRunning(experiment, running[&run]);
    }
    const std::optional<double> left = estimate.SecondsLeft(slots_.size() + elsewhere_.size());
    return left > 0 ? absl::StrCat("about ", FormatDuration(*left),
                                   may_go_on ? " left in this round" : " left in all")
                    : "";
  }

  void Announce(Attempt& attempt) {
    const PlannedRun& run = attempt.run();
    if (run.status != UELU_RUN_DONE) return Announce(run, "");
    std::string text = absl::StrCat("done in ", FormatDuration(run.seconds));
    for (const std::string& part : {attempt.Headline(), TimeLeft()}) {
      if (!part.empty()) absl::StrAppend(&text, ", ", part);
    }
    Announce(run, text);
  }

  void Announce(const PlannedRun& run, const std::string& good_news) {
    went_wrong_ = went_wrong_ || WentWrong(run);
    const bool has_cause = run.status == UELU_RUN_FAILED || run.status == UELU_RUN_DIVERGED;
    Say(Prefix(run) + (has_cause ? absl::StrCat(StatusName(run.status), ": ", run.message)
                       : run.status == UELU_RUN_PENDING ? "stopped"
                                                        : good_news));
  }

  void Show() {
    if (!said_waiting_ && Workers().empty() && queue_.empty() && !elsewhere_.empty()) {
      said_waiting_ = true;
      const PlannedRun& run = *elsewhere_.front();
      const auto folder = execution_.root / run.trial.Folder();
      Say(absl::StrCat("Waiting for the runs that another uelu-host is doing: ", run.trial.Title(),
                       " is with ", Lock::Holder(folder, kRunLock)));
    }
    if (OnTerminal() && Now() - drawn_at_ < kSecondsBetweenRedraws) return;
    drawn_at_ = Now();
    std::vector<std::string> lines;
    for (const std::unique_ptr<Attempt>& attempt : slots_) {
      if (attempt == nullptr) continue;
      Meter& meter = attempt->worker().meter();
      const std::string progress = meter.Describe();
      lines.push_back(Prefix(attempt->run()) + (progress.empty() ? "starting" : progress));
      if (!OnTerminal() && meter.LineIsDue(Now())) Say(lines.back());
    }
    if (!OnTerminal()) return;
    if (std::string left = TimeLeft(); !left.empty()) lines.push_back(std::move(left));
    ShowLiveLines(std::move(lines));
  }

  std::vector<PlannedRun>& runs_;
  const Execution& execution_;
  WorkerPool& idle_workers_;
  std::vector<std::unique_ptr<Attempt>> slots_;
  std::deque<PlannedRun*> queue_;
  std::deque<PlannedRun*> elsewhere_;  // the runs that another host held when last tried
  std::set<const PlannedRun*> tried_again_;
  std::random_device random_;
  double next_look_ = 0;
  double drawn_at_ = 0;
  std::optional<double> stopped_at_;
  int signals_heeded_ = 0;
  bool went_wrong_ = false;
  bool said_waiting_ = false;
};

}  // namespace

absl::StatusOr<std::vector<PlannedRun>> ExecuteInRounds(const NextRound& next_round,
                                                        const Execution& execution) {
  std::vector<PlannedRun> runs;
  std::map<std::string, std::size_t> tried;  // from each run's title to its index in `runs`
  std::vector<std::size_t> failed_in_race;   // indices in `runs`
  WorkerPool workers;
  while (true) {
    UELU_ASSIGN_OR_RETURN(std::vector<PlannedRun> due, next_round());
    // If a race's failed run is no longer due, the race has given it up, and it counts as diverged.
    std::erase_if(failed_in_race, [&](std::size_t place) {
      const auto folder_of = [](const PlannedRun& run) { return run.trial.Folder(); };
      if (std::ranges::count(due, folder_of(runs[place]), folder_of) > 0) return false;
      runs[place].status = UELU_RUN_DIVERGED;
      return true;
    });
    std::vector<PlannedRun> round;
    for (PlannedRun& run : due) {
      const auto [place, is_untried] = tried.emplace(run.trial.Title(), runs.size() + round.size());
      if (is_untried) {
        round.push_back(std::move(run));
      } else if (run.status == UELU_RUN_FAILED && runs[place->second].status == UELU_RUN_DONE) {
        runs[place->second] = run;  // a script's run, which has turned out to have ended early
      }
    }
    if (round.empty()) return runs;
    Executor(round, execution, workers).Run();
    for (const PlannedRun& run : round) {
      if (IsFailedRaceRun(run)) failed_in_race.push_back(runs.size());
      runs.push_back(run);
    }
    if (StopSignal() != 0 || (execution.fail_fast && std::ranges::any_of(round, WentWrong)))
      return runs;
  }
}

absl::Status Summarise(const std::vector<PlannedRun>& runs) {
  WarnOfLostFiles(runs);
  std::map<std::uint32_t, std::size_t> counts;
  std::string list;
  for (const PlannedRun& run : runs) {
    ++counts[run.status == UELU_RUN_RUNNING ? std::uint32_t{UELU_RUN_PENDING} : run.status];
    if (!WentWrong(run)) continue;
    absl::StrAppend(&list, "\n  ", run.trial.Title(), " ", StatusName(run.status), ": ",
                    run.message.substr(0, run.message.find('\n')));
  }
  std::string summary = absl::StrCat(counts[UELU_RUN_DONE], " of ", runs.size(), " runs done");
  if (list.empty() && counts[UELU_RUN_PENDING] == 0) {
    const std::size_t diverged = counts[UELU_RUN_DIVERGED];
    const bool is_search = !runs.empty() && runs.front().trial.experiment->is_of_search;
    if (diverged > 0)
      absl::StrAppend(&summary, ", and ", diverged,
                      is_search ? " diverged or kept failing" : " diverged in tuning");
    Say(summary + ".");
    return CheckNotStopped();
  }
  for (const std::uint32_t status : {UELU_RUN_DIVERGED, UELU_RUN_FAILED, UELU_RUN_PENDING}) {
    if (counts[status] > 0)
      absl::StrAppend(&summary, ", ", counts[status], " ", StatusName(status));
  }
  summary += list;
  if (counts[UELU_RUN_FAILED] + counts[UELU_RUN_PENDING] > 0) {
    summary += "\nThe same command again takes up each failed or pending run from its checkpoint.";
  }
  return StopSignal() != 0 ? absl::CancelledError("Interrupted: " + summary)
                           : absl::AbortedError(summary);
}

}  // namespace uelu::host
