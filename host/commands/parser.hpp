// Reading the command line, and completing one that is being typed.
#ifndef UELU_HOST_COMMANDS_PARSER_HPP_
#define UELU_HOST_COMMANDS_PARSER_HPP_

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <vector>

#include "host/commands/command.hpp"

namespace uelu::host {

// The command that the arguments ask for, with its options filled in. Null if they only asked for
// the help or the version, which has then been printed.
absl::StatusOr<std::unique_ptr<Command>> ParseCommandLine(
    const std::vector<std::string>& arguments);

// The completions of the last word of `line`. If there are none, the shell offers file names.
std::vector<std::string> Completions(const std::string& line);

}  // namespace uelu::host

#endif  // UELU_HOST_COMMANDS_PARSER_HPP_
