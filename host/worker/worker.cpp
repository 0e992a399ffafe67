#include "host/worker/worker.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <tuple>
#include <utility>

#include "host/study/layout.hpp"
#include "host/terminal/console.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

using std::chrono_literals::operator""ms;

constexpr int kPollMilliseconds = 100;
constexpr long kLastOutputBytes = 1000;
constexpr double kSecondsToStop = 3;
constexpr double kSecondsOfOneTurn = 0.1;
constexpr long kMostOutputBytes = 16 << 20;
constexpr int kMostNotices = 100;

// Every run of a study tends to give the same notices, so each is shown once.
void NoticeOnce(const std::string& title, const std::string& message) {
  static std::set<std::string> said;
  if (!said.insert(message).second) return;
  Notice(title.empty() ? message : absl::StrCat(title, ": ", message));
}

std::string CauseOfCrash(const Exit& exit, const Call& call) {
  if (exit.signal == SIGKILL) {
    return "its process was killed by SIGKILL, which is what the system does when it runs out of "
           "memory; if so, use fewer --jobs or a smaller model";
  }
  // The caller of a probe puts the library's name before the message.
  return absl::StrCat(call.kind == CallKind::kProbe
                          ? "it crashed while loading"
                          : absl::StrCat("the plugin in ", call.library, " crashed"),
                      ": its process ", exit.Describe());
}

std::string CannotStart() { return absl::StrCat("cannot start a worker: ", std::strerror(errno)); }

