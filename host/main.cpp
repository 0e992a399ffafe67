#include <absl/strings/str_cat.h>

#include <csignal>
#include <exception>

#include "host/cli/console.hpp"
#include "host/cli/parser.hpp"
#include "host/cli/signals.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

absl::Status Run(const std::vector<std::string>& arguments) try {
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Command> command, ParseCommandLine(arguments));
  if (command != nullptr) UELU_RETURN_IF_ERROR(command->Run());
  return PrintedAll() ? absl::OkStatus() : absl::UnavailableError("cannot write standard output");
} catch (const std::exception& error) {
  return absl::InternalError(error.what());
}

int Conclude(const absl::Status& status) {
  ShowLiveLines({});
  if (status.ok()) return 0;
  if (absl::IsCancelled(status)) {
    Say(status.message());
    return 128 + (StopSignal() == 0 ? SIGINT : StopSignal());
  }
  Say(absl::StrCat("error: ", status.message()));
  return IsBadInput(status) ? 2 : 1;
}

}  // namespace
}  // namespace uelu::host

int main(int argc, char** argv) {
  std::signal(SIGCHLD, SIG_DFL);  // Left ignored by a parent, it would hide how workers end.
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails as on a full disk.
  return uelu::host::Conclude(uelu::host::Run({argv + 1, argv + argc}));
}
