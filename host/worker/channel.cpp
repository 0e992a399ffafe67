#include "host/worker/channel.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "host/store/json.hpp"
#include "host/worker/library_json.hpp"
#include "sdk/base/status.hpp"

namespace uelu {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, settings, offline, dry_run, data_dir, mirror, device,
                                   threads, batch_threads, memory_bytes, formula, seed, path,
                                   checkpoint_seconds, roles)

namespace host {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Selection, experiments, activations, seeds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Call, kind, library, plugin, request, version, fingerprint,
                                   lock_file, identity, log, study_dir, selection)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Progress, task, unit, done, total, loss)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, outcome, error, library, dataset, replaced, facts,
                                   reusable)

namespace {

using FrameSize = std::uint64_t;

void SendFrame(int socket, const Json& json) {
  std::string frame(sizeof(FrameSize), '\0');
  Json::to_cbor(json, frame);
  const FrameSize size = frame.size() - sizeof(FrameSize);
  std::memcpy(frame.data(), &size, sizeof(size));
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(sent);
  }
}

}  // namespace

absl::Status StatusOf(const Reply& reply) {
  switch (reply.outcome) {
    case UELU_DONE:
      return absl::OkStatus();
    case UELU_BAD_INPUT:
      return Invalid(reply.error);
    case UELU_INTERRUPTED:
      return absl::CancelledError("interrupted");
    default:
      return absl::UnknownError(reply.error);
  }
}

Channel::~Channel() {
  if (socket_ >= 0) close(socket_);
}

void Channel::Send(const Call& call) const { SendFrame(socket_, call); }

void Channel::Send(const Message& message) const {
  Json json = {{"notice", message.notice}, {"printed", message.printed}};
  if (message.progress) json["progress"] = *message.progress;
  if (message.reply) json["reply"] = *message.reply;
  if (message.row) json["row"] = *message.row;
  SendFrame(socket_, json);
}

std::optional<Call> Channel::ReceiveCall() {
  const std::optional<std::string> frame = NextFrame(true);
  if (!frame) return std::nullopt;
  return Json::from_cbor(*frame).get<Call>();
}

std::optional<Message> Channel::ReceiveMessage() try {
  const std::optional<std::string> frame = NextFrame(false);
  if (!frame) return std::nullopt;
  const Json json = Json::from_cbor(*frame);
  Message message{json.at("notice"), json.at("printed")};
  if (json.contains("progress")) message.progress = json.at("progress").get<Progress>();
  if (json.contains("reply")) message.reply = json.at("reply").get<Reply>();
  if (json.contains("row")) message.row = json.at("row").get<std::pair<std::string, Row>>();
  return message;
} catch (const std::exception&) {
  return Message{.reply = Reply{UELU_FAILED, "the plugin garbled its process's link to the host"}};
}

std::optional<std::string> Channel::NextFrame(bool wait) {
  while (true) {
    if (FrameSize size = 0; unread_.size() >= sizeof(size)) {
      std::memcpy(&size, unread_.data(), sizeof(size));
      if (unread_.size() - sizeof(size) >= size) {
        std::string frame = unread_.substr(sizeof(size), size);
        unread_.erase(0, sizeof(size) + size);
        return frame;
      }
    }
    std::array<char, 1 << 14> block;
    const ssize_t count = recv(socket_, block.data(), block.size(), wait ? 0 : MSG_DONTWAIT);
    if (count > 0) {
      unread_.append(block.data(), count);
    } else if (count == 0 || errno != EINTR) {
      closed_ = count == 0 || errno != EAGAIN;
      return std::nullopt;
    }
  }
}

}  // namespace host
}  // namespace uelu
