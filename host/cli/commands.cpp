#include "host/cli/command.hpp"

namespace uelu::host {

// Each is defined in the command's own file.

std::vector<CommandEntry> Commands() { return {}; }

}  // namespace uelu::host
