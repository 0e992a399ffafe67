// A script's command line and environment, from a request's settings.
#ifndef UELU_PLUGINS_EXPERIMENTS_SCRIPT_COMMAND_HPP_
#define UELU_PLUGINS_EXPERIMENTS_SCRIPT_COMMAND_HPP_

#include <filesystem>
#include <string>
#include <uelu/request.hpp>
#include <vector>

#include "sdk/base/process.hpp"

namespace uelu::script {

// The user's settings for the script, without those that only uelu reads, such as `command`.
std::vector<Value> OwnSettings(const Request& request);

// The deciding metric's name, and then the validation metric's.
std::vector<std::string> MetricNames(const Request& request);

// The command's words, with each {NAME} replaced by that setting's value. {seed} and {folder} stay
// as they are, since only InvocationOf fills them in.
std::vector<std::string> CommandOf(const Request& request);

// The path of the command's program. Empty if it is a bare name that is not in PATH.
std::filesystem::path ProgramOf(const Request& request);

Invocation InvocationOf(const Request& request);

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_COMMAND_HPP_
