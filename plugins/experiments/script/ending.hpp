// Telling how a script ended, beyond its exit status.
#ifndef UELU_PLUGINS_EXPERIMENTS_SCRIPT_ENDING_HPP_
#define UELU_PLUGINS_EXPERIMENTS_SCRIPT_ENDING_HPP_

#include <string>
#include <string_view>
#include <uelu/request.hpp>

#include "plugins/experiments/script/metric_lines.hpp"

namespace uelu::script {

// The line of a failed script's output that most likely gives the cause. That is often not the last
// line, since loggers print more as they shut down.
std::string CauseOfFailure(std::string_view log);

// For a command that exited with 0 but printed no final metric: the evidence that its trainer died,
// or an empty text. A shell wrapper can hide an exit status, so with one, less evidence is needed.
std::string SignOfDeath(std::string_view log, const CurveEnd& end, const Request& request,
                        bool has_wrapper);

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_ENDING_HPP_
