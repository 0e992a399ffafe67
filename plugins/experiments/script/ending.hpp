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

// What shows that a trainer died, though the command succeeded, if it gave no final metric. Empty
// if nothing does. A wrapper may well hide an exit status, so behind one a single sign is enough.
std::string SignOfDeath(std::string_view log, const CurveEnd& end, const Request& request,
                        bool has_wrapper);

}  // namespace uelu::script

#endif  // UELU_PLUGINS_EXPERIMENTS_SCRIPT_ENDING_HPP_
