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
#include <csignal>
#include <cstring>
#include <set>
#include <tuple>
#include <utility>

#include "host/study/installation.hpp"
#include "host/terminal/console.hpp"
#include "host/terminal/signals.hpp"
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

std::string CauseOf(const Exit& exit, const std::string& crash) {
  if (exit.signal == SIGKILL) {
    return "its process was killed by SIGKILL, which is what the system does when it runs out of "
           "memory; if so, use fewer --jobs or a smaller model";
  }
  return absl::StrCat(crash, ": its process ", exit.Describe());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Worker>> Worker::Start(const Call& call,
                                                      const WorkerOptions& options) {
  const int log = options.log.empty()
                      ? memfd_create("output", MFD_CLOEXEC)
                      : open(options.log.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  std::array<int, 2> sockets{};
  if (log < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    const std::string cause = std::strerror(errno);
    if (log >= 0) close(log);
    return absl::UnavailableError(absl::StrCat("cannot start a worker: ", cause));
  }
  fcntl(log, F_SETFL, O_APPEND);  // so that the worker writes at the end of a trimmed log
  absl::StatusOr<Process> process = Process::Start(
      {.program = HostExecutable(), .arguments = {"worker"}, .environment = options.environment},
      {.in = sockets[1], .out = log, .err = log});
  close(sockets[1]);
  if (!process.ok()) {
    close(sockets[0]);
    close(log);
    return absl::UnavailableError(process.status().message());
  }
  auto worker = std::make_unique<Worker>(*std::move(process), sockets[0], log, call, options);
  worker->channel_.Send(call);
  return worker;
}

void Worker::WaitForNews(const std::vector<Worker*>& workers) {
  std::vector<pollfd> sockets;
  for (const Worker* worker : workers) {
    if (!worker->channel_.closed()) sockets.push_back({worker->channel_.socket(), POLLIN, 0});
  }
  // A worker whose socket has closed is about to exit, so the wait is then short.
  poll(sockets.data(), sockets.size(), sockets.size() < workers.size() ? 1 : kPollMilliseconds);
}

Worker::Worker(Process process, int socket, int log, const Call& call, WorkerOptions options)
    : process_(std::move(process)),
      channel_(socket),
      log_(log),
      log_start_(options.log.empty() ? 0 : lseek(log, 0, SEEK_END)),
      // A probe's caller names the file.
      crash_(call.kind == CallKind::kProbe
                 ? "it crashed while loading"
                 : absl::StrCat("the plugin in ", call.library, " crashed")),
      options_(std::move(options)) {}

Worker::~Worker() { close(log_); }

void Worker::Relay(bool exited) {
  const double began = Now();
  while (std::optional<Message> message = channel_.ReceiveMessage()) {
    if (!message->notice.empty() && notices_ <= kMostNotices) {
      NoticeOnce(options_.title,
                 ++notices_ > kMostNotices ? "its further notices are not shown" : message->notice);
    }
    if (!message->printed.empty()) Print(message->printed);
    if (message->progress) meter_.Update(*message->progress, Now());
    if (message->reply) reply_ = std::move(message->reply);
    if (message->row) Keep(message->row->first, message->row->second);
    // A plugin that never stops talking must not keep the host from its other work.
    if (!exited && Now() - began > kSecondsOfOneTurn) return;
  }
}

void Worker::Keep(const std::string& table, const Row& row) {
  const auto known = std::ranges::find(tables_, table, &TableBuilder::name);
  (known == tables_.end() ? tables_.emplace_back(table) : *known).Append(row);
  ++rows_;
}

std::vector<Table> Worker::Tables() const {
  std::vector<Table> tables;
  for (const TableBuilder& table : tables_) tables.push_back(table.Build());
  return tables;
}

// Keeps the start of what it wrote, and the end so far.
void Worker::TrimLog() {
  if (lseek(log_, 0, SEEK_END) - log_start_ <= kMostOutputBytes) return;
  const std::string ending =
      absl::StrCat("\n[uelu-host dropped some of the plugin's output here]\n", LastOutput(), "\n");
  if (ftruncate(log_, log_start_ + kMostOutputBytes / 16) == 0)
    std::ignore = write(log_, ending.data(), ending.size());
}

bool Worker::Ended() {
  const bool exited = process_.WaitFor(0ms).has_value();
  Relay(exited);
  TrimLog();
  return exited;
}

Reply Worker::TakeReply() {
  Reply reply = reply_ ? *std::move(reply_) : ReplyOfCrash();
  reply.tables = Tables();
  return reply;
}

Reply Worker::ReplyOfCrash() {
  // It may have been asked to stop before it could listen, or been killed for being slow to.
  const int signal = process_.Wait().signal;
  if ((stopped_ || StopSignal() != 0) &&
      (signal == SIGTERM || signal == SIGINT || signal == SIGKILL)) {
    return {UELU_INTERRUPTED};
  }
  Reply reply{UELU_FAILED, CauseOf(process_.Wait(), crash_)};
  if (const std::string output = LastOutput(); !output.empty()) {
    absl::StrAppend(&reply.error, "\n    ", absl::StrReplaceAll(output, {{"\n", "\n    "}}));
  }
  return reply;
}

void Worker::Stop() {
  stopped_ = true;
  process_.Signal(SIGTERM);
}

void Worker::Kill() const { process_.Signal(SIGKILL); }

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
