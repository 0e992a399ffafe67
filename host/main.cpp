#include <absl/strings/str_cat.h>
#include <sys/resource.h>

#include <csignal>
#include <exception>

#include "host/commands/parser.hpp"
#include "host/terminal/console.hpp"
#include "host/terminal/signals.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

absl::Status Run(const std::vector<std::string>& arguments) try {
  UELU_ASSIGN_OR_RETURN(const std::unique_ptr<Command> command, ParseCommandLine(arguments));
  if (command != nullptr) UELU_RETURN_IF_ERROR(command->Run());
  return PrintedAll() ? absl::OkStatus() : Unavailable("cannot write standard output");
} catch (const std::exception& error) {
  return absl::InternalError(error.what());
}

// Each worker takes three descriptors, and the usual limit of 1,024 is too few for a large machine.
void RaiseDescriptorLimit() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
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
  uelu::host::RaiseDescriptorLimit();
  return uelu::host::Conclude(uelu::host::Run({argv + 1, argv + argc}));
}
