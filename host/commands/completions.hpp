// What may come next on a command line.
#ifndef UELU_HOST_COMMANDS_COMPLETIONS_HPP_
#define UELU_HOST_COMMANDS_COMPLETIONS_HPP_

#include <string>
#include <vector>

namespace uelu::host {

// The words that the last one of `line` could become. None leaves it to the shell, to offer files.
std::vector<std::string> Completions(const std::string& line);

}  // namespace uelu::host

#endif  // UELU_HOST_COMMANDS_COMPLETIONS_HPP_
