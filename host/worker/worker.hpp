// The host's side of a call into a plugin. The call itself is made in a child process.
#ifndef UELU_HOST_WORKER_WORKER_HPP_
#define UELU_HOST_WORKER_WORKER_HPP_

#include <absl/status/statusor.h>

#include <csignal>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/terminal/meter.hpp"
#include "host/worker/channel.hpp"
#include "host/worker/table_builder.hpp"
#include "sdk/base/process.hpp"

namespace uelu::host {

struct WorkerOptions {
  std::string title{};  // is put before its notices
  std::map<std::string, std::optional<std::string>> environment{};
  // Is called with each row, as it arrives.
  std::function<void(const std::string& table, const Row& row)> on_row{};
};

// A child process and the socket to it. Destroying this kills the process.
struct WorkerProcess {
  Process process;
  Channel channel;
  std::string setup;  // what a later run must share to reuse it; see SetupOf
};

// The idle processes whose plugins will take another run: at most one for each slot of --jobs.
using WorkerPool = std::map<int, std::unique_ptr<WorkerProcess>>;

// One call, from its start to its reply. Destroying this kills its process, unless that is
// released.
class Worker {
 public:
  // Makes the call in the `idle` process if that suits it, and otherwise in a new one.
  static absl::StatusOr<std::unique_ptr<Worker>> Start(
      Call call, WorkerOptions options = {}, std::unique_ptr<WorkerProcess> idle = nullptr);

  // Blocks until one of the workers has sent a message, a signal comes, or a short timeout passes.
  static void WaitForNews(const std::vector<Worker*>& workers);

  ~Worker();

  // Handles the messages that have arrived, and returns whether the call has ended. It does not
  // wait.
  bool Ended();
  // Call this once the call has ended. A crash gives a failure that names the cause.
  Reply TakeReply();
  // Once the call has ended: the process, if it will take another run, and otherwise null.
  std::unique_ptr<WorkerProcess> ReleaseProcess();

  // Asks the plugin to save its state and end.
  void Stop();
  void Kill() const {
    if (child_ != nullptr) child_->process.Signal(SIGKILL);
  }

  // The id of its process, until the call has ended.
  int pid() const { return child_->process.pid(); }
  Meter& meter() { return meter_; }
  // What the plugin has recorded so far.
  std::vector<Table> Tables() const;
  std::int64_t rows() const { return rows_; }
  // The end of what the plugin itself wrote to standard output and error.
  std::string LastOutput() const;

 private:
  Worker(Call call, WorkerOptions options, int log);

  absl::Status SendCall();
  void Relay(bool exited);
  bool WasAskedToStop() const;
  Reply ReplyOfCrash();
  void TrimLog();

  Call call_;
  WorkerOptions options_;
  int log_;
  long log_start_;
  std::unique_ptr<WorkerProcess> child_;
  bool unconfirmed_ = false;  // the call went to an idle process, which has not yet answered
  bool reusable_ = false;
  bool stopped_ = false;
  Meter meter_;
  std::optional<Reply> reply_;
  std::vector<TableBuilder> tables_;
  std::int64_t rows_ = 0;
  int notices_ = 0;
};

// Says once what the host is waiting for, if Tick is still being called after a few seconds.
class SlowWait {
 public:
  explicit SlowWait(std::string whom) : whom_(std::move(whom)) {}
  void Tick();

 private:
  std::string whom_;
  double began_ = Now();
};

// Makes the call and shows its progress. Any outcome but UELU_DONE is an error.
absl::StatusOr<Reply> CallAndWait(const Call& call, const std::string& title);

}  // namespace uelu::host

#endif  // UELU_HOST_WORKER_WORKER_HPP_
