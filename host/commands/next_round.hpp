// The command line of `uelu-host next-round`, which Slurm runs after each round of a study.
#ifndef UELU_HOST_COMMANDS_NEXT_ROUND_HPP_
#define UELU_HOST_COMMANDS_NEXT_ROUND_HPP_

#include <string>
#include <vector>

#include "host/executor/slurm.hpp"

namespace uelu::host {

// Empty if no experiment of the plan is tuned or sequential.
std::vector<std::string> NextRoundWords(const Plan& plan, const Execution& execution,
                                        const SlurmOptions& slurm, bool force);

}  // namespace uelu::host

#endif  // UELU_HOST_COMMANDS_NEXT_ROUND_HPP_
