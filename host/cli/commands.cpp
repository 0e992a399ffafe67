#include "host/cli/command.hpp"

namespace uelu::host {

// Each is defined in the command's own file.
std::unique_ptr<Command> MakeWorkerCommand();

std::vector<CommandEntry> Commands() {
  return {
      {"worker", "", MakeWorkerCommand},
  };
}

}  // namespace uelu::host
