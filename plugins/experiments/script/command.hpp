// A script's command line and environment, from a request's settings.
#ifndef UELU_PLUGINS_EXPERIMENTS_SCRIPT_COMMAND_HPP_
#define UELU_PLUGINS_EXPERIMENTS_SCRIPT_COMMAND_HPP_

#include <filesystem>
#include <string>
#include <uelu/request.hpp>
#include <vector>

#include "sdk/base/process.hpp"

namespace uelu::script {

// Those that the protocol's entry declares, without the ones that describe the command.
std::vector<Value> OwnSettings(const Request& request);

// The deciding metric's name, and then the validation metric's.
std::vector<std::string> MetricNames(const Request& request);

// The command, with each setting in place of its name in braces. {seed} and {folder} stay.
std::vector<std::string> CommandOf(const Request& request);

// Empty if it is not in PATH.
std::filesystem::path ProgramOf(const Request& request);

Invocation InvocationOf(const Request& request);

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_COMMAND_HPP_
