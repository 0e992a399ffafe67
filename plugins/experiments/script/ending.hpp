// Telling how a script ended, beyond its exit status.
#ifndef UELU_PLUGINS_EXPERIMENTS_SCRIPT_ENDING_HPP_
#define UELU_PLUGINS_EXPERIMENTS_SCRIPT_ENDING_HPP_

#include <string>
#include <string_view>
#include <uelu/request.hpp>

#include "plugins/experiments/script/metric_lines.hpp"

namespace uelu::script {

// The line of a failed script's output that most likely gives the cause. A logger's farewell often
// follows it.
std::string CauseOfFailure(std::string_view log);

// A pipeline hides its trainer's exit status. This says what shows that the trainer died, if it
// gave no final metric; and is empty if nothing does.
std::string SignOfDeathInPipeline(std::string_view log, const CurveEnd& end,
                                  const Request& request);

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_ENDING_HPP_
