// One attempt at one run: its lock, its worker and its record.
#ifndef UELU_HOST_EXECUTOR_ATTEMPT_HPP_
#define UELU_HOST_EXECUTOR_ATTEMPT_HPP_

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <uelu/request.hpp>

#include "host/executor/cpu_waits.hpp"
#include "host/executor/machine.hpp"
#include "host/executor/pacer.hpp"
#include "host/executor/script_watch.hpp"
#include "host/store/experiment_folder.hpp"
#include "host/store/identity.hpp"
#include "host/store/lock.hpp"
#include "host/worker/worker.hpp"

namespace uelu::host {

// Where and how one command does its runs.
struct Execution {
  std::filesystem::path root;
  Request request{};  // what all the runs share
  Allocation allocation{};
  // The value of --threads, or 0 if it was not given. With 0, a new run gets the allocation's
  // threads, and a resumed run the number that it began with.
  std::int64_t threads = 0;
  bool fail_fast = false;
  // Called often while runs are in progress. `news` says whether their records have new rows. It
  // must not block.
  std::function<void(bool news)> follow{};
};

// An attempt keeps the planned run's status, message and seconds up to date.
class Attempt {
 public:
  // Locks the run and starts its worker. Null if there is nothing to do now: the run's status is
  // then UELU_RUN_RUNNING if another host has it, and otherwise says how it ended, or why it cannot
  // begin. The attempt takes its slot's idle process from `workers`, and puts its own there at the
  // end if it can be reused.
  static std::unique_ptr<Attempt> Begin(PlannedRun& run, const Execution& execution, int slot,
                                        WorkerPool& workers);

  PlannedRun& run() const { return run_; }
  Worker& worker() const { return *worker_; }

  // Keeps the lock alive, and records the outcome once there is one. Returns whether it has ended.
  bool Poll();

  // The run's primary metric or its tuning score, such as "test_accuracy 0.4812"; empty until it is
  // done.
  std::string Headline() const;

 private:
  Attempt(PlannedRun& run, const Execution& execution, int slot, WorkerPool& workers);

  absl::Status Start();
  absl::Status CheckStillPlanned() const;
  absl::Status CheckBuild() const;
  absl::Status WatchFilesOfChosenCandidate();
  void SetAsideStrayFiles(const Identity& identity, const std::optional<RunRecord>& earlier) const;
  absl::Status Launch(const std::optional<RunRecord>& earlier);
  void NoteWallTime(const std::string& table, const Row& row);
  void Conclude();
  void RecordRowsSoFar();
  void RemoveCheckpointsIfFinished() const;

  PlannedRun& run_;
  const Trial& trial_ = run_.trial;
  const Execution& execution_;
  int slot_;
  WorkerPool& workers_;
  std::filesystem::path experiment_dir_;
  std::filesystem::path folder_;
  RunRecord record_;
  ScriptWatch watch_;
  CpuWaits waits_;
  double began_ = 0;
  double refreshed_ = 0;
  std::int64_t rows_recorded_ = 0;
  Pacer recording_{0};
  std::unique_ptr<Lock> lock_;
  std::unique_ptr<Worker> worker_;  // after the lock, so that it dies before the lock goes
};

// The note in a running run's lock file, which `status` reads: the run's progress, and its time
// left if that is known.
struct Heartbeat {
  std::string progress;
  std::optional<double> seconds_left;

  std::string ToNote() const;
  static Heartbeat FromNote(const std::string& note);
};

}  // namespace uelu::host

#endif  // UELU_HOST_EXECUTOR_ATTEMPT_HPP_