// Everything that a process cannot change once it has made a call. The library's stamp changes when
// the file is rebuilt.
std::string SetupOf(const Call& call, const WorkerOptions& options) {
  std::string setup = absl::StrCat(call.library, "\n", StampOf(call.library), "\n",
                                   call.request.device, "\n", call.request.threads);
  for (const auto& [name, value] : options.environment)
    absl::StrAppend(&setup, "\n", name, value ? "=" + *value : "");
  return setup;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Worker>> Worker::Start(Call call, WorkerOptions options,
                                                      std::unique_ptr<WorkerProcess> idle) {
  const int log = call.log.empty() ? memfd_create("output", MFD_CLOEXEC)
                                   : open(call.log.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (log < 0) return Unavailable(CannotStart());
  fcntl(log, F_SETFL, O_APPEND);  // so that the worker writes at the end of a trimmed log
  if (idle != nullptr && idle->setup != SetupOf(call, options)) idle.reset();
  std::unique_ptr<Worker> worker(new Worker(std::move(call), std::move(options), log));
  worker->child_ = std::move(idle);
  UELU_RETURN_IF_ERROR(worker->SendCall());
  return worker;
}

// Starts a process first, if there is none.
absl::Status Worker::SendCall() {
  unconfirmed_ = child_ != nullptr;
  if (child_ == nullptr) {
    std::array<int, 2> sockets{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0)
      return Unavailable(CannotStart());
    Channel ours(sockets[0]);
    const Channel theirs(sockets[1]);
    absl::StatusOr<Process> process = Process::Start(
        {.program = HostExecutable(), .arguments = {"worker"}, .environment = options_.environment},
        {.in = theirs.socket(), .out = log_, .err = log_});
    if (!process.ok()) return Unavailable(process.status().message());
    child_.reset(new WorkerProcess{*std::move(process), std::move(ours), SetupOf(call_, options_)});
  }
  child_->channel.Send(call_);
  return absl::OkStatus();
}

void Worker::WaitForNews(const std::vector<Worker*>& workers) {
  std::vector<pollfd> sockets;
  for (const Worker* worker : workers) {
    const Channel& channel = worker->child_->channel;
    if (!channel.closed()) sockets.push_back({channel.socket(), POLLIN, 0});
  }
  // A worker whose socket has closed is about to exit, so the wait is then short.
  poll(sockets.data(), sockets.size(), sockets.size() < workers.size() ? 1 : kPollMilliseconds);
}

Worker::Worker(Call call, WorkerOptions options, int log)
    : call_(std::move(call)),
      options_(std::move(options)),
      log_(log),
      log_start_(lseek(log, 0, SEEK_END)) {}

Worker::~Worker() { close(log_); }

void Worker::Relay(bool exited) {
  const double began = Now();
  while (std::optional<Message> message = child_->channel.ReceiveMessage()) {
    unconfirmed_ = false;
    if (!message->notice.empty() && notices_ <= kMostNotices) {
      NoticeOnce(options_.title,
                 ++notices_ > kMostNotices ? "its further notices are not shown" : message->notice);
    }
    if (!message->printed.empty()) Print(message->printed);
    if (message->progress) meter_.Update(*message->progress, Now());
    if (message->reply) reply_ = std::move(message->reply);
    if (message->row) {
      const auto& [table, row] = *message->row;
      const auto known = std::ranges::find(tables_, table, &TableBuilder::name);
      (known == tables_.end() ? tables_.emplace_back(table) : *known).Append(row);
      ++rows_;
      if (options_.on_row) options_.on_row(table, row);
    }
    // A plugin that never stops talking must not keep the host from its other work.
    if (!exited && Now() - began > kSecondsOfOneTurn) return;
  }
}

std::vector<Table> Worker::Tables() const {
  std::vector<Table> tables;
  for (const TableBuilder& table : tables_) tables.push_back(table.Build());
  return tables;
}

// Cuts the middle out of a log that has grown too long.
void Worker::TrimLog() {
  if (lseek(log_, 0, SEEK_END) - log_start_ <= kMostOutputBytes) return;
  const std::string ending =
      absl::StrCat("\n[uelu-host dropped some of the plugin's output here]\n", LastOutput(), "\n");
  if (ftruncate(log_, log_start_ + kMostOutputBytes / 16) == 0)
    std::ignore = write(log_, ending.data(), ending.size());
}

bool Worker::Ended() {
  const bool exited = child_->process.WaitFor(0ms).has_value();
  Relay(exited);
  TrimLog();
  if (!exited) return reusable_ = reply_ && reply_->reusable;
  if (!unconfirmed_ || WasAskedToStop()) return true;
  // The idle process died before it began the run, which is no fault of the run's.
  child_.reset();
  const absl::Status status = SendCall();
  if (!status.ok()) reply_ = {UELU_FAILED, std::string(status.message())};
  return !status.ok();
}

Reply Worker::TakeReply() {
  Reply reply = reply_ ? *std::move(reply_) : ReplyOfCrash();
  reply.tables = Tables();
  return reply;
}

std::unique_ptr<WorkerProcess> Worker::ReleaseProcess() {
  return reusable_ ? std::move(child_) : nullptr;
}

bool Worker::WasAskedToStop() const { return stopped_ || StopSignal() != 0; }

Reply Worker::ReplyOfCrash() {
  // The request to stop may have come before the process could listen, or it was too slow to stop.
  const Exit exit = child_->process.Wait();
  if (WasAskedToStop() &&
      (unconfirmed_ || exit.signal == SIGTERM || exit.signal == SIGINT || exit.signal == SIGKILL)) {
    return {UELU_INTERRUPTED};
  }
  Reply reply{UELU_FAILED, CauseOfCrash(exit, call_)};
  if (const std::string output = LastOutput(); !output.empty()) {
    absl::StrAppend(&reply.error, "\n    ", absl::StrReplaceAll(output, {{"\n", "\n    "}}));
  }
  return reply;
}

void Worker::Stop() {
  stopped_ = true;
  child_->process.Signal(SIGTERM);
}

std::string Worker::LastOutput() const {
  const long start = std::max(log_start_, lseek(log_, 0, SEEK_END) - kLastOutputBytes);
  std::string text(kLastOutputBytes, '\0');
  text.resize(std::max<ssize_t>(0, pread(log_, text.data(), text.size(), start)));
  if (start > log_start_) text.erase(0, text.find('\n') + 1);
  return std::string(absl::StripAsciiWhitespace(text));
}

void SlowWait::Tick() {
  constexpr double kSecondsOfSilence = 5;
  if (whom_.empty() || Now() - began_ < kSecondsOfSilence) return;
  Say(absl::StrCat("Waiting for ", std::exchange(whom_, ""), "."));
}

absl::StatusOr<Reply> CallAndWait(const Call& call, const std::string& title) {
  DeferStopSignals();
  UELU_RETURN_IF_ERROR(CheckNotStopped());
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Worker> worker, Worker::Start(call, {title}));
  std::optional<double> stopped_at;
  SlowWait wait(absl::StrCat("the plugin \"", call.plugin, "\" in ", call.library));
  while (!worker->Ended()) {
    if (StopSignal() != 0 && !stopped_at) {
      stopped_at = Now();
      worker->Stop();
    }
    if (stopped_at && Now() - *stopped_at > kSecondsToStop) worker->Kill();
    if (const std::string text = worker->meter().Describe(); !text.empty()) {
      const std::string line = title.empty() ? text : absl::StrCat(title, ": ", text);
      ShowLiveLines({line});
      if (!OnTerminal() && worker->meter().LineIsDue(Now())) Say(line);
    } else {
      wait.Tick();
    }
    Worker::WaitForNews({worker.get()});
  }
  ShowLiveLines({});
  UELU_RETURN_IF_ERROR(CheckNotStopped());
  Reply reply = worker->TakeReply();
  const absl::Status status = StatusOf(reply);
  if (!status.ok()) return title.empty() || absl::IsCancelled(status) ? status : At(title, status);
  if (const std::string output = worker->LastOutput(); !output.empty()) Say(output);
  return reply;
}

}  // namespace uelu::host
