// The interface of a uelu-host command. commands.cpp lists them all.
#ifndef UELU_HOST_COMMANDS_COMMAND_HPP_
#define UELU_HOST_COMMANDS_COMMAND_HPP_

#include <absl/status/status.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace uelu::host {

// How many values an option takes.
enum class Arity {
  kNone,
  kOne,       // of several, the last counts
  kRepeated,  // one each time: --set a=1 --set b=2
  kList       // one or more, apart or, for an option, with commas: --seeds 1 2 3
};

// A name such as "--seeds" is an option, and one such as "PROTOCOL" is an argument.
struct Option {
  using Values = std::vector<std::string>;

  std::string name;
  std::string value_name;  // in --help, such as "DIR"
  std::string help;
  Arity arity;
  std::function<void(const Values&)> store;  // is called only if the option is given
  bool is_required = false;
};

// What a command takes, for the parser and for completion.
struct Options {
  void Flag(const std::string& name, bool& target, const std::string& help) {
    list.push_back({name, "", help, Arity::kNone, [&target](const auto&) { target = true; }});
  }
  void Text(const std::string& name, const std::string& value, std::string& target,
            const std::string& help) {
    list.push_back(
        {name, value, help, Arity::kOne, [&target](const auto& all) { target = all.back(); }});
  }
  void Integer(const std::string& name, std::int64_t minimum, std::int64_t maximum,
               std::int64_t& target, const std::string& help);
  void List(const std::string& name, const std::string& value, Option::Values& target,
            const std::string& help) {
    list.push_back({name, value, help, Arity::kList, [&target](const auto& all) { target = all; }});
  }
  void Repeated(const std::string& name, const std::string& value, Option::Values& target,
                const std::string& help) {
    List(name, value, target, help);
    list.back().arity = Arity::kRepeated;
  }
  // Makes the option or argument that was declared last compulsory.
  void Require() { list.back().is_required = true; }

  std::vector<Option> list;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual void Declare(Options& options) = 0;
  // An error is printed, and decides the exit status (see sdk/base/status.hpp).
  virtual absl::Status Run() = 0;

  std::vector<std::string> arguments;  // as they were typed, from the name of the command on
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
