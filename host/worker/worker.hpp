// A child process that makes one call into a plugin, as the host sees it.
#ifndef UELU_HOST_WORKER_WORKER_HPP_
#define UELU_HOST_WORKER_WORKER_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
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
  std::string title{};          // before its notices
  std::filesystem::path log{};  // takes the plugin's own output; empty to keep that in memory
  std::map<std::string, std::optional<std::string>> environment{};
};

class Worker {
 public:
  static absl::StatusOr<std::unique_ptr<Worker>> Start(const Call& call,
                                                       const WorkerOptions& options = {});

  // Returns once one of them has something to say, a signal comes, or a moment has passed.
  static void WaitForNews(const std::vector<Worker*>& workers);

  Worker(Process process, int socket, int log, const Call& call, WorkerOptions options);
  ~Worker();  // kills the process

  // Passes on what it has said so far, and tells whether it has ended.
  bool Ended();
  // Once it has ended. A crash gives a failure that names the cause.
  Reply TakeReply();

  // Asks it to save its state and end.
  void Stop();
  void Kill() const;

  Meter& meter() { return meter_; }
  // What the plugin has recorded so far.
  std::vector<Table> Tables() const;
  std::int64_t rows() const { return rows_; }
  // The end of what the plugin itself wrote to standard output and error.
  std::string LastOutput() const;

 private:
  void Relay(bool exited);
  void Keep(const std::string& table, const Row& row);
  Reply ReplyOfCrash();
  void TrimLog();

  Process process_;
  Channel channel_;
  int log_;
  long log_start_;
  std::string crash_;  // how the message starts if it ends without a reply
  WorkerOptions options_;
  Meter meter_;
  std::optional<Reply> reply_;
  std::vector<TableBuilder> tables_;
  std::int64_t rows_ = 0;
  bool stopped_ = false;
  int notices_ = 0;
};

// Says once, after a few seconds, whom a wait is for.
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
