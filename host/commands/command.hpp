// A command of uelu-host. Each is one file, and one line of commands.cpp.
#ifndef UELU_HOST_COMMANDS_COMMAND_HPP_
#define UELU_HOST_COMMANDS_COMMAND_HPP_

#include <absl/status/status.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace uelu::host {

// Where a command declares what it takes. A name such as "--seeds" is an option, and one such as
// "PROTOCOL" is an argument. A target keeps its value unless the user gives one.
class Options {
 public:
  virtual ~Options() = default;

  virtual void Flag(const std::string& name, bool& target, const std::string& help) = 0;
  // `value` names the value in --help, such as "DIR".
  virtual void Text(const std::string& name, const std::string& value, std::string& target,
                    const std::string& help) = 0;
  virtual void Integer(const std::string& name, std::int64_t minimum, std::int64_t maximum,
                       std::int64_t& target, const std::string& help) = 0;
  // One value or more, apart or, for an option, with commas: --seeds 1 2 3.
  virtual void List(const std::string& name, const std::string& value,
                    std::vector<std::string>& target, const std::string& help) = 0;
  // One value each time: --set a=1 --set b=2.
  virtual void Repeated(const std::string& name, const std::string& value,
                        std::vector<std::string>& target, const std::string& help) = 0;
  // Makes an option or argument that is already declared compulsory.
  virtual void Require(const std::string& name) = 0;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual void Declare(Options& options) = 0;
  // An error is printed, and decides the exit status (see sdk/base/status.hpp).
  virtual absl::Status Run() = 0;
};

struct CommandEntry {
  const char* name;
  const char* help;  // empty hides the command
  std::unique_ptr<Command> (*make)();
};

// In the order of --help.
std::vector<CommandEntry> Commands();

}  // namespace uelu::host

#endif  // UELU_HOST_COMMANDS_COMMAND_HPP_
