// What the host and a worker say to each other. The host sends a call, and the worker answers with
// messages, the last of which has the reply.
#ifndef UELU_HOST_WORKER_CHANNEL_HPP_
#define UELU_HOST_WORKER_CHANNEL_HPP_

#include <absl/status/status.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <uelu/request.hpp>
#include <uelu/results.hpp>
#include <utility>
#include <vector>

#include "host/study/library.hpp"
#include "host/study/selection.hpp"
#include "host/terminal/meter.hpp"

namespace uelu::host {

enum class CallKind { kProbe, kPrepare, kRun, kEvaluate, kReport };

struct Call {
  CallKind kind = CallKind::kProbe;
  std::string library{};  // the file
  std::string plugin{};
  Request request{};  // for a reporter: its `settings`, and its output folder in `path`

  // For kRun. The call fails unless the plugin's version and the data's fingerprint are those that
  // the study was planned with.
  std::uint32_t version = 0;
  std::string fingerprint{};
  std::string lock_file{};  // the worker may use the run's folder only while this exists
  std::map<std::string, std::string> identity{};  // passed on to the plugin as it is
  std::string log{};  // the file for what the plugin prints; without one, that stays in memory

  // For kReport.
  std::string study_dir{};
  Selection selection{};
};

struct Reply {
  std::int32_t outcome = UELU_FAILED;
  std::string error{};
  Library library{};
  Dataset dataset{};
  Settings replaced{};
  Settings facts{};
  bool reusable = false;        // the worker will take another run
  std::vector<Table> tables{};  // not sent: the host gathers them from the rows
};

absl::Status StatusOf(const Reply& reply);

// At most one member is set. An empty message confirms that the worker has received the call.
struct Message {
  std::string notice{};
  std::string printed{};
  std::optional<Progress> progress{};
  std::optional<Reply> reply{};
  std::optional<std::pair<std::string, Row>> row{};  // with its table
};

// One end of a socket. Frames are CBOR, which unlike JSON carries paths that are not UTF-8.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}
  Channel(Channel&& unused) noexcept : socket_(std::exchange(unused.socket_, -1)) {}
  ~Channel();

  int socket() const { return socket_; }
  bool closed() const { return closed_; }

  // These do nothing if the other end has closed.
  void Send(const Call& call) const;
  void Send(const Message& message) const;

  // Waits for the next call. Empty if the other end has closed.
  std::optional<Call> ReceiveCall();
  // The next message, or empty if none has arrived. It does not wait.
  std::optional<Message> ReceiveMessage();

 private:
  std::optional<std::string> NextFrame(bool wait);

  int socket_;
  bool closed_ = false;
  std::string unread_;
};

}  // namespace uelu::host

#endif  // UELU_HOST_WORKER_CHANNEL_HPP_
